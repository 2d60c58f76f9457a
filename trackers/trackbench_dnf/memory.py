"""Earlier classifiers, which have not seen whatever the box may have slid onto since."""

from copy import deepcopy
from typing import NamedTuple

from trackbench import Frame
from trackbench_dnf.appearance import Appearance, Sighting
from trackbench_dnf.arrays import Floats
from trackbench_dnf.follower import Follower
from trackbench_dnf.region import Pose, Region

RENEWAL = 9  # sure frames; the recent moment is from one to two times this old
FIRST_SHARE = 0.3  # the first frame's classifiers' say in a match, beside the recent ones'

TRIAL_INTERVAL = 4  # sure frames
TRIAL_SIZE = 1.13
TRIAL_REACH = 0.35  # boxes
TRIAL_LEAD = 0.04
FAMILIAR = 0.45  # with less confidence, the first frame says nothing of the size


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
        self.first, self._age = self.recent.appearance, 0

    def keep(self, frame: Frame, follower: Follower) -> None:
        """Take in a frame in which the tracker was sure of its box."""
        self._age += 1
        if self._age % RENEWAL == 0:
            self.recent, self._next = self._next, Moment.of(frame, follower)

    def undo_drift(self, frame: Frame, followed: Sighting, confidence: float) -> Sighting | None:
        """Now and then, a box of another size, if the first frame's classifiers know it better.

        `confidence` is theirs in the followed box. The latest ones learn any size that they have.
        """
        turn, wait = divmod(self._age, TRIAL_INTERVAL)
        if wait:
            return None
        size = TRIAL_SIZE if turn % 2 else 1 / TRIAL_SIZE
        trial = self.first.look(
            Region(frame, followed.pose.scaled(size, size), followed.region.grid)
        )
        is_better = self.first.confidence(trial.score) > max(confidence + TRIAL_LEAD, FAMILIAR)
        return trial if is_better and followed.pose.distance(trial.pose) < TRIAL_REACH else None

    def recognises(self, sighting: Sighting) -> float:
        first, recent = self.first.recognises(sighting), self.recent.appearance
        if recent is self.first:
            return first
        return FIRST_SHARE * first + (1 - FIRST_SHARE) * recent.recognises(sighting)
