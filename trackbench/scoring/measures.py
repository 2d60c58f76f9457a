"""The measures of a run that is never restarted, and other packages'."""

from functools import cache, partial
from importlib.metadata import entry_points

import numpy as np

from trackbench.errors import TrackbenchError
from trackbench.regions import Floats
from trackbench.scoring.frames import ScoredRun
from trackbench.scoring.measure import Count, Curve, Measure, divided, share_at, share_measure

# MATLAB's 0:0.05:1 counts up to the middle and down from the end. Whole-pixel boxes often land
# exactly on a threshold, so the last bit shows in the score.
OVERLAP_THRESHOLDS = np.array([i * 0.05 if i <= 10 else 1 - (20 - i) * 0.05 for i in range(21)])
DISTANCE_THRESHOLDS = np.arange(51.0)
RELATIVE_THRESHOLDS = DISTANCE_THRESHOLDS / 100


def _up_to(values: Floats, thresholds: Floats) -> Floats:
    """NaN sorts last, so it passes no threshold."""
    return np.sort(values).searchsorted(thresholds, side="right").astype(float)


def overlap_counts(values: Floats) -> Floats:
    """The frames over each threshold, the summed overlap, and the frames."""
    over = len(values) - _up_to(values, OVERLAP_THRESHOLDS)
    return np.append(over, [values.sum(), len(values)])


def _overlaps(run: ScoredRun) -> Floats:
    return overlap_counts(run.errors.overlap[run.counted])


def _distances(run: ScoredRun) -> Floats:
    values = run.errors.distance[run.counted]
    return np.append(_up_to(values, DISTANCE_THRESHOLDS), len(values))


def _relative(run: ScoredRun) -> Floats:
    values = run.errors.relative_distance[run.counted]
    return np.append(_up_to(values, RELATIVE_THRESHOLDS), len(values))


def _summed_distance(run: ScoredRun) -> tuple[float, float, float]:
    """Over the frames with a true box; how many those are; and how many frames count."""
    measured = run.counted & run.errors.measured
    summed = np.nan if run.crashed else run.errors.distance[measured].sum()
    return summed, measured.sum(), run.counted.sum()


def _held(run: ScoredRun) -> tuple[float, float]:
    visible = run.visible & run.among & ~run.given
    return (run.on_target & visible).sum(), visible.sum()


def shares_at(points: slice, counts: Floats) -> Floats:
    """Several of the counts, each divided by the last."""
    return divided(counts[..., points], counts[..., -1:])


def _mean_share(points: int, counts: Floats) -> Floats:
    return divided(counts[..., :points].mean(axis=-1), counts[..., -1])


def success_curve(name: str, title: str, x_label: str) -> Curve:
    """The share of frames over each threshold, from `overlap_counts`."""
    shares = partial(shares_at, slice(21))
    return Curve(name, title, x_label, "Success rate", OVERLAP_THRESHOLDS, shares)


def _precision_curve(name: str, title: str, unit: str, thresholds: Floats) -> Curve:
    x_label = f"Location error threshold ({unit})"
    return Curve(name, title, x_label, title, thresholds, partial(shares_at, slice(51)))


def _success_rate(name: str, title: str, threshold: float) -> Measure:
    score = partial(share_at, round(20 * threshold))
    description = f"The share of frames whose overlap exceeds {threshold}."
    return share_measure(name, title, _overlaps, score, description=description)


def _precision(name: str, title: str, count: Count, curve: Curve, limit: str) -> Measure:
    near = f"The share of frames in which the box's centre is within {limit} of the true centre."
    return share_measure(name, title, count, partial(share_at, 20), curve=curve, description=near)


def _precision_auc(name: str, title: str, count: Count, curve: Curve, limit: str) -> Measure:
    near = "The share of frames in which the box's centre is near the true centre"
    description = f"{near}, averaged over limits from 0 to {limit}."
    score = partial(_mean_share, 51)
    return share_measure(name, title, count, score, curve=curve, description=description)


MEAN_OVERLAP = partial(share_at, 21)
_SUCCESS = success_curve("success", "Success", "Overlap threshold")
_PRECISION = _precision_curve("precision", "Precision", "pixels", DISTANCE_THRESHOLDS)
_NORMALISED = _precision_curve(
    "norm_precision", "Normalised precision", "target sizes", RELATIVE_THRESHOLDS
)
_distance = partial(
    Measure, count=_summed_distance, higher_is_better=False, decimals=1, unit="pixels"
)

ONE_PASS = (
    share_measure(
        "success_auc",
        "Success AUC",
        _overlaps,
        partial(_mean_share, 21),
        curve=_SUCCESS,
        description="The area under the success curve: the share of frames whose overlap "
        "exceeds a threshold, averaged over thresholds from 0 to 1.",
    ),
    _precision("precision_20", "Precision 20 px", _distances, _PRECISION, "20 pixels"),
    _success_rate("pascal", "PASCAL", 0.5),
    _precision_auc("precision_auc", "Precision AUC", _distances, _PRECISION, "50 pixels"),
    _precision("norm_precision", "Norm. precision", _relative, _NORMALISED, "0.2 target sizes"),
    _precision_auc(
        "norm_precision_auc", "Norm. precision AUC", _relative, _NORMALISED, "0.5 target sizes"
    ),
    _distance(
        "mean_distance",
        "Distance px",
        description="The mean distance from the box's centre to the true centre, in pixels.",
    ),
    _distance(
        "mean_distance_valid",
        "Distance px, valid frames",
        score=lambda counts: divided(counts[..., 0], counts[..., 1]),
        description="The mean distance between the centres, over frames with a valid true box.",
    ),
    share_measure(
        "ao",
        "AO",
        _overlaps,
        MEAN_OVERLAP,
        curve=_SUCCESS,
        description="Average overlap, over the frames.",
    ),
    _success_rate("sr_50", "SR 0.5", 0.5),
    _success_rate("sr_75", "SR 0.75", 0.75),
    share_measure(
        "held",
        "Held",
        _held,
        description="The share of visible frames in which the box overlaps the target by more "
        "than 0.1.",
    ),
)


@cache
def installed_measures() -> tuple[Measure, ...]:
    """Those that other packages add to every protocol."""
    measures = []
    for point in sorted(entry_points(group="trackbench.measures"), key=lambda point: point.name):
        with TrackbenchError.instead_of(Exception, f"The measure {point.name} failed to import"):
            measure = point.load()
        if not isinstance(measure, Measure):
            raise TrackbenchError(f"The measure {point.name} is not a trackbench.Measure.")
        measures.append(measure)
    return tuple(measures)
