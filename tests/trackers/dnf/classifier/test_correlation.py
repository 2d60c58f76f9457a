import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from trackbench_dnf.classifier.correlation import CorrelationFilter, spectrum_of
from trackbench_dnf.localisation.peak import Peak
from trackbench_dnf.parameters import DnfParameters
from trackbench_dnf.region import Grid

GRID = Grid(rows=5, columns=6, margin=14)


def noise(seed):
    planes = np.random.default_rng(seed).normal(size=(4, *GRID.shape))
    return gaussian_filter(planes, (0, 1, 1)).astype(np.float32)


def region(target, column, row, seed):
    """The spectrum of new ground, with the middle of `target` at this place."""
    planes = noise(seed)
    planes[:, *GRID.box_at(column, row)] = target[:, *GRID.box_at(GRID.margin, GRID.margin)]
    return spectrum_of(planes, GRID)


def best(scores):
    return np.unravel_index(scores.argmax(), scores.shape)[::-1]


def test_the_spectrum_is_the_low_part_of_numpys():
    spectrum, whole = spectrum_of(noise(0), GRID), np.fft.rfft2(noise(0))
    reach, columns = spectrum.shape[1] // 2, spectrum.shape[2]
    whole[:, 0, 0] = 0
    assert spectrum == pytest.approx(whole[:, np.arange(-reach, reach + 1), :columns], abs=1e-3)


@pytest.mark.parametrize("place", [(14, 14), (3, 20), (27, 1)])
def test_it_finds_the_target_on_other_ground(place):
    known = CorrelationFilter(spectrum_of(noise(0), GRID), GRID, DnfParameters())
    assert best(known.scores(region(noise(0), *place, seed=1))) == place


def test_it_learns_a_new_look_that_is_off_the_middle():
    known = CorrelationFilter(spectrum_of(noise(0), GRID), GRID, DnfParameters())
    assert best(known.scores(region(noise(1), 20, 9, seed=9))) != (20, 9)
    for seed in range(2, 6):
        known.learn(region(noise(1), 8, 17, seed), Peak(8, 17), rate=0.5)
    assert best(known.scores(region(noise(1), 20, 9, seed=9))) == (20, 9)
