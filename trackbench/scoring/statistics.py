"""Intervals and paired tests. The video is the unit: its frames and targets are not independent."""

import math
from bisect import bisect
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from statistics import NormalDist
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trackbench.regions import Flags, Floats
from trackbench.scoring.measure import OfCounts, divided, first_over_last

LEVEL = 0.95
POWER = 0.8
FEWEST_SEQUENCES = 6
"""With fewer videos than this, no interval is given and no difference is tested."""
_RESAMPLES = 2000
_BATCH = 100

Key = TypeVar("Key")
Videos = NDArray[np.intp] | None


class Interval(NamedTuple):
    """A 95% interval."""

    low: float
    high: float


@dataclass(frozen=True)
class Score:
    """A function of counts that are summed over sequences, with its uncertainty."""

    counts: Floats
    """Sequences x repeats x counts."""
    of_counts: OfCounts
    videos: Videos = None
    """A number for each sequence, the same for the targets of one video. It is negative for a
    sequence that the score says nothing about."""

    @classmethod
    def mean_of(
        cls, values: Floats, weights: Flags | Floats | None = None, videos: Videos = None
    ) -> "Score":
        """The weighted mean of sequences x repeats values, or of as many curves."""
        each = np.ones((*values.shape[:2], 1)) if weights is None else weights[..., None]
        points = np.where(each > 0, values.reshape(*values.shape[:2], -1), 0.0)
        counts = np.concatenate([points * each, each], axis=-1, dtype=float)
        return cls(counts, first_over_last if values.ndim == 2 else _points_over_last, videos)

    @property
    def units(self) -> int:
        """How many independent videos it rests on."""
        return len(self._by_video)

    @property
    def is_scored(self) -> Flags:
        """For each video, whether the measure counted anything in it."""
        return np.asarray(self._by_video.any(axis=(1, 2)))

    def value(self) -> float:
        """The score over all sequences. NaN where nothing was counted."""
        return float(self.curve())

    def curve(self) -> Floats:
        """The same, where the score is a value at each point of a curve."""
        return self.of_counts(self._by_sequence.sum(axis=0))

    def by_sequence(self) -> Floats:
        """Each sequence's score, over its repeats."""
        return self.of_counts(self._by_sequence)

    def seed_spread(self) -> float:
        """The standard deviation of the score between repeats."""
        by_repeat = self.of_counts(self.counts.sum(axis=0))
        return float(by_repeat.std(ddof=1)) if len(by_repeat) > 1 else math.nan

    def interval(self) -> Interval | None:
        """From the bootstrap. None if too few videos have a score."""
        scored = int(self.is_scored.sum())
        return _interval(self.resampled(), scored) if scored >= FEWEST_SEQUENCES else None

    def band(self) -> Floats | None:
        """The low and the high end of the interval at each point of the curve."""
        if (scored := int(self.is_scored.sum())) < FEWEST_SEQUENCES:
            return None
        return np.asarray(np.quantile(self.resampled(), _quantiles(scored), axis=0))

    def resampled(self, stream: int = 0) -> Floats:
        """The score in each bootstrap sample. Every stream draws the same sequences."""
        sequences, repeats, _ = self._by_video.shape
        runs = self._by_video.reshape(sequences * repeats, -1) / repeats
        batches = _bootstrap_weights(sequences, repeats, stream)
        return np.concatenate([self.of_counts(batch.astype(float) @ runs) for batch in batches])

    def pseudo_values(self) -> Floats:
        """Each video's part in the score, by the jackknife. For a mean, its own score."""
        count, counts = self.units, self._by_video.mean(axis=1)
        # Scaled up to the whole, so that a total is treated as a ratio is.
        without = self.of_counts((counts.sum(axis=0) - counts) * count / (count - 1))
        return np.asarray(
            count * self.value() - (count - 1) * np.nan_to_num(without, nan=self.value())
        )

    @cached_property
    def _by_video(self) -> Floats:
        if self.videos is None:
            return self.counts
        counts = self.counts[self.videos >= 0]
        distinct, videos = np.unique(self.videos[self.videos >= 0], return_inverse=True)
        if len(distinct) == len(counts):
            return counts
        sums = np.zeros((len(distinct), *counts.shape[1:]))
        np.add.at(sums, videos, counts)
        return sums

    @cached_property
    def _by_sequence(self) -> Floats:
        return np.asarray(self.counts.mean(axis=1))


def _points_over_last(counts: Floats) -> Floats:
    return divided(counts[..., :-1], counts[..., -1:])


