"""ANT's tracking loop (section 3.3)."""

from math import ceil
from typing import Any

import numpy as np

from trackbench import Box, Estimate, Frame, Tracker, checked_box, checked_frame
from trackbench_ant.localisation.boxes import Framing, Motion
from trackbench_ant.localisation.candidates import Candidate
from trackbench_ant.localisation.regions import Pair
from trackbench_ant.localisation.template import TemplateMatcher
from trackbench_ant.online.model import TargetModel
from trackbench_ant.parameters import PRESETS, AntOptions, Parameters
from trackbench_ant.redetection.probation import Probation
from trackbench_ant.redetection.redetector import Redetector
from trackbench_ant.runtime.choice import ready_steps


class AntTracker(Tracker):
    """Attribute branches on a pretrained stem, under a classifier learned online."""

    Options = AntOptions  # type: ignore[assignment]
    presets = PRESETS
    isolated = True

    def __init__(self, options: Any = None, *, seed: int = 0, device: str = "auto") -> None:
        """`options` are `AntOptions`, or `Parameters` to set those that a spec can't."""
        super().__init__(options, seed=seed, device=device)
        self.parameters = p = Parameters(**vars(self.options))
        self.steps = ready_steps(p, device)
        self.weight_files, self.device = tuple(self.steps.files), self.steps.device
        self.trained_on = frozenset(self.steps.trained_on if p.branches != "none" else ())

    def init(self, frame: Frame, box: Box) -> None:
        box, p = checked_box(box, checked_frame(frame)), self.parameters
        self._motion = motion = Motion(frame, box, p)
        self._framing = Framing(frame, box, p)
        self._model = TargetModel(self.steps, frame, motion.centre, motion.size, self.seed)
        self._redetector = Redetector(frame, motion.centre, motion.size, p, self.seed)
        self._probation = Probation(motion.centre, motion.size, p)
        self._recent_score = 0.7
        self._skipped = self._since_update = self._narrow_left = 0
        self._template: tuple[TemplateMatcher, Candidate] | None = None

    def update(self, frame: Frame) -> Estimate:
        """The paper's three steps, and ours: template matching, re-detection and loss."""
        frame, p, centre = checked_frame(frame), self.parameters, self._motion.expected_centre()
        if estimate := self._match_template(frame, centre):
            self._skipped += 1
            return estimate

        # 1. Take the best of the candidates around the last box (Eq. 1).
        near = self._search_near(frame, centre)
        best = self._redetect(frame, near) if p.recovery else near
        self._skipped = 0
        is_found = self._follow(best, jumped=best is not near)
        # 2. Collect samples around it.
        if is_found:
            self._collect_samples(frame, best)
        # 3. Update the online layers every few frames.
        self._update_layers(best.score)
        return self._estimate(best) if is_found else Estimate(None, max(float(best.confidence), 0))

    def _match_template(self, frame: Frame, expected: Pair) -> Estimate | None:
        """The last sure box, moved with its pixels, if they have barely changed."""
        if self._template:
            matcher, last = self._template
            if (centre := matcher.find(frame, expected)) is not None:
                self._motion.move(centre, self._motion.size, jumped=False)
                middle, size = last.reported
                return self._estimate(last._replace(reported=(middle + centre - last.centre, size)))
        self._template = None
        return None

    def _search_near(self, frame: Frame, centre: Pair) -> Candidate:
        """A steady target is sought in a narrow region first, at half the cost."""
        p, size = self.parameters, self._motion.size
        if self._narrow_left:
            self._narrow_left -= 1
            if self._is_steady(found := self._search(frame, centre, size, p.narrow_pixels)):
                return found
        found = self._search(frame, centre, size, p.region_pixels)
        self._narrow_left = p.wide_every - 1 if self._is_steady(found) else 0
        return found

    def _search(self, frame: Frame, centre: Pair, size: Pair, side: int) -> Candidate:
        result = self._model.search(frame, centre, size, side)
        return Candidate.of(result, self.parameters, self._skipped)

    def _redetect(self, frame: Frame, near: Candidate) -> Candidate:
        """A better candidate in one other region, or else the near one."""
        p, probation = self.parameters, self._probation
        if near.confidence > p.sure_above and not probation.is_on:
            return near
        proposal = self._redetector.propose(frame, near.centre, probation)
        far = self._search(frame, *proposal, p.narrow_pixels)
        far_share, near_share = probation.plausibility(np.array([far.centre, near.centre]))
        margin = 1 if probation.is_on else p.jump_margin
        to_beat = margin * max(near.confidence * near_share, p.sure_above)
        return far if far.confidence * far_share > to_beat else near

    def _follow(self, best: Candidate, *, jumped: bool) -> bool:
        """Move to the candidate, unless the target is lost. Returns whether it moved."""
        p, probation = self.parameters, self._probation
        # After a loss, also require a match to the first frame: the best box may be a distractor.
        evidence = best.confidence if probation.is_on else best.score
        if p.recovery and evidence <= p.lost_below:
            probation.note_miss()
            self._motion.move(self._motion.centre, self._motion.size, jumped=True)
            return False
        probation.note_move(self._motion.centre, best.centre, best.confidence)
        self._motion.move(best.centre, best.size, jumped=jumped)
        return True

    def _collect_samples(self, frame: Frame, best: Candidate) -> None:
        p, centre, size = self.parameters, self._motion.centre, self._motion.size
        if best.confidence <= p.sure_above or (p.recovery and self._probation.is_on):
            return
        self._probation.note_certain(centre, size)
        if p.recovery and self._has_distractor(best):
            return
        self._model.add_sample(best.result, centre, size)
        # The pixels in a doubtful box may be the background's, which would hold it back.
        if frames := p.skip_frames if self._is_steady(best) else ceil(p.skip_frames / 6):
            self._template = TemplateMatcher(frame, centre, size, frames, p), best
        if p.recovery:
            self._redetector.learn(frame, centre, size)

    def _update_layers(self, score: float) -> None:
        is_eager = self.parameters.eager_updates and self._has_dropped(score)
        self._recent_score += self.parameters.recent_rate * (score - self._recent_score)
        self._since_update += 1
        is_due = self._since_update >= self.parameters.update_every
        if (is_eager or is_due) and self._model.update():
            self._since_update = 0

    def _is_steady(self, found: Candidate) -> bool:
        is_clear = found.confidence > self.parameters.clear_above and not self._probation.is_on
        return is_clear and not self._has_distractor(found) and not self._has_dropped(found.score)

    def _has_distractor(self, found: Candidate) -> bool:
        return found.other_confidence >= self.parameters.distractor_limit * found.confidence

    def _has_dropped(self, score: float) -> bool:
        return score < self.parameters.drop_below * self._recent_score

    def _estimate(self, best: Candidate) -> Estimate:
        """A weak box is followed, but reported lost. On probation or at the edge it needs more."""
        p = self.parameters
        box, in_view = self._framing.place(*best.reported)
        confidence = float(np.clip(best.confidence * in_view**p.in_view_power, 0, 1))
        least = p.sure_above if in_view < 1 or self._probation.is_on else p.sure_above / 2
        return Estimate(None if p.recovery and confidence < least else box, confidence)
