import numpy as np
import pytest

from trackbench_dnf import DnfOptions
from trackbench_dnf.features import KINDS, Quantiser, is_grey, patch_features
from trackbench_dnf.preselection import preselect

from .scenes import greyed, labelled, texture

RAMP = np.tile(np.arange(32, dtype=np.float32) * 5, (32, 1))  # brighter to the right


@pytest.mark.parametrize(("ramp", "direction"), [(RAMP, 0), (RAMP.T, 2), (RAMP[:, ::-1], 4)])
def test_an_edge_falls_in_the_bin_of_its_direction(ramp, direction):
    histogram = KINDS["eoh"](ramp.copy())[:, 16, 16]
    assert np.flatnonzero(histogram > 1e-4).tolist() == [direction]


def test_binary_patterns_mark_the_brighter_neighbours():
    assert KINDS["lbp"](RAMP)[:, 16, 16].tolist() == [1, 1, 0, 0, 0, 0, 0, 1]


def test_a_bright_line_excites_only_the_bar_across_it():
    line = np.zeros((32, 32), np.float32)
    line[:, 16] = 200
    assert np.flatnonzero(KINDS["haar"](line)[:, 16, 16]).tolist() == [2]


def test_the_papers_patch_begins_with_its_mean_red_green_and_blue():
    image = np.full((16, 16, 3), (10, 20, 30), np.float32)
    options = DnfOptions(opponent_colours=False, two_resolutions=False)
    features = patch_features(image, "eoh", options, colour=True)
    assert features.shape == (11, 64)
    assert features[:3, 27] == pytest.approx([10, 20, 30])


def test_the_quantiser_fills_its_bins_equally():
    values = np.random.default_rng(0).exponential(size=(1, 1000)).astype(np.float32)
    assert np.bincount(Quantiser.fit(values, 4)(values)[0]) == pytest.approx([250] * 4, abs=1)


def test_preselection_trusts_only_held_out_patches():
    rng = np.random.default_rng(0)
    positive = np.arange(400) < 200
    honest = labelled([positive ^ (rng.random(400) < 0.25)] * 2, positive)
    easily_memorised = labelled(rng.integers(0, 12, (10, 400)), positive)
    kinds = {"memorised": easily_memorised, "honest": honest}
    assert preselect(kinds, DnfOptions(bins=12, margin=0), rng) == "honest"


@pytest.mark.parametrize("opponent_colours", [False, True])
def test_equal_channels_count_as_one_dimension(opponent_colours):
    image = greyed(texture(0, 32, 32)).astype(np.float32)
    assert is_grey(image)
    assert not is_grey(texture(0, 32, 32).astype(np.float32))
    options = DnfOptions(opponent_colours=opponent_colours)
    features = patch_features(image, "eoh", options, colour=False)
    assert len(np.unique(features, axis=0)) == len(features) == 17
