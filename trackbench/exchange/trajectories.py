"""One run as a published file holds it: text, `.bin` or PNGs, and the files that lie beside it."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from trackbench.datasets import Sequence
from trackbench.errors import TrackbenchError
from trackbench.exchange.naming import ResultFile
from trackbench.exchange.palettes import masks_in
from trackbench.exchange.votfiles import regions_in_binary
from trackbench.io.boxfiles import read_rows, read_table, read_text
from trackbench.io.cells import is_value
from trackbench.regions import EncodedMask, EncodedMasks, Floats, Region, parse_regions
from trackbench.results.format import split_codes
from trackbench.scoring.frames import State

_CONFIDENCE_FILES = ("_confidence.value", "_confidence.txt", "_object_presence_scores.txt")
_MOST_REPEATS = 15


class Trajectory:
    """A file's rows, not yet fitted to a sequence. The run has `expected` frames."""

    def __init__(self, file: ResultFile, sequence: Sequence, expected: int) -> None:
        path, origin, table, masks = file.path, sequence.origin, None, None
        if path.is_dir():
            numbers, masks = _rows_and_masks(masks_in(path, sequence, file.palette_index), origin)
        elif path.suffix.lower() == ".bin":
            numbers, masks = _rows_and_masks(regions_in_binary(path), origin)
        elif re.search(r"m(?<!\wm)-?\d+,-?\d+,", text := read_text(path)):
            numbers, masks = _rows_and_masks(parse_regions(text, path), origin)
        else:
            table = read_table(path, widths=(4, 8, 1), expected=expected)
            order = table.frame_order()
            numbers = table.shown_rows()[order]
        rows, states = split_codes(numbers)
        self.rows, self.states, self.masks = rows, states, masks
        """A row has four or eight numbers, which are NaN where a code stands."""
        # Frames are skipped until the target enters.
        self.has_codes = states[(states != State.SKIPPED).argmax()] == State.STARTED
        """Whether it is in VOT's format, where the code 1 stands for the first box."""
        self.is_explicit = bool(self.has_codes or table is None or table.header)
        """Whether a header, codes or masks settle what its columns are."""
        lone = np.isfinite(rows[:, 0]) & np.isnan(rows[:, 1])
        if not self.has_codes:
            lone |= states != State.TRACKED
        if table and (lone := lone & np.isnan(rows[:, 2:]).all(axis=1)).any():
            raise TrackbenchError(
                f"{table.place(int(lone.argmax()))}: a box is x,y,w,h. A lone number must be one "
                "of VOT's codes 0, 1 and 2, in a file that has 1 before its first box."
            )
        if table and table.has("confidence"):
            cells = enumerate(table.texts("confidence"))
            self.confidences = np.array([_number(cell, table.place(n)) for n, cell in cells])[order]
        else:
            self.confidences = _confidences_beside(path, len(rows))


def _rows_and_masks(regions: Iterable[Region], origin: int) -> tuple[Floats, EncodedMasks | None]:
    """A mask's row is the box around it, in the dataset's convention."""
    rows: list[list[float]] = []

    def mask_of(region: Region) -> EncodedMask | None:
        mask = region if isinstance(region, EncodedMask) else None
        rows.append(np.add(mask.box(), [origin, origin, 0, 0]).tolist() if mask else [*region])
        return mask

    masks = EncodedMasks.of(map(mask_of, regions))
    numbers = np.array([row + [np.nan] * (8 - len(row)) for row in rows])
    return numbers, masks if b"m" in masks.text else None


def _number(cell: str, place: str) -> float:
    """A blank is unknown, as VOT's first confidence is. Unlike a pixel, it may be infinite."""
    word = cell.strip().strip('",;').replace(",", ".")
    try:
        return float(word)
    except ValueError as error:
        if is_value(word):
            return np.nan
        raise TrackbenchError(f"{place}: {cell[:40]!r} is not a number.") from error


def _read_values(path: Path, rows: int) -> Floats:
    """A line for each frame. Blank lines count, unless they run on past the last frame."""
    lines = read_text(path).removesuffix("\n").split("\n")
    if len(lines) < rows or any(line.strip() for line in lines[rows:]):
        raise _wrong_count(path, len(lines), rows)
    return np.array([_number(line, f"{path}, line {n}") for n, line in enumerate(lines[:rows], 1)])


def _wrong_count(path: Path, lines: int, rows: int) -> TrackbenchError:
    return TrackbenchError(
        f"{path} has {lines} lines for {rows} rows of boxes. Give it a line a row, or remove it."
    )


def _confidences_beside(path: Path, rows: int) -> Floats:
    for beside in (path.with_name(path.stem + end) for end in _CONFIDENCE_FILES):
        if beside.is_file():
            return _read_values(beside, rows)
    return np.full(rows, np.nan)


def times_beside(file: ResultFile, rows: int) -> Floats:
    """The seconds for each frame, from where the toolkits put them. They write 0 for unknown."""
    stem = file.path.stem
    names = [f"{stem}_time.value", f"{stem}_time.txt", f"times/{stem}_time.txt"]
    if file.repeat is not None:
        names.append(f"{stem.rpartition('_')[0]}_time.txt")
    path = next(filter(Path.is_file, (file.path.parent / name for name in names)), None)
    if path is None:
        return np.full(rows, np.nan)
    if path.suffix == ".value":
        times = _read_values(path, rows)[:, None]
    else:
        times = read_rows(path, widths=tuple(range(1, _MOST_REPEATS + 1)))
    if len(times) != rows:
        raise _wrong_count(path, len(times), rows)
    column = times[:, min(file.repeat or 1, times.shape[1]) - 1]
    return np.where(column > 0, column, np.nan)
