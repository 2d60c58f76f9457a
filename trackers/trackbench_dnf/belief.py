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
from trackbench_dnf.follower import Follower
from trackbench_dnf.region import Pose


class Cues(NamedTuple):
    first: float  # the confidence of the first frame's classifiers
    dip: float  # the most that the latest classifiers' confidence has lately been below DIP_FROM
    colour: float  # the colour cell's mean answer in the box
    leap: float  # the longest recent step off the target's course, in boxes
    change: float  # how little the box's patches moved with the background
    speed: float  # the log of its speed over the ground, in boxes a frame
    outside: float  # the share of the box beyond the frame, less the first box's
    covered: float  # how far `first`, `colour` and `change` have all fallen below the usual


# Near those of logistic regressions on the tuning sequences. `dip`, `outside` and `covered` weigh
# more, so that a target that vanishes, leaves the frame or is hidden is LOST at once.
WEIGHTS = Cues(
    first=5.2, dip=-7, colour=2.3, leap=-5.6, change=3.6, speed=0.55, outside=-7, covered=-35
)
BIAS = 2.6

DIP_FROM = 0.62
DIP_MEMORY = 0.85  # the share of a dip that still counts a frame later
LONGEST_LEAP = 0.8
LEAP_MEMORY = 0.94
UNLIKELY_LEAP_MEMORY = 0.98  # a box that leapt onto something else is not cleared by staying on it
JUMP = 0.4  # the leap that a move to the search's match counts as
USUAL_RATE = 0.03
FALL = 0.04  # a smaller one means nothing
STILL = 0.01  # boxes a frame
USUAL_CHANGE, USUAL_SPEED = 0.33, 0.04  # stand in where motion is not measured


class Belief:
    def __init__(self, first: Pose, frame: Frame) -> None:
        self._leap, self._dip, self._odds = 0.0, 0.0, BIAS
        self._first_outside = _outside(first, frame)
        self._usual, self._frames = np.zeros(3), 0

    def jump(self) -> None:
        """The box has moved to a match of the search."""
        self._leap, self._dip = JUMP, 0.0

    def follow(self, frame: Frame, sighting: Sighting, first: float, follower: Follower) -> float:
        """The probability, given the first frame's classifiers' confidence in the sighting."""
        pose, patches = sighting.pose, sighting.patches
        leap = min(sighting.region.pose.distance(pose), LONGEST_LEAP)
        memory = LEAP_MEMORY if self._odds > 0 else UNLIKELY_LEAP_MEMORY
        self._leap = max(leap, memory * self._leap)
        dip = DIP_FROM - max(follower.appearance.confidence(sighting.score), 0)
        self._dip = max(dip, DIP_MEMORY * self._dip)
        if sighting.change is None:
            change, speed = USUAL_CHANGE, USUAL_SPEED
        else:
            change = float(sighting.change[patches].mean())
            speed = follower.course.speed / pose.side
        colour = float(sighting.colour[patches].mean())
        outside = max(_outside(pose, frame) - self._first_outside, 0)
        covered = self._joint_fall(first / 2, colour, change)
        cues = Cues(
            first, self._dip, colour, self._leap, change, log(speed + STILL), outside, covered
        )
        self._odds = BIAS + float(np.dot(WEIGHTS, cues))
        return float(expit(self._odds))

    def _joint_fall(self, *cues: float) -> float:
        """A target that turns or changes light loses one or two cues. An occluder takes all."""
        self._frames += 1
        self._usual += max(USUAL_RATE, 1 / self._frames) * (cues - self._usual)
        return max(float((self._usual - cues).min()) - FALL, 0)


def _outside(pose: Pose, frame: Frame) -> float:
    (x, y, w, h), (height, width) = pose.box, frame.shape[:2]
    across, down = min(x + w, width) - max(x, 0), min(y + h, height) - max(y, 0)
    return 1 - max(across, 0) * max(down, 0) / (w * h)
