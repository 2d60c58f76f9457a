from dataclasses import fields
from itertools import product

import numpy as np
import pytest

from trackbench import Box, TrackbenchError, UsageError, create_tracker, load_dataset
from trackbench_ant import AntTracker
from trackbench_ant.parameters import PRESETS, AntOptions, Parameters

SMALL = "ant,preset=fast,precision=float32"
"""It is quick to create, as it records no graphs."""


@pytest.mark.parametrize(
    ("spec", "least_overlap"),
    [
        ("ant", 0.85),
        ("ant,preset=paper", 0.6),
        (f"{SMALL},branches=illum_change,stem_features=false", 0.65),
        (f"{SMALL},online_ensemble=true", 0.8),
    ],
)
def test_it_follows_a_moving_target(scene, follow, spec, least_overlap):
    shots = [scene(200 - 6 * i, 130 + 3 * i) for i in range(22)]
    _, overlaps = follow(create_tracker(spec, device="cpu"), shots)
    assert overlaps[-8:].mean() > least_overlap


def test_the_box_grows_with_the_target(scene, follow, fast):
    estimates, _ = follow(fast, [scene(200 - i // 2, 130 - i // 2, 48 + i) for i in range(31)])
    assert estimates[-1].box[2:] == pytest.approx((78, 78), rel=0.1)


def test_it_reports_a_hidden_target_lost_and_finds_it_across_the_frame(scene, follow, fast):
    shots = [scene()] * 6 + [scene(hidden=True)] * 5 + [scene(410, 20)] * 9
    estimates, overlaps = follow(fast, shots)
    assert [estimate.box for estimate in estimates[5:10]] == [None] * 5
    assert overlaps[-1] > 0.8

    _, overlaps = follow(create_tracker(f"{SMALL},recovery=false", device="cpu"), shots)
    assert overlaps[-1] == 0


@pytest.mark.parametrize(("margin", "stays"), [(Parameters.jump_margin, True), (1.0, False)])
def test_a_distractor_that_scores_a_little_higher_does_not_take_the_box(scene, margin, stays):
    first, box = scene()
    crowded, target = first.copy(), first[130:178, 200:248]
    crowded[130:178, 252:300] = target
    crowded[130:145, 200:248] = 128
    p = Parameters(precision="float32", skip_frames=0, jump_margin=margin)
    tracker = AntTracker(p, device="cpu")
    tracker.init(first, box)
    assert tracker.update(crowded).box.x == pytest.approx(200 if stays else 252, abs=8)


def test_a_seed_fixes_the_boxes_and_init_forgets_the_last_target(scene, follow):
    shots = [scene(200 + 4 * i) for i in range(5)]
    spec = f"{SMALL},candidates=random,augment=false"
    used = create_tracker(spec, device="cpu")
    follow(used, [scene(50, 60, 30)] * 3)

    first = follow(create_tracker(spec, device="cpu"), shots)[0]
    assert follow(used, shots)[0] == first
    assert follow(create_tracker(spec, seed=1, device="cpu"), shots)[0] != first


@pytest.mark.parametrize(
    "box",
    [
        (220, 150, 2, 2),
        (100, 150, 300, 2),
        (0, 0, 480, 320),
        (-30, -20, 70, 60),
        (-200, -200, 900, 700),
    ],
    ids=["tiny", "thin", "whole frame", "partly outside", "larger than the frame"],
)
def test_an_odd_first_box_stays_put_in_a_still_scene(scene, follow, fast, box):
    frame, (x, y, w, h) = scene()[0], box
    if h == 2:  # so little of a photograph is featureless
        frame[y : y + h, x : x + w] = (0, 80, 255)
    _, overlaps = follow(fast, [(frame, Box(*box))] * 4)
    assert overlaps.min() > 0.5


def test_a_flat_frame_gives_finite_numbers(follow, fast):
    estimates, _ = follow(fast, [(np.full((90, 120, 3), 7, np.uint8), Box(40, 30, 20, 20))] * 12)
    assert np.isfinite([(*(e.box or (0,) * 4), e.confidence) for e in estimates]).all()


def test_a_first_frame_that_leaves_many_channels_dead_is_tracked(real_data, follow):
    sequence = load_dataset("otb100", real_data("otb100/Football1"))["Football1"]
    shots = [(sequence.read_frame(index), sequence.boxes[index]) for index in range(14, 18)]
    _, overlaps = follow(create_tracker("ant,online_ensemble=true", device="cpu"), shots)
    assert overlaps.min() > 0.5


@pytest.mark.parametrize(
    "box", [(600, 10, 20, 20), (10, 10, 0, 20), (10, 10, np.nan, 20), (0, 0, 1e6, 20)]
)
def test_an_unusable_first_box_is_refused(scene, fast, box):
    with pytest.raises(TrackbenchError, match="The first box"):
        fast.init(scene()[0], Box(*box))


@pytest.mark.parametrize(
    "setting",
    [
        "region_pixels=224",
        "target_pixels=200",
        "update_every=0",
        "skip_frames=-1",
        "branches=none,stem_features=false",
    ],
)
def test_an_option_out_of_range_is_a_usage_error(setting):
    with pytest.raises(UsageError, match=setting.partition("=")[0]):
        create_tracker(f"ant,{setting}")


def test_a_target_that_leaves_the_frame_gets_a_box_inside_it(scene, follow, fast):
    shots = [scene(200 + 6 * i) for i in range(8)]
    estimates, _ = follow(fast, [(frame[:, :275], box) for frame, box in shots])
    x, _, w, _ = estimates[-1].box
    assert (x, x + w) == pytest.approx((242, 275), abs=5)
    assert x + w <= 275


def test_a_target_that_is_nearly_out_of_the_frame_is_reported_gone(scene, follow, fast):
    shots = [scene(200 + 6 * i) for i in [*range(12), *range(12, 3, -1)]]
    estimates, _ = follow(fast, [(frame[:, :275], box) for frame, box in shots])
    assert estimates[10].box is None
    assert estimates[-1].box[0] == pytest.approx(224, abs=5)


@pytest.mark.parametrize("preset", [{}, *PRESETS.values()])
def test_no_corner_of_the_search_ranges_is_refused(preset):
    ranges = {f.name: f.metadata["search"] for f in fields(AntOptions) if f.metadata["search"]}
    assert len(ranges) >= 4
    for corner in product(*ranges.values()):
        AntOptions(**preset | dict(zip(ranges, corner, strict=True)))


@pytest.mark.parametrize("spoil", [lambda f: f[..., 0], lambda f: f / 255, lambda f: f.tolist()])
def test_a_frame_that_is_not_rgb_bytes_is_refused_plainly(scene, fast, spoil):
    frame, box = scene()
    with pytest.raises(TrackbenchError, match="A frame must be"):
        fast.init(spoil(frame), box)
    fast.init(frame, box)
    with pytest.raises(TrackbenchError, match="A frame must be"):
        fast.update(spoil(frame))


def test_an_experiment_can_set_a_parameter_that_is_no_option(scene, follow):
    strict = Parameters(**PRESETS["fast"], precision="float32", sure_above=2.2)
    (estimate,), _ = follow(AntTracker(strict, device="cpu"), [scene()] * 2)
    assert estimate.box is None
    assert estimate.confidence > 0.5
