"""The samples that the online layers learn from, in a store of fixed size."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from trackbench_ant.devices import Compute


class Capacity(NamedTuple):
    recent: int
    """The latest confident frames."""
    older: int
    """Every few confident frames join these. When they are full, a random one makes room."""


OLDER_EVERY = 5


class Shares(NamedTuple):
    first: float
    """The first frame's part of the total weight. It anchors the model against drift."""
    recent: float
    """The recent frames' part of the rest."""


class Memory:
    """Feature maps with the target's box in each. Its tensors are only ever changed in place."""

    def __init__(
        self,
        maps: Tensor,
        boxes: Tensor,
        importance: Sequence[float],
        capacity: Capacity,
        shares: Shares,
        seed: int,
    ) -> None:
        self.first_count = len(maps)
        empty = sum(capacity)
        self.maps = torch.cat([maps, maps.new_zeros(empty, *maps.shape[1:])])
        self.boxes = torch.cat([boxes, boxes[:1].expand(empty, -1)])
        self.weights = boxes.new_zeros(len(self.boxes))
        self._importance = np.concatenate([importance, np.zeros(empty)])
        self._capacity = capacity
        self._shares = shares
        self._random = np.random.default_rng(seed)
        self._added = 0
        self.reweigh()

    def add(self, maps: Tensor, box: Tensor, importance: float) -> None:
        slots = [self._added % self._capacity.recent]
        older, skipped = divmod(self._added, OLDER_EVERY)
        if not skipped:
            if older >= self._capacity.older:
                older = int(self._random.integers(self._capacity.older))
            slots.append(self._capacity.recent + older)
        for slot in slots:
            self.maps[self.first_count + slot] = maps[0]
            self.boxes[self.first_count + slot] = box
            self._importance[self.first_count + slot] = importance
        self._added += 1

    def reweigh(self) -> Tensor:
        """Bring `weights` up to date, and return the host's copy of them."""
        first, recent = self._shares
        shares = (first, (1 - first) * recent, (1 - first) * (1 - recent))
        bounds = [self.first_count, self.first_count + self._capacity.recent]
        groups = zip(shares, np.split(self._importance, bounds), strict=True)
        weights = np.concatenate([share * group / (group.sum() or 1) for share, group in groups])
        weights /= weights.sum()
        self.weights.copy_(Compute(self.weights.device).send(weights))
        return torch.from_numpy(weights)
