"""ANT's tracking loop (section 3.3)."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from trackbench import Box, Estimate, Frame, Tracker, checked_box
from trackbench_ant.boxes import FOLLOWED, REPORTED, refitted
from trackbench_ant.devices import Compute
from trackbench_ant.framing import Framing
from trackbench_ant.glance import Glance
from trackbench_ant.model import TargetModel
from trackbench_ant.motion import Motion
from trackbench_ant.options import PRESETS, AntOptions
from trackbench_ant.probation import Probation
from trackbench_ant.regions import Pair, Region
from trackbench_ant.scores import Scores
from trackbench_ant.scout import Scout
from trackbench_ant.search import Look
from trackbench_ant.stem import find_stem
from trackbench_ant.steps import Steps
from trackbench_ant.weightfiles import SHIPPED

PRIOR = 0.3
IN_VIEW_POWER = 1.5

# Thresholds on the best box's score or confidence, as `Scores` scales them.
LOST_BELOW = 0.08
UNREPORTED_BELOW = 0.14
SURE_ABOVE = 0.28
JUMP_MARGIN = 1.4
"""A box elsewhere must score this many times the nearer one's score, and `SURE_ABOVE`."""
RIVAL_LIMIT = 0.85
"""With a rival at this part of the best confidence, the frame may be wrong and isn't learned."""
SCOUT_EVERY = 20
"""Searched frames between searches for look-alikes, while the target is held."""


class Sighting(NamedTuple):
    """The best candidate in one region, in the frame's pixels."""

    centre: Pair
    size: Pair
    reported: tuple[Pair, Pair]
    """The centre and size to give the user, which follow the scale branch more closely."""
    score: float
    """The classifier's, which knows the target as it has lately been."""
    visibility: float
    """How much of the first frame's target the occlusion branch sees there."""
    confidence: float
    """The score, lowered by poor visibility."""
    is_contested: bool
    region: Region
    look: Look


