"""Doubt after a leap from or to a weak match.

Such a leap is as often a look-alike, seen while the target is hidden, as the target itself after a
sudden move. So it is followed but not learned, and the place that it left is still searched.
"""

import numpy as np

from trackbench_ant.regions import Pair

LEAP = 0.75
"""In target sizes, from one box to the next."""
CLEAR_ABOVE = 0.5
"""A leap between two such scores is fast motion. A target that gets hidden fades first."""
TRUST_ABOVE = 0.75
"""Such a score ends all doubt. A look-alike that was never learned can reach 0.7."""
FRAMES = 30
"""After this many, whatever is being followed is taken for the target."""


class Probation:
    def __init__(self) -> None:
        self.origin: Pair | None = None
        """Where the doubted leap began. None while nothing is in doubt."""
        self._frames_left = 0
        self._was_clear = self._is_clear = True

    def next_frame(self) -> None:
        self._was_clear, self._is_clear = self._is_clear, False
        self._frames_left -= 1
        if self._frames_left <= 0:
            self.origin = None

    def note_move(self, start: Pair, end: Pair, size: Pair, score: float) -> None:
        self._is_clear = score > CLEAR_ABOVE
        reach = LEAP * np.sqrt(size.prod())
        if score > TRUST_ABOVE:
            self.origin = None
        elif np.linalg.norm(end - start) > reach:
            if self.origin is None:
                if not (self._was_clear and self._is_clear):
                    self.origin, self._frames_left = start, FRAMES
            # Only a leap back counts. Under a moving camera a look-alike can drift to the origin.
            elif np.linalg.norm(end - self.origin) < reach:
                self.origin = None
