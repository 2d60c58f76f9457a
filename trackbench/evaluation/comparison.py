"""Is one tracker better than another?"""

import math
from dataclasses import dataclass

import numpy as np

from trackbench.evaluation.evaluation import Evaluation
from trackbench.messages import counted
from trackbench.scoring.measure import Measure
from trackbench.scoring.statistics import (
    FEWEST_SEQUENCES,
    Difference,
    paired_difference,
    videos_to_settle,
)

BETTER, WORSE, CANNOT_TELL = "better", "worse", "can't tell"
_EQUAL_WITHIN = 1e-9
_MOST_VIDEOS = 10_000


@dataclass(frozen=True)
class Comparison:
    """Tracker `a` against `b`, over the same sequences."""

    title: str
    measure: Measure
    a: str
    b: str
    score_a: float
    score_b: float
    difference: Difference
    by_sequence: dict[str, tuple[float, float]]
    """Both scores, on the sequences that differ most first."""
    wins: int
    """The sequences on which `a` is better."""
    losses: int
    draws: int
    unscored: int
    """The sequences on which either tracker has no score."""
    notes: tuple[str, ...]
    more_videos: float
    """After a tie, about how many more videos would settle a difference of this size."""

    @classmethod
    def of(cls, evaluation: Evaluation, a: str, b: str, measure: Measure) -> "Comparison":
        """Of two of an evaluation's trackers, by their stored names."""
        both = first, second = [evaluation.score(evaluation.tracker(n), measure) for n in (a, b)]
        scores = np.column_stack([first.by_sequence(), second.by_sequence()])
        gains = (scores[:, 0] - scores[:, 1]) * (1 if measure.higher_is_better else -1)
        order = np.argsort(-np.abs(gains), kind="stable")
        difference = paired_difference(*both)
        return cls(
            evaluation.title,
            measure,
            a,
            b,
            first.value(),
            second.value(),
            difference,
            {evaluation.sequences[i]: (float(scores[i, 0]), float(scores[i, 1])) for i in order},
            wins=int((gains > _EQUAL_WITHIN).sum()),
            losses=int((gains < -_EQUAL_WITHIN).sum()),
            draws=int((np.abs(gains) <= _EQUAL_WITHIN).sum()),
            unscored=int(np.isnan(gains).sum()),
            notes=tuple(evaluation.notes),
            more_videos=math.nan if difference.is_significant() else videos_to_settle(*both),
        )

    @property
    def verdict(self) -> str:
        """Whether `a` is `BETTER` or `WORSE` than `b`, or `CANNOT_TELL`."""
        if not self.difference.is_significant():
            return CANNOT_TELL
        return BETTER if (self.difference.value > 0) == self.measure.higher_is_better else WORSE

    @property
    def sentence(self) -> str:
        """The verdict with its evidence."""
        value, interval, p_value = self.difference
        decimals = self.measure.decimals
        gap = f"{self.measure.title} differs by {value:+.{decimals}f}"
        if math.isnan(value):
            evidence = f"{self.measure.title} is not known for both"
        elif interval is None:
            scored = counted(len(self.by_sequence) - self.unscored, "sequence")
            needed = f"that takes {FEWEST_SEQUENCES} separate videos"
            evidence = f"{gap}, but on {scored} there is no interval ({needed})"
        else:
            p_text = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"
            span = f"{interval.low:+.{decimals}f} to {interval.high:+.{decimals}f}"
            evidence = f"{gap} (95% interval {span}, {p_text})"
        if self.verdict == CANNOT_TELL:
            tie = f"Can't tell {self.a} from {self.b} on {self.title}: {evidence}."
            return f"{tie} {_outlook(self.more_videos)}" if math.isfinite(self.more_videos) else tie
        return f"{self.a} is {self.verdict} than {self.b} on {self.title}: {evidence}."


def _outlook(videos: float) -> str:
    if videos > _MOST_VIDEOS:
        return f"A difference of this size would take over {_MOST_VIDEOS:,} more videos to settle."
    rounded = int(float(f"{videos:.2g}"))
    return f"About {counted(rounded, 'more video')} would settle a difference of this size."
