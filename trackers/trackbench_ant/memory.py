"""The samples that the online layers learn from, in a store of fixed size."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from trackbench_ant.devices import Compute

OLDER_EVERY = 5
SHARES = (2, 1, 1, 0.3)
"""Of the weight: the first frame's, which anchors a layer against drift, and then `Capacity`'s."""


class Capacity(NamedTuple):
    recent: int
    """The latest confident frames."""
    older: int
    """Every few confident frames join these. When they are full, a random one makes room."""
    others: int = 0
    """The latest look-alikes, from regions that don't hold the target."""


class Samples(NamedTuple):
    maps: Tensor
    boxes: Tensor
    weights: Tensor
    is_target: Tensor
    """1, or 0 where the box is on a look-alike."""


class Memory:
    """Feature maps with a box in each: the first frame's views, then room for `Capacity`."""

    def __init__(self, maps: Tensor, boxes: Tensor, capacity: Capacity, seed: int) -> None:
        self._first_count, empty = len(maps), sum(capacity)
        self._maps = torch.cat([maps, maps.new_zeros(empty, *maps.shape[1:])])
        self._boxes = torch.cat([boxes, boxes[:1].expand(empty, -1)])
        self._is_filled = np.arange(len(self._maps)) < self._first_count
        self._capacity = capacity
        self._random = np.random.default_rng(seed)
        self._added = self._others_added = 0

    def add(self, maps: Tensor, box: Tensor) -> None:
        self._put(self._first_count + self._added % self._capacity.recent, maps, box)
        older, skipped = divmod(self._added, OLDER_EVERY)
        if not skipped:
            if older >= self._capacity.older:
                older = int(self._random.integers(self._capacity.older))
            self._put(self._first_count + self._capacity.recent + older, maps, box)
        self._added += 1

    def add_other(self, maps: Tensor, box: Tensor) -> None:
        if self._capacity.others:
            self._put(-1 - self._others_added % self._capacity.others, maps, box)
            self._others_added += 1

    def weights(self) -> np.ndarray:
        bounds = np.cumsum([self._first_count, *self._capacity[:2]])
        groups = zip(SHARES, np.split(self._is_filled, bounds), strict=True)
        weights = np.concatenate([share * group / (group.sum() or 1) for share, group in groups])
        return np.asarray(weights / weights.sum())

    def samples(self) -> Samples:
        is_target = np.arange(len(self._maps), 0, -1) > self._capacity.others
        numbers = Compute(self._maps.device).send(np.stack([self.weights(), is_target]))
        return Samples(self._maps, self._boxes, *numbers)

    def first_samples(self) -> Samples:
        return Samples(*(part[: self._first_count] for part in self.samples()))

    def _put(self, slot: int, maps: Tensor, box: Tensor) -> None:
        self._maps[slot], self._boxes[slot], self._is_filled[slot] = maps[0], box[0], True
