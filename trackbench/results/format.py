"""The stored format: a run's boxes as text, with a JSON record beside them."""

import json
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trackbench.errors import TrackbenchError
from trackbench.geometry import Floats
from trackbench.io.boxfiles import format_rows, read_rows
from trackbench.io.files import write_text
from trackbench.protocols import PROTOCOLS
from trackbench.results.run import Failure, Provenance, Record, Run, RunKey
from trackbench.scoring.frames import State

FORMAT_VERSION = 1
_MALFORMED = (KeyError, TypeError, ValueError, IndexError, AttributeError)


class DamagedResultError(TrackbenchError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(f"{path} is damaged ({cause}). Run or import that sequence again.")


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def read_versioned(path: Path, *, up_to: str | None = None) -> dict[str, Any]:
    """With `up_to`, that key and those below it may be left unparsed."""
    try:
        text = path.read_bytes()
        head, found, _ = text.partition(f',\n "{up_to}":'.encode())
        content: dict[str, Any] = json.loads(head + b"}" if found else text)
        is_newer = content["format_version"] > FORMAT_VERSION
    except (OSError, *_MALFORMED) as error:
        raise DamagedResultError(path, error) from error
    if is_newer:
        raise TrackbenchError(
            f"{path} has format version {content['format_version']}, and this trackbench knows "
            f"versions up to {FORMAT_VERSION}. Upgrade trackbench to open it."
        )
    return content


def write_versioned(path: Path, content: dict[str, Any]) -> None:
    # One line a key keeps the per-frame lists from burying the rest.
    fields = {"format_version": FORMAT_VERSION, **content}
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in fields.items())
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")


def remove_run(path: Path) -> None:
    """`path` is the record's. It goes first, so that it never describes other boxes."""
    for suffix in (".json", ".txt", ".partial"):
        path.with_suffix(suffix).unlink(missing_ok=True)


def write_run(path: Path, run: Run) -> None:
    """The record is written last: a run without one is unfinished."""
    record = run.record
    remove_run(path)
    write_text(_boxes_path(path, record), format_boxes(run))
    write_versioned(
        path,
        {
            "tracker": record.tracker,
            **record.key._asdict(),
            "start": record.start,
            "seed": record.seed,
            "created": record.created,
            "failure": record.failure and record.failure._asdict(),
            "ground_truth": record.truth_digest,
            "frame_size": record.frame_size,
            "trained_on_sequence": record.trained_on_sequence,
            "conditions": record.conditions,
            **asdict(record.provenance),
            "seconds": record.seconds,
            "times": _with_nulls(run.times.round(7)),
            "confidences": _with_nulls(run.confidences),
            "lost": (run.states == State.LOST).astype(int).tolist(),
        },
    )


def read_record(path: Path) -> Record:
    return _record_from(path, read_versioned(path, up_to="times"))


def read_run(path: Path) -> Run:
    content = read_versioned(path)
    record = _record_from(path, content)
    boxes_path = _boxes_path(path, record)
    try:
        lost = np.array(content["lost"], dtype=bool)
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
    except (TrackbenchError, *_MALFORMED) as error:
        raise DamagedResultError(boxes_path, str(error).removesuffix(".")) from error
    return Run(record, boxes, states, times, confidences)


def format_boxes(run: Run, separator: str = ",") -> str:
    protocol = PROTOCOLS[run.record.key.protocol]
    return protocol.stored_text(format_rows(run.boxes, separator), run.states)


def split_codes(rows: Floats) -> tuple[Floats, NDArray[np.int8]]:
    """Boxes and states, from rows among which a lone number is one of VOT's codes."""
    if rows.shape[1] > 1 and not np.isnan(rows[:, 1]).any():
        return rows, np.full(len(rows), State.TRACKED, np.int8)
    codes = np.isin(rows[:, 0], (0, 1, 2)) & np.isnan(rows[:, 1:]).all(axis=1)
    boxes = np.full((len(rows), max(rows.shape[1], 4)), np.nan)
    boxes[~codes, : rows.shape[1]] = rows[~codes]
    return boxes, np.where(codes, rows[:, 0], State.TRACKED).astype(np.int8)


def _boxes_path(path: Path, record: Record) -> Path:
    return path.with_suffix(".partial" if record.failure else ".txt")


def _with_nulls(values: Floats) -> list[float | None] | None:
    if np.isnan(values).all():
        return None
    return [None if value != value else value for value in values.tolist()]


def _record_from(path: Path, content: dict[str, Any]) -> Record:
    try:
        size = content["frame_size"]
        return Record(
            tracker=content["tracker"],
            key=RunKey(*(content[field] for field in RunKey._fields)),
            start=content["start"],
            truth_digest=content["ground_truth"],
            provenance=Provenance(**{key: content[key] for key in Provenance.__annotations__}),
            created=content["created"],
            failure=content["failure"] and Failure(**content["failure"]),
            seed=content["seed"],
            seconds=content["seconds"],
            frame_size=size and (size[0], size[1]),
            trained_on_sequence=content["trained_on_sequence"],
            conditions=content.get("conditions", {}),
        )
    except _MALFORMED as error:
        raise DamagedResultError(path, repr(error)) from error
