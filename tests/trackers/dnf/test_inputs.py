from dataclasses import fields
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trackbench import Box, TrackbenchError, UsageError, create_tracker
from trackbench_dnf import DnfOptions, DnfTracker
from trackbench_dnf.parameters import PAPER, RANGES

from .scenes import BACKGROUND, overlap, scene, started

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

BOX = (100, 100, 40, 40)
ODD_BOXES = {
    "tall and thin": (150, 40, 3, 150),
    "wide and thin": (40, 100, 220, 3),
    "tiny": (100, 100, 2, 2),
    "partly outside": (-15, -10, 50, 50),
    "the whole frame": (0, 0, 320, 240),
    "larger than the frame": (-100, -100, 600, 500),
}


@pytest.mark.parametrize("box", ODD_BOXES.values(), ids=ODD_BOXES)
def test_odd_boxes_are_tracked(box):
    tracker = started(scene(box), box)
    moved = (box[0] + 1, *box[1:])
    boxes = [tracker.update(scene(moved)).box for _ in range(8)]
    assert overlap(boxes[-1], moved) > 0.6


@pytest.mark.parametrize("options", [{}, PAPER], ids=["defaults", "paper"])
@pytest.mark.parametrize("level", [0, 128, 255])
def test_on_flat_frames_the_box_stays(level, options):
    frame = np.full((120, 160, 3), level, np.uint8)
    tracker = started(frame, (50, 40, 30, 30), **options)
    for _ in range(12):
        assert tracker.update(frame).box == pytest.approx((50, 40, 30, 30), abs=0.5)


def test_a_blackout_is_lost_and_survived():
    tracker = started(scene(BOX), BOX)
    assert [tracker.update(np.zeros_like(BACKGROUND)).box for _ in range(6)] == [None] * 6
    boxes = [tracker.update(scene(BOX)).box for _ in range(5)]
    assert overlap(boxes[-1], BOX) > 0.8


@settings(max_examples=25)
@given(
    size=st.tuples(st.integers(1, 90), st.integers(1, 90)),
    corner=st.tuples(st.floats(-0.9, 0.9), st.floats(-0.9, 0.9)),
    sides=st.tuples(st.floats(1, 9), st.floats(1, 9)),
    paper=st.booleans(),
)
def test_any_box_on_noise_gives_finite_answers(size, corner, sides, paper):
    frames = np.random.default_rng(0).integers(0, 256, (6, *size, 3), dtype=np.uint8)
    tracker = started(frames[0], (*corner, *sides), **(PAPER if paper else {}))
    for box, confidence, _ in map(tracker.update, frames[1:]):
        assert np.isfinite(confidence)
        assert box is None or (np.isfinite(box).all() and min(box[2:]) > 0)


@pytest.mark.parametrize(
    ("box", "message"),
    [
        ((10, 10, 0, 5), "at least one pixel"),
        ((10, 10, -5, 5), "at least one pixel"),
        ((10, np.nan, 5, 5), "must be finite"),
        ((400, 10, 5, 5), "outside the first frame, which is 320 x 240"),
        ((0, 0, 1e9, 5), "far larger"),
        ((1, 2, 3), "four numbers"),
        (None, "four numbers"),
    ],
)
def test_a_bad_box_is_refused(box, message):
    with pytest.raises(TrackbenchError, match=message):
        DnfTracker().init(BACKGROUND, box)


@pytest.mark.parametrize("frame", [None, BACKGROUND[..., 0], BACKGROUND / 255, BACKGROUND[:0]])
def test_a_bad_frame_is_refused(frame):
    with pytest.raises(TrackbenchError, match="A frame must be"):
        DnfTracker().init(frame, Box(*BOX))
    with pytest.raises(TrackbenchError, match="A frame must be"):
        started(BACKGROUND, BOX).update(frame)


def test_a_read_only_view_is_a_good_frame():
    view = scene(BOX)[..., ::-1]
    view.flags.writeable = False
    assert overlap(started(view, BOX).update(view).box, BOX) > 0.9


def test_update_before_init_is_refused():
    with pytest.raises(TrackbenchError, match="init before update"):
        DnfTracker().update(BACKGROUND)


@pytest.mark.parametrize(
    "setting",
    ["bins=1", "patch_radius=4", "lost_threshold=0.9", "learning_rate=nan"],
)
def test_a_bad_option_is_named(setting):
    with pytest.raises(UsageError, match=setting.split("=")[0]):
        create_tracker(f"dnf,{setting}")


def test_tune_draws_only_values_that_are_accepted():
    declared = [field for field in fields(DnfOptions) if field.metadata["search"]]
    assert len(declared) > 8
    assert all(f.metadata["search"][0] <= f.default <= f.metadata["search"][1] for f in declared)
    for corner in product(*(field.metadata["search"] for field in declared)):
        DnfOptions(**{field.name: value for field, value in zip(declared, corner, strict=True)})


@pytest.mark.parametrize("end", [0, 1])
@pytest.mark.parametrize("boosted", [False, True])
def test_options_work_at_the_ends_of_their_ranges(end, boosted):
    options = {name: limits[end] for name, limits in RANGES.items()}
    tracker = started(scene(BOX), BOX, boosted_cells=boosted, **options)
    assert all(np.isfinite(tracker.update(scene(BOX)).confidence) for _ in range(3))
