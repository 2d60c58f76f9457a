"""Measures for a target that leaves: whether a tracker knows it, and finds the target again."""

from functools import partial

import numpy as np

from trackbench.regions import Floats
from trackbench.scoring.frames import ScoredRun, spans
from trackbench.scoring.measure import Curve, Measure, OfCounts, divided, share_at, share_measure
from trackbench.scoring.measures import shares_at

THRESHOLDS = 100
_precisions = partial(shares_at, slice(THRESHOLDS))
_recalls = partial(shares_at, slice(THRESHOLDS, -1))


def confidence_thresholds(confidences: Floats) -> Floats:
    """VOT-LT's: evenly spaced ranks of all a tracker's confidences, between the infinities."""
    known = confidences[np.isfinite(confidences)]
    ranks = np.linspace(0, 1, THRESHOLDS - 2)
    inner = np.quantile(known, ranks, method="nearest") if len(known) else ranks
    return np.concatenate([[-np.inf], inner, [np.inf]])


def _above_thresholds(run: ScoredRun) -> Floats:
    """At each threshold, the summed overlap and then the boxes; last, the visible frames."""
    labelled = run.sequence.labelled[run.span] & run.entered & ~run.given
    answered = labelled & run.reported
    # A box without a confidence counts at the lowest threshold alone.
    highest = np.zeros(answered.sum(), int)
    known = np.isfinite(confidences := run.confidences[answered])
    if known.any():
        highest[known] = np.searchsorted(run.thresholds(), confidences[known], side="right") - 1
    sums = [
        np.bincount(highest, weights, THRESHOLDS)[::-1].cumsum()[::-1]
        for weights in (run.visible_overlap[answered], None)
    ]
    return np.concatenate([*sums, [(labelled & run.visible).sum()]])


def _as_one_sequence(counts: Floats) -> Floats:
    """Precision and recall at each threshold, and a weight of 1, so that sequences average."""
    overlap, boxes, visible = np.split(counts, [THRESHOLDS, -1], axis=-1)
    precision = np.where(boxes > 0, divided(overlap, boxes), 1.0)
    weighed = np.concatenate([precision, divided(overlap, visible), np.ones_like(visible)], axis=-1)
    return np.where(visible > 0, weighed, 0.0)


def _f_scores(counts: Floats) -> Floats:
    precision, recall = _precisions(counts), _recalls(counts)
    return 2 * precision * recall / np.maximum(precision + recall, np.finfo(float).tiny)


def _where_answered(values: OfCounts, counts: Floats) -> Floats:
    """A threshold that no box passes is no point of a curve."""
    return np.where(_recalls(counts) > 0, values(counts), np.nan)


def _at_best_threshold(curve: Floats, counts: Floats) -> Floats:
    best = _f_scores(counts).argmax(axis=-1, keepdims=True)
    return np.take_along_axis(curve, best, axis=-1)[..., 0]


def _false_alarms(run: ScoredRun) -> tuple[int, int]:
    """A tracker that crashed did not say "lost"."""
    absent = run.absent & run.entered & ~run.given
    return int((absent & (run.reported | ~run.reached)).sum()), int(absent.sum())


def _returns(run: ScoredRun) -> tuple[int, int, int]:
    """The frames spent before finding the target again, how often it was found, and its returns."""
    absences = spans(run.absent)
    visible, on_target = run.visible & run.among, run.on_target
    ends = [start for start, _ in absences[1:]] + [len(visible)]
    waited = found = returns = 0
    for (start, length), end in zip(absences, ends, strict=False):
        seen = np.flatnonzero(visible[start + length : end]) + start + length
        if len(seen) and start > run.given.argmax():
            hits = seen[on_target[seen]]
            waited += (hits[0] if len(hits) else seen[-1] + 1) - seen[0]
            found, returns = found + bool(len(hits)), returns + 1
    return waited, found, returns


_BY_THRESHOLD = Curve(
    "f_score",
    "F-score",
    "Share of the boxes under the confidence threshold",
    "F-score",
    np.linspace(0, 1, THRESHOLDS),
    partial(_where_answered, _f_scores),
)
_BY_RECALL = Curve(
    "precision_recall",
    "Tracking precision and recall",
    "Recall",
    "Precision",
    _recalls,
    partial(_where_answered, _precisions),
)
_by_confidence = partial(share_measure, count=_above_thresholds, weigh=_as_one_sequence)

LONG_TERM = (
    _by_confidence(
        "f_score",
        "F-score",
        score=lambda counts: _f_scores(counts).max(axis=-1),
        curve=_BY_THRESHOLD,
        description="The harmonic mean of LT precision and LT recall, at the confidence "
        "threshold that suits the tracker best.",
    ),
    _by_confidence(
        "lt_precision",
        "LT precision",
        score=lambda counts: _at_best_threshold(_precisions(counts), counts),
        curve=_BY_RECALL,
        description="Long-term precision: the mean overlap of the boxes that the tracker is "
        "confident of. A box given while the target is absent has none.",
    ),
    _by_confidence(
        "lt_recall",
        "LT recall",
        score=lambda counts: _at_best_threshold(_recalls(counts), counts),
        description="Long-term recall: the mean overlap over the frames that show the target. A"
        " frame without a confident box has none.",
    ),
    share_measure(
        "false_alarms",
        "False alarms",
        _false_alarms,
        pooled=True,
        higher_is_better=False,
        description="The share of frames without the target in which the tracker gave a box.",
    ),
    Measure(
        "recovery_frames",
        "Frames to recover",
        _returns,
        pooled=True,
        higher_is_better=False,
        decimals=1,
        unit="frames",
        description="The mean number of frames from the target's return until it is found.",
    ),
    share_measure(
        "recovered",
        "Recovered",
        _returns,
        partial(share_at, 1),
        pooled=True,
        description="The share of the target's returns after which it is found.",
    ),
)
