"""The samples that the online layers learn from, in a store of fixed size."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from trackbench_ant.parameters import Parameters
from trackbench_ant.runtime.steps import Array


class Samples(NamedTuple):
    maps: Array
    boxes: Array
    weights: Array


class SampleMemory:
    """Feature maps with a box in each, in three groups.

    The first frame's views stay, and hold a layer against drift. Then come the latest confident
    frames. Each time that those have all been replaced, one joins the older frames, in place of a
    random one.
    """

    def __init__(
        self, views: list[tuple[Array, Array]], send: Callable[..., Array], p: Parameters, seed: int
    ) -> None:
        """`views` are the first frame's maps and boxes, the widest first."""
        self._first_count, self._send = len(views), send
        slots = len(views) + p.recent_frames + p.older_frames
        self._maps = send(np.zeros((slots, *views[0][0].shape[1:]), np.float32))
        self._boxes, self._is_filled = send(np.ones((slots, 4))), np.zeros(slots, bool)
        for slot, view in enumerate(views):
            self._put(slot, *view)
        self._p, self._random, self._added = p, np.random.default_rng(seed), 0

    def add(self, maps: Array, box: Array) -> None:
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
        return Samples(self._maps, self._boxes, self._send(self.weights()))

    def first_samples(self) -> Samples:
        return Samples(*(part[: self._first_count] for part in self.samples()))

    def _put(self, slot: int, maps: Array, box: Array) -> None:
        """A narrow region's maps are padded with zeros, which score 0 and teach nothing."""
        self._maps[slot] = 0
        self._maps[slot, : maps.shape[1], : maps.shape[2]] = maps[0]
        self._boxes[slot], self._is_filled[slot] = box[0], True
