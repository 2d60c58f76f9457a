"""VOT's reset protocol: a tracker that no longer overlaps the target starts again."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

import numpy as np

from trackbench.datasets import Rules, Sequence
from trackbench.protocols.base import Protocol, Scoresheet, Start, size_of
from trackbench.protocols.loop import Row
from trackbench.protocols.vot import Lengths, fitting_lengths, vot_scoresheet
from trackbench.regions import Floats, Size, shifted
from trackbench.scoring.frames import ScoredRun, State, States
from trackbench.scoring.measure import Measure, first_over_last
from trackbench.scoring.overlaps import MaskErrors, region_overlaps, scores_masks
from trackbench.tracker import Frame, Tracker

RESTART_AFTER = 5
"""Frames from a failure to the next start."""
BURN_IN = 10
"""Frames from each start that accuracy leaves out."""


class Reset(Protocol):
    name = "reset"
    title = "restart after each failure"
    description = (
        "Resets: when a tracker's box no longer touches the target, that is a "
        "failure, and it starts again 5 frames later."
    )
    reads_truth = True

    def follow(
        self, tracker: Tracker, sequence: Sequence, start: Start, frames: Iterator[Frame]
    ) -> Iterator[Row]:
        index = next_start = 0
        for frame in frames:
            if index < next_start or not sequence.can_start[index]:
                index += 1
                yield Row(State.SKIPPED)
                continue
            size = size_of(frame)
            for row in super().follow(tracker, sequence, Start(index), chain([frame], frames)):
                has_failed = row.state != State.STARTED and _misses(row, sequence, index, size)
                yield Row(State.FAILED, seconds=row.seconds) if has_failed else row
                index += 1
                if has_failed:
                    next_start = index - 1 + RESTART_AFTER
                    break

    def stored_text(self, boxes: str, states: States) -> str:
        """As VOT's files: a code stands in the place of a box that the tracker did not find."""
        lines = zip(boxes.splitlines(keepends=True), states.tolist(), strict=True)
        return "".join(f"{state}\n" if state <= State.FAILED else line for line, state in lines)

    def restored_states(self, states: States) -> States:
        return states

    def states_after_crash(self, states: States, length: int) -> States:
        return _failing_after_crash(states, length)

    def scoresheet(self, rules: Rules, sequences: Iterable[Sequence]) -> Scoresheet:
        run_lengths = [each.annotated.sum() for each in sequences]
        lengths = fitting_lengths(rules.eao_lengths, run_lengths, 2)
        count, others = partial(_overlap_by_length, lengths), [ROBUSTNESS, FAILURES]
        return vot_scoresheet(lengths, count, _accuracy, _held, others)


def _misses(row: Row, sequence: Sequence, index: int, size: Size) -> bool:
    box = shifted(np.array([[row.x, row.y, row.w, row.h]]), sequence.origin)
    frame = slice(index, index + 1)
    if scores_masks(sequence, row.mask):
        overlap = MaskErrors(sequence, frame, box, size, [row.mask]).overlap
    else:
        overlap = region_overlaps(box, sequence, frame, size)
    return bool(sequence.annotated[index] and overlap[0] <= 0)


def _failing_after_crash(states: States, length: int) -> States:
    """The frames that a crashed tracker never saw, as if it had failed at every chance."""
    cycle = [State.STARTED, State.FAILED] + [State.SKIPPED] * (RESTART_AFTER - 1)
    is_running = len(states) > 0 and states[-1] not in (State.FAILED, State.SKIPPED)
    rest = np.resize(np.roll(cycle, -1 if is_running else 0), length - len(states))
    return np.concatenate([states, rest]).astype(np.int8)


def _states_and_overlaps(run: ScoredRun) -> tuple[States, Floats]:
    states = _failing_after_crash(run.states, len(run.among))
    return states, np.where(states >= State.TRACKED, run.region_overlap, 0.0)


def _accuracy(run: ScoredRun) -> tuple[float, float]:
    states, overlaps = _states_and_overlaps(run)
    accurate = states >= State.TRACKED
    for start in np.flatnonzero(states == State.STARTED):
        accurate[start : start + BURN_IN] = False
    accurate[len(run.states) :] = True  # as misses
    accurate &= run.errors.measured & run.among
    return overlaps[accurate].sum(), accurate.sum()


def _failures(run: ScoredRun) -> tuple[float, float]:
    failed = _failing_after_crash(run.states, len(run.among)) == State.FAILED
    return (failed & run.entered).sum(), run.entered.sum()


def _held(run: ScoredRun) -> tuple[float, float]:
    failed = _failing_after_crash(run.states, len(run.among)) == State.FAILED
    return (run.entered & (failed.cumsum() == 0)).sum(), run.entered.sum()


def _overlap_by_length(lengths: Lengths, run: ScoredRun) -> Floats:
    states, overlaps = _states_and_overlaps(run)
    starts = np.flatnonzero(states == State.STARTED)
    sums, weights = np.zeros((2, lengths[1] - lengths[0] + 1))
    for start, end in zip(starts, [*starts[1:], len(states)], strict=False):
        fragment = overlaps[start + 1 : end][run.errors.measured[start + 1 : end]]
        curve = _mean_overlap_by_length(fragment, lengths, failed=end < len(states))
        weight = run.among[start:end].mean()
        sums += weight * np.nan_to_num(curve)
        weights += weight * ~np.isnan(curve)
    return np.concatenate([sums, weights])


def _mean_overlap_by_length(overlaps: Floats, lengths: Lengths, *, failed: bool) -> Floats:
    """For each run length, the mean over the frames after the start. NaN where it is unknown.

    A fragment that failed would have stayed at 0; one that met the sequence's end says nothing
    about longer runs.
    """
    extended = np.full(lengths[1] - 1, 0.0 if failed else np.nan)
    extended[: len(overlaps)] = overlaps[: len(extended)]
    means: Floats = np.cumsum(extended) / np.arange(1, lengths[1])
    return means[lengths[0] - 2 :]


_of_failures = partial(Measure, count=_failures, pooled=True, higher_is_better=False)
FAILURES = _of_failures(
    "failures",
    "Failures",
    score=lambda counts: np.where(counts[..., 1] > 0, counts[..., 0], np.nan),
    decimals=1,
    unit="failures",
    description="How often the tracker lost the target and was started again.",
)
ROBUSTNESS = _of_failures(
    "robustness",
    "Robustness",
    score=lambda counts: 100 * first_over_last(counts),
    unit="failures in 100 frames",
    description="Failures in 100 frames.",
)
