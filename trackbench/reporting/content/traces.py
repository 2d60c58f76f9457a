"""What each tracker did on one sequence, frame by frame, and where it lost the target."""

from dataclasses import dataclass
from itertools import chain, zip_longest

import numpy as np

from trackbench.datasets import Sequence
from trackbench.errors import UsageError
from trackbench.evaluation.evaluation import Evaluation
from trackbench.messages import counted
from trackbench.regions import Flags, Floats, Mask, overlap, padded, shifted
from trackbench.results.run import Run
from trackbench.scoring.frames import OFF_TARGET, ScoredRun, State, spans

_ROUNDING = 1e-3
"""A confidence this far outside 0 to 1, as a correlation in float32 can be, is still inside."""


class Trace:
    """One run of a tracker. Each array has one entry a frame, NaN where there is no value."""

    def __init__(self, tracker: str, run: Run, scored: ScoredRun) -> None:
        self.tracker, self._masks = tracker, run.masks
        sequence, errors = scored.sequence, scored.errors
        indices = np.arange(len(sequence))[scored.span]
        self._reached = indices[: len(run.states)]

        def by_frame(values: Floats) -> Floats:
            whole = np.full((len(sequence), *values.shape[1:]), np.nan)
            whole[indices] = padded(values, len(indices))
            return whole

        self.boxes = by_frame(shifted(run.boxes, -sequence.origin))
        """0-based."""
        overlaps = np.where(scored.visible, scored.region_overlap, errors.overlap)
        is_unstored = scored.in_state(State.STARTED) & np.isnan(scored.boxes[:, 0])
        self.overlap = by_frame(np.where(errors.measured & ~is_unstored, overlaps, np.nan))
        self.distance = by_frame(np.where(errors.measured, errors.distance, np.nan))
        areas = self.boxes[:, 2:].clip(0).prod(axis=1) / sequence.boxes[:, 2:].prod(axis=1)
        self.size = np.sqrt(np.where(sequence.annotated & (areas > 0), areas, np.nan))
        """The box's side over the true box's, by their areas."""
        self.confidence, self.confidence_range = _from_0_to_1(by_frame(run.confidences))
        """The range is the tracker's own, where that is not 0 to 1. A drawing must say so."""
        is_lost = scored.in_state(State.LOST, State.FAILED, State.SKIPPED)
        self.lost = by_frame(is_lost.astype(float)) == 1
        """The tracker said so, or was waiting for a restart."""
        self.crash = int(indices[len(run.states)]) if scored.crashed else None
        """The index of the frame at which the run failed."""

    def read_mask(self, index: int) -> Mask | None:
        """The tracker's mask in the frame at `index`, if it gave one."""
        rows = np.flatnonzero(self._reached == index)
        mask = self._masks[rows[0]] if self._masks and rows.size else None
        return mask.decoded() if mask else None

    @property
    def off_target(self) -> Flags:
        """The losses that happened. A frame without ground truth neither begins nor ends one."""
        known = np.flatnonzero(~np.isnan(self.overlap))
        flags = np.zeros(len(self.overlap), bool)
        for start, length in spans(self.overlap[known] <= OFF_TARGET):
            flags[known[start] : known[start + length - 1] + 1] = True
        return flags


@dataclass(frozen=True)
class TracedRun:
    """Several trackers' traces on one sequence, from one start and with one seed."""

    sequence: Sequence
    traces: list[Trace]
    label: str = ""
    """Which run it is, where there are several."""

    @classmethod
    def of(
        cls, evaluation: Evaluation, sequence: Sequence, variant: int = 0, repeat: int = 0
    ) -> "TracedRun":
        """Of every tracker. One with fewer seeds gives its last."""
        starts = evaluation.protocol.starts(sequence, evaluation.dataset.rules)
        repeats, parts = max(tracker.repeats for tracker in evaluation.trackers), []
        if variant >= len(starts) or repeat >= repeats:
            extent = f"{counted(len(starts), 'run')} and {counted(repeats, 'repeat')}"
            raise UsageError(f"{sequence.name} has {extent} in {evaluation.title}.")
        if len(starts) > 1:
            start = starts[variant]
            way = "backwards from" if start.backwards else "from"
            how = start.disturbance or f"{way} frame {sequence.first_number + start.frame}"
            parts.append(f"run {variant + 1} of {len(starts)} ({how})")
        if repeats > 1:
            parts.append(f"repeat {repeat + 1} of {repeats}")
        seeds = {each.name: min(repeat, each.repeats - 1) for each in evaluation.trackers}
        runs = {n: evaluation.read(n, sequence, variant, seed) for n, seed in seeds.items()}
        return cls(sequence, [Trace(name, *run) for name, run in runs.items()], ", ".join(parts))

    def regions_at(self, index: int) -> list[tuple[Floats, Mask | None]]:
        """The box and the mask in one frame: first the ground truth's, and then each trace's."""
        read_mask = self.sequence.read_mask if self.sequence.annotated[index] else None
        truth = self.sequence.boxes[index], read_mask(index) if read_mask else None
        return [truth, *((trace.boxes[index], trace.read_mask(index)) for trace in self.traces)]

    def agreement(self, trace: Trace) -> Floats:
        """In each frame, the mean overlap of its box with the other traces'. NaN without others."""
        others = [overlap(trace.boxes, other.boxes) for other in self.traces if other is not trace]
        return np.nan_to_num(others).mean(axis=0) if others else np.full(len(trace.boxes), np.nan)

    def telling_frames(self, count: int) -> list[int]:
        """Where each tracker's longest losses begin, and then the worst frames if there is room.

        Without labels, it is the frame in each part of the sequence where the trackers agree least.
        """
        length, traces = len(self.sequence), self.traces
        if not self.sequence.can_be_scored:
            least = np.nan_to_num([self.agreement(trace) for trace in traces], nan=1).min(axis=0)
            parts = np.array_split(np.arange(length), min(count, length))
            return [int(part[least[part].argmin()]) for part in parts]
        losses = [sorted(spans(trace.off_target), key=lambda span: -span[1]) for trace in traces]
        onsets = [loss[0] for loss in chain(*zip_longest(*losses)) if loss]
        worst = np.argsort(np.nan_to_num([trace.overlap for trace in traces], nan=1).mean(axis=0))
        chosen: list[int] = []
        for frames, gap in ((onsets, 5), (worst.tolist(), length // (2 * count))):
            for frame in frames:
                if len(chosen) < count and all(abs(frame - other) > gap for other in chosen):
                    chosen.append(frame)
        return sorted(chosen)


def _from_0_to_1(values: Floats) -> tuple[Floats, tuple[float, float] | None]:
    known = values[np.isfinite(values)]
    low, high = float(known.min(initial=0)), float(known.max(initial=1))
    if low >= -_ROUNDING and high <= 1 + _ROUNDING:
        return values.clip(0, 1), None
    return ((values - low) / (high - low)).clip(0, 1), (low, high)
