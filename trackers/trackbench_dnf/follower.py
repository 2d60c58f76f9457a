"""Following from frame to frame: Algorithm 1's steps in the FOUND state."""

from copy import deepcopy

import numpy as np

from trackbench import Box, Frame
from trackbench_dnf.appearance import Appearance, Sighting
from trackbench_dnf.arrays import Floats
from trackbench_dnf.motion import Background, Course
from trackbench_dnf.options import DnfOptions
from trackbench_dnf.region import Grid, Pose, Region
from trackbench_dnf.sizing import Sizer, confined

EAGER_FRAMES = 12  # the classifiers have seen little at first, so they learn from every frame


class Follower:
    def __init__(self, frame: Frame, box: Box, options: DnfOptions, seed: int) -> None:
        self._options, self._frames = options, 1
        self._grid = Grid.around(box, options.search_size)
        self.pose = self._first_pose = Pose.of(box)
        region = Region(frame, self.pose, self._grid)
        self.appearance = Appearance(frame, region, options, np.random.default_rng(seed))
        unchanged = np.zeros(self._grid.shape, np.float32) if options.motion else None
        self.last = self.appearance.look(region, unchanged)
        self.course, self._sizer = Course(), Sizer(self.last)
        self.panned: Floats = np.zeros(2)  # the background's shift since the first frame

    @property
    def box(self) -> Box:
        is_zoom_known = self._options.scale and self._options.motion
        return (self._sizer.whole(self.pose) if is_zoom_known else self.pose).box

    def look(self, frame: Frame) -> Sighting:
        """Classify the region in which the target is expected."""
        if not self._options.motion:
            return self.appearance.look(Region(frame, self.pose, self._grid))
        region = Region(frame, self.pose.moved(self.course.lead), self._grid)
        background = Background.between(self.last.region, region, self.course.ground / 2)
        self.course.ground, self.panned = background.shift, self.panned + background.shift
        return self.appearance.look(region, background.change)

    def follow(self, frame: Frame, sighting: Sighting) -> None:
        """Move the box to the sighting, and update the classifiers on it."""
        self._frames += 1
        self.course.follow(sighting.pose.centre - self.pose.centre)
        pose, confidence = sighting.pose, self.appearance.confidence(sighting.score)
        if self._options.scale:
            pose = self._sizer.resized(sighting, self.last, confidence)
        self.last, self.pose = sighting, confined(pose, self._first_pose, frame)
        self.appearance.confidence.follow(sighting.score, sighting.background)
        if self._frames < EAGER_FRAMES or self._frames % self._options.update_interval == 0:
            self.appearance.learn(sighting)

    def correct(self, frame: Frame, better: Sighting) -> None:
        """Move this frame's box to one that other classifiers prefer, and learn that."""
        self.last, self.pose = better, confined(better.pose, self._first_pose, frame)
        self.appearance.learn(better)

    def restart(self, frame: Frame, match: Sighting, finder: Appearance) -> None:
        """Go on from a match of the search, with the classifiers that found it."""
        self.appearance, self.course = deepcopy(finder), Course(self.course.ground)
        self.last, self.pose = match, confined(match.pose, self._first_pose, frame)
