"""When the network runs, and when its layers learn."""

import cv2
import numpy as np
import pytest

from trackbench import create_tracker
from trackbench_ant.localisation.template import TemplateMatcher
from trackbench_ant.online.model import TargetModel
from trackbench_ant.parameters import Parameters

SMALL = "ant,preset=fast,precision=float32"
CENTRE, SIZE = np.array([224.0, 154]), np.full(2, 48.0)


def calls(monkeypatch, name):
    made, method = [], getattr(TargetModel, name)
    monkeypatch.setattr(TargetModel, name, lambda *a, **k: made.append(a) or method(*a, **k))
    return made


def test_a_template_finds_a_shift_to_within_half_a_pixel(scene):
    frame = scene()[0]
    moved = cv2.warpAffine(frame, np.array([[1, 0, 7.3], [0, 1, -4.6]]), frame.shape[1::-1])
    found = TemplateMatcher(frame, CENTRE, SIZE, 9, Parameters()).find(moved, CENTRE)
    assert found - CENTRE == pytest.approx((7.3, -4.6), abs=0.5)


def test_a_template_finds_nothing_that_is_hidden_too_far_or_flat(scene):
    matcher, flat = (
        TemplateMatcher(scene()[0], CENTRE, SIZE, 9, Parameters()),
        np.full((320, 480, 3), 90, np.uint8),
    )
    assert matcher.find(scene(hidden=True)[0], CENTRE) is None
    assert matcher.find(scene(x=240)[0], CENTRE) is None
    assert TemplateMatcher(flat, CENTRE, SIZE, 9, Parameters()).find(flat, CENTRE) is None


@pytest.mark.parametrize(("skips", "searches"), [(0, 12), (1, 6), (3, 3)])
def test_skipped_frames_keep_up_with_the_target(monkeypatch, scene, follow, skips, searches):
    looks, tracker = calls(monkeypatch, "search"), create_tracker(f"{SMALL},skip_frames={skips}")
    _, overlaps = follow(tracker, [scene(200 + 5 * i) for i in range(13)])
    assert len(looks) == searches
    assert overlaps.min() > 0.8


@pytest.mark.parametrize("eager", [True, False])
def test_a_sudden_change_of_look_is_learned_at_once(monkeypatch, scene, follow, eager):
    frame, box = scene()
    turned = frame.copy()
    turned[130:178, 200:248] = np.rot90(frame[130:178, 200:248])
    tracker = create_tracker(f"{SMALL},skip_frames=0,eager_updates={eager}")
    updates = calls(monkeypatch, "update")

    follow(tracker, [(frame, box)] * 5)
    assert not updates
    tracker.update(turned)
    assert len(updates) == eager


@pytest.mark.parametrize(("wide_every", "sides"), [(1, [193] * 6), (3, [193, 145, 145] * 2)])
def test_a_steady_target_is_mostly_sought_in_the_narrow_region(
    monkeypatch, scene, follow, wide_every, sides
):
    tracker = create_tracker(f"ant,precision=float32,skip_frames=0,wide_every={wide_every}")
    searches = calls(monkeypatch, "search")
    _, overlaps = follow(tracker, [scene(200 + 5 * i) for i in range(7)])
    assert [side for *_, side in searches] == sides
    assert overlaps.min() > 0.85


def test_a_leap_out_of_the_narrow_region_is_found_in_the_same_frame(scene, follow):
    tracker = create_tracker("ant,precision=float32,recovery=false")
    assert follow(tracker, [scene(), scene(), scene(258)])[1][-1] > 0.8


def test_later_frames_must_match_the_template_more_closely(scene):
    noise = np.random.default_rng(0).normal(0, 70, (320, 480, 1))
    frame = (scene()[0] + noise).clip(0, 255).astype(np.uint8)
    matcher = TemplateMatcher(scene()[0], CENTRE, SIZE, 20, Parameters())
    found = [matcher.find(frame, CENTRE) is not None for _ in range(20)]
    assert found[0] and not found[-1]
