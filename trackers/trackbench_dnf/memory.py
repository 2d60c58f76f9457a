"""Earlier classifiers, which have not seen whatever the box may have slid onto since."""

from copy import deepcopy
from typing import NamedTuple

from trackbench import Frame
from trackbench_dnf.appearance import Appearance
from trackbench_dnf.arrays import Floats
from trackbench_dnf.follower import Follower
from trackbench_dnf.region import Pose

RENEWAL = 9  # sure frames; the recent moment is from one to two times this old


class Moment(NamedTuple):
    frame: Frame
    pose: Pose
    panned: Floats
    appearance: Appearance

    @classmethod
    def of(cls, frame: Frame, follower: Follower) -> "Moment":
        return cls(frame.copy(), follower.pose, follower.panned, deepcopy(follower.appearance))


class Memory:
    def __init__(self, frame: Frame, follower: Follower) -> None:
        self.recent = self._next = Moment.of(frame, follower)
        self._age = 0

    def keep(self, frame: Frame, follower: Follower) -> None:
        """Take in a frame in which the tracker was sure of its box."""
        self._age += 1
        if self._age % RENEWAL == 0:
            self.recent, self._next = self._next, Moment.of(frame, follower)
