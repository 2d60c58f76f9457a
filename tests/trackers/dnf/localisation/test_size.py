import numpy as np
import pytest

from trackbench_dnf.region import PatchRegion

from ..scenes import START, lit, overlap, scene, started


@pytest.mark.parametrize("growth", [0.99, 1.01])
def test_the_box_follows_the_size_unless_scale_is_off(growth):
    boxes = [(160 - side / 2, 120 - side / 2, side, side) for side in 60 * growth ** np.arange(45)]
    following, fixed = (started(scene(boxes[0]), boxes[0], scale=on) for on in (True, False))
    for box in boxes[1:]:
        followed, kept = following.update(scene(box)).box, fixed.update(scene(box)).box
        assert kept is None or kept[2:] == (60, 60)
    assert followed[2:] == pytest.approx(boxes[-1][2:], rel=0.1)


@pytest.mark.parametrize("growth", [0.85, 1, 1.15])
@pytest.mark.parametrize("axis", [0, 1], ids=["size", "shape"])
def test_the_scale_filter_undoes_a_wrong_size_or_shape(growth, axis):
    frame = scene(START)
    short_term = started(frame, START).short_term
    wrong = short_term.pose.scaled(growth, 1 / growth if axis else growth)
    appearance, grid = short_term.appearance, short_term.last.region.grid
    found = appearance.detect(PatchRegion(lit(frame), wrong, grid))
    pyramids = appearance.scale_filter.pyramids(found.planes, found.peak)
    change = appearance.scale_filter.best_change(pyramids)[axis]
    assert change == pytest.approx(-np.log(growth), rel=0.5, abs=0.005)


def test_a_still_target_keeps_its_box():
    tracker, frame = started(scene(START), START), scene(START)
    boxes = [tracker.update(frame).box for _ in range(150)]
    assert overlap(boxes[-1], START) > 0.85
