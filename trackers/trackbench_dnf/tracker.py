"""Algorithm 1 of the paper."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from trackbench import Box, Estimate, Frame, TrackbenchError, Tracker, checked_box
from trackbench_dnf.anchor import Anchor
from trackbench_dnf.appearance import Appearance, Sighting
from trackbench_dnf.belief import Belief
from trackbench_dnf.follower import Follower
from trackbench_dnf.lost import Lost
from trackbench_dnf.memory import Memory
from trackbench_dnf.options import PAPER, DnfOptions

SURE = 0.7  # with less confidence the box is in doubt, and the search runs even while FOUND
PROBATION = 20  # frames for which it goes on after that: the box may have settled on a look-alike


class DnfTracker(Tracker):
    """Boosted weak classifiers and DNF cells on image patches (Teng and Kang, 2013)."""

    Options = DnfOptions  # type: ignore[assignment]
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"paper": PAPER}
    options: DnfOptions
    _frames = 0

    @property
    def appearance(self) -> Appearance:
        return self._follower.appearance

    def init(self, frame: Frame, box: Box) -> None:
        _check_frame(frame)
        _keep_freed_memory()
        box = checked_box(box, frame)
        self._follower = follower = Follower(frame, box, self.options, self.seed)
        self._memory = Memory(frame, follower)
        self._anchor = Anchor(self._memory.recent.appearance)
        self._belief = Belief(follower.pose, frame)
        self._lost: Lost | None = None
        self._is_found, self._frames, self._probation = True, 1, 0

    def update(self, frame: Frame) -> Estimate:
        if not self._frames:
            raise TrackbenchError("dnf: call init before update")
        _check_frame(frame)
        self._frames += 1
        step = self._follow_and_search if self.options.keep_recent else self._follow_or_search
        confidence = step(frame)
        return Estimate(self._follower.box if self._is_found else None, confidence)

    def _follow_or_search(self, frame: Frame) -> float:
        """The paper's machine: while LOST, the first frame's classifiers search, and none learn."""
        follower = self._follower
        if self._lost:
            first, match = self._lost.examine(frame)
            confidence = first.confidence(match.score)
            passes = confidence > self.options.found_threshold
            if passes and not self._lost.is_new(match, confidence):
                confidence = 0.0
            if self._decide(confidence):
                follower.restart(frame, match, first)
                self._lost = None
        else:
            sighting = follower.look(frame)
            confidence = follower.appearance.confidence(sighting.score)
            if self._decide(confidence):
                follower.follow(frame, sighting)
            else:
                self._lost = Lost(follower, self._memory.recent, self.options)
        return max(confidence, 0)

    def _follow_and_search(self, frame: Frame) -> float:
        """Ours: the latest classifiers never stop following, since the target may only have
        changed. While their box is in doubt, earlier ones search for a better."""
        follower = self._follower
        sighting = follower.look(frame)
        self._anchor.check(sighting)
        confidence = self._belief.follow(frame, sighting, follower, self._anchor.familiarity)
        self._decide(confidence)
        is_sure = not self.options.lost_state or (self._is_found and confidence > SURE)
        self._probation = self._probation - 1 if is_sure else PROBATION
        if self._probation <= 0:
            self._lost = None
            follower.follow(frame, sighting)
            self._memory.keep(frame, follower)
            if self.options.scale and (better := self._anchor.undo_drift(frame, sighting)):
                follower.correct(frame, better)
        elif match := self._search(frame, sighting):
            follower.restart(frame, *match)
            self._anchor.jump()
            self._belief.jump()
            self._is_found = False  # until the next frame bears the match out
        else:
            follower.follow(frame, sighting)
        return confidence

    def _decide(self, confidence: float) -> bool:
        """FOUND turns to LOST at TH1, and LOST to FOUND above TH2."""
        options = self.options
        threshold = options.lost_threshold if self._is_found else options.found_threshold
        self._is_found = confidence > threshold or not options.lost_state
        return self._is_found

    def _search(self, frame: Frame, followed: Sighting) -> tuple[Sighting, Appearance] | None:
        """A better box than the followed one, with the classifiers that found it."""
        self._lost = lost = self._lost or Lost(self._follower, self._memory.recent, self.options)
        lost.coast(frame)
        if self._is_found and self._frames % 2:
            return None  # mere doubt is common, and gets half the effort
        finder, match = lost.examine(frame)
        return (match, finder) if lost.prefers(match, followed, self._is_found) else None


def _check_frame(frame: Frame) -> None:
    if not isinstance(frame, np.ndarray):
        raise TrackbenchError(f"dnf: a frame must be a NumPy array, not {type(frame).__name__}")
    if frame.dtype != np.uint8 or frame.ndim != 3 or frame.shape[2] != 3 or frame.size == 0:
        raise TrackbenchError(
            f"dnf: a frame must be RGB, uint8, height x width x 3, not {frame.dtype} {frame.shape}"
        )


def _keep_freed_memory() -> None:
    """glibc hands freed memory back to the system, and each frame then faults it in again.

    Once it has seen one block this large freed, it keeps twice as much.
    """
    np.empty(8_000_000, np.uint8)
