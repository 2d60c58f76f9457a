"""Where the target is, how it moves, and where to look for it once it is gone."""

import numpy as np

from trackbench import Box, Frame, TrackbenchError
from trackbench_ant.regions import Pair

MOMENTUM = 0.4
"""The part of its velocity that the target is expected to keep."""
VELOCITY_RATE = 0.4
SHIFT_RATE = 0.7
GROWTH_RATE = 0.6
STRETCH_RATE = 0.4
"""The parts of the fitter's correction that are applied."""
GROWTH_RETURN = 0.002
STRETCH_RETURN = 0.01
"""A pull towards the first box's size and shape, against slow drift."""
SEARCH_REACH = 0.7
"""How far off the second region lies, in region sizes."""
SEARCH_SPREAD = 0.03
"""How much further it may lie for each lost frame."""
SMALLEST_SIDE = 5.0
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


class Motion:
    """The target's state, in the frame's pixels."""

    def __init__(self, frame: Frame, box: Box, seed: int) -> None:
        self._frame_size = np.array(frame.shape[1::-1], dtype=float)
        corner, size = np.array(box[:2], dtype=float), np.array(box[2:], dtype=float)
        visible = np.minimum(corner + size, self._frame_size) - np.maximum(corner, 0)
        described = "The first box ({:g}, {:g}, {:g}, {:g})".format(*box)
        if not np.isfinite(box).all() or visible.min() < 1:
            raise TrackbenchError(
                f"{described} must cover at least one pixel of the "
                f"{frame.shape[1]} x {frame.shape[0]} frame."
            )
        if (size > 4 * self._frame_size).any():
            raise TrackbenchError(f"{described} is over four times as large as the frame.")
        self.centre, self.size = corner + size / 2, size
        self.frames_lost = 0
        self._first_size = size
        self._size_range = np.minimum(size, SMALLEST_SIDE), np.maximum(size, 1.2 * self._frame_size)
        self._velocity = np.zeros(2)
        self._random = np.random.default_rng(seed)
        self._bearing = self._random.uniform(0, 2 * np.pi)

    @property
    def box(self) -> Box:
        return Box(*map(float, self.centre - self.size / 2), *map(float, self.size))

    def expected_centre(self, *, use_velocity: bool) -> Pair:
        ahead = self.centre + MOMENTUM * use_velocity * self._velocity
        return np.asarray(np.clip(ahead, 0, self._frame_size))

    def further_centre(self, extent: Pair) -> Pair:
        """For a second region. Successive ones circle the last box, ever more widely."""
        self._bearing += _GOLDEN_ANGLE
        spread = 1 + SEARCH_SPREAD * min(self.frames_lost, 100) * self._random.random()
        heading = np.array([np.cos(self._bearing), np.sin(self._bearing)])
        margin = np.minimum(0.3 * extent, self._frame_size / 2)
        centre = self.centre + heading * SEARCH_REACH * spread * extent
        return np.asarray(np.clip(centre, margin, self._frame_size - margin))

    def move(self, centre: Pair, size: Pair, shift: Pair, *, jumped: bool) -> None:
        centre = centre + SHIFT_RATE * shift * size
        if jumped or self.frames_lost:
            self._velocity /= 2
        else:
            self._velocity += VELOCITY_RATE * (centre - self.centre - self._velocity)
        self.centre, self.size, self.frames_lost = centre, np.clip(size, *self._size_range), 0

    def resize(self, growth: Pair) -> None:
        to_first = np.log(self._first_size / self.size)
        change = _split(growth, GROWTH_RATE, STRETCH_RATE)
        change += _split(to_first, GROWTH_RETURN, STRETCH_RETURN)
        self.size = np.clip(self.size * np.exp(change), *self._size_range)

    def miss(self) -> None:
        self._velocity /= 2
        self.frames_lost += 1


def _split(log_change: Pair, growth_rate: float, stretch_rate: float) -> Pair:
    """Scale a change of size and a change of shape by rates of their own."""
    growth = log_change.mean()
    return np.asarray(growth_rate * growth + stretch_rate * (log_change - growth))
