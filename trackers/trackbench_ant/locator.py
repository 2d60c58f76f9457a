"""The classifier learned online, target or background, fitted by least squares."""

from collections.abc import Sequence

import torch
from torch import Tensor

from trackbench_ant.devices import Replay
from trackbench_ant.leastsquares import (
    FIRST_FRAME_ROUNDS,
    UPDATE_STEPS,
    Problem,
    bin_penalty,
    fitted,
    improved,
)
from trackbench_ant.memory import Capacity, Memory, Shares
from trackbench_ant.pooling import Pooling
from trackbench_ant.stem import STRIDE
from trackbench_ant.views import View, bell

BINS = 5
CONTEXT = 1.1
"""The pooled area's size over the box's."""
LABEL_WIDTH = 0.22
"""In target sizes: a box this far off is to score 0.6."""
SAMPLE_SPACING = 12.5
"""Region pixels between the training boxes."""
TARGET_EMPHASIS = 1.5
BELOW_ZERO_WEIGHT = 0.15
PENALTY = 0.03
EDGE_PENALTY = 3.0
SHARES = Shares(first=0.3, recent=0.4)
_CELL = 2 * STRIDE


class Locator:
    """Scores boxes on the ensemble's coarse map: about 1 on the target, and 0 or less off it."""

    def __init__(
        self,
        maps: Tensor,
        boxes: Tensor,
        views: Sequence[View],
        capacity: Capacity,
        seed: int,
        rounds: Sequence[int] = FIRST_FRAME_ROUNDS,
    ) -> None:
        importance = [view.locator_weight for view in views]
        self.memory = Memory(maps, boxes, importance, capacity, SHARES, seed)
        reach = round((maps.shape[-2] - 1) * _CELL / 2 / SAMPLE_SPACING)
        self._offsets = SAMPLE_SPACING * torch.arange(-reach, reach + 1, device=maps.device)
        self._penalty = bin_penalty(BINS, PENALTY, EDGE_PENALTY, maps.device)
        self._replay: Replay[Tensor] = Replay(maps.device)
        self._layer = fitted(self._problem(len(maps)), rounds)

    def scores(self, maps: Tensor, centres: Tensor, lengths: Tensor) -> Tensor:
        return _pooling(centres, lengths, maps).scores(maps, self._layer)

    def update(self) -> None:
        self.memory.reweigh()
        self._replay(
            lambda: self._layer.copy_(improved(self._layer, self._problem(None), UPDATE_STEPS))
        )

    def _problem(self, count: int | None) -> Problem:
        maps, boxes = self.memory.maps[:count], self.memory.boxes[:count]
        pooling = _pooling(boxes[:, :2, None] + self._offsets, boxes[:, 2:, None], maps)
        nearness = bell(self._offsets / (LABEL_WIDTH * (boxes[:, 2:3] * boxes[:, 3:]).sqrt()))
        labels = nearness[:, :, None] * nearness[:, None, :]
        weights = self.memory.weights[:count, None, None] * (1 + TARGET_EMPHASIS * labels)
        return Problem(maps, pooling, labels, weights, self._penalty, BELOW_ZERO_WEIGHT)


def _pooling(centres: Tensor, lengths: Tensor, maps: Tensor) -> Pooling:
    return Pooling.of(centres / _CELL, lengths * (CONTEXT / _CELL), BINS, maps)
