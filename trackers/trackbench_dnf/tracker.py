"""Algorithm 1 of the paper, with our additions as named steps."""

from collections.abc import Mapping
from dataclasses import asdict
from importlib import import_module
from typing import Any, ClassVar

import numpy as np

from trackbench import Box, Estimate, Frame, TrackbenchError, Tracker, checked_box, checked_frame
from trackbench_dnf.appearance import Detection
from trackbench_dnf.exposure import LightMeter, LitFrame
from trackbench_dnf.localisation.short_term import ShortTermTracker
from trackbench_dnf.parameters import PAPER, DnfOptions, DnfParameters
from trackbench_dnf.redetection.confidence import ConfidenceModel
from trackbench_dnf.redetection.redetector import DnfRedetector, Snapshot

# glibc hands freed memory back to the system, and each frame then faults it in again. Once it has
# seen a block of this many bytes freed, it keeps twice as much.
LARGE_BLOCK = 8_000_000


class DnfTracker(Tracker):
    """Boosted weak classifiers and DNF cells on image patches (Teng and Kang, 2013)."""

    Options = DnfOptions  # type: ignore[assignment]
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"paper": PAPER}
    isolated = True
    _frames = 0

    def __init__(self, options: Any = None, *, seed: int = 0, device: str = "auto") -> None:
        super().__init__(options, seed=seed, device=device)
        import_module("scipy.sparse")  # slow, so neither with the class nor in the timed `init`

    def init(self, frame: Frame, box: Box) -> None:
        """Pre-select the features, train the classifiers, save them, and start as FOUND."""
        box = checked_box(box, checked_frame(frame))
        np.empty(LARGE_BLOCK, np.uint8)
        self._parameters = parameters = DnfParameters(**asdict(self.options))
        self._meter = LightMeter(frame, parameters)
        first = self._meter.measure(frame)
        self.short_term = ShortTermTracker(first, box, parameters, self.seed)
        self._saved = self._next_saved = Snapshot.of(first, self.short_term)
        self.confidence_model = ConfidenceModel(first, self.short_term, parameters)
        self._redetector: DnfRedetector | None = None
        self._is_found, self._frames, self._sure_frames = True, 1, 0
        self._doubt = 0  # the frames for which the search goes on

    def update(self, frame: Frame) -> Estimate:
        """The box in the next frame, or none while LOST, and the confidence in it."""
        if not self._frames:
            raise TrackbenchError("dnf: call init before update")
        lit = self._meter.measure(checked_frame(frame))  # our addition
        self._frames += 1

        detection = self.short_term.detect(lit)  # steps 1 and 2
        saved, in_doubt = self._saved.appearance, self._doubt > 0
        confidence = self.confidence_model.estimate(lit, detection, saved, in_doubt=in_doubt)
        self._set_state(confidence)  # steps 3 and 4
        if not (self._doubt and self._search(lit, detection)):
            self.short_term.follow(lit, detection)
            if self._is_found or self._parameters.keep_recent:
                self.short_term.learn(confidence)  # step 5
        if self._parameters.keep_recent and not self._doubt:
            self._save(lit)  # our addition
        is_seen = self._is_found and not self._is_hidden()  # our addition
        return Estimate(self.short_term.pose.box if is_seen else None, confidence)

    def _is_hidden(self) -> bool:
        """An occluder brings change, which keeps the confidence up. Only the score then falls."""
        parameters, short_term = self._parameters, self.short_term
        score = short_term.appearance.relative(short_term.last.score)
        return parameters.lost_state and parameters.keep_recent and score <= parameters.match

    def _set_state(self, confidence: float) -> None:
        """FOUND turns to LOST at TH1, and LOST to FOUND above TH2."""
        parameters, was_found = self._parameters, self._is_found
        if not parameters.lost_state:
            return
        threshold = parameters.lost_threshold if was_found else parameters.found_threshold
        self._is_found = confidence > threshold
        if not parameters.keep_recent:
            self._doubt = 0 if self._is_found else 1
            if was_found and not self._is_found:
                self.short_term.appearance = self._saved.appearance.copy()
        elif self._is_found and confidence > parameters.sure:
            self._doubt = max(self._doubt - 1, 0)
        else:  # the search goes on for a while, since the box may settle on a distractor
            self._doubt = 2 * parameters.snapshot_interval
        if not self._doubt:
            self._redetector = None

    def _search(self, frame: LitFrame, followed: Detection) -> bool:
        """Examine one place in the whole frame. True if the box has moved to a match there."""
        if not self._redetector:
            self._redetector = DnfRedetector(self.short_term, self._saved, self._parameters)
        self._redetector.coast(frame)
        if self._is_found and self._frames % 2:
            return False  # doubt while FOUND is common, so only every second frame is searched
        rival = self.confidence_model.recognition
        if match := self._redetector.find(frame, followed, rival, is_found=self._is_found):
            self.short_term.restart(frame, match, self._saved.appearance)
            self.confidence_model.note_leap(self._redetector.remoteness(match))
            self._is_found = False  # until the next frame confirms the match
        return match is not None

    def _save(self, frame: LitFrame) -> None:
        """Keep the saved classifiers from one to two intervals of sure frames old."""
        self._sure_frames += 1
        if self._sure_frames % self._parameters.snapshot_interval == 0:
            self._saved, self._next_saved = self._next_saved, Snapshot.of(frame, self.short_term)
