"""The box that is kept from frame to frame, and the one that is reported."""

import numpy as np

from trackbench import Box, Frame
from trackbench_ant.localisation.regions import Pair
from trackbench_ant.parameters import Parameters

SMALLEST_SIDE = 5.0


class Motion:
    """The target's state, in the frame's pixels."""

    def __init__(self, frame: Frame, box: Box, p: Parameters) -> None:
        self._momentum = p.momentum
        self._frame_size = np.array(frame.shape[1::-1], dtype=float)
        corner, size = np.array(box[:2]), np.array(box[2:])
        self.centre, self.size = corner + size / 2, size
        self._size_range = np.minimum(size, SMALLEST_SIDE), np.maximum(size, 1.2 * self._frame_size)
        self._velocity = np.zeros(2)

    def expected_centre(self) -> Pair:
        ahead = self.centre + self._momentum * self._velocity
        return np.asarray(np.clip(ahead, 0, self._frame_size))

    def move(self, centre: Pair, size: Pair, *, jumped: bool) -> None:
        """A jump, also to where the box already is, slows the target."""
        step = 0 if jumped else centre - self.centre
        self._velocity += self._momentum * (step - self._velocity)
        self.centre, self.size = centre, np.clip(size, *self._size_range)


class Framing:
    """Keeps the reported box in the frame, and measures how much of the target is there."""

    def __init__(self, frame: Frame, box: Box, p: Parameters) -> None:
        self._p = p
        self._frame_size = np.array(frame.shape[1::-1], dtype=float)
        corner, size = np.array(box[:2]), np.array(box[2:])
        self._bounds = np.minimum(corner, 0), np.maximum(corner + size, self._frame_size)
        self._first_size = self._whole_size = size

    def place(self, centre: Pair, size: Pair) -> tuple[Box, float]:
        """A box that leaves the frame no further than the first did, and the share in view."""
        shrinkage = max(1 - np.sqrt(size.prod() / self._first_size.prod()), 0)
        size, (start, end) = size + self._p.rim_pixels * shrinkage, self._bounds
        low = np.clip(centre - size / 2, start, end - 1)
        high = np.clip(centre + size / 2, low + 1, end)
        shares = (high - low) / self._whole_size
        is_cut = ((low <= 0) | (high >= self._frame_size)) & (shares < 1)
        self._whole_size = self._whole_size * shares ** np.where(is_cut, self._p.settling_rate, 1)
        return Box(*map(float, low), *map(float, high - low)), float(shares[is_cut].prod())
