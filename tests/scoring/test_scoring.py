"""Tiny scenes whose scores can be worked by hand."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from trackbench import Rules, Sequence
from trackbench.exchange.conversion import repaired
from trackbench.protocols import PROTOCOLS
from trackbench.regions import corners_of, overlap, padded
from trackbench.regions.polygons import polygon_overlap
from trackbench.scoring.frames import ScoredRun, State, frame_errors
from trackbench.scoring.longterm import confidence_thresholds

OTB = Rules(unannotated="otb")
GOT10K = Rules(first_frame="skip", pool_frames=True, clip_boxes=True)
BOX = [10, 10, 10, 10]
HALF = [10, 10, 10, 5]  # overlap 1/2, centre 2.5 px off
FAR = [100, 10, 10, 10]
NAN = [np.nan] * 4


def measures_of(protocol):
    sequences = [Sequence("scene", np.array([BOX] * 30), None)]
    sheet = PROTOCOLS[protocol].scoresheet(Rules(eao_lengths=(3, 5)), sequences)
    return {measure.name: measure for measure in sheet.measures}


MEASURES = measures_of("reset") | measures_of("ope")


def scored(boxes, truth, rules, *, states=None, confidences=(), times=(), **fields):
    sequence = Sequence("scene", np.array(truth, dtype=float), None, **fields)
    boxes, length = np.array(boxes, dtype=float).reshape(-1, 4), len(truth)
    confidences, times = np.array(confidences, dtype=float), np.array(times, dtype=float)
    return ScoredRun(
        sequence,
        slice(None),
        padded(boxes, length),
        frame_errors(boxes, sequence, rules),
        np.array(
            ([State.STARTED] + [State.TRACKED] * length)[: len(boxes)] if states is None else states
        ),
        padded(times, length),
        padded(confidences, length),
        np.ones(length, bool),
        np.nansum(times),
        lambda: confidence_thresholds(confidences),
    )


def value(measure, runs, among=MEASURES):
    """Of the runs' pooled frames."""
    measure = among[measure]
    counts = np.array([measure.count(run) for run in runs], dtype=float)
    return float(measure.score((measure.weigh(counts) if measure.weigh else counts).sum(axis=0)))


def score(measure, boxes, truth, rules=OTB, **sequence):
    return value(measure, [scored(boxes, truth, rules, **sequence)])


def test_a_perfect_run_scores_20_of_21():
    assert score("success_auc", [BOX] * 3, [BOX] * 3) == pytest.approx(20 / 21)


def test_overlap_must_exceed_the_threshold_and_distance_may_equal_it():
    assert score("pascal", [BOX, HALF], [BOX] * 2) == 1 / 2
    assert score("success_auc", [BOX, HALF], [BOX] * 2) == pytest.approx((20 + 10) / 42)
    assert score("precision_20", [BOX, [30, 10, 10, 10], [31, 10, 10, 10]], [BOX] * 3) == 2 / 3
    assert score("precision_auc", [BOX, HALF], [BOX] * 2) == pytest.approx((51 + 48) / 102)


def test_normalised_precision_measures_in_target_sizes():
    truth = [[10, 10, 100, 10]] * 3
    boxes = [truth[0], [30, 10, 100, 10], [10, 13, 100, 10]]
    assert score("norm_precision", boxes, truth) == 2 / 3


def test_the_first_row_is_replaced_kept_or_skipped():
    by_rule = {
        rule: score("pascal", [FAR, BOX, FAR], [BOX] * 3, Rules(first_frame=rule))
        for rule in ("truth", "keep", "skip")
    }
    assert by_rule == {"truth": 2 / 3, "keep": 1 / 3, "skip": 1 / 2}


@pytest.mark.parametrize("invalid", [[0, 0, 0, 0], NAN, [0, 10, 10, 10]])
def test_otbs_invalid_frame_fails_success_and_passes_precision(invalid):
    boxes, truth = [BOX, FAR, FAR], [BOX, invalid, BOX]
    assert score("pascal", boxes, truth) == 1 / 3
    assert score("precision_20", boxes, truth) == 2 / 3
    assert score("mean_distance", boxes, truth) == 90 / 3


def test_in_an_own_folder_zero_is_a_coordinate_and_an_empty_row_does_not_count():
    edge = [0, -2, 10, 10]
    boxes, truth = [BOX, edge, FAR, FAR, FAR], [BOX, edge, NAN, [5, 5, 0, 0], BOX]
    assert score("pascal", boxes, truth, Rules()) == 2 / 3
    assert score("precision_20", boxes, truth, Rules()) == 2 / 3


def test_lasots_absent_frame_fails_both_and_stays_in_the_denominator():
    absent = np.array([False, True])
    for measure in ("pascal", "precision_20", "norm_precision"):
        assert score(measure, [BOX] * 2, [BOX] * 2, Rules("lasot"), absent=absent) == 1 / 2
    assert score("precision_20", [BOX, FAR], [BOX, NAN], OTB, absent=absent) == 1


