"""What each tracker did on one sequence, frame by frame, and where it lost the target."""

from dataclasses import dataclass
from itertools import chain, zip_longest

import numpy as np

from trackbench.datasets import Sequence
from trackbench.evaluation.evaluation import Evaluation
from trackbench.geometry import Flags, Floats, padded, shifted
from trackbench.scoring.frames import OFF_TARGET, State, spans


@dataclass(frozen=True, eq=False)
class Trace:
    """A tracker's first run. Each array has one entry a frame, NaN where there is no value."""

    tracker: str
    boxes: Floats
    """0-based."""
    overlap: Floats
    distance: Floats
    confidence: Floats
    """Stretched to 0..1 if the tracker's own scale goes beyond that."""
    lost: Flags
    """The tracker said so, or was waiting for a restart."""


def traces_of(evaluation: Evaluation, sequence: Sequence) -> list[Trace]:
    traces = []
    for tracker in evaluation.trackers:
        run = next(evaluation.reader.runs(tracker.name, sequence))
        scored = evaluation.reader.scored(run, sequence)
        errors = scored.errors
        lost = np.isin(run.states, (State.LOST, State.FAILED, State.SKIPPED))
        columns = np.column_stack([shifted(run.boxes, -sequence.origin), run.confidences, lost])
        overlap = np.where(errors.measured, errors.overlap, np.nan)
        overlap[np.flatnonzero(np.isnan(run.boxes[:, 0]) & (run.states == State.STARTED))] = np.nan
        distance = np.where(errors.measured, errors.distance, np.nan)
        table = np.full((len(sequence), 8), np.nan)
        table[scored.span] = np.column_stack([padded(columns, len(overlap)), overlap, distance])
        traces.append(
            Trace(
                tracker.name,
                boxes=table[:, :4],
                overlap=table[:, 6],
                distance=table[:, 7],
                confidence=_to_unit_range(table[:, 4]),
                lost=table[:, 5] == 1,
            )
        )
    return traces


def telling_frames(traces: list[Trace], count: int) -> list[int]:
    """Where each tracker's longest losses begin; then, if there is room, the worst frames."""
    length = len(traces[0].overlap)
    losses = []
    for trace in traces:
        # A frame without ground truth neither begins a loss nor ends one.
        known = np.flatnonzero(~np.isnan(trace.overlap))
        stretches = sorted(spans(trace.overlap[known] <= OFF_TARGET), key=lambda span: -span[1])
        losses.append([int(known[start]) for start, _ in stretches])
    mean_overlap = np.nan_to_num([trace.overlap for trace in traces], nan=1.0).mean(axis=0)
    onsets = [frame for frame in chain(*zip_longest(*losses)) if frame is not None]
    chosen: list[int] = []
    for frames, gap in ((onsets, 5), (np.argsort(mean_overlap).tolist(), length // (2 * count))):
        for frame in frames:
            if len(chosen) < count and all(abs(frame - other) > gap for other in chosen):
                chosen.append(frame)
    return sorted(chosen)


def _to_unit_range(values: Floats) -> Floats:
    known = values[~np.isnan(values)]
    if not len(known) or (known.min() >= 0 and known.max() <= 1):
        return values
    return np.asarray((values - known.min()) / (np.ptp(known) or 1))
