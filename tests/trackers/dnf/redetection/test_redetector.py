import numpy as np
import pytest

from trackbench import Box
from trackbench_dnf.parameters import PAPER
from trackbench_dnf.redetection.redetector import Snapshot
from trackbench_dnf.region import Pose

from ..scenes import (
    BACKGROUND,
    FAR,
    START,
    TARGET,
    WALK,
    greyed,
    lit,
    overlap,
    scene,
    started,
    texture,
)


@pytest.mark.parametrize(
    ("options", "camera"),
    [({}, np.copy), ({}, greyed), (PAPER, np.copy)],
    ids=["colour", "grey", "paper"],
)
def test_a_vanished_target_is_lost_and_then_found_elsewhere(options, camera):
    tracker = started(camera(scene(START)), START, **options)
    assert all(tracker.update(camera(scene(box))).box for box in WALK[:6])
    assert [tracker.update(camera(BACKGROUND)).box for _ in range(15)] == [None] * 15
    boxes = [tracker.update(camera(scene(FAR))).box for _ in range(30)]
    assert overlap(boxes[-1], FAR) > 0.6


def test_the_papers_machine_goes_on_from_the_first_frames_classifiers():
    tracker = started(scene(START), START, **PAPER)
    first = tracker.short_term.appearance.classifier.cells.tables
    for box in WALK[:8]:
        tracker.update(scene(box))
    assert not np.array_equal(tracker.short_term.appearance.classifier.cells.tables, first)
    assert tracker.update(scene(FAR)).box is None
    assert np.array_equal(tracker.short_term.appearance.classifier.cells.tables, first)
    boxes = [tracker.update(scene(FAR)).box for _ in range(3)]
    assert overlap(boxes[-1], FAR) > 0.6


def test_a_look_alike_that_was_there_all_along_is_not_taken_for_the_target():
    with_twin = scene(FAR)
    tracker = started(scene(START, with_twin), START)
    for box in WALK[:10]:
        tracker.update(scene(box, with_twin))
    assert [tracker.update(with_twin).box for _ in range(30)] == [None] * 30


def test_a_box_that_settled_on_a_look_alike_goes_back_to_the_target():
    poor_copy = TARGET.copy()
    poor_copy[:40] = TARGET[:40, ::-1]
    tracker, here, there = started(scene(START), START), WALK[11], (140, 74, 44, 40)
    for box in WALK[:12]:
        tracker.update(scene(box))
    assert tracker.update(scene(here, target=TARGET * 0)).box is None
    alone = scene(here, target=poor_copy)
    assert any(tracker.update(alone).confidence > 0.8 for _ in range(40))
    boxes = [tracker.update(scene(there, alone)).box for _ in range(18)]
    assert overlap(boxes[-1], there) > 0.6


@pytest.mark.parametrize("size", [0.65, 1.5])
def test_a_target_is_found_again_at_another_size(size):
    tracker, back = started(scene(START), START), (200, 130, 44 * size, 40 * size)
    for frame in [*map(scene, WALK[:6]), *[BACKGROUND] * 5]:
        tracker.update(frame)
    boxes = [tracker.update(scene(back)).box for _ in range(50)]
    assert overlap(boxes[-1], back) > 0.6


def test_a_snapshot_of_a_huge_frame_is_small_and_knows_its_distractors():
    box, twin = (400, 400, 200, 200), (3000, 1500, 200, 200)
    frame = scene(box, scene(twin, texture(1, 3840, 2160, grain=60) // 2))
    short_term = started(frame, box).short_term
    snapshot, grid = Snapshot.of(lit(frame), short_term), short_term.last.region.grid
    assert snapshot.frame.size == (1920, 1080)
    assert snapshot.distractor_at(Pose.of(Box(*box)), grid) is None
    distractor = snapshot.distractor_at(Pose.of(Box(*twin)), grid)
    assert snapshot.appearance.relative(distractor.score) > 0.7
