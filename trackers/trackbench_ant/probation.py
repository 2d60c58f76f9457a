"""Doubt about what is being followed, after the target was lost or seemed to leap.

What turns up then is as often a look-alike as the target. So it is followed but not learned, and
the search goes on around the last place that was certain.
"""

import numpy as np
from numpy.typing import NDArray

from trackbench_ant.regions import ELSEWHERE, Pair

CLEAR_ABOVE = 0.55
"""Such a score ends all doubt, and a leap to one is taken for fast motion."""
FRAMES = 25
"""After being followed for this many, a thing is taken for the target."""
FAR_SHARE = 0.7
"""What is left of a score that lies further off than the target can have gone."""


class Probation:
    def __init__(self, centre: Pair, size: Pair) -> None:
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
        return min(self._frames_unsure / FRAMES, 1)

    def plausibility(self, places: NDArray[np.float64]) -> NDArray[np.float64]:
        """A target is expected to move by under half its size a frame."""
        reach = np.sqrt(self._size.prod()) * (2 + self._frames_unsure / 2)
        distances = np.square((places - self.origin) / reach).sum(axis=-1)
        return np.asarray(FAR_SHARE + (1 - FAR_SHARE) / (1 + distances))

    def note_miss(self) -> None:
        if self._was_missed:
            self._frames_left = FRAMES
        self._frames_unsure += 1
        self._was_missed = True

    def note_move(self, start: Pair, end: Pair, score: float) -> None:
        is_leap = np.linalg.norm(end - start) > ELSEWHERE * np.sqrt(self._size.prod())
        self._frames_left -= 1
        if score > CLEAR_ABOVE:
            self._frames_left = 0
        elif is_leap and not self.is_on:
            self._frames_left = FRAMES
        self._frames_unsure += 1
        self._was_missed = False

    def note_certain(self, centre: Pair, size: Pair) -> None:
        self.origin, self._size, self._frames_unsure = centre, size, 0
