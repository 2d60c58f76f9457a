"""What a measure is: counts that add up, and a score from their sum."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from trackbench.regions import Floats
from trackbench.scoring.frames import ScoredRun

Count = Callable[[ScoredRun], ArrayLike]
OfCounts = Callable[[Floats], Floats]
"""Takes counts along the last axis, and any number of axes before it."""
SHARE = "share"
"""The unit of a score from 0 to 1, which a table may print as a percentage."""


def divided(counts: Floats, sizes: Floats) -> Floats:
    """NaN where there is nothing to divide by."""
    shape = np.broadcast_shapes(np.shape(counts), np.shape(sizes))
    return np.asarray(np.divide(counts, sizes, out=np.full(shape, np.nan), where=sizes > 0))


def share_at(index: int, counts: Floats) -> Floats:
    """One of the counts, divided by the last."""
    return divided(counts[..., index], counts[..., -1])


first_over_last = partial(share_at, 0)


class Curve(NamedTuple):
    """The plot that goes with a measure, from the same counts."""

    name: str
    title: str
    x_label: str
    y_label: str
    x: Floats | OfCounts
    y: OfCounts


@dataclass(frozen=True, eq=False)
class Measure:
    """A score in two steps, so that one bootstrap and one paired test serve every measure."""

    name: str
    """Its column in CSV, and its name in `--measure`."""
    title: str
    count: Count
    """From one run to a fixed number of counts. Measures that share this share the work."""
    score: OfCounts = first_over_last
    """From summed counts to the score."""
    pooled: bool = False
    """Always score the sum over all sequences. Else the benchmark's rules say whether to do that,
    or to score each sequence and take the mean."""
    weigh: OfCounts | None = None
    """Where sequences weigh in a way of the measure's own: from a sequence's counts to those that
    are pooled."""
    higher_is_better: bool = True
    decimals: int = 3
    curve: Curve | None = None
    unit: str = ""
    """`"share"` for a score from 0 to 1, or a word such as `"pixels"` or `"milliseconds"`."""
    description: str = ""
    """What the score means, in a sentence or two, for a reader without the manual."""
    by_video: bool = False
    """The targets of a video are averaged first, so that videos weigh equally."""
    needs_truth: bool = True
    """Whether it is blank on a sequence that has only a first box."""

    @property
    def is_share(self) -> bool:
        """Whether the score runs from 0 to 1."""
        return self.unit == SHARE

    @property
    def explanation(self) -> str:
        """The description, and which direction is better."""
        meaning = self.description or f"The measure {self.name}."
        return f"{meaning} {'Higher' if self.higher_is_better else 'Lower'} is better."

    def badness(self, score: float) -> float:
        """What trackers are sorted by: it is least for the best, and infinite for no score."""
        return np.inf if np.isnan(score) else -score if self.higher_is_better else score


share_measure = partial(Measure, unit=SHARE)
"""A measure that runs from 0 to 1."""
