"""Algorithm 1 of the paper."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any, ClassVar, NamedTuple

import numpy as np

from trackbench import Box, Estimate, Frame, TrackbenchError, Tracker
from trackbench_dnf.appearance import Appearance, Observation
from trackbench_dnf.inputs import check_frame, checked_box
from trackbench_dnf.localisation import Peak, box_scores, find_peak, resized
from trackbench_dnf.options import PAPER, DnfOptions
from trackbench_dnf.region import Grid, Pose
from trackbench_dnf.search import FrameSearch

USUAL_RATE = 0.03
LOCAL = 0.55
RELAX = 0.0
MIN_SIDE = 8.0


class Sighting(NamedTuple):
    """The best box in one region."""

    pose: Pose
    peak: Peak
    seen: Observation
    floor: float


class DnfTracker(Tracker):
    """Boosted weak classifiers and DNF cells on image patches (Teng and Kang, 2013)."""

    Options = DnfOptions  # type: ignore[assignment]
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"paper": PAPER}
    options: DnfOptions
    _frames = 0

    def init(self, frame: Frame, box: Box) -> None:
        check_frame(frame)
        box = checked_box(box, frame)
        self._grid = Grid.around(box, self.options.search_size)
        self._pose = self._first_pose = Pose.of(box)
        rng = np.random.default_rng(self.seed)
        self.appearance = Appearance(frame, self._pose, self._grid, self.options, rng)
        self._first_classifier = deepcopy(self.appearance.classifier)
        self._search: FrameSearch | None = None
        self._frames = 1
        self._usual = self._floor = 0.0
        self._n = 0

    def update(self, frame: Frame) -> Estimate:
        if not self._frames:
            raise TrackbenchError("dnf: call init before update")
        check_frame(frame)
        self._frames += 1
        sighting = self._look(frame, self._pose)
        if self._n == 0:
            self._usual, self._floor = sighting.peak.score, sighting.floor
        confidence = self._confidence(sighting.peak.score)
        if self.options.lost_state and confidence <= (LOCAL if self._search else self.options.lost_threshold):
            if self._search is None:
                self._search = FrameSearch(frame, self._pose, self._grid)
            pose, score = self._search.propose(frame, self.appearance)
            if self._confidence(score) <= self.options.found_threshold:
                self._usual += RELAX * (sighting.peak.score - self._usual)
                return Estimate(None, confidence)
            sighting = self._look(frame, pose)
            confidence = self._confidence(sighting.peak.score)
        self._search = None
        self._n += 1
        rate = max(USUAL_RATE, 1 / self._n)
        self._usual += rate * (sighting.peak.score - self._usual)
        self._floor += rate * (sighting.floor - self._floor)
        pose, peak = sighting.pose, sighting.peak
        if self.options.scale:
            pose = resized(pose, self._first_pose, sighting.seen.scores, peak, self._grid)
        self._pose = self._confined(pose, frame)
        if self._frames % self.options.update_interval == 0:
            self.appearance.learn(sighting.seen, round(peak.column), round(peak.row))
        return Estimate(self._pose.box, confidence)

    def _confidence(self, score: float) -> float:
        return (score - self._floor) / max(self._usual - self._floor, 1e-3)

    def _look(self, frame: Frame, pose: Pose) -> Sighting:
        seen = self.appearance.observe(frame, pose, self._grid)
        boxes = box_scores(seen.scores, self._grid)
        peak = find_peak(boxes, self.options.motion_prior)
        return Sighting(self._grid.moved(pose, peak.column, peak.row), peak, seen, float(boxes.mean()))

    def _confined(self, pose: Pose, frame: Frame) -> Pose:
        """Keep the centre in the frame, and the size from collapsing or outgrowing it."""
        (height, width), first = frame.shape[:2], self._first_pose
        return Pose(
            min(max(pose.x, 0.0), width),
            min(max(pose.y, 0.0), height),
            min(max(pose.w, min(MIN_SIDE, first.w)), max(width, first.w)),
            min(max(pose.h, min(MIN_SIDE, first.h)), max(height, first.h)),
        )