def test_frames_after_a_crash_fail_both_even_where_the_truth_is_invalid():
    truth = [BOX, BOX, [0, 0, 0, 0], BOX]
    assert score("precision_20", [BOX] * 2, truth) == score("pascal", [BOX] * 2, truth) == 2 / 4
    assert score("precision_20", [], truth) == score("success_auc", [], truth) == 0


def test_got10k_clips_drops_hidden_frames_and_pools():
    overhanging = [10, 10, 30, 10]
    hidden = np.array([False, False, True, False])
    long = scored(
        [FAR, overhanging, FAR, HALF], [BOX] * 4, GOT10K, frame_size=(20, 20), absent=hidden
    )
    short = scored([BOX, [0, 0, 5, 5]], [BOX] * 2, GOT10K, frame_size=(20, 20))
    runs = [long, short]
    assert value("ao", runs) == pytest.approx((1 + 1 / 2 + 0) / 3)
    assert value("sr_50", runs) == pytest.approx(1 / 3)


def test_a_lost_row_takes_the_box_before_it():
    boxes = np.array([HALF, NAN, [1, 1, 0, 5], [-5, -5, 9, 9], [np.nan, 1, 2, 3], NAN])
    mended, lost = repaired(boxes, np.array([BOX] * 5 + [NAN]))
    np.testing.assert_equal(mended, [HALF, HALF, HALF, boxes[3], boxes[4], NAN])
    assert lost.tolist() == [False, True, True, False, False, True]


def test_a_rotated_region_counts_pixels_and_is_cut_to_the_image():
    # The diamond's rows hold 0, 3, 5, 3 and 0 pixels: a row that only touches a corner is empty.
    diamond = np.array([[[2, 0], [4, 2], [2, 4], [0, 2]]], dtype=float)
    whole, left = corners_of(np.array([[0.0, 0, 4, 4], [0.4, 0, 1.8, 4]]))[:, None]
    assert polygon_overlap(whole, diamond, (9, 9)) == [11 / 25]
    assert polygon_overlap(left, diamond, (9, 9)) == [7 / 19]
    assert polygon_overlap(whole, diamond, (3, 9)) == [7 / 15]


def reset_score(measure, codes, length=None):
    """S starts, F fails, - is skipped; 1 and h are tracked with overlap 1 and 1/2."""
    states = [{"S": State.STARTED, "F": State.FAILED, "-": State.SKIPPED}.get(c, 3) for c in codes]
    boxes = [{"1": BOX, "h": HALF}.get(code, NAN) for code in codes]
    length = length or len(codes)
    return value(measure, [scored(boxes, [BOX] * length, Rules(), states=states)])


def test_accuracy_leaves_out_ten_frames_from_each_start():
    codes = "S" + "1" * 9 + "hh1F----S" + "1" * 9 + "h"
    assert reset_score("accuracy", codes) == (1 / 2 + 1 / 2 + 1 + 1 / 2) / 4
    assert reset_score("failures", codes) == 1
    assert reset_score("robustness", codes) == pytest.approx(100 / 29)


def test_eao_pads_a_failed_fragment_and_drops_an_unfinished_one():
    # Over run lengths 3, 4 and 5, the failed fragment has 3/4, 1/2 and 3/8, and the last 1 and 1.
    expected = ((3 / 4 + 1) / 2 + (1 / 2 + 1) / 2 + 3 / 8) / 3
    assert reset_score("eao", "S1hF----S111") == pytest.approx(expected)


def test_under_reset_a_crash_scores_no_better_than_failing_at_every_chance():
    always_failing = "S11F----SF----SF"
    for measure in ("failures", "eao"):
        assert reset_score(measure, "S11", len(always_failing)) == reset_score(
            measure, always_failing
        )


some_boxes = arrays(float, (8, 4), elements=st.integers(1, 60).map(float) | st.floats(1, 60))


@given(some_boxes, some_boxes)
def test_overlap_is_symmetric_and_agrees_with_counted_pixels(a, b):
    np.testing.assert_allclose(overlap(a, b), overlap(b, a))
    a, b, both_edges = a.round(), b.round(), np.array([0, 0, 1, 1])
    counted = polygon_overlap(corners_of(a), corners_of(b), (200, 200))
    np.testing.assert_allclose(overlap(a + both_edges, b + both_edges), counted)


