"""The box that is reported, and how much of the target is still in the frame."""

import numpy as np

from trackbench import Box, Frame
from trackbench_ant.regions import Pair

MARGIN = 4.0
"""Pixels of a drawn box's width and height that don't shrink with the target: its blurred rim."""
SETTLING_RATE = 0.02
"""How fast a box that the frame's edge has cut short comes to count as the whole target."""


class Framing:
    def __init__(self, frame: Frame, box: Box) -> None:
        self._frame_size = np.array(frame.shape[1::-1], dtype=float)
        corner, size = np.array(box[:2]), np.array(box[2:])
        self._bounds = np.minimum(corner, 0), np.maximum(corner + size, self._frame_size)
        self._first_size = self._whole_size = size

    def place(self, centre: Pair, size: Pair) -> tuple[Box, float]:
        """A box that leaves the frame no further than the first did, and the share in view."""
        shrinkage = max(1 - np.sqrt(size.prod() / self._first_size.prod()), 0)
        size, (start, end) = size + MARGIN * shrinkage, self._bounds
        low = np.clip(centre - size / 2, start, end - 1)
        high = np.clip(centre + size / 2, low + 1, end)
        shares = (high - low) / self._whole_size
        is_cut = ((low <= 0) | (high >= self._frame_size)) & (shares < 1)
        self._whole_size = self._whole_size * shares ** np.where(is_cut, SETTLING_RATE, 1)
        return Box(*map(float, low), *map(float, high - low)), float(shares[is_cut].prod())
