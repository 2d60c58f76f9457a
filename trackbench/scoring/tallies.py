"""What one run adds to a score: counts that can be summed over runs and sequences."""

import numpy as np
from numpy.typing import NDArray

from trackbench.geometry import Flags, Floats
from trackbench.protocols.reset import BURN_IN, State, states_after_crash
from trackbench.scoring.errors import FrameErrors

# MATLAB's 0:0.05:1 counts up to the middle and down from the end. Whole-pixel boxes often land
# exactly on a threshold, so the last bit shows in the score.
OVERLAP_THRESHOLDS = np.array([i * 0.05 if i <= 10 else 1 - (20 - i) * 0.05 for i in range(21)])
DISTANCE_THRESHOLDS = np.arange(51.0)
RELATIVE_THRESHOLDS = DISTANCE_THRESHOLDS / 100

Tally = dict[str, Floats]


def _scalar(value: float) -> Floats:
    return np.array([value], dtype=float)


def _count_up_to(values: Floats, thresholds: Floats) -> Floats:
    """NaN sorts last, so it passes no threshold."""
    return np.searchsorted(np.sort(values), thresholds, side="right").astype(float)


def one_pass_tally(errors: FrameErrors, among: Flags) -> Tally:
    counted = errors.counted & among
    overlaps = errors.overlap[counted]
    return {
        "frames": _scalar(len(overlaps)),
        "success": len(overlaps) - _count_up_to(overlaps, OVERLAP_THRESHOLDS),
        "precision": _count_up_to(errors.distance[counted], DISTANCE_THRESHOLDS),
        "norm_precision": _count_up_to(errors.relative_distance[counted], RELATIVE_THRESHOLDS),
        "overlap": _scalar(overlaps.sum()),
        "distance": _scalar(errors.distance[counted & errors.measured].sum()),
        "measured_frames": _scalar((counted & errors.measured).sum()),
    }


def reset_tally(
    errors: FrameErrors, states: NDArray[np.int8], among: Flags, lengths: tuple[int, int]
) -> Tally:
    """VOT's accuracy, failures and expected overlap. `lengths` bounds the last one's average."""
    reached = len(states)
    states = states_after_crash(states, len(among))
    starts = np.flatnonzero(states == State.STARTED)
    accurate = (states >= State.TRACKED) & errors.measured & among
    for start in starts:
        accurate[start : start + BURN_IN] = False
    accurate[reached:] = (errors.measured & among)[reached:]  # as misses

    overlaps = np.where(states >= State.TRACKED, errors.overlap, 0.0)
    sums, weights = np.zeros((2, lengths[1] - lengths[0] + 1))
    for start, end in zip(starts, [*starts[1:], len(states)], strict=True):
        fragment = overlaps[start + 1 : end][errors.measured[start + 1 : end]]
        curve = _mean_overlap_by_length(fragment, lengths, failed=end < len(states))
        weight = among[start:end].mean()
        sums += weight * np.nan_to_num(curve)
        weights += weight * ~np.isnan(curve)
    return {
        "frames": _scalar(among.sum()),
        "accuracy": _scalar(overlaps[accurate].sum()),
        "accuracy_frames": _scalar(accurate.sum()),
        "failures": _scalar(((states == State.FAILED) & among).sum()),
        "expected_overlap": sums,
        "expected_overlap_weight": weights,
    }


def pooled(tallies: list[Tally]) -> Tally:
    first, *rest = tallies
    return {name: sum((tally[name] for tally in rest), counts) for name, counts in first.items()}


def _mean_overlap_by_length(overlaps: Floats, lengths: tuple[int, int], *, failed: bool) -> Floats:
    """For each run length, the mean over the frames after the start. NaN where it is unknown.

    A fragment that failed would have stayed at 0; one that met the sequence's end says nothing
    about longer runs.
    """
    extended = np.full(lengths[1] - 1, 0.0 if failed else np.nan)
    extended[: len(overlaps)] = overlaps[: len(extended)]
    means: Floats = np.cumsum(extended) / np.arange(1, lengths[1])
    return means[lengths[0] - 2 :]
