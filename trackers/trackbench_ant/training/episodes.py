"""Training batches. An episode has views to learn one target from, and views to find it in."""

from concurrent.futures import Executor
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from trackbench import Frame, TrackbenchError
from trackbench_ant.network import ATTRIBUTES
from trackbench_ant.regions import Pair
from trackbench_ant.training.data import FrameChooser, Video
from trackbench_ant.training.synthesis import altered_pixels, altered_view, recoloured
from trackbench_ant.views import FIRST_FRAME_VIEWS, Camera, View

EPISODES = 4
QUERIES = 3
REAL_SHARE = 0.75
"""Of episodes whose queries have the attribute by their annotation. It is made up in the rest."""
QUERY_SHIFT = 0.3
QUERY_ZOOM = 0.06
"""A tracker's region is never quite in the right place, nor of the right size."""

_PLAIN, *_ALTERED = FIRST_FRAME_VIEWS
_PASTED = [view for view in _ALTERED if view.moved]
_WARPED = [view for view in _ALTERED if not view.moved]


class Episode(NamedTuple):
    """The support views come first, then the queries."""

    images: Tensor
    boxes: Tensor
    support: list[View]


class _Shot(NamedTuple):
    frame: Frame
    centre: Pair
    size: Pair


class Episodes:
    """An endless seeded stream for one attribute, or for all. It holds one batch's frames."""

    def __init__(
        self,
        videos: list[Video],
        attribute: str | None,
        camera: Camera,
        readers: Executor,
        *,
        synthesise: bool,
        augment: bool,
        seed: int,
    ) -> None:
        """With `augment`, the support includes two of the copies that the tracker makes."""
        self._with_attribute = FrameChooser(videos, attribute)
        self._any = FrameChooser(videos, None)
        if not synthesise and not len(self._with_attribute):
            raise TrackbenchError(
                f"No training frame has the attribute {attribute}. Add sequences that have it, "
                "or train with the default recipe, which synthesises it."
            )
        self._attribute, self._synthesise, self._augment = attribute, synthesise, augment
        self._camera, self._readers = camera, readers
        self._random = np.random.default_rng([seed, (*ATTRIBUTES, None).index(attribute)])

    def batch(self) -> list[Episode]:
        chances = self._random.random(EPISODES) * self._synthesise
        real = (chances < REAL_SHARE) & bool(len(self._with_attribute))
        reads = []
        for is_real in real:
            chooser = self._with_attribute if is_real else self._any
            sequence, support, queries = chooser.draw(self._random, QUERIES)
            indices = [support, *queries]
            frames = [self._readers.submit(sequence.read_frame, index) for index in indices]
            reads.append(zip(frames, sequence.boxes[indices], strict=True))
        return [
            self._episode(
                *(_Shot(frame.result(), box[:2] + box[2:] / 2, box[2:]) for frame, box in read),
                is_real=bool(is_real),
            )
            for read, is_real in zip(reads, real, strict=True)
        ]

    def _episode(self, support: _Shot, *queries: _Shot, is_real: bool) -> Episode:
        random = self._random
        mirrored = self._synthesise and random.random() < 0.5
        views = [_PLAIN]
        if self._augment:
            views += [kind[random.integers(len(kind))] for kind in (_PASTED, _WARPED)]
        views = [replace(view, mirrored=view.mirrored != mirrored) for view in views]
        pictures = [
            self._camera.render(*support, views),
            *(self._query(shot, is_real=is_real, mirrored=mirrored) for shot in queries),
        ]
        images, boxes = (torch.cat(parts) for parts in zip(*pictures, strict=True))
        return Episode(recoloured(images, random) if self._synthesise else images, boxes, views)

    def _query(self, shot: _Shot, *, is_real: bool, mirrored: bool) -> tuple[Tensor, Tensor]:
        random = self._random
        x, y = random.uniform(-QUERY_SHIFT, QUERY_SHIFT, 2)
        width, height = np.exp(random.normal(0, QUERY_ZOOM, 2))
        view = View(shift=(x, y), zoom=(width, height), mirrored=mirrored)
        if is_real:
            return self._camera.render(*shot, [view])
        attribute = self._attribute or str(random.choice(ATTRIBUTES))
        images, boxes = self._camera.render(*shot, [altered_view(view, attribute, random)])
        return altered_pixels(images[0], boxes[0], attribute, random)[None], boxes
