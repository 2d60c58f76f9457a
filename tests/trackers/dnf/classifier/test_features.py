import numpy as np
import pytest

from trackbench_dnf import DnfParameters
from trackbench_dnf.classifier.features import KINDS, Quantiser, is_grey, patch_features
from trackbench_dnf.classifier.strong import preselect

from ..scenes import greyed, labelled, region, started, texture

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
    flat = region(np.full((60, 60, 3), (10, 20, 30), np.uint8), (20, 20, 16, 16))
    features = patch_features(flat, "eoh", 5, colour=True)
    assert features.shape == (11, np.prod(flat.grid.shape))
    assert features[:3].reshape(3, *flat.grid.shape)[:, 20, 20] == pytest.approx([10, 20, 30])


def test_the_quantiser_fills_its_bins_equally():
    values = np.random.default_rng(0).exponential(size=(1, 1000)).astype(np.float32)
    assert np.bincount(Quantiser(values, 4)(values)[0]) == pytest.approx([250] * 4, abs=1)


Y, X = np.indices((200, 200))
NOISE = np.random.default_rng(0).normal(size=X.shape)
DOTS = (X % 4 == 0) & (Y % 4 == 0)
# Grey backgrounds and targets of equal mean brightness, which one kind tells apart best.
PATTERNS = {
    # Too faint for LBP's tolerance, and alike to Haar's upright filters.
    "eoh": (np.sin((X + Y) * np.pi / 3), np.sin((X - Y) * np.pi / 3)),
    # Noise that swamps single pixels averages out in Haar's rectangles.
    "haar": (25 * NOISE, 25 * NOISE + 14 * np.sin(X * np.pi / 2.5)),
    # Faint dots hardly raise the gradient, and do pass LBP's tolerance.
    "lbp": (0.7 * NOISE, 0.7 * NOISE + 3 * DOTS),
}


@pytest.mark.parametrize("kind", PATTERNS)
def test_preselection_picks_the_kind_that_separates_the_target(kind):
    background, target = PATTERNS[kind]
    grey = 128 + np.where((abs(X - 99.5) < 20) & (abs(Y - 99.5) < 24), target, background)
    frame = np.dstack([np.rint(grey).clip(0, 255).astype(np.uint8)] * 3)
    tracker = started(frame, (80, 76, 40, 48), parts=False, scale=False)
    assert tracker.short_term.appearance.kind == kind


def test_preselection_trusts_only_held_out_patches():
    rng = np.random.default_rng(0)
    positive = np.arange(400) < 200
    honest = labelled([positive ^ (rng.random(400) < 0.25)] * 2, positive)
    easily_memorised = labelled(rng.integers(0, 8, (10, 400)), positive)
    kinds = {"memorised": easily_memorised, "honest": honest}
    assert preselect(kinds, DnfParameters(bins=8, margin=0), rng) == "honest"


def test_equal_channels_count_as_one_dimension():
    image = greyed(texture(0, 60, 60))
    assert is_grey(image)
    assert not is_grey(texture(0, 60, 60))
    features = patch_features(region(image, (20, 20, 16, 16)), "eoh", 3, colour=False)
    assert len(np.unique(features, axis=0)) == len(features) == 9
