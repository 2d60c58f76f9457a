"""Is one tracker better than another?"""

import math

import numpy as np

from trackbench.evaluation.evaluation import Evaluation
from trackbench.messages import counted
from trackbench.scoring.measure import Measure
from trackbench.scoring.statistics import FEWEST_SEQUENCES, paired_difference, videos_to_settle

BETTER, WORSE, CANNOT_TELL = "better", "worse", "can't tell"
_EQUAL_WITHIN = 1e-9
_MOST_VIDEOS = 10_000


class Comparison:
    """Tracker `a` against `b`, by their stored names, over an evaluation's sequences."""

    def __init__(self, evaluation: Evaluation, a: str, b: str, measure: Measure) -> None:
        self.title, self.notes = evaluation.title, tuple(evaluation.notes)
        self.a, self.b, self.measure = a, b, measure
        both = first, second = [evaluation.score(evaluation.tracker(n), measure) for n in (a, b)]
        self.score_a, self.score_b = first.value(), second.value()
        self.difference = paired_difference(*both)
        self.more_videos = math.nan if self.difference.is_significant() else videos_to_settle(*both)
        """After a tie, about how many more videos would settle a difference of this size."""
        scores = np.column_stack([first.by_sequence(), second.by_sequence()])
        gains = (scores[:, 0] - scores[:, 1]) * (1 if measure.higher_is_better else -1)
        order = np.argsort(-np.abs(gains), kind="stable")
        self.by_sequence = {evaluation.sequences[i]: tuple(scores[i].tolist()) for i in order}
        """Both scores, on the sequences that differ most first."""
        self.wins = int((gains > _EQUAL_WITHIN).sum())
        """The sequences on which `a` is better."""
        self.losses = int((gains < -_EQUAL_WITHIN).sum())
        self.draws = int((np.abs(gains) <= _EQUAL_WITHIN).sum())
        self.unscored = int(np.isnan(gains).sum())
        """The sequences on which either tracker has no score."""

    def __repr__(self) -> str:
        return self.sentence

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
