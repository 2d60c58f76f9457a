"""Algorithm 1 of the paper."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any, ClassVar

import numpy as np

from trackbench import Box, Estimate, Frame, TrackbenchError, Tracker
from trackbench_dnf.appearance import Appearance, Sighting
from trackbench_dnf.checkpoint import Checkpoint
from trackbench_dnf.inputs import check_frame, checked_box
from trackbench_dnf.lost import Lost
from trackbench_dnf.options import PAPER, DnfOptions
from trackbench_dnf.region import Grid, Pose
from trackbench_dnf.sizing import confined, resized


def _keep_freed_memory() -> None:
    """glibc hands freed memory back to the system, and each frame then faults it in again.

    Once it has seen one block this large freed, it keeps twice as much.
    """
    np.empty(8_000_000, np.uint8)


class DnfTracker(Tracker):
    """Boosted weak classifiers and DNF cells on image patches (Teng and Kang, 2013)."""

    Options = DnfOptions  # type: ignore[assignment]
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"paper": PAPER}
    options: DnfOptions
    _frames = 0

    def init(self, frame: Frame, box: Box) -> None:
        check_frame(frame)
        box, options = checked_box(box, frame), self.options
        _keep_freed_memory()
        self._rng = np.random.default_rng(self.seed)
        self._grid = Grid.around(box, options.search_size)
        self._pose = self._first_pose = Pose.of(box)
        self.appearance = Appearance(frame, self._pose, self._grid, options, self._rng)
        self._first_appearance = deepcopy(self.appearance)
        self._checkpoint = Checkpoint(self.appearance, self._pose, self._grid, options)
        self._lost: Lost | None = None  # None while FOUND
        self._frames = 1

    def update(self, frame: Frame) -> Estimate:
        if not self._frames:
            raise TrackbenchError("dnf: call init before update")
        check_frame(frame)
        self._frames += 1
        sighting = self.appearance.look(frame, self._pose, self._grid)
        confidence = self.appearance.confidence(sighting.peak.score)
        if not self.options.lost_state:
            return self._found(frame, sighting)

        if self._lost is None:
            if confidence > self.options.lost_threshold:
                return self._found(frame, self._undo_drift(frame, sighting))
            self._lost = Lost(self.appearance, self._grid, self.options, self._rng)
            if not self.options.keep_recent:
                self.appearance = deepcopy(self._first_appearance)
        elif confidence > self._lost.nearby_threshold:
            self.appearance.confidence.accept(sighting.peak.score, self.options.found_threshold)
            return self._found(frame, sighting)

        if match := self._lost.search(frame, self._pose, self.appearance, self._first_appearance):
            finder, elsewhere = match
            return self._found(frame, self._reset(finder, frame, elsewhere.pose))
        if self._lost.follows(confidence):
            self._pose = confined(sighting.pose, self._first_pose, frame)
        return Estimate(None, confidence)

    def _found(self, frame: Frame, sighting: Sighting) -> Estimate:
        """Move the box to the sighting, and update the classifiers on it."""
        self._lost = None
        pose, peak = sighting.pose, sighting.peak
        confidence = self.appearance.confidence(peak.score)
        if self.options.scale:
            pose = resized(pose, self._first_pose, sighting.scores, peak, self._grid, confidence)
        self._pose = confined(pose, self._first_pose, frame)
        self.appearance.confidence.follow(peak.score, sighting.background)
        if self._frames % self.options.update_interval == 0:
            self.appearance.learn(sighting)
        return Estimate(self._pose.box, confidence)

    def _undo_drift(self, frame: Frame, sighting: Sighting) -> Sighting:
        """The sighting, unless the checkpoint finds a much better one."""
        if not self.options.checkpoint:
            return sighting
        rival = self._checkpoint.challenge(frame, self.appearance, sighting.pose)
        return self._reset(self._checkpoint.appearance, frame, rival) if rival else sighting

    def _reset(self, appearance: Appearance, frame: Frame, pose: Pose) -> Sighting:
        """Go on with the classifiers that have found the target, from where they found it."""
        self.appearance = deepcopy(appearance)
        return self.appearance.look(frame, pose, self._grid)
