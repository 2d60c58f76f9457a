"""The stored format: a run's boxes as text, with a JSON record beside them."""

import json
from contextlib import ExitStack
from dataclasses import fields
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from trackbench.errors import TrackbenchError
from trackbench.io.boxfiles import format_rows, read_rows
from trackbench.io.files import replacing, write_file
from trackbench.protocols import PROTOCOLS
from trackbench.regions import EncodedMasks, Floats
from trackbench.results.run import Failure, Provenance, Record, Run, RunKey
from trackbench.scoring.frames import State

FORMAT_VERSION = 1
RUN_SUFFIXES = (".json", ".txt", ".partial", ".polygons", ".masks")
"""Of a run's files. The record is written last."""
_PER_FRAME = "times"
"""The first of the keys that hold a value a row."""
_OPTIONAL = [field.name for field in fields(Record) if field.kw_only]
_PROVENANCE = [field.name for field in fields(Provenance)]
_MALFORMED = (KeyError, TypeError, ValueError, IndexError, AttributeError)


class DamagedResultError(TrackbenchError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(f"{path} is damaged ({cause}). Run or import that sequence again.")


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def read_versioned(path: Path) -> dict[str, Any]:
    return _read_parts(path)[0]


def write_versioned(path: Path, content: dict[str, Any]) -> None:
    write_file(path, _as_json(content))


def _as_json(content: dict[str, Any], **per_frame: NDArray[Any] | None) -> str:
    # One line a key keeps the per-frame lists from burying the rest.
    texts = {key: json.dumps(value) for key, value in content.items()} | {
        key: orjson.dumps(values, option=orjson.OPT_SERIALIZE_NUMPY).decode()
        for key, values in per_frame.items()
    }
    lines = (f',\n "{key}": {text}' for key, text in texts.items())
    return f'{{\n "format_version": {FORMAT_VERSION}{"".join(lines)}\n}}\n'


def remove_run(path: Path) -> None:
    """`path` is the record's. It goes last, so that the boxes never seem to be someone else's."""
    for suffix in reversed(RUN_SUFFIXES):
        path.with_suffix(suffix).unlink(missing_ok=True)


def write_run(path: Path, run: Run) -> None:
    """`path` is the record's. An earlier run goes only once all of this one is on the disk."""
    record = run.record
    content = {
        "tracker": record.tracker,
        **record.key._asdict(),
        "start": record.start,
        "created": record.created,
        "failure": record.failure and record.failure._asdict(),
        "ground_truth": record.truth_digest,
        **{name: getattr(record, name) for name in _OPTIONAL},
        **vars(record.provenance),
        "has_polygons": run.polygons is not None,
        **({"has_masks": True} if run.masks else {}),
    }
    texts = {
        path: _as_json(
            content,
            times=_unless_empty(run.times.round(7)),
            confidences=_unless_empty(run.confidences),
            lost=(run.states == State.LOST).astype(np.uint8),
        ),
        _boxes_path(path, record): format_boxes(run),
    }
    if run.polygons is not None:
        texts[path.with_suffix(".polygons")] = format_rows(run.polygons.reshape(-1, 8))
    files = {target: text.encode() for target, text in texts.items()}
    if run.masks:
        files[path.with_suffix(".masks")] = run.masks.text
    with ExitStack() as drafts:  # they take their names in reverse order, so the record is last
        for target, data in files.items():
            drafts.enter_context(replacing(target)).write_bytes(data)
        remove_run(path)


def read_record(path: Path) -> Record:
    return _record_from(path, read_versioned(path))


def read_run(path: Path) -> Run:
    content, per_frame = _read_parts(path)
    record = _record_from(path, content)
    boxes_path = _boxes_path(path, record)
    try:
        content |= json.loads(per_frame)  # orjson 3.13 fails on long lists of single digits
        lost = np.frombuffer(bytes(content["lost"]), bool)
        rows = read_rows(boxes_path, widths=(4, 1)) if len(lost) else np.empty((0, 4))
        if len(rows) != len(lost):
            raise ValueError(f"it has {len(rows)} rows, and its record {len(lost)}")
        boxes, states = split_codes(rows)
        states[lost] = State.LOST
        states = PROTOCOLS[record.key.protocol].restored_states(states)
        times, confidences = (
            np.array(content[key] or np.full(len(lost), np.nan), dtype=float).reshape(len(lost))
            for key in ("times", "confidences")
        )
        polygons = None
        if content.get("has_polygons"):
            polygons = read_rows(path.with_suffix(".polygons"), widths=(8,))
            polygons = polygons.reshape(len(lost), 4, 2)
    except (TrackbenchError, *_MALFORMED) as error:
        raise DamagedResultError(boxes_path, str(error).removesuffix(".")) from error
    masks = _read_masks(path.with_suffix(".masks"), len(lost)) if content.get("has_masks") else None
    return Run(record, boxes, states, times, confidences, polygons, masks)


def format_boxes(run: Run) -> str:
    protocol = PROTOCOLS[run.record.key.protocol]
    return protocol.stored_text(format_rows(run.boxes), run.states)


def split_codes(rows: Floats) -> tuple[Floats, NDArray[np.int8]]:
    """Boxes and states, from rows among which a lone number is one of VOT's codes."""
    if rows.shape[1] > 1 and not np.isnan(rows[:, 1]).any():
        return rows, np.full(len(rows), State.TRACKED, np.int8)
    codes = np.isin(rows[:, 0], (0, 1, 2)) & np.isnan(rows[:, 1:]).all(axis=1)
    boxes = np.full((len(rows), max(rows.shape[1], 4)), np.nan)
    boxes[~codes, : rows.shape[1]] = rows[~codes]
    return boxes, np.where(codes, rows[:, 0], State.TRACKED).astype(np.int8)


def _read_masks(path: Path, rows: int) -> EncodedMasks:
    try:
        masks = EncodedMasks(path.read_bytes())
    except OSError as error:
        raise DamagedResultError(path, error.strerror) from error
    if len(masks) != rows:
        raise DamagedResultError(path, f"it has {len(masks)} rows, and its record {rows}")
    return masks


def _boxes_path(path: Path, record: Record) -> Path:
    return path.with_suffix(".partial" if record.failure else ".txt")


def _read_parts(path: Path) -> tuple[dict[str, Any], bytes]:
    """The content, and the JSON of any per-frame lists, which most readers need not parse."""
    try:
        text = path.read_bytes()
        head, found, rest = text.partition(f',\n "{_PER_FRAME}":'.encode())
        content: dict[str, Any] = json.loads(head + b"}" if found else text)
        is_newer = content["format_version"] > FORMAT_VERSION
    except (OSError, *_MALFORMED) as error:
        raise DamagedResultError(path, error) from error
    if is_newer:
        raise TrackbenchError(
            f"{path} has format version {content['format_version']}, and this trackbench knows "
            f"versions up to {FORMAT_VERSION}. Upgrade trackbench to open it."
        )
    return content, b"{" + (found[1:] + rest or b"}")


def _unless_empty(values: Floats) -> Floats | None:
    return None if np.isnan(values).all() else np.ascontiguousarray(values, dtype=float)


def _record_from(path: Path, content: dict[str, Any]) -> Record:
    """A key that the record lacks takes its field's default, and an unknown one is passed over."""
    try:
        optional = {name: content[name] for name in _OPTIONAL if name in content}
        if size := optional.get("frame_size"):
            optional["frame_size"] = size[0], size[1]
        return Record(
            content["tracker"],
            RunKey(*(content[field] for field in RunKey._fields)),
            content["start"],
            content["ground_truth"],
            Provenance(**{name: content[name] for name in _PROVENANCE if name in content}),
            content["created"],
            content["failure"] and Failure(**content["failure"]),
            **optional,
        )
    except _MALFORMED as error:
        raise DamagedResultError(path, repr(error)) from error
