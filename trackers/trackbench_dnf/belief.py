"""How likely the followed box is to be on the target.

Classifiers that learn on their own box soon approve of whatever is in it, so their score shows
only a sudden loss. This is a logistic function of that, and of cues that they have not shaped.
"""

from math import log
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from trackbench import Frame
from trackbench_dnf.appearance import Sighting
from trackbench_dnf.confidence import USUAL_RATE
from trackbench_dnf.follower import Follower
from trackbench_dnf.region import Pose


class Cues(NamedTuple):
    familiarity: float  # how well the first frame's classifiers have lately known the box
    dip: float  # the most that the latest classifiers' confidence has lately been below DIP_FROM
    lead: float  # of their score over that of the best box elsewhere in the region
    colour: float  # the colour cell's mean answer in the box
    change: float  # how little the box's patches moved with the background
    speed: float  # the log of its speed over the ground, in boxes a frame
    outside: float  # the share of the box beyond the frame, less the first box's
    covered: float  # how far `lead`, `colour` and `change` have all fallen below the usual


# Near a fit on the tuning sequences. `covered` weighs more, so that a slow occlusion is LOST too.
WEIGHTS = Cues(
    familiarity=6, dip=-14, lead=3.8, colour=2.4, change=4.4, speed=1, outside=-7, covered=-24
)
BIAS = 1.8

DIP_FROM = 0.62
DIP_MEMORY = 0.9  # the share of a dip that still counts a frame later
STILL = 0.01  # boxes a frame
USUAL_CHANGE = 0.33  # stands in where motion is not measured


class Belief:
    def __init__(self, first: Pose, frame: Frame) -> None:
        self._dip, self._first_outside = 0.0, _outside(first, frame)
        self._usual, self._frames = np.zeros(3), 0

    def jump(self) -> None:
        """The box has moved to a match of the search."""
        self._dip = 0.0

    def follow(
        self, frame: Frame, sighting: Sighting, follower: Follower, familiarity: float
    ) -> float:
        """The probability that the sighting is the target."""
        pose, patches, lead = sighting.pose, sighting.patches, sighting.lead
        colour = float(sighting.colour[patches].mean())
        change = USUAL_CHANGE if sighting.change is None else float(sighting.change[patches].mean())
        dip = DIP_FROM - max(follower.appearance.confidence(sighting.score), 0)
        self._dip = max(dip, DIP_MEMORY * self._dip)
        cues = Cues(
            familiarity=familiarity,
            dip=self._dip,
            lead=lead,
            colour=colour,
            change=change,
            speed=log(follower.course.speed / pose.side + STILL),
            outside=max(_outside(pose, frame) - self._first_outside, 0),
            covered=self._joint_fall(lead, colour, change),
        )
        return float(expit(BIAS + np.dot(WEIGHTS, cues)))

    def _joint_fall(self, *cues: float) -> float:
        """A target that turns or changes light loses one or two cues. An occluder takes all."""
        self._frames += 1
        self._usual += max(USUAL_RATE, 1 / self._frames) * (cues - self._usual)
        return max(float((self._usual - cues).min()), 0)


def _outside(pose: Pose, frame: Frame) -> float:
    (x, y, w, h), (height, width) = pose.box, frame.shape[:2]
    across, down = min(x + w, width) - max(x, 0), min(y + h, height) - max(y, 0)
    return 1 - max(across, 0) * max(down, 0) / (w * h)
