"""Intervals and paired tests. The sequence is the unit: its frames are not independent."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, stdtr, stdtrit

from trackbench.geometry import Floats

LEVEL = 0.95
FEWEST_SEQUENCES = 6
"""With fewer, no interval is given and no difference is tested."""
_RESAMPLES = 2000
_BATCH = 100


class Interval(NamedTuple):
    low: float
    high: float


def _divide(counts: Floats, sizes: Floats) -> Floats:
    shape = np.broadcast_shapes(counts.shape, sizes.shape)
    return np.asarray(np.divide(counts, sizes, out=np.full(shape, np.nan), where=sizes > 0))


def _mean_of_curve(counts: Floats, sizes: Floats) -> Floats:
    """Over the last axis, leaving out the points that have no data."""
    has_data = np.broadcast_to(sizes > 0, counts.shape)
    sums = np.where(has_data, _divide(counts, sizes), 0.0).sum(axis=-1)
    return _divide(np.asarray(sums), np.asarray(has_data.sum(axis=-1), dtype=float))


@dataclass(frozen=True)
class Ratio:
    """A score as summed counts over summed sizes, each sequences x repeats x points.

    A plain mean over sequences has sizes of 1. The score is the mean of the curve of points.
    """

    counts: Floats
    sizes: Floats
    is_total: bool = False

    def __len__(self) -> int:
        return len(self.counts)

    def curve(self) -> Floats:
        return _divide(self.counts.sum(axis=(0, 1)), self.sizes.sum(axis=(0, 1)))

    def value(self) -> float:
        return float(self._score(self.counts.sum(axis=(0, 1)), self.sizes.sum(axis=(0, 1))))

    def by_sequence(self) -> Floats:
        return _mean_of_curve(self.counts.sum(axis=1), self.sizes.sum(axis=1))

    def seed_spread(self) -> float:
        """The standard deviation of the score between repeats."""
        by_repeat = self._score(self.counts.sum(axis=0), self.sizes.sum(axis=0))
        return float(by_repeat.std(ddof=1)) if len(by_repeat) > 1 else math.nan

    def interval(self) -> Interval | None:
        return _interval(self.resampled(), len(self)) if len(self) >= FEWEST_SEQUENCES else None

    def band(self) -> Floats | None:
        """The low and the high end of the interval at each point of the curve."""
        if len(self) < FEWEST_SEQUENCES:
            return None
        curves = _divide(*self._resampled_sums(self.counts, 0))
        return np.asarray(np.quantile(curves, _quantiles(len(self)), axis=0))

    def resampled(self, stream: int = 0) -> Floats:
        """The score in each bootstrap sample. Every stream draws the same sequences."""
        shares_sizes = self.sizes.shape[-1] == 1
        counts = self.counts.mean(axis=-1, keepdims=True) if shares_sizes else self.counts
        return self._score(*self._resampled_sums(counts, stream))

    def pseudo_values(self) -> Floats:
        """Each sequence's part in the score, by the jackknife. For a mean, its own score."""
        counts, sizes = self.counts.sum(axis=1), self.sizes.sum(axis=1)
        without = self._score(counts.sum(axis=0) - counts, sizes.sum(axis=0) - sizes)
        return len(self) * self.value() - (len(self) - 1) * without

    def _score(self, counts: Floats, sizes: Floats) -> Floats:
        return _mean_of_curve(counts, sizes) * (len(self) if self.is_total else 1)

    def _resampled_sums(self, counts: Floats, stream: int) -> tuple[Floats, Floats]:
        weights = _bootstrap_weights(len(self), counts.shape[1], stream)
        runs = np.concatenate([counts, self.sizes], axis=-1).reshape(weights[0].shape[1], -1)
        sums = np.vstack([batch @ runs for batch in weights])
        return sums[:, : counts.shape[-1]], sums[:, counts.shape[-1] :]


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


def _quantiles(sequences: int) -> tuple[float, float]:
    """Plain percentiles are too narrow on few sequences. These widen them as Student's t would."""
    widening = math.sqrt(sequences / (sequences - 1))
    tail = float(ndtr(widening * stdtrit(sequences - 1, (1 - LEVEL) / 2)))
    return tail, 1 - tail


def _interval(samples: Floats, sequences: int) -> Interval | None:
    known = samples[~np.isnan(samples)]
    return Interval(*np.quantile(known, _quantiles(sequences)).tolist()) if len(known) else None


class Difference(NamedTuple):
    value: float
    interval: Interval | None
    p_value: float
    """NaN where there is no interval."""

    def is_significant(self, p_value: float | None = None) -> bool:
        """Both the test, or a corrected `p_value`, and the interval must rule out no difference."""
        p_value = self.p_value if p_value is None else p_value
        excludes_zero = self.interval is not None and self.interval.low * self.interval.high > 0
        return excludes_zero and p_value < 1 - LEVEL


def paired_difference(a: Ratio, b: Ratio) -> Difference:
    """`a` minus `b`, over the same sequences in the same order."""
    value = a.value() - b.value()
    if len(a) < FEWEST_SEQUENCES or math.isnan(value):
        return Difference(value, None, math.nan)
    gaps = a.pseudo_values() - b.pseudo_values()
    if np.ptp(gaps) < 1e-9:
        p_value = 1.0 if abs(value) < 1e-9 else 0.0
    else:
        # A paired t-test. Importing scipy.stats for it would take longer than all the scoring.
        t = gaps.mean() / gaps.std(ddof=1) * math.sqrt(len(gaps))
        p_value = float(2 * stdtr(len(gaps) - 1, -abs(t)))
    return Difference(value, _interval(a.resampled() - b.resampled(1), len(a)), p_value)


def holm(p_values: Floats) -> Floats:
    """p-values corrected for being many, by Holm's step-down method."""
    order = np.argsort(p_values)
    corrected = np.empty_like(p_values)
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1.0)
