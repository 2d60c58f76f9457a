"""The samples that the online layers learn from, in a store of fixed size."""

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from trackbench_ant.parameters import Parameters
from trackbench_ant.runtime.devices import Compute


class Samples(NamedTuple):
    maps: Tensor
    boxes: Tensor
    weights: Tensor


class SampleMemory:
    """Feature maps with a box in each, in three groups.

    The first frame's views stay, and hold a layer against drift. Then come the latest confident
    frames. Each time that those have all been replaced, one joins the older frames, in place of a
    random one.
    """

    def __init__(self, maps: Tensor, boxes: Tensor, p: Parameters, seed: int) -> None:
        self._first_count, empty = len(maps), p.recent_frames + p.older_frames
        self._maps = torch.cat([maps, maps.new_zeros(empty, *maps.shape[1:])])
        self._boxes = torch.cat([boxes, boxes[:1].expand(empty, -1)])
        self._is_filled = np.arange(len(self._maps)) < self._first_count
        self._p, self._random, self._added = p, np.random.default_rng(seed), 0

    def add(self, maps: Tensor, box: Tensor) -> None:
        older, recent = divmod(self._added, self._p.recent_frames)
        self._put(self._first_count + recent, maps, box)
        if recent == 0:
            if older >= self._p.older_frames:
                older = int(self._random.integers(self._p.older_frames))
            self._put(self._first_count + self._p.recent_frames + older, maps, box)
        self._added += 1

    def weights(self) -> np.ndarray:
        bounds = np.cumsum([self._first_count, self._p.recent_frames])
        groups = zip(
            (self._p.first_frame_weight, 1, 1), np.split(self._is_filled, bounds), strict=True
        )
        weights = np.concatenate([share * group / (group.sum() or 1) for share, group in groups])
        return np.asarray(weights / weights.sum())

    def samples(self) -> Samples:
        return Samples(self._maps, self._boxes, Compute(self._maps.device).send(self.weights()))

    def first_samples(self) -> Samples:
        return Samples(*(part[: self._first_count] for part in self.samples()))

    def _put(self, slot: int, maps: Tensor, box: Tensor) -> None:
        self._maps[slot] = padded(maps, self._maps.shape[1])[0]
        self._boxes[slot], self._is_filled[slot] = box[0], True


def padded(maps: Tensor, cells: int) -> Tensor:
    """A narrow region's maps at a wide one's size. Cells of zeros score 0 and teach nothing."""
    return F.pad(maps, (0, 0, *[0, cells - maps.shape[1]] * 2))
