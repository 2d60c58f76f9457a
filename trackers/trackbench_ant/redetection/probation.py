"""Doubt about what is being followed, after the target was lost or seemed to leap.

What turns up then is as often a distractor as the target. So it is followed but not learned, and
the search goes on around the last place that was certain.
"""

import numpy as np
from numpy.typing import NDArray

from trackbench_ant.localisation.regions import Pair
from trackbench_ant.parameters import Parameters


class Probation:
    def __init__(self, centre: Pair, size: Pair, p: Parameters) -> None:
        self._p = p
        self.origin, self._size = centre, size
        """The last place that was certain."""
        self._frames_unsure = self._frames_left = 0
        self._was_missed = False

    @property
    def is_on(self) -> bool:
        return self._frames_left > 0

    @property
    def spread(self) -> float:
        """From 0 to 1: how much of the frame the target may be in by now."""
        return min(self._frames_unsure / self._p.probation_frames, 1)

    def plausibility(self, places: NDArray[np.float64]) -> NDArray[np.float64]:
        """A target is expected to move by under half its size a frame."""
        reach = np.sqrt(self._size.prod()) * (2 + self._frames_unsure / 2)
        distances = np.square((places - self.origin) / reach).sum(axis=-1)
        least = self._p.far_share * self.spread**0.25
        return np.asarray(least + (1 - least) / (1 + distances))

    def note_miss(self) -> None:
        if self._was_missed:
            self._frames_left = self._p.probation_frames
        self._frames_unsure += 1
        self._was_missed = True

    def note_move(self, start: Pair, end: Pair, score: float) -> None:
        is_leap = np.abs((end - start) / self._size).max() > self._p.elsewhere
        self._frames_left -= 1
        if score > self._p.clear_above:
            self._frames_left = 0
        elif is_leap and not self.is_on:
            self._frames_left = self._p.probation_frames
        self._frames_unsure += 1
        self._was_missed = False

    def note_certain(self, centre: Pair, size: Pair) -> None:
        self.origin, self._size, self._frames_unsure = centre, size, 0
