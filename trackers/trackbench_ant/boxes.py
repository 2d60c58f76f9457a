"""Boxes from two opinions: the fitter's, and that of the scale branch's head."""

import numpy as np
from numpy.typing import NDArray

from trackbench_ant.regions import Pair

FITTER_RATE = 0.5
"""The part of the fitter's correction that is applied."""
FOLLOWED = 0.22
"""The head's say in the box that is learned and searched around, where mistakes would add up."""
REPORTED = 0.8
HALVING_ERROR = 0.15
"""In box sizes. An edge that the head expects to be this far off moves half as far."""

Four = NDArray[np.float64]


def refitted(
    centre: Pair, size: Pair, trust: float, correction: Four, edges: Four, log_errors: Four
) -> tuple[Pair, Pair]:
    """Edges are left, top, right and bottom, from the box's centre and in its own sizes."""
    shift, growth = FITTER_RATE * correction.reshape(2, 2)
    fitted = np.concatenate([shift - np.exp(growth) / 2, shift + np.exp(growth) / 2])
    gains = trust / (1 + np.square(np.exp(log_errors) / HALVING_ERROR))
    low, high = (fitted + gains * (edges - fitted)).reshape(2, 2)
    return centre + size * (low + high) / 2, size * (high - low)
