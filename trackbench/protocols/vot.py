"""The scoresheet of VOT's two protocols, which the expected average overlap leads."""

import numpy as np

from trackbench.protocols.base import Scoresheet
from trackbench.regions import Floats
from trackbench.scoring.measure import Count, Curve, Measure, divided, share_measure
from trackbench.scoring.speed import SPEED, WITHOUT_TRUTH

Lengths = tuple[int, int]
"""The shortest and the longest run, both included."""


def fitting_lengths(fixed: Lengths | None, lengths: list[int], least: int) -> Lengths:
    """The benchmark's range, cut to the longest run; else the middle half of the lengths.

    A run of fewer than `least` frames has nothing to score.
    """
    lengths = [length for length in lengths if length >= least] or [least]
    if fixed and max(lengths) >= fixed[0]:
        return fixed[0], int(min(fixed[1], max(lengths)))
    low, high = np.percentile(lengths, (25, 75))
    return int(low), int(high)


def vot_scoresheet(
    lengths: Lengths, overlaps: Count, accuracy: Count, held: Count, others: list[Measure]
) -> Scoresheet:
    """EAO, accuracy and the `others`, which begin with robustness, are a table's columns.

    `overlaps` gives the summed overlap at each of the `lengths`, and then the weight at each.
    `held` begins with the frames before the first failure, and all the frames.
    """
    x = np.arange(lengths[0], lengths[1] + 1.0)
    eao = share_measure(
        "eao",
        "EAO",
        overlaps,
        _mean_over_lengths,
        pooled=True,
        curve=Curve("eao", "Expected overlap", "Run length", "Overlap", x, _by_length),
        description="Expected average overlap: the mean overlap to expect on a run of typical "
        "length, counting 0 from a failure on.",
    )
    meaning = "The mean overlap while the tracker holds the target."
    accurate = share_measure("accuracy", "Accuracy", accuracy, pooled=True, description=meaning)
    meaning = "The share of frames before the first failure."
    kept = share_measure("held", "Held", held, _first_over_second, description=meaning)
    leading, better = [eao, accurate, *others], "Higher" if others[0].higher_is_better else "Lower"
    note = f"EAO is over run lengths {lengths[0]} to {lengths[1]}. {better} robustness is better."
    names, speed = [each.name for each in leading], [each.name for each in SPEED]
    return Scoresheet([*leading, kept, *WITHOUT_TRUTH], names, speed, ["eao"], (note,))


def _by_length(counts: Floats) -> Floats:
    return divided(*np.split(counts, 2, axis=-1))


def _mean_over_lengths(counts: Floats) -> Floats:
    """Leaving out the lengths that no run reached."""
    curve = _by_length(counts)
    return divided(np.nansum(curve, axis=-1), np.isfinite(curve).sum(axis=-1))


def _first_over_second(counts: Floats) -> Floats:
    return divided(counts[..., 0], counts[..., 1])
