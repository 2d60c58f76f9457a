"""A guard against drift that is too gradual for TH1, as when an occluder is learned bit by bit."""

from copy import deepcopy
from dataclasses import replace

from trackbench import Frame
from trackbench_dnf.appearance import Appearance
from trackbench_dnf.options import DnfOptions
from trackbench_dnf.region import Grid, Pose
from trackbench_dnf.search import FrameSearch

YOUNGEST = 24  # frames; a younger checkpoint has seen the same drift as the latest classifiers
OLDEST = 120  # frames; by now the change is taken to be the target's own
CHECK_INTERVAL = 6  # frames
CHECK_MARGIN = 4  # patches
ELSEWHERE = 0.4  # boxes from the tracked one
LEAD = 0.2  # in confidence, that another place needs over the tracked box
LEAD_PER_BOX = 0.08  # of distance: drift does not go far, and look-alikes are everywhere


class Checkpoint:
    """Older classifiers, renewed only while they still recognise the tracked box."""

    def __init__(self, appearance: Appearance, pose: Pose, grid: Grid, options: DnfOptions) -> None:
        self._grid, self._threshold = grid, options.found_threshold
        self._renew(appearance, pose)

    def _renew(self, appearance: Appearance, pose: Pose) -> None:
        self.appearance, self._pose, self._age = deepcopy(appearance), pose, 0
        self._search: FrameSearch | None = None

    def challenge(self, frame: Frame, latest: Appearance, pose: Pose) -> Pose | None:
        """Another place that looks far more like the old target than the tracked box does."""
        self._age += 1
        if self._age < YOUNGEST or self._age % CHECK_INTERVAL:
            return None
        old = self.appearance
        tracked = old.look(frame, pose, replace(self._grid, margin=CHECK_MARGIN))
        confidence = old.confidence(tracked.peak.score)
        if confidence > self._threshold or self._age > OLDEST:
            self._renew(latest, pose)
            return None
        self._search = self._search or FrameSearch(self._grid, old.colours, sweep=False)
        last = replace(self._pose, x=pose.x, y=pose.y)
        rival = old.look(frame, self._search.next_pose(frame, last), self._search.tile)
        distance = pose.distance(rival.pose)
        needed = max(self._threshold, confidence + LEAD + LEAD_PER_BOX * distance)
        if distance < ELSEWHERE or old.confidence(rival.peak.score) <= needed:
            return None
        self._renew(old, rival.pose)
        return rival.pose