class AntTracker(Tracker):
    """Attribute branches on a pretrained stem, under a classifier learned online."""

    Options = AntOptions  # type: ignore[assignment]
    options: AntOptions
    presets = PRESETS

    def __init__(
        self, options: AntOptions | None = None, *, seed: int = 0, device: str = "auto"
    ) -> None:
        super().__init__(options, seed=seed, device=device)
        options = self.options
        compute = Compute.choose(device, options.precision)
        weights_file = options.weights or SHIPPED / f"{options.recipe}.safetensors"
        self.weight_files = files = weights_file, find_stem(options.stem)
        versions = tuple(file.stat().st_mtime_ns if file.is_file() else 0 for file in files)
        self.steps = _recorded(*files, options, compute, (*versions, torch.get_num_threads()))
        self.device = str(compute.device)
        self.trained_on = frozenset(self.steps.record.sequences * (options.branches != "none"))

    @torch.no_grad()
    def init(self, frame: Frame, box: Box) -> None:
        box = checked_box(box, frame)
        self._motion = motion = Motion(frame, box)
        self._framing = Framing(frame, box)
        self._model = TargetModel(self.steps, frame, motion.centre, motion.size, self.seed)
        self._scout = Scout(frame, motion.centre, motion.size, self.seed)
        self._probation = Probation(motion.centre, motion.size)
        self._scores = Scores()
        self._frames_searched = self._last_update = 0
        self._held: tuple[Glance, Sighting] | None = None
        self._skips_left = 0

    @torch.no_grad()
    def update(self, frame: Frame) -> Estimate:
        options, motion = self.options, self._motion
        centre = motion.expected_centre(use_velocity=options.motion_prior)
        if estimate := self._glance(frame, centre):
            return estimate
        self._frames_searched += 1
        self._held = None
        near = self._search(frame, centre, motion.size, options.motion_prior * PRIOR)
        best = self._search_elsewhere(frame, near) if options.recovery else near

        # What was held a frame ago may look quite new. What turns up after a loss may not.
        found = (best.confidence if self._probation.is_on else best.score) > LOST_BELOW
        found = found or not options.recovery
        if found:
            self._probation.note_move(motion.centre, best.centre, best.confidence)
            motion.move(best.centre, best.size, jumped=best is not near)
            self._learn(frame, best)
        else:
            self._probation.note_miss()
            motion.miss()
        is_eager = self._scores.has_dropped(best.score) and options.eager_updates
        self._scores.note_searched(best.score)
        is_due = self._frames_searched - self._last_update >= options.update_every
        if (is_eager or is_due) and self._model.update():
            self._last_update = self._frames_searched
        return self._estimate(best) if found else Estimate(None, max(float(best.confidence), 0))

    def _glance(self, frame: Frame, expected: Pair) -> Estimate | None:
        """The last sure sighting, moved with its pixels."""
        if not (self._held and self._skips_left):
            return None
        glance, sighting = self._held
        if (centre := glance.find(frame, expected)) is None:
            return None
        self._skips_left -= 1
        self._motion.move(centre, self._motion.size, jumped=False)
        middle, size = sighting.reported
        return self._estimate(sighting._replace(reported=(middle + centre - sighting.centre, size)))

    def _estimate(self, best: Sighting) -> Estimate:
        """What is doubtful or nearly out of the frame is followed, but reported as gone."""
        box, in_view = self._framing.place(*best.reported)
        confidence = float(np.clip(best.confidence * in_view**IN_VIEW_POWER, 0, 1))
        least = SURE_ABOVE if in_view < 1 or self._probation.is_on else UNREPORTED_BELOW
        return Estimate(None if self.options.recovery and confidence < least else box, confidence)

    def _search(self, frame: Frame, centre: Pair, size: Pair, prior: float) -> Sighting:
        region = self.steps.camera.region(centre, size)
        look = self._model.look(frame, region, size, prior)
        box, scores, *opinions = np.array(look.numbers.tolist())  # the one wait for the device
        score, visibility, confidence, rival = scores
        is_contested = rival >= RIVAL_LIMIT * confidence
        score, confidence = self._scores.scale * score, self._scores.scale * confidence
        centre, size = region.to_frame(box[:2]), box[2:] * region.scale
        followed = reported = centre, size
        if self.options.fit_box:
            followed = refitted(centre, size, FOLLOWED, *opinions)
            reported = refitted(centre, size, REPORTED, *opinions)
        return Sighting(
            *followed, reported, score, visibility, confidence, is_contested, region, look
        )

    def _search_elsewhere(self, frame: Frame, near: Sighting) -> Sighting:
        """A better sighting in one other region, or else the near one."""
        probation = self._probation
        is_held = near.confidence > SURE_ABOVE and not probation.is_on
        if is_held and self._frames_searched % SCOUT_EVERY:
            return near
        where = self._scout.suggest(
            frame, near.centre, probation.origin, probation.spread, probation.plausibility
        )
        far = self._search(frame, *where, prior=0)
        if is_held:
            is_apart = not far.region.meets(near.centre, near.size)
            if is_apart and far.score > UNREPORTED_BELOW and far.visibility < near.visibility:
                self._model.reject(far.look)
            return near
        far_share, near_share = probation.plausibility(np.array([far.centre, near.centre]))
        margin = 1 if probation.is_on else JUMP_MARGIN
        to_beat = margin * max(near.confidence * near_share, SURE_ABOVE)
        return far if far.confidence * far_share > to_beat else near

    def _learn(self, frame: Frame, best: Sighting) -> None:
        motion, region, is_wary = self._motion, best.region, self.options.recovery
        if best.confidence <= SURE_ABOVE or (is_wary and self._probation.is_on):
            return
        self._probation.note_certain(motion.centre, motion.size)
        if is_wary and best.is_contested:
            return
        centre, size = region.from_frame(motion.centre), motion.size / region.scale
        self._model.remember(best.look, centre, size)
        if self.options.skip_frames:
            self._held = Glance(frame, motion.centre, motion.size), best
            self._skips_left = self.options.skip_frames
        if is_wary:
            self._scout.learn(frame, motion.centre, motion.size)
            self._scores.note_learned(best.score)


@lru_cache(maxsize=4)
@torch.no_grad()
def _recorded(
    weights: Path, stem: Path, options: AntOptions, compute: Compute, _versions: tuple[int, ...]
) -> Steps:
    """Recording the graphs takes seconds, so it is done before any frame, and once a process."""
    steps = Steps(weights, stem, options, compute)
    if compute.records_graphs:
        blank, pair = np.zeros((32, 32, 3), np.uint8), np.full(2, 16.0)
        model = TargetModel(steps, blank, pair, pair, seed=0)
        model.remember(model.look(blank, steps.camera.region(pair, pair), pair, 0), pair, pair)
        model.update()
    return steps
