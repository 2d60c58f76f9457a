from itertools import islice, pairwise

import numpy as np

from trackbench import create_tracker, load_dataset
from trackbench_ant.probation import FRAMES, Probation


def after(*places, scores=None):
    """A 20 px target moves along a line. A move with no score is a frame where it is lost."""
    probation = Probation()
    scores = scores or [0.4] * (len(places) - 1)
    for (start, end), score in zip(pairwise(places), scores, strict=True):
        probation.next_frame()
        start, end, size = np.array([(start, 0), (end, 0), (20, 20)], dtype=float)
        if score is not None:
            probation.note_move(start, end, size, score)
    return None if probation.origin is None else probation.origin[0]


def test_a_weak_leap_is_doubted_and_a_weak_step_is_not():
    assert after(100, 130) == 100
    assert after(100, 110) is None


def test_a_clear_leap_is_doubted_only_if_the_target_faded_first():
    assert after(100, 100, 130, scores=[0.6, 0.6]) is None
    assert after(100, 100, 130, scores=[0.3, 0.6]) == 100
    assert after(100, 100, 100, 130, scores=[0.6, None, 0.6]) == 100


def test_only_a_very_good_match_ends_the_doubt_where_it_landed():
    assert after(100, 130, 130, scores=[0.4, 0.7]) == 100
    assert after(100, 130, 130, scores=[0.4, 0.8]) is None


def test_a_leap_back_ends_the_doubt_and_a_drift_back_does_not():
    assert after(100, 130, 102) is None
    assert after(100, 130, 120, 110, 102) == 100
    assert after(100, 130, 160) == 100


def test_doubt_runs_out():
    assert after(100, *[130] * FRAMES) == 100
    assert after(100, *[130] * (FRAMES + 1)) is None


def test_it_returns_from_the_other_runner_once_the_post_is_passed(real_data, follow):
    sequence = load_dataset("otb100", real_data("otb100/Jogging"))["Jogging-2"]
    shots = list(islice(zip(sequence.frames.stream(), sequence.boxes, strict=True), 80))
    _, overlaps = follow(create_tracker("ant", device="cpu"), shots)
    assert overlaps[-5:].min() > 0.5
