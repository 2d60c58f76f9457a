"""Correlation filters along the box's size and along its shape (Danelljan and others, 2014)."""

from functools import cache
from typing import cast

import numpy as np

from trackbench_dnf.arrays import EPSILON, Floats, Spectrum
from trackbench_dnf.localisation.peak import Peak, vertex
from trackbench_dnf.region import PART_SIDE, Grid

REACH = 4  # steps of size that are tried each way

_STEPS = np.arange(-REACH, REACH + 1)
_WAVES = np.exp(-2j * np.pi * np.outer(range(REACH + 1), _STEPS) / len(_STEPS))
_TAPERED = (_WAVES * np.hanning(len(_STEPS) + 2)[1:-1]).astype(np.complex64)


class ScaleFilter:
    """Its changes are pairs of logs: both sides grow by the first, and the second widens the box
    and lowers it."""

    def __init__(self, planes: Floats, grid: Grid, step: float) -> None:
        """`planes` are the features of a region with the target in its middle."""
        self._grid, self._step = grid, step
        first = self.pyramids(planes, Peak(grid.margin, grid.margin))
        self._matched, self._power = np.zeros_like(first), np.zeros(first.shape[:2])
        self.learn(first, np.zeros(2), rate=1)

    def pyramids(self, planes: Floats, peak: Peak) -> Spectrum:
        """The features of the box at each size and at each shape, transformed along the steps."""
        rows, down = _pooling(peak.row, self._grid.rows, planes.shape[1], self._step)
        columns, across = _pooling(peak.column, self._grid.columns, planes.shape[2], self._step)
        means = planes[:, *self._grid.box_at(*peak)].mean(axis=(1, 2))
        window = np.subtract(planes[:, rows, columns].swapaxes(0, 1), means[:, None], order="C")
        strips = down.swapaxes(1, 2).reshape(-1, len(window)) @ window.reshape(len(window), -1)
        strips = strips.reshape(len(_STEPS), -1, window.shape[2])
        cells = np.array([strips @ across, strips[::-1] @ across])
        return cast(Spectrum, _TAPERED @ cells.reshape(2, len(_STEPS), -1))

    def best_change(self, pyramids: Spectrum) -> Floats:
        response = np.vecdot(self._matched, pyramids) / (self._power + EPSILON)
        steps = []
        for scores in (response[:, 1:] @ _WAVES[1:].conj()).real:
            best = int((scores - EPSILON * abs(_STEPS))[1:-1].argmax()) + 1  # the least of equals
            steps.append(_STEPS[best] + vertex(*scores[best - 1 : best + 2]))
        return cast(Floats, np.array(steps) * self._step)

    def learn(self, pyramids: Spectrum, change: Floats, rate: float) -> None:
        """Take in a box that is right after this change."""
        label = np.exp(-((_STEPS - change[:, None] / self._step) ** 2) / 2) @ _WAVES.T
        self._matched *= 1 - rate
        self._matched += (rate * label.conj()[..., None]).astype(np.complex64) * pyramids
        self._power += rate * (np.vecdot(pyramids, pyramids).real - self._power)


def _pooling(start: float, parts: int, count: int, step: float) -> tuple[slice, Floats]:
    """Along one axis, the patches that are read, and their weights: steps x patches x cells."""
    edges = start + _cell_edges(parts, step)
    first, end = max(int(edges[-1, 0, 0]), 0), min(int(edges[-1, 0, -1]) + 2, count)
    reach = (edges - np.arange(first, end, dtype=np.float32)[:, None]).clip(-1, 1)
    integral = reach * (1 - abs(reach) / 2)  # of a patch's triangular weight
    widths = edges[..., 1:2] - edges[..., :1]
    return slice(first, end), (integral[..., 1:] - integral[..., :-1]) / widths


@cache
def _cell_edges(parts: int, step: float) -> Floats:
    """From the box's first patch. There are two cells a part, over a patch more on each side."""
    side = parts * PART_SIDE
    edges = np.outer((side + 2) * np.exp(step * _STEPS), np.linspace(-0.5, 0.5, 2 * parts + 1))
    return (edges[:, None] + (side - 1) / 2).astype(np.float32)
