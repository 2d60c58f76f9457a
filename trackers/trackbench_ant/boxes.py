"""Boxes from two opinions: the fitter's, and that of the scale branch's head."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trackbench_ant.regions import Pair

FITTER_RATE = 0.6
"""The part of the fitter's correction that is applied."""
_OUTWARDS = np.array([-1, -1, 1, 1])

Four = NDArray[np.float64]


class Trust(NamedTuple):
    """How far the head moves an edge towards its own answer."""

    rate: float
    halving_error: float
    """In box sizes. An edge that the head expects to be this far off moves half as far."""


FOLLOWED = Trust(0.25, 0.04)
"""The box that is learned and searched around. The head's mistakes would add up in it."""
REPORTED = Trust(0.8, 0.2)


def refitted(
    centre: Pair, size: Pair, trust: Trust, correction: Four, edges: Four, log_errors: Four
) -> tuple[Pair, Pair]:
    """Edges are left, top, right and bottom, from the box's centre and in its own sizes."""
    shift, growth = FITTER_RATE * correction.reshape(2, 2)
    fitted = np.tile(shift, 2) + _OUTWARDS * np.tile(np.exp(growth) / 2, 2)
    gains = trust.rate / (1 + np.square(np.exp(log_errors) / trust.halving_error))
    low, high = (fitted + gains * (edges - fitted)).reshape(2, 2)
    return centre + size * (low + high) / 2, size * (high - low)
