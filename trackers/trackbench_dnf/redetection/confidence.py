"""How likely the followed box is to be on the target.

Classifiers that learn on their own box soon approve of whatever is in it, so their score shows
only a sudden loss. This is a logistic function that also asks earlier classifiers and other cues.
"""

from math import tanh
from typing import NamedTuple

import numpy as np

from trackbench_dnf.appearance import AppearanceModel, Detection
from trackbench_dnf.arrays import mean, share
from trackbench_dnf.exposure import LitFrame
from trackbench_dnf.localisation.short_term import ShortTermTracker
from trackbench_dnf.parameters import DnfParameters
from trackbench_dnf.region import Pose


class Cues(NamedTuple):
    """A box's score is the lower of its relative scores by the saved and the latest classifiers."""

    first_frame: float  # its score, times how well the first frame's classifiers lately knew it
    lead: float  # over the best box elsewhere in the region, as far as its score makes a match
    change: float  # how little its patches moved with the background
    outside: float  # the share of it beyond the frame, less the first box's
    leap: float  # the furthest that it has lately been from the expected place, in boxes
    bias: float = 1


# A logistic regression, which experiments/dnf_confidence.py repeats.
WEIGHTS = Cues(first_frame=7.0, lead=2.9, change=3.8, outside=-2.4, leap=-2.0, bias=-2.2)


class ConfidenceModel:
    def __init__(
        self, frame: LitFrame, short_term: ShortTermTracker, parameters: DnfParameters
    ) -> None:
        self._short_term, self._parameters = short_term, parameters
        self._first_outside = _outside(short_term.pose, frame)
        self._leap = 0.0
        self.recognition = 1.0  # the saved classifiers' relative score for the followed box

    def note_leap(self, distance: float) -> None:
        """The box has come down this far from where it was expected."""
        self._leap = max(self._leap, distance)

    def estimate(
        self, frame: LitFrame, detection: Detection, saved: AppearanceModel, *, in_doubt: bool
    ) -> float:
        """The probability that the detection is the target. `cues` then holds the reasons."""
        parameters = self._parameters
        if not parameters.keep_recent:  # the paper's confidence is the box's score
            self.recognition = max(self._short_term.appearance.relative(detection.score), 0)
            return self.recognition
        self._leap *= 1 - parameters.velocity_rate
        self.note_leap(detection.region.pose.distance(detection.pose))
        latest = share(self._short_term.appearance.relative(detection.score))
        is_due = in_doubt or latest < parameters.recognised
        self.recognition = saved.review(detection) if is_due else latest
        score = min(latest, share(self.recognition))
        self.cues = Cues(
            first_frame=score * self._short_term.familiarity,
            lead=detection.lead * share(score / parameters.match),
            change=0.5 if detection.change is None else mean(detection.change[detection.patches]),
            outside=max(_outside(detection.pose, frame) - self._first_outside, 0),
            leap=self._leap,
        )
        logistic = (1 + tanh(np.dot(WEIGHTS, self.cues) / 2)) / 2
        # A target that vanishes leaves much change behind, which must not pass for the target.
        return logistic * share(latest / parameters.match)


def _outside(pose: Pose, frame: LitFrame) -> float:
    (x, y, w, h), (width, height) = pose.box, frame.size
    across, down = min(x + w, width) - max(x, 0), min(y + h, height) - max(y, 0)
    return 1 - max(across, 0) * max(down, 0) / (w * h)
