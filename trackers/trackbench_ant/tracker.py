"""ANT's tracking loop (section 3.3)."""

from typing import NamedTuple

import numpy as np
import torch

from trackbench import Box, Estimate, Frame, TrackbenchError, Tracker
from trackbench_ant.devices import Compute
from trackbench_ant.model import Look, TargetModel
from trackbench_ant.motion import Motion
from trackbench_ant.network import ATTRIBUTES, Extractor
from trackbench_ant.options import PRESETS, AntOptions
from trackbench_ant.probation import Probation
from trackbench_ant.regions import Pair, Region
from trackbench_ant.stem import find_stem, load_stem
from trackbench_ant.views import Camera
from trackbench_ant.weightfiles import SHIPPED, load_weights

PRIOR = 0.33
PRIOR_WHILE_LOST = 0.2

USUAL_SCORE = 0.7
EASE_POWER = 0.4
EASE_RATE = 0.03
"""A hard target scores low even when it is held, so scores are scaled by its running mean."""

# Thresholds on the best box's scaled score.
LOST_BELOW = 0.2
SEARCH_FURTHER_BELOW = 0.35
RESIZE_ABOVE = 0.35
LEARN_ABOVE = 0.38
JUMP_ABOVE = 0.5

JUMP_MARGIN = 1.4
"""A box in the further region must score this many times the nearer one's score."""
RIVAL_LIMIT = 0.85
"""With a rival at this part of the best score, the frame may be wrong and isn't learned."""


class Sighting(NamedTuple):
    """The best candidate in one region, in the frame's pixels."""

    centre: Pair
    size: Pair
    shift: Pair
    growth: Pair
    score: float
    rival: float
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
        network, record = load_weights(weights_file)
        stem_file = find_stem(options.stem)
        stem = load_stem(stem_file)
        if stem.fingerprint != record.stem:
            raise TrackbenchError(
                f"The weights {weights_file} were trained on another stem than {stem_file}. "
                "Name their own with stem=FILE, or run `trackbench train ant --stem FILE`."
            )
        attributes = tuple(name for name in ATTRIBUTES if options.branches in ("all", name))
        self.extractor = Extractor(
            stem, network, compute, attributes=attributes, stem_features=options.stem_features
        )
        self.camera = Camera(compute, options.region_pixels, options.target_pixels)
        self.device = str(compute.device)
        self.weight_files = (weights_file, stem_file)
        self.trained_on = frozenset(record.sequences if attributes else ())

    @torch.no_grad()
    def init(self, frame: Frame, box: Box) -> None:
        self._motion = motion = Motion(frame, box, self.seed)
        self._model = TargetModel(
            self.extractor, self.camera, self.options, self.seed, frame, motion.centre, motion.size
        )
        self._probation = Probation()
        self._frames_seen = 0
        self._ease = 1.0

    @torch.no_grad()
    def update(self, frame: Frame) -> Estimate:
        options, motion = self.options, self._motion
        prior = options.motion_prior * (PRIOR_WHILE_LOST if motion.frames_lost else PRIOR)
        centre = motion.expected_centre(use_velocity=options.motion_prior)
        self._probation.next_frame()
        near = self._search(frame, centre, prior)
        best = self._search_elsewhere(frame, near) if options.recovery else near

        found = best.score > LOST_BELOW or not options.recovery
        if found:
            self._follow(best, jumped=best is not near)
        else:
            motion.miss()

        self._frames_seen += 1
        if self._frames_seen % options.update_every == 0:
            self._model.update()
        return Estimate(motion.box if found else None, float(np.clip(best.score, 0, 1)))

    def _search_elsewhere(self, frame: Frame, near: Sighting) -> Sighting:
        """A better sighting in another region, or else the near one."""
        if self._probation.origin is not None:
            back = self._search(frame, self._probation.origin, prior=0)
            if back.score > max(LEARN_ABOVE, near.score):
                return back
        if near.score < SEARCH_FURTHER_BELOW:
            extent = near.region.scale * near.region.side
            far = self._search(frame, self._motion.further_centre(extent), prior=0)
            if far.score > max(JUMP_ABOVE, JUMP_MARGIN * near.score):
                return far
        return near

    def _search(self, frame: Frame, centre: Pair, prior: float) -> Sighting:
        region = self.camera.region(centre, self._motion.size)
        look = self._model.look(frame, region, self._motion.size, prior)
        numbers = np.array(look.numbers.tolist())  # the one wait for the device
        point, size, shift, growth, scores = numbers.reshape(5, 2)
        score, rival = scores / self._ease**EASE_POWER
        centre, size = region.to_frame(point), size * region.scale
        return Sighting(centre, size, shift, growth, score, rival, region, look)

    def _follow(self, best: Sighting, *, jumped: bool) -> None:
        motion, region = self._motion, best.region
        self._probation.note_move(motion.centre, best.centre, motion.size, best.score)
        motion.move(best.centre, best.size, best.shift, jumped=jumped)
        if self.options.fit_box and best.score > RESIZE_ABOVE:
            motion.resize(best.growth)
        is_doubtful = self._probation.origin is not None or best.rival >= RIVAL_LIMIT * best.score
        if best.score > LEARN_ABOVE and not (is_doubtful and self.options.recovery):
            centre, size = region.from_frame(motion.centre), motion.size / region.scale
            self._model.remember(best.look, centre, size, min(best.score, 1))
            if self.options.recovery:
                unscaled = best.score * self._ease**EASE_POWER
                self._ease += EASE_RATE * (unscaled / USUAL_SCORE - self._ease)