@lru_cache(maxsize=16)
def _bootstrap_weights(sequences: int, repeats: int, stream: int) -> list[NDArray[Any]]:
    """How often each sample draws each run: sequences first, then repeats within each.

    Small integers, in batches, keep thousands of sequences within a few megabytes.
    """
    of_sequences, of_repeats = np.random.default_rng(0), np.random.default_rng(1 + stream)
    batches = []
    for _ in range(_RESAMPLES // _BATCH):
        draws = of_sequences.multinomial(sequences, [1 / sequences] * sequences, _BATCH)
        if repeats > 1:
            draws = of_repeats.multinomial(draws * repeats, [1 / repeats] * repeats)
        batches.append(draws.reshape(_BATCH, -1).astype(np.min_scalar_type(draws.max())))
    return batches


def _beyond_t(t: ArrayLike, freedom: int) -> Floats:
    """Student's two-sided tail, by its finite series. Importing scipy takes longer than scoring."""
    angle, is_odd = np.arctan(np.abs(t) / math.sqrt(freedom)), freedom % 2
    steps = np.arange(1 + is_odd, freedom - 2, 2)
    terms = np.cumprod(np.multiply.outer(np.cos(angle) ** 2, steps / (steps + 1)), axis=-1)
    series = (1 + terms.sum(axis=-1)) * np.sin(angle)
    inside = 2 / math.pi * (angle + series * np.cos(angle)) if is_odd else series
    return np.asarray(np.maximum(1 - inside, 0.0))


@cache
def _quantiles(sequences: int) -> tuple[float, float]:
    """Plain percentiles are too narrow on few sequences. These widen them as Student's t would."""
    widening = math.sqrt(sequences / (sequences - 1))
    step = 1e-9
    steps, freedom = range(round(10 / step)), sequences - 1
    critical = step * bisect(steps, LEVEL - 1, key=lambda n: -float(_beyond_t(n * step, freedom)))
    tail = NormalDist().cdf(-widening * critical)
    return tail, 1 - tail


def _interval(samples: Floats, sequences: int) -> Interval | None:
    known = samples[~np.isnan(samples)]
    return Interval(*np.quantile(known, _quantiles(sequences)).tolist()) if len(known) else None


class Difference(NamedTuple):
    """One score minus another, with its uncertainty."""

    value: float
    interval: Interval | None
    p_value: float
    """NaN where there is no interval."""

    def is_significant(self) -> bool:
        """Both the test and the interval must rule out no difference."""
        return _excludes_zero(self.interval) and self.p_value < 1 - LEVEL


def paired_difference(a: Score, b: Score) -> Difference:
    """`a` minus `b`, over the same sequences in the same order."""
    value, p_value = a.value() - b.value(), float(_p_values([a, b])[0])
    if math.isnan(value + p_value):
        return Difference(value, None, math.nan)
    return Difference(value, _interval(a.resampled() - b.resampled(1), a.units), p_value)


def corrected(differences: dict[Key, Difference]) -> dict[Key, Difference]:
    """The same, with p-values that allow for testing them all."""
    p_values = holm(np.array([each.p_value for each in differences.values()]))
    pairs = zip(differences.items(), p_values.tolist(), strict=True)
    return {key: each._replace(p_value=p_value) for (key, each), p_value in pairs}


def videos_to_settle(a: Score, b: Score) -> float:
    """How many more videos give the paired test a chance of `POWER` to show this difference.

    It assumes that the difference and its spread between videos stay as they are. It is NaN
    where there are too few videos to know the spread, and infinite for no difference.
    """
    difference, scored = a.value() - b.value(), int((a.is_scored | b.is_scored).sum())
    if scored < 2 or math.isnan(difference):
        return math.nan
    if abs(difference) < 1e-9:
        return math.inf
    variance = (a.pseudo_values() - b.pseudo_values()).var(ddof=1) * scored / a.units
    critical, margin = map(NormalDist().inv_cdf, ((1 + LEVEL) / 2, POWER))
    # The last term is Guenther's correction from the normal distribution to Student's.
    needed = (critical + margin) ** 2 * variance / difference**2 + critical**2 / 2
    return max(math.ceil(needed), FEWEST_SEQUENCES, scored + 1) - scored


def tied_pairs(scores: list[Score]) -> Flags:
    """N x N: which `paired_difference`s are not significant after Holm's correction.

    Each score is resampled once, and set against all the later ones at a time.
    """
    tied = ~np.eye(len(scores), dtype=bool)
    if len(scores) < 2 or scores[0].units < FEWEST_SEQUENCES:
        return tied
    p_values, pairs = np.ones(tied.shape), np.triu_indices(len(scores), 1)
    p_values[pairs] = holm(_p_values(scores))
    samples = np.array([score.resampled(1) for score in scores])
    for row, score in enumerate(scores):
        if (others := np.flatnonzero(p_values[row] < 1 - LEVEL)).size:
            gaps = score.resampled() - samples[others]
            differs = gaps.min(axis=1) * gaps.max(axis=1) > 0  # which spares most of the sorting
            for index in np.flatnonzero(~differs):
                differs[index] = _excludes_zero(_interval(gaps[index], score.units))
            tied[row, others] = tied[others, row] = ~differs
    return tied


def _p_values(scores: list[Score]) -> Floats:
    """Of the paired t-test, for each score against each later one. NaN with too few videos."""
    first, _ = np.triu_indices(len(scores), 1)
    p_values = np.full(len(first), np.nan)
    if scores[0].units < FEWEST_SEQUENCES:
        return p_values
    values = np.array([score.value() for score in scores])
    parts = np.array([score.pseudo_values() for score in scores])
    is_scored = np.array([score.is_scored for score in scores])
    for row in range(len(scores) - 1):
        gaps, pairs = parts[row] - parts[row + 1 :], np.flatnonzero(first == row)
        scored = (is_scored[row] | is_scored[row + 1 :]).sum(axis=1)
        with np.errstate(invalid="ignore", divide="ignore"):
            t = gaps.mean(axis=1) / gaps.std(axis=1, ddof=1) * math.sqrt(gaps.shape[1])
        is_constant = np.ptp(gaps, axis=1) < 1e-9
        is_equal = np.abs(values[row] - values[row + 1 :]) < 1e-9
        for videos in set(scored[scored >= FEWEST_SEQUENCES].tolist()):
            tested = np.where(is_constant, is_equal, _beyond_t(t, videos - 1))
            p_values[pairs[scored == videos]] = tested[scored == videos]
    return p_values


def _excludes_zero(interval: Interval | None) -> bool:
    return interval is not None and interval.low * interval.high > 0


def holm(p_values: Floats) -> Floats:
    """p-values corrected for being many, by Holm's step-down method."""
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(stepped, 1.0)[np.argsort(order)]