@given(some_boxes, some_boxes, st.integers(0, 8), st.sampled_from([OTB, Rules(), GOT10K]))
def test_curves_are_monotonic_and_a_crash_never_helps(boxes, truth, crash, rules):
    whole, cut = (scored(rows, truth, rules) for rows in (boxes, boxes[:crash]))
    for name, direction in (("success_auc", -1), ("precision_20", 1)):
        measure = MEASURES[name]
        curve, cut_curve = (measure.curve.y(measure.count(run)) for run in (whole, cut))
        assert (direction * np.diff(curve) >= 0).all() and 0 <= curve.min() <= curve.max() <= 1
        assert (cut_curve <= curve).all()


def test_the_given_box_is_left_out_wherever_it_lies():
    own = Rules(first_frame="skip")
    assert score("pascal", [NAN, BOX, BOX, FAR], [NAN, BOX, NAN, BOX], own) == 0


def leaving(measure, boxes, confidences=(), states=None):
    """The target is absent in frames 4 and 5, and frame 8 has no label."""
    truth = [BOX, BOX, BOX, NAN, NAN, BOX, BOX, NAN]
    absent = np.isin(np.arange(8), (3, 4))
    run = scored(boxes, truth, Rules(), absent=absent, confidences=confidences, states=states)
    return value(measure, [run])


def test_saying_lost_beats_inventing_a_box_and_success_cannot_tell():
    says_lost = {"states": [State.STARTED, 3, 3, State.LOST, State.LOST, 3, 3, 3]}
    for measure, honest, inventing in (
        ("f_score", 1, 4 / 5),
        ("lt_precision", 1, 4 / 6),
        ("lt_recall", 1, 1),
        ("false_alarms", 0, 1),
        ("success_auc", 20 / 21, 20 / 21),
    ):
        assert leaving(measure, [BOX] * 8, **says_lost) == pytest.approx(honest)
        assert leaving(measure, [BOX] * 8) == pytest.approx(inventing)


@pytest.mark.parametrize("scale", [1, 1e-6, 1e6])
def test_the_f_score_takes_the_best_threshold_on_any_scale(scale):
    confidences = scale * np.array([np.nan, 0.9, 0.8, 0.3, 0.2, 0.1, 0.7, 0.9])
    boxes = [BOX, BOX, HALF, FAR, FAR, FAR, BOX, FAR]
    precision, recall = 2.5 / 3, 2.5 / 4
    assert leaving("lt_precision", boxes, confidences) == pytest.approx(precision)
    assert leaving("lt_recall", boxes, confidences) == pytest.approx(recall)
    assert leaving("f_score", boxes, confidences) == pytest.approx(2 / (1 / precision + 1 / recall))


def test_frames_to_find_the_target_again():
    for after, frames, share in (([BOX, BOX], 0, 1), ([FAR, BOX], 1, 1), ([FAR, FAR], 2, 0)):
        boxes = [BOX] * 5 + after + [BOX]
        assert (leaving("recovery_frames", boxes), leaving("recovered", boxes)) == (frames, share)


def test_a_crash_is_not_a_way_to_say_lost():
    assert leaving("false_alarms", [BOX] * 2) == 1


def test_latency_is_of_the_frames_after_the_start():
    run = scored([BOX] * 101, [BOX] * 101, OTB, times=[9] + [0.01] * 90 + [0.05] * 9 + [0.4])
    assert value("latency_p95", [run]) == pytest.approx(50, rel=0.012)
    assert value("latency_max", [run]) == pytest.approx(400, rel=0.012)
    assert np.isnan(value("latency_p95", [scored([BOX] * 2, [BOX] * 2, OTB)]))


def multistart_score(measure, *runs):
    """1, h and 0 have those overlaps; - hides the target. Each run is of a sequence of its own."""
    scored_runs = [
        scored(
            [{"1": BOX, "h": HALF}.get(code, FAR) for code in "1" + codes],
            [NAN if code == "-" else BOX for code in "1" + codes],
            Rules(),
            absent=np.array([code == "-" for code in "1" + codes]),
        )
        for codes in runs
    ]
    return value(measure, scored_runs, measures_of("multistart"))


def test_a_multistart_run_fails_at_the_first_of_ten_misses_in_a_row():
    assert multistart_score("robustness", "1h" + "0" * 9 + "1") == 1
    assert multistart_score("robustness", "1h" + "0" * 10 + "1") == 3 / 14
    assert multistart_score("robustness", "1h" + "0" * 5 + "-" + "0" * 5) == 1
    assert multistart_score("accuracy", "1h" + "0" * 10 + "1") == (0 + 1 + 1 / 2) / 3
    assert multistart_score("robustness", "1h" + "0" * 10 + "1", "111") == (3 + 4) / 18


def test_multistart_eao_keeps_a_failed_run_and_drops_an_ended_one():
    expected = ((1.5 / 3 + 1) / 2 + 1.5 / 4 + 1.5 / 5) / 3
    assert multistart_score("eao", "1h" + "0" * 10 + "1", "111") == pytest.approx(expected)
