"""All that ANT knows of one target's look. It lives on the device and never waits for it."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from trackbench import Frame
from trackbench_ant.devices import Replay
from trackbench_ant.ensemble import Ensemble
from trackbench_ant.fitter import BoxFitter, Window
from trackbench_ant.locator import Locator
from trackbench_ant.memory import Capacity
from trackbench_ant.network import Extractor, Features
from trackbench_ant.options import AntOptions
from trackbench_ant.regions import Pair, Region
from trackbench_ant.sampling import BoxSampler
from trackbench_ant.softmax import SoftmaxClassifier, classifier_input
from trackbench_ant.views import FIRST_FRAME_VIEWS, Camera, bell

GRID_SPACING = 4
GRID_MARGIN = 12
RANDOM_CANDIDATES = 256
CANDIDATE_SHIFT = 0.3
CANDIDATE_GROWTH = 0.025
PRIOR_WIDTH = 1.0
"""In target sizes."""
RIVAL_DISTANCE = 0.75
"""In target sizes: a box this far from the best one shows something else."""
_NEVER = -1e4


class Look(NamedTuple):
    """The outcome of searching one region."""

    numbers: Tensor
    """The best box (4), the fitter's correction (4), its score and the best rival's score."""
    maps: Tensor
    window: Window | None


class TargetModel:
    def __init__(
        self,
        extractor: Extractor,
        camera: Camera,
        options: AntOptions,
        seed: int,
        frame: Frame,
        centre: Pair,
        size: Pair,
    ) -> None:
        self._extractor, self._camera, self._options = extractor, camera, options
        compute = camera.compute
        self._sampler = BoxSampler(seed, compute)
        views = FIRST_FRAME_VIEWS if options.augment else FIRST_FRAME_VIEWS[:1]
        images, boxes = camera.render(frame, centre, size, views)
        features = extractor(images)
        self._ensemble = Ensemble(extractor.ensemble, features, camera.target_pixels)
        maps, fine_maps = self._maps(features)
        capacity = Capacity(options.recent_frames, options.older_frames)
        self._classifier = (
            SoftmaxClassifier(extractor.ensemble, maps, boxes, views, capacity, seed, self._sampler)
            if options.learning == "sgd"
            else Locator(maps, boxes, views, capacity, seed)
        )
        self._fitter = (
            BoxFitter(fine_maps, boxes, views, capacity, seed, camera.target_pixels)
            if options.fit_box
            else None
        )
        # `_search` reads these, so that a CUDA graph of it sees each frame's values.
        self._image = images[:1].contiguous(memory_format=torch.channels_last).clone()
        self._scene = compute.zeros(4, 2)
        self._draws = compute.zeros(RANDOM_CANDIDATES, 4, 1)
        self._replay: Replay[Look] = Replay(compute.device)

    def look(self, frame: Frame, region: Region, size: Pair, prior: float) -> Look:
        """Search a region. `prior`, from 0 to 1, is how much its middle is favoured."""
        compute = self._camera.compute
        self._image.copy_(region.cut(frame, compute.device))
        frame_corners = region.from_frame(np.array([(0, 0), frame.shape[1::-1]], dtype=float))
        scene = np.vstack([size / region.scale, frame_corners, (prior, 0)])
        self._scene.copy_(compute.send(scene))
        if self._options.candidates == "random":
            unit_box = compute.send([[0, 0, 1, 1]])
            draws = self._sampler.around(
                unit_box, RANDOM_CANDIDATES, shift=CANDIDATE_SHIFT, scale=CANDIDATE_GROWTH
            )
            self._draws.copy_(draws[0, :, :, None])
        numbers, maps, window = self._replay(self._search)
        kept = Window(window.maps.clone(), window.corner.clone()) if window else None
        return Look(numbers, maps.clone(), kept)

    def remember(self, look: Look, centre: Pair, size: Pair, importance: float) -> None:
        """Keep a sample, with the target's box in its region's pixels."""
        box = self._camera.compute.send(np.concatenate([centre, size])[None])
        self._classifier.memory.add(look.maps, box[0], importance)
        if self._fitter and look.window:
            self._fitter.memory.add(look.window.maps, look.window.holding(box)[0], importance)

    def update(self) -> None:
        self._classifier.update()
        if self._fitter:
            self._fitter.update()

    def _maps(self, features: Features) -> tuple[Tensor, Tensor]:
        """The classifier's maps and the fitter's."""
        coarse, fine = self._ensemble(features)
        return classifier_input(features) if self._options.learning == "sgd" else coarse, fine

    def _search(self) -> Look:
        maps, fine_maps = self._maps(self._extractor(self._image))
        centres, lengths = self._candidates()
        scores = self._classifier.scores(maps, centres, lengths)
        box, score, rival = self._best(scores, centres, lengths)
        if self._options.learning == "sgd":
            score, rival = score.sigmoid(), rival.sigmoid()
        window, correction = None, torch.zeros_like(box[0])
        if self._fitter:
            window = self._fitter.window(fine_maps, box)
            correction = self._fitter.correction(window, box)
        return Look(torch.cat([box[0], correction, score, rival]), maps, window)

    def _candidates(self) -> tuple[Tensor, Tensor]:
        """Spans, K x 2 x G: one grid of G x G boxes, or K separate boxes."""
        size, side = self._scene[0, :, None], self._camera.side
        if self._options.candidates == "random":
            return (side - 1) / 2 + self._draws[:, :2] * size, self._draws[:, 2:] * size
        grid = torch.arange(GRID_MARGIN, side - GRID_MARGIN, GRID_SPACING, device=size.device)
        return grid.float().expand(1, 2, -1), size.expand(1, 2, len(grid))

    def _best(
        self, scores: Tensor, centres: Tensor, lengths: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The paper's Eq. 1, under the motion prior: a 1 x 4 box, its score and its rival's."""
        size, frame_start, frame_end, (prior, _) = self._scene
        spans = [
            centres[:, 0, None],
            centres[:, 1, :, None],
            lengths[:, 0, None],
            lengths[:, 1, :, None],
        ]
        boxes = torch.stack([span.expand_as(scores) for span in spans], dim=-1).flatten(0, -2)
        points = boxes[:, :2]
        in_frame = ((points >= frame_start) & (points <= frame_end)).all(dim=1)
        scores = torch.where(in_frame, scores.flatten(), _NEVER)
        distance = torch.norm(points - (self._camera.side - 1) / 2, dim=1)
        nearness = bell(distance / (PRIOR_WIDTH * self._camera.target_pixels))
        best = (scores * (1 - prior + prior * nearness)).argmax(dim=0, keepdim=True)
        elsewhere = ((points - points[best]).abs() > RIVAL_DISTANCE * size).any(dim=1)
        rival = torch.where(elsewhere, scores, _NEVER).amax(dim=0, keepdim=True)
        return boxes[best], scores[best], rival
