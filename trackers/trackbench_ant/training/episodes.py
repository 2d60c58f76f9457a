"""Training batches. An episode has views to learn one target from, and views to find it in."""

from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from trackbench import Frame, TrackbenchError
from trackbench_ant.network import ATTRIBUTES
from trackbench_ant.regions import Pair
from trackbench_ant.training.data import FramePairs, Video
from trackbench_ant.training.synthesis import altered_pixels, altered_view, recoloured
from trackbench_ant.views import Camera, View

EPISODES = 4
SUPPORT_VIEWS = 2
QUERY_VIEWS = 2
VIEWS = SUPPORT_VIEWS + QUERY_VIEWS
REAL_SHARE = 0.5
"""Of episodes whose query frame has the attribute by its annotation. It is made up in the rest."""
STAND_IN_SHARE = 0.2
"""Of episodes whose target is a random part of the frame, which only synthesis changes."""


class Batch(NamedTuple):
    """EPISODES x VIEWS of each, along the first axis. An episode's support views come first."""

    images: Tensor
    boxes: Tensor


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
        seed: int,
    ) -> None:
        self._with_attribute = FramePairs(videos, attribute)
        self._any = FramePairs(videos, None)
        if not synthesise and not len(self._with_attribute):
            raise TrackbenchError(
                f"No training frame has the attribute {attribute}. Add sequences that have it, "
                "or train with the default recipe, which synthesises it."
            )
        self._attribute, self._synthesise = attribute, synthesise
        self._camera, self._readers = camera, readers
        self._random = np.random.default_rng([seed, (*ATTRIBUTES, None).index(attribute)])

    def batch(self) -> Batch:
        chances = self._random.random(EPISODES) * self._synthesise
        real = (chances < REAL_SHARE) & bool(len(self._with_attribute))
        pairs = [(self._with_attribute if r else self._any).draw(self._random) for r in real]
        reads = [
            [self._readers.submit(sequence.read_frame, index) for index in indices]
            for sequence, *indices in pairs
        ]
        views = []
        for (sequence, *indices), frames, is_real, chance in zip(
            pairs, reads, real, chances, strict=True
        ):
            support, query = (
                _Shot(frame.result(), box[:2] + box[2:] / 2, box[2:])
                for frame, box in zip(frames, sequence.boxes[indices], strict=True)
            )
            if chance > 1 - STAND_IN_SHARE:
                support = query = self._stand_in(query.frame)
            views.append(self._episode(support, query, is_real=bool(is_real)))
        return Batch(*(torch.cat(parts) for parts in zip(*views, strict=True)))

    def _episode(self, support: _Shot, query: _Shot, *, is_real: bool) -> Batch:
        random = self._random
        mirrored = self._synthesise and random.random() < 0.5
        views = [
            View(shift=(random.uniform(-0.3, 0.3), random.uniform(-0.3, 0.3)), mirrored=mirrored)
            for _ in range(VIEWS)
        ]
        made_up = [
            "" if is_real else self._attribute or str(random.choice(ATTRIBUTES))
            for _ in range(QUERY_VIEWS)
        ]
        query_views = [
            altered_view(view, attribute, random)
            for view, attribute in zip(views[SUPPORT_VIEWS:], made_up, strict=True)
        ]
        support_images, support_boxes = self._camera.render(*support, views[:SUPPORT_VIEWS])
        query_images, query_boxes = self._camera.render(*query, query_views)
        for index, attribute in enumerate(made_up):
            image, box = query_images[index], query_boxes[index]
            query_images[index] = altered_pixels(image, box, attribute, random)
        images = torch.cat([support_images, query_images])
        images = recoloured(images, random) if self._synthesise else images
        return Batch(images, torch.cat([support_boxes, query_boxes]))

    def _stand_in(self, frame: Frame) -> _Shot:
        frame_size = np.array(frame.shape[1::-1], dtype=float)
        size = frame_size.min() * self._random.uniform(0.1, 0.3, 2)
        return _Shot(frame, frame_size * self._random.uniform(0.2, 0.8, 2), size)
