"""A correlation filter on the patches' features (Galoogahi, Fagg and Lucey, 2017).

Each part is trained by itself. This is one linear classifier of the whole box, trained against
every other box in the region at once, so its peak is sharp and it resists distractors.
"""

from functools import cache
from math import pi, prod
from typing import cast

import numpy as np

from trackbench_dnf.arrays import EPSILON, Floats, Spectrum
from trackbench_dnf.classifier.features import ORIENTATIONS
from trackbench_dnf.localisation.peak import Peak
from trackbench_dnf.parameters import DnfParameters
from trackbench_dnf.region import NOISE, PART_SIDE, Grid


def balancing_gains(features: Floats) -> Floats:
    """For each dimension, so that the colours together vary as much as one of the others."""
    colours, others = np.split(features.std(axis=1), [-ORIENTATIONS])
    spreads = (colours.mean() + NOISE) * len(colours) ** 0.5, others.mean() + EPSILON
    return cast(Floats, 1 / np.repeat(spreads, [len(colours), len(others)])[:, None])


def spectrum_of(planes: Floats, grid: Grid) -> Spectrum:
    """The low frequencies of features, dimensions x rows x columns, less their means."""
    spectrum = _transform(planes, *_waves(grid))
    spectrum[:, spectrum.shape[1] // 2, 0] = 0
    return spectrum


class CorrelationFilter:
    def __init__(self, first: Spectrum, grid: Grid, parameters: DnfParameters) -> None:
        """`first` is of a region with the target in its middle."""
        self._grid, self._mean, self._filter = grid, first, np.zeros_like(first)
        # The floor is for a flat region, which has nothing but rounding errors to fit.
        self._penalty = parameters.filter_penalty * max(float(np.mean(abs(first) ** 2)), 1)
        self._fit(parameters.first_rounds)

    def scores(self, spectrum: Spectrum) -> Floats:
        """Of the box at each of its places: about 0 off the target, and up to 1 on it."""
        grid, response = self._grid, (self._filter.conj() * spectrum).sum(axis=0)
        return _inverse(response, *_waves(grid, -grid.margin, grid.margin + 1)) / prod(grid.shape)

    def learn(self, spectrum: Spectrum, peak: Peak, rate: float) -> None:
        """Add a region with the target at `peak` to the running mean, and fit to that."""
        (down, across), (x, y) = _frequencies(self._grid), np.subtract(peak, self._grid.margin)
        centring = np.exp(1j * (down[:, None] * y + across * x)).astype(np.complex64)
        self._mean = self._mean + rate * (spectrum * centring - self._mean)
        self._fit(rounds=1)

    def _fit(self, rounds: int) -> None:
        """ADMM: fit each frequency by itself, and then cut off what lies outside the box."""
        grid, conjugate, dual = self._grid, self._mean.conj(), np.zeros_like(self._mean)
        down, across = _frequencies(grid)
        label = 2 * pi * np.exp(-(down[:, None] ** 2 + across**2) / 2)  # a bell one patch wide
        gain = self._mean / ((self._mean * conjugate).real.sum(axis=0) + self._penalty)
        in_box = [waves[grid.margin : -grid.margin] for waves in _waves(grid)]
        for _ in range(rounds):
            start = self._filter - dual
            free = start + gain * (label - (conjugate * start).sum(axis=0))
            self._filter = _transform(_inverse(free + dual, *in_box) / prod(grid.shape), *in_box)
            dual += free - self._filter


def _transform(planes: Floats, down: Spectrum, across: Spectrum) -> Spectrum:
    """For so few places and frequencies, two products are quicker than an FFT."""
    return down.T @ (planes @ across.view(np.float32)).view(np.complex64)


def _inverse(spectrum: Spectrum, down: Spectrum, across: Spectrum) -> Floats:
    """Each frequency across but the first also stands for its negative."""
    rows = down.conj() @ spectrum
    rows[..., 1:] *= 2
    return rows.view(np.float32) @ across.view(np.float32).T


@cache
def _frequencies(grid: Grid) -> tuple[Floats, Floats]:
    """Down and across, in radians a patch. Waves shorter than a part hold little."""
    down, across = (
        np.arange(1 - side // PART_SIDE, side // PART_SIDE, dtype=np.float32) * 2 * pi / side
        for side in grid.shape
    )
    return down, across[across >= 0]


@cache
def _waves(grid: Grid, first: int = 0, end: int | None = None) -> list[Spectrum]:
    """The Fourier transform down and across, each as places x frequencies."""
    pairs = zip(grid.shape, _frequencies(grid), strict=True)
    angles = (np.outer(range(first, end or side), kept) for side, kept in pairs)
    return [np.exp(-1j * each).astype(np.complex64) for each in angles]
