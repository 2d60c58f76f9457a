"""Algorithm 1 of the paper: the FOUND and LOST states."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from trackbench import Box, Estimate, Frame, TrackbenchError, Tracker
from trackbench_dnf.appearance import Appearance, Sighting
from trackbench_dnf.inputs import check_frame, checked_box
from trackbench_dnf.localisation import confined, resized
from trackbench_dnf.options import PAPER, DnfOptions
from trackbench_dnf.region import Grid, Pose
from trackbench_dnf.search import FrameSearch

FIRST_TURNS = 0.25  # with keep_recent, the share of tiles that the first classifiers examine
SEARCH_SIZES = (1.0, 1.0, 0.75, 1.33)  # the target may come back nearer or farther
LOCAL = 0.55
GATE = 0
FOLLOW = 9.0
RELAX = 0.0


class DnfTracker(Tracker):
    """Boosted weak classifiers and DNF cells on image patches (Teng and Kang, 2013)."""

    Options = DnfOptions  # type: ignore[assignment]
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"paper": PAPER}
    options: DnfOptions
    _frames = 0

    def init(self, frame: Frame, box: Box) -> None:
        check_frame(frame)
        box = checked_box(box, frame)
        self._rng = np.random.default_rng(self.seed)
        self._grid = Grid.around(box, self.options.search_size)
        self._pose = self._first_pose = Pose.of(box)
        self.appearance = Appearance(frame, self._pose, self._grid, self.options, self._rng)
        self._first_appearance = deepcopy(self.appearance)
        self._search: FrameSearch | None = None  # set while LOST
        self._frames = 1

    def update(self, frame: Frame) -> Estimate:
        if not self._frames:
            raise TrackbenchError("dnf: call init before update")
        check_frame(frame)
        self._frames += 1
        options = self.options
        sighting = self.appearance.look(frame, self._pose, self._grid)
        confidence = self.appearance.confidence(sighting.peak.score)
        threshold = options.lost_threshold if self._search is None else LOCAL
        if not options.lost_state or confidence > threshold:
            return self._found(frame, sighting)
        if self._search is None:
            self._search = FrameSearch(self._pose, self._grid, self.appearance.colours)
            if not options.keep_recent:
                self.appearance = deepcopy(self._first_appearance)
        if recovered := self._search_frame(frame, self._search):
            return self._found(frame, recovered)
        if confidence > FOLLOW:
            self._pose = confined(sighting.pose, self._first_pose, frame)
        self.appearance.confidence.target += RELAX * (sighting.peak.score - self.appearance.confidence.target)
        return Estimate(None, confidence)

    def _found(self, frame: Frame, sighting: Sighting) -> Estimate:
        """Move the box to the sighting, and learn from it."""
        self._search = None
        pose, peak = sighting.pose, sighting.peak
        confidence = self.appearance.confidence(peak.score)
        trust = min(confidence, 1.0) ** GATE
        if self.options.scale:
            pose = resized(pose, self._first_pose, sighting.scores, peak, self._grid)
        self._pose = confined(pose, self._first_pose, frame)
        self.appearance.confidence.follow(peak.score, sighting.background)
        if self._frames % self.options.update_interval == 0:
            self.appearance.learn(sighting, trust)
        return Estimate(self._pose.box, confidence)

    def _search_frame(self, frame: Frame, search: FrameSearch) -> Sighting | None:
        """Examine one tile. If the first classifiers find the target there, reset to them."""
        appearance = self.appearance
        if self._rng.random() < FIRST_TURNS:
            appearance = self._first_appearance
        pose = search.next_pose(frame)
        if self.options.scale:
            factor = float(self._rng.choice(SEARCH_SIZES))
            pose = replace(pose, w=pose.w * factor, h=pose.h * factor)
        sighting = appearance.look(frame, pose, search.tile)
        if appearance.confidence(sighting.peak.score) <= self.options.found_threshold:
            return None
        if appearance is self._first_appearance:
            self.appearance = deepcopy(appearance)
        return self.appearance.look(frame, sighting.pose, self._grid)
