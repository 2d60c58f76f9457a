"""Following from frame to frame: Algorithm 1's steps in the FOUND state."""

import numpy as np

from trackbench import Box
from trackbench_dnf.appearance import AppearanceModel, Detection
from trackbench_dnf.arrays import Floats, mean, share
from trackbench_dnf.exposure import LitFrame
from trackbench_dnf.localisation.motion import MotionModel, background_motion
from trackbench_dnf.localisation.size import SizeEstimator, confined
from trackbench_dnf.parameters import DnfParameters
from trackbench_dnf.region import Grid, PatchRegion, Pose


class ShortTermTracker:
    def __init__(self, frame: LitFrame, box: Box, parameters: DnfParameters, seed: int) -> None:
        self._parameters, self._frames = parameters, 1
        self._grid = Grid.around(box, parameters.search_size)
        self.pose = self._first_pose = Pose.of(box)
        region = PatchRegion(frame, self.pose, self._grid)
        self.appearance = AppearanceModel(frame, region, parameters, seed)
        unchanged = np.zeros(self._grid.shape, np.float32) if parameters.motion else None
        self.last = self.appearance.detect(region, unchanged)
        # Only the first frame's classifiers were trained on a box that is known to be right.
        self._first, self._checks = self.appearance.copy(), 0
        self.motion = MotionModel(parameters)
        self._size = SizeEstimator(self.last, self._first.scale_filter, parameters)
        self.familiarity = 1.0  # the running mean of their relative score for the box
        self.panned: Floats = np.zeros(2)  # the background's shift since the first frame

    def detect(self, frame: LitFrame) -> Detection:
        """Classify the region in which the target is expected."""
        if not self._parameters.motion:
            return self.appearance.detect(PatchRegion(frame, self.pose, self._grid))
        region = PatchRegion(frame, self.pose.moved(self.motion.lead), self._grid)
        guess = self.motion.ground / 2
        shift, change = background_motion(self.last.region, region, guess, self._parameters)
        self.motion.ground, self.panned = shift, self.panned + shift
        return self.appearance.detect(region, change)

    def follow(self, frame: LitFrame, detection: Detection) -> None:
        """Move the box to the detection, check it with the first-frame classifiers, and size it."""
        self._frames += 1
        parameters, pose, score = self._parameters, detection.pose, 0.0
        self.motion.follow(pose.centre - self.pose.centre)
        if self._frames % parameters.update_interval == 0:
            score, self._checks = self._first.review(detection), self._checks + 1
            rate = 1 - (1 - parameters.forgetting) ** parameters.update_interval
            self.familiarity += max(rate, 1 / self._checks) * (score - self.familiarity)
        if parameters.scale and self._frames % parameters.size_interval == 0:
            pose = self._size.resized(detection, self.appearance, score)
        self.last, self.pose = detection, confined(pose, self._first_pose, frame)

    def learn(self, confidence: float) -> None:
        """Take in the box that was last followed, and update the classifiers if that is due."""
        self.appearance.relative.follow(self.last.score, mean(self.last.scores))
        if self._frames % self._parameters.update_interval == 0:
            self.appearance.learn(self.last, share(confidence / self._parameters.sure) ** 2)

    def restart(self, frame: LitFrame, match: Detection, finder: AppearanceModel) -> None:
        """Go on from a match of the search, with the classifiers that found it."""
        self.appearance, self._size.last = finder.copy(), match
        self.familiarity, self._checks = self._first.review(match), 1
        self.motion = MotionModel(self._parameters, self.motion.ground)
        self.last, self.pose = match, confined(match.pose, self._first_pose, frame)
