"""OTB's `.mat` result files: a cell array `results` with one struct for each run."""

import struct
import zlib
from collections.abc import Container
from pathlib import Path
from typing import Any

import numpy as np

from trackbench import limits
from trackbench.errors import TrackbenchError
from trackbench.regions import Floats, round_half_away

_HEADER_BYTES = 128
_COMPRESSED = 15
_VARIABLES = ("results", "result", "res")
_FIELDS = ("res", "type", "transformType", "tmplsize", "startFrame", "fps", "shiftType")
_COLUMNS = {
    "rect": 4,
    "ivtAff": 6,
    "L1Aff": 6,
    "4corner": 4,
    "affine": 4,
    "LK_Aff": 3,
    "SIMILARITY": 4,
}


class MatRun:
    """One struct of the file, with its regions as boxes."""

    def __init__(self, fields: dict[str, Any]) -> None:
        def scalar(key: str) -> float | None:
            values = np.ravel(fields.get(key, [])).astype(float)
            return float(values[0]) if len(values) == 1 and 0 < values[0] < np.inf else None

        # Integer types would wrap around in the arithmetic.
        rows = np.atleast_2d(np.real(fields["res"]).astype(float))
        if "type" not in fields and "transformType" in fields:
            rows = rows.T
        kind = str(fields.get("type", fields.get("transformType", "rect")))
        self.boxes = boxes_from(kind, rows, np.ravel(fields.get("tmplsize", [])).astype(float))
        self.is_rect, self.is_disturbed = kind == "rect", "shiftType" in fields
        self.start_frame = int(start) if (start := scalar("startFrame")) else None
        self.fps = scalar("fps")


def read_mat(path: Path) -> list[list[MatRun]]:
    """The runs of each repeat. Boxes of 5 x N x 4 are five repeats."""
    import h5py

    try:
        _check_size(path, path.stat().st_size)
        structs = _read_hdf5(path) if h5py.is_hdf5(path) else _read_classic(path)
        repeats = zip(*map(_repeats_in, structs), strict=True)
        runs = [list(map(MatRun, each)) for each in repeats]
    except TrackbenchError:
        raise
    except Exception as error:  # the two libraries raise all kinds for a damaged file
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise TrackbenchError(f"{path} is not an OTB result file: {cause}") from error
    if not runs:
        raise TrackbenchError(f"{path} holds no run.")
    return runs


def _check_size(path: Path, size: int) -> None:
    if size > limits.MAT_BYTES:
        raise TrackbenchError(f"{path} holds more than the limit of {limits.MAT_BYTES >> 20} MB.")


def _read_classic(path: Path) -> list[dict[str, Any]]:
    from scipy.io import loadmat

    _check_size(path, _expanded_size(path.read_bytes()))
    variables = loadmat(path, simplify_cells=True, variable_names=_VARIABLES)
    results = variables[_variable_in(variables)]
    if isinstance(results, np.ndarray) and results.dtype != object:
        return [{"res": results}]
    return [results] if isinstance(results, dict) else list(results)


def _variable_in(variables: Container[str]) -> str:
    return next((name for name in _VARIABLES if name in variables), _VARIABLES[0])


def _expanded_size(content: bytes) -> int:
    """The size of the variables once decompressed, counted only until it passes the limit."""
    tag = struct.Struct("<II" if content[126:128] == b"IM" else ">II")
    position, size = _HEADER_BYTES, 0
    while position + tag.size <= len(content) and size <= limits.MAT_BYTES:
        kind, length = tag.unpack_from(content, position)
        body = content[position + tag.size : position + tag.size + length]
        if kind == _COMPRESSED:
            body = zlib.decompressobj().decompress(body, limits.MAT_BYTES + 1)
        position, size = position + tag.size + length, size + len(body)
    return size


def _read_hdf5(path: Path) -> list[dict[str, Any]]:
    """Version 7.3: cells are references, text is 16-bit numbers, and arrays are transposed."""
    import h5py

    with h5py.File(path, "r") as file:
        results = file[_variable_in(file)]
        groups = [results]
        if isinstance(results, h5py.Dataset) and results.dtype != object:
            groups = [{"res": results}]
        elif isinstance(results, h5py.Dataset):
            _check_size(path, results.nbytes * 1000)
            groups = [file[reference] for reference in results[()].ravel()]
        arrays = [{key: group[key] for key in _FIELDS if key in group} for group in groups]
        _check_size(path, sum(array.nbytes for fields in arrays for array in fields.values()))

        def value(array: Any) -> Any:
            is_text = array.attrs.get("MATLAB_class") == b"char"
            return "".join(map(chr, array[()].ravel())) if is_text else array[()].T

        return [{key: value(array) for key, array in fields.items()} for fields in arrays]


def _repeats_in(fields: dict[str, Any]) -> list[dict[str, Any]]:
    boxes = np.asarray(fields["res"])
    if boxes.ndim != 3:
        return [fields]
    is_last = boxes.shape[1] == 4 and boxes.shape[2] < len(boxes)  # MATLAB's N x 4 x 5
    return [fields | {"res": each} for each in (np.moveaxis(boxes, 2, 0) if is_last else boxes)]


def boxes_from(kind: str, rows: Floats, template: Floats) -> Floats:
    """With the toolkit's own rounding. Raises ValueError if the arrays do not fit the type."""
    if kind not in _COLUMNS:
        raise ValueError(f"its type is {kind!r}, not one of {', '.join(_COLUMNS)}")
    if rows.ndim != 2 or rows.shape[1] != _COLUMNS[kind]:
        raise ValueError(f"type {kind} has {_COLUMNS[kind]} columns, but `res` is {rows.shape}")
    if kind == "rect":
        return rows
    if kind in ("4corner", "affine"):
        return _enclosing(rows.reshape(-1, 2, 4))
    if len(template) != 2:
        raise ValueError(f"type {kind} needs `tmplsize`")
    if kind == "ivtAff":
        return _ivt(rows, template)
    if kind == "L1Aff":
        return _l1(rows, template)
    warps = rows.reshape(-1, 2, 3) + np.eye(2, 3) if kind == "LK_Aff" else _similarities(rows)
    height, width = template
    return _enclosing(
        warps @ np.array([[1, 1, width, width], [1, height, height, 1], [1, 1, 1, 1]])
    )


def _enclosing(corners: Floats) -> Floats:
    """From N x 2 x 4: each frame's four x above its four y."""
    low, high = corners.min(axis=2), corners.max(axis=2)
    return round_half_away(np.hstack([low, high - low + 1]))


def _ivt(rows: Floats, template: Floats) -> Floats:
    centres, matrices = rows[:, :2], rows[:, 2:].reshape(-1, 2, 2)
    half = matrices @ (template / 2)
    near, far = np.floor(centres - half), np.floor(centres + half)
    return np.hstack([near, far - near])


def _l1(rows: Floats, template: Floats) -> Floats:
    """These maps work in row, column order, and put their shift last."""
    matrices, shifts = rows[:, :4].reshape(-1, 2, 2), rows[:, 4:]
    near, far = (round_half_away(matrices @ at + shifts)[:, ::-1] for at in (np.ones(2), template))
    return np.hstack([near, far - near + 1])


def _similarities(rows: Floats) -> Floats:
    scale, angle, x, y = rows.T
    cos, sin = scale * np.cos(angle), scale * np.sin(angle)
    return np.column_stack([cos, -sin, x, sin, cos, y]).reshape(-1, 2, 3)
