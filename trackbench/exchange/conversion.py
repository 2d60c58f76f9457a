"""One published file as runs in our format."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trackbench.datasets import Rules, Sequence
from trackbench.datasets.vot import regions_from
from trackbench.errors import TrackbenchError
from trackbench.exchange.matfiles import MatRun, read_mat
from trackbench.geometry import Flags, Floats, padded
from trackbench.io import limits
from trackbench.io.boxfiles import read_rows, read_text
from trackbench.messages import note
from trackbench.protocols import PROTOCOLS
from trackbench.results.format import split_codes
from trackbench.scoring.frames import State


class Converted(NamedTuple):
    protocol: str
    variant: int
    start: int
    boxes: Floats
    states: NDArray[np.int8]
    times: Floats
    seconds: float | None


def convert(path: Path, sequence: Sequence, rules: Rules, repeat: int) -> list[Converted]:
    if path.suffix.lower() == ".mat":
        return _from_mat(path, sequence, rules)
    return [_from_text(path, sequence, rules, repeat)]


def repaired(boxes: Floats, truth: Floats) -> tuple[Floats, Flags]:
    """OTB's rule for a lost row: it takes the box before it. Also gives which rows were lost."""
    lost = np.isnan(boxes).all(axis=1) | (boxes[:, 2] <= 0) | (boxes[:, 3] <= 0)
    lost[0] = False
    kept = ~lost | np.isnan(truth).any(axis=1)
    return boxes[np.maximum.accumulate(np.where(kept, np.arange(len(boxes)), 0))], lost


def _from_text(path: Path, sequence: Sequence, rules: Rules, repeat: int) -> Converted:
    has_codes = read_text(path).lstrip().partition("\n")[0].strip() == "1"
    widths = (4, 8, 1) if has_codes else (4,) if sequence.polygons is None else (4, 8)
    rows, states = split_codes(read_rows(path, widths=widths, expected=len(sequence)))
    boxes = regions_from(rows)[0]
    times = _times_beside(path, repeat, len(boxes))
    # VOT's one-pass files also open with a 1, but lie in a folder called `unsupervised`.
    if states[0] == State.STARTED and "unsupervised" not in path.parts[-3:]:
        if len(boxes) != len(sequence):
            raise _wrong_length(path, sequence, len(boxes), len(sequence))
        return Converted("reset", 0, 0, boxes, states, times, float(np.nansum(times)) or None)
    if states[0] == State.STARTED:
        boxes[0] = sequence.ground_truth[0]
    kept = _kept_rows(path, sequence, rules, len(boxes), 0)
    fitted = _fitted(boxes[kept], sequence, 0, repair=rules.repair_lost)
    times = padded(times[kept], len(sequence))
    return Converted("ope", 0, 0, *fitted, times, float(np.nansum(times)) or None)


def _from_mat(path: Path, sequence: Sequence, rules: Rules) -> list[Converted]:
    runs = read_mat(path)

    def converted(protocol: str, variant: int, run: MatRun, start: int) -> Converted:
        boxes = run.boxes[_kept_rows(path, sequence, rules, len(run.boxes), start)]
        boxes, states = _fitted(boxes, sequence, start, repair=rules.repair_lost and run.is_rect)
        seconds = len(boxes) / run.fps if run.fps else None
        return Converted(
            protocol, variant, start, boxes, states, np.full(len(boxes), np.nan), seconds
        )

    first_frames = [run.start_frame for run in runs]
    is_spatial = runs[0].is_disturbed or (len(runs) == 12 and len(set(first_frames)) == 1)
    protocol = PROTOCOLS["sre" if is_spatial else "tre"]
    expected = len(protocol.starts(sequence, rules))
    if is_spatial:
        if len(runs) != expected:
            raise TrackbenchError(f"{path} has {len(runs)} SRE runs, not {expected}.")
        return [converted("sre", variant, run, 0) for variant, run in enumerate(runs)]
    one_pass = converted("ope", 0, runs[0], 0)
    if len(runs) == 1:
        return [one_pass]
    distinct = {run.start_frame: run for run in reversed(runs) if run.start_frame}
    if len(distinct) != expected or runs[0].start_frame != min(distinct):
        note(f"{path.name}: its {len(runs)} runs are not TRE's {expected}; the first is taken.")
        return [one_pass]
    origin = min(distinct) + max(len(runs[0].boxes) - len(sequence), 0)
    return [one_pass] + [
        converted("tre", variant, distinct[frame], max(frame - origin, 0))
        for variant, frame in enumerate(sorted(distinct))
    ]


def _kept_rows(path: Path, sequence: Sequence, rules: Rules, rows: int, start: int) -> slice:
    """Which rows are scored. A count that the benchmark does not explain is refused."""
    length = len(sequence) - start
    if start == 0 and len(sequence.lead_in) and rows == length + len(sequence.lead_in):
        note(
            f"{path.name} starts before frame {sequence.first_number}, where {sequence.name} is "
            f"scored from: its first {len(sequence.lead_in)} rows are dropped."
        )
        return slice(len(sequence.lead_in), None)
    if sequence.name == "monkey-17" and rows > length:
        return slice(length)  # LaSOT cut this video after results were published
    valid = rules.valid_frames(sequence)[start:]
    if not 0 < rows <= length or valid[rows:].any() or (rules.withheld and rows < length):
        raise _wrong_length(path, sequence, rows, length)
    return slice(None)


def _wrong_length(path: Path, sequence: Sequence, rows: int, length: int) -> TrackbenchError:
    return TrackbenchError(f"{path} has {rows} rows, but {sequence.name} needs {length}.")


def _fitted(
    boxes: Floats, sequence: Sequence, start: int, *, repair: bool
) -> tuple[Floats, NDArray[np.int8]]:
    boxes = np.where(np.abs(boxes) <= limits.COORDINATE, boxes, np.nan)
    lost = np.isnan(boxes).all(axis=1)
    if repair:
        boxes, lost = repaired(boxes, sequence.ground_truth[start : start + len(boxes)])
    lacking = (0, len(sequence) - start - len(boxes))
    states = np.where(np.pad(lost, lacking), State.LOST, State.TRACKED).astype(np.int8)
    return np.pad(boxes, (lacking, (0, 0)), mode="edge"), states


def _times_beside(path: Path, repeat: int, rows: int) -> Floats:
    """The seconds for each frame, from where got10k, pysot and pytracking put them."""
    stem = path.stem.rpartition("_")[0] if path.stem[-4:-3] == "_" else path.stem
    names = (f"{path.stem}_time.txt", f"times/{path.stem}_time.txt", f"{stem}_time.txt")
    for file in (path.parent / name for name in names):
        if file.is_file():
            with suppress(TrackbenchError):  # speed is optional
                times = read_rows(file, widths=tuple(range(1, 16)))
                if len(times) == rows:
                    return times[:, min(repeat, times.shape[1] - 1)]
    return np.full(rows, np.nan)
