"""A cell on the patch's three mean colours together, in finer bins than the other cells have.

It ignores shape, so it holds a target that turns or bends. It is also cheap enough for the coarse
pass of the whole-frame search.
"""

from typing import cast

import cv2
import numpy as np

from trackbench import Frame
from trackbench_dnf.arrays import Floats

LEVELS = 16  # of each of R, G and B
RATE = 0.05
RARE = 1e-3  # a colour that has a smaller share than this says little


def shares(image: Floats | Frame) -> Floats:
    """The share of an RGB image's pixels in each colour bin."""
    counts = cv2.calcHist([image], [0, 1, 2], None, [LEVELS] * 3, [0, 256] * 3)
    return counts.ravel() / np.float32(image.shape[0] * image.shape[1])


class ColourCell:
    def __init__(self, region: Floats, box: Floats) -> None:
        self._positives = self._negatives = cast(Floats, np.zeros(LEVELS**3, np.float32))
        self.learn(region, box, 1.0)

    def learn(self, region: Floats, box: Floats, rate: float = RATE) -> None:
        """Count the pixels of `box` as positives, and the rest of its region as negatives."""
        inside, area = shares(box), box.size / region.size
        outside = np.maximum(shares(region) - area * inside, 0) / (1 - area)
        self._positives = self._positives + rate * (inside - self._positives)
        self._negatives = self._negatives + rate * (outside - self._negatives)

    def answers(self, image: Floats | Frame, negatives: Floats | None = None) -> Floats:
        """From -1 to 1 for each pixel, against the learned negatives or against these shares."""
        negatives = self._negatives if negatives is None else negatives
        table = (self._positives - negatives) / (self._positives + negatives + RARE)
        levels = image.astype(np.int16) // (256 // LEVELS)
        return table.take((levels[..., 0] * LEVELS + levels[..., 1]) * LEVELS + levels[..., 2])
