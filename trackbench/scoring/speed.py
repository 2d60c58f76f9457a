"""The measures that need no ground truth: speed, memory, and how often a tracker says "lost"."""

from functools import partial

import numpy as np

from trackbench.regions import Floats
from trackbench.scoring.frames import ScoredRun, State
from trackbench.scoring.measure import SHARE, Measure

# A histogram adds up where a percentile does not. A bin's middle is within 1.2% of its values.
_BIN_EDGES = np.logspace(-2, 6, 801)
_BIN_MIDDLES = np.sqrt(_BIN_EDGES[:-1] * _BIN_EDGES[1:])


def _frames_and_seconds(run: ScoredRun) -> tuple[int, float]:
    # An imported run may have a total time, and none for each frame.
    timed = int(np.isfinite(run.times).sum()) or len(run.states)
    return timed if run.seconds else 0, run.seconds


def _histogram(values: Floats) -> Floats:
    bins = np.searchsorted(_BIN_EDGES[1:-1], values[values > 0])
    return np.bincount(bins, minlength=len(_BIN_MIDDLES)).astype(float)


def _milliseconds(run: ScoredRun) -> Floats:
    """Of the updates. Starts are left out, since each happens once."""
    return _histogram(1000 * run.times[~run.given & ~run.in_state(State.STARTED)])


def _megabytes(run: ScoredRun) -> Floats:
    return _histogram(np.array([run.peak_memory / 1e6]))


def _percentile(share: float, counts: Floats) -> Floats:
    below = counts.cumsum(axis=-1)
    reached = below >= share * below[..., -1:]
    return np.where(below[..., -1] > 0, _BIN_MIDDLES[reached.argmax(axis=-1)], np.nan)


def _lost(run: ScoredRun) -> tuple[int, int]:
    """The frames after a crash have no box either."""
    lost = run.in_state(State.LOST) | ~run.reached
    updates = run.entered & ~run.given
    return int((lost & updates).sum()), int(updates.sum())


def _latency(name: str, title: str, share: float, which: str) -> Measure:
    score, meaning = partial(_percentile, share), f"The time in milliseconds {which}."
    return _cost(name, title, _milliseconds, score, unit="milliseconds", description=meaning)


_cost = partial(Measure, pooled=True, needs_truth=False, higher_is_better=False, decimals=1)
FPS = _cost(
    "fps",
    "fps",
    _frames_and_seconds,
    higher_is_better=True,
    unit="frames a second",
    description="Frames tracked in a second.",
)
SPEED = (
    FPS,
    _latency("latency_p95", "p95 ms", 0.95, "that 95% of frames stay under"),
    _latency("latency_max", "Worst ms", 1.0, "of the slowest frame"),
)
WITHOUT_TRUTH = (
    *SPEED,
    _cost(
        "peak_memory",
        "Peak MB",
        _megabytes,
        partial(_percentile, 1.0),
        decimals=0,
        unit="megabytes",
        description="The most main memory that the tracker's process held.",
    ),
    _cost(
        "lost",
        "Lost",
        _lost,
        decimals=3,
        unit=SHARE,
        description="The share of frames in which the tracker said that it had lost the target.",
    ),
)
