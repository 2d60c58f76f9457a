from itertools import islice
from types import SimpleNamespace

import numpy as np

from trackbench import create_tracker, load_dataset
from trackbench_ant.parameters import Parameters
from trackbench_ant.redetection.probation import Probation
from trackbench_ant.redetection.redetector import Redetector


def after(*moves):
    """A 20 px target on a line makes each move, (pixels, score). None is a lost frame."""
    place, probation = np.zeros(2), Probation(np.zeros(2), np.full(2, 20.0), Parameters())
    for move in moves:
        if move is None:
            probation.note_miss()
        else:
            probation.note_move(place, place := place + np.array([move[0], 0]), move[1])
    return probation


def test_a_weak_leap_is_doubted_and_a_weak_step_is_not():
    assert after((30, 0.4)).is_on
    assert not after((10, 0.4)).is_on


def test_a_clear_leap_is_fast_motion():
    assert not after((30, 0.6)).is_on


def test_what_turns_up_after_a_loss_is_doubted_even_in_the_same_place():
    assert after(None, None, (0, 0.5)).is_on
    assert not after(None, (0, 0.5)).is_on


def test_doubt_ends_at_a_very_good_match_or_after_long_following_but_not_while_lost():
    assert not after((30, 0.4), (0, 0.9)).is_on
    assert not after((30, 0.4), *[(0, 0.5)] * Parameters.probation_frames).is_on
    assert after((30, 0.4), *[None] * 3 * Parameters.probation_frames, (0, 0.5)).is_on


def test_a_far_place_grows_plausible_as_time_passes():
    places = np.array([[0.0, 0], [200, 0]])
    (near, soon), (_, late) = (after(*[None] * count).plausibility(places) for count in (1, 100))
    assert soon < late < near


def proposed(scene, frame, spread, count):
    first, box = scene(side=16)
    centre, size = np.array(box[:2]) + 8.0, np.full(2, 16.0)
    redetector = Redetector(first, centre, size, Parameters(), seed=0)
    anywhere = SimpleNamespace(origin=centre, spread=spread, plausibility=lambda _: 1)
    return np.array([redetector.propose(frame, centre, anywhere)[0] for _ in range(count)])


def test_the_redetector_goes_to_the_target_first_and_then_elsewhere(scene):
    first, second = proposed(scene, scene(330, 60, 16)[0], spread=0, count=2)
    assert np.abs(first - (338, 68)).max() < 4
    assert np.abs(second - first).max() > 15


def test_in_time_the_redetector_reaches_the_far_corner_of_a_large_frame(scene):
    frame = np.pad(scene(hidden=True)[0], ((0, 400), (0, 800), (0, 0)), mode="reflect")
    frame[690:706, 1250:1266] = scene(side=16)[0][130:146, 200:216]
    places = proposed(scene, frame, spread=1, count=150)
    assert np.abs(places - (1258, 698)).max(axis=1).min() < 8


def test_it_is_back_on_its_runner_once_the_other_has_left_the_frame(real_data, follow):
    """Whether it comes back sooner, as the post is passed, is down to rounding."""
    sequence = load_dataset("otb100", real_data("otb100/Jogging"))["Jogging-2"]
    shots = list(islice(zip(sequence.frames.stream(), sequence.boxes, strict=True), 130))
    _, overlaps = follow(create_tracker("ant", device="cpu"), shots)
    assert overlaps[-5:].min() > 0.5


def test_a_place_far_across_the_frame_is_implausible_just_after_the_target_was_certain():
    assert after(None).plausibility(np.array([[700.0, 0]])) < 0.4


def test_a_step_of_its_own_width_is_a_leap_for_a_tall_target():
    probation = Probation(np.zeros(2), np.array([20.0, 90]), Parameters())
    probation.note_move(np.zeros(2), np.array([20.0, 0]), 0.4)
    assert probation.is_on
