"""Following a target without the network, while its pixels have barely changed."""

import cv2
import numpy as np

from trackbench import Frame
from trackbench_ant.regions import Pair
from trackbench_ant.thumbnails import Thumbnail, thumbnail

PIXELS = 24
LEAST_CORRELATION = 0.8


class Glance:
    """Holds the pixels in a box, so that later frames are all compared with one."""

    def __init__(self, frame: Frame, centre: Pair, size: Pair) -> None:
        self._size = size
        self._patch = _grey(frame, centre, size, 1)

    def find(self, frame: Frame, near: Pair) -> Pair | None:
        """Their centre, if they are within half the box's size of `near`."""
        surroundings = _grey(frame, near, self._size, 2)
        likeness = cv2.matchTemplate(surroundings, self._patch, cv2.TM_CCOEFF_NORMED)
        _, best, _, (x, y) = cv2.minMaxLoc(likeness)
        # A flat patch is alike everywhere, and so is found in the first corner.
        if best < LEAST_CORRELATION or not (0 < x < PIXELS and 0 < y < PIXELS):
            return None
        before, after = likeness[[y, y - 1], [x - 1, x]], likeness[[y, y + 1], [x + 1, x]]
        vertex = (after - before) / (2 * (2 * best - before - after) + 1e-6)
        return np.asarray(near + self._size * ((np.array([x, y]) + vertex) / PIXELS - 0.5))


def _grey(frame: Frame, centre: Pair, size: Pair, sizes: int) -> Thumbnail:
    pixels = thumbnail(frame, centre, sizes * size, np.full(2, sizes * PIXELS))
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))
