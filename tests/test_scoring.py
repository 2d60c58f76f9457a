"""Tiny scenes whose scores can be worked by hand."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from trackbench import Rules, Sequence
from trackbench.exchange.conversion import repaired
from trackbench.geometry import corners_of, overlap, polygon_overlap
from trackbench.protocols import PROTOCOLS
from trackbench.scoring.frames import ScoredRun, State, frame_errors

OTB = Rules(unannotated="otb")
GOT10K = Rules(first_frame="skip", pool_frames=True, clip_boxes=True)
BOX = [10, 10, 10, 10]
HALF = [10, 10, 10, 5]  # overlap 1/2, centre 2.5 px off
FAR = [100, 10, 10, 10]
NAN = [np.nan] * 4
MEASURES = {
    measure.name: measure
    for protocol in ("ope", "reset")
    for measure in PROTOCOLS[protocol]
    .scoresheet(Rules(eao_lengths=(3, 5)), [Sequence("scene", np.array([BOX] * 9), None)])
    .measures
}


def errors_of(boxes, truth, rules, **sequence):
    annotated = Sequence("scene", np.array(truth, dtype=float), None, **sequence)
    return frame_errors(np.array(boxes, dtype=float).reshape(-1, 4), annotated, rules)


def scored(errors, states=None):
    states = np.full(len(errors.overlap), State.TRACKED) if states is None else states
    return ScoredRun(errors, np.array(states), np.ones(len(errors.overlap), bool))


def value(measure, runs):
    """Of the runs' pooled frames."""
    measure = MEASURES[measure]
    return float(measure.score(sum(np.array(measure.count(run), dtype=float) for run in runs)))


def score(measure, boxes, truth, rules=OTB, **sequence):
    return value(measure, [scored(errors_of(boxes, truth, rules, **sequence))])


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
        assert score(measure, [BOX] * 2, [BOX] * 2, absent=absent) == 1 / 2


def test_frames_after_a_crash_fail_both_even_where_the_truth_is_invalid():
    truth = [BOX, BOX, [0, 0, 0, 0], BOX]
    assert score("precision_20", [BOX] * 2, truth) == score("pascal", [BOX] * 2, truth) == 2 / 4
    assert score("precision_20", [], truth) == score("success_auc", [], truth) == 0


def test_got10k_clips_drops_hidden_frames_and_pools():
    overhanging = [10, 10, 30, 10]
    hidden = np.array([False, False, True, False])
    long = errors_of(
        [FAR, overhanging, FAR, HALF], [BOX] * 4, GOT10K, frame_size=(20, 20), absent=hidden
    )
    short = errors_of([BOX, [0, 0, 5, 5]], [BOX] * 2, GOT10K, frame_size=(20, 20))
    runs = [scored(long), scored(short)]
    assert value("ao", runs) == pytest.approx((1 + 1 / 2 + 0) / 3)
    assert value("sr_50", runs) == pytest.approx(1 / 3)


def test_a_lost_row_takes_the_box_before_it():
    boxes = np.array([HALF, NAN, [1, 1, 0, 5], [-5, -5, 9, 9], [np.nan, 1, 2, 3], NAN])
    mended, lost = repaired(boxes, np.array([BOX] * 5 + [NAN]))
    np.testing.assert_equal(mended, [HALF, HALF, HALF, boxes[3], boxes[4], NAN])
    assert lost.tolist() == [False, True, True, False, False, True]


def test_a_rotated_region_is_cut_to_the_image():
    diamond = np.array([[[10, 0], [20, 10], [10, 20], [0, 10]]], dtype=float)
    assert polygon_overlap(np.array([[0.0, 0, 20, 20]]), diamond, None) == [1 / 2]
    assert polygon_overlap(np.array([[0.0, 0, 10, 20]]), diamond, None) == [1 / 3]
    assert polygon_overlap(np.array([[0.0, 0, 10, 20]]), diamond, (10, 20)) == [1 / 2]


def reset_score(measure, codes, length=None):
    """S starts, F fails, - is skipped; 1 and h are tracked with overlap 1 and 1/2."""
    states = [{"S": State.STARTED, "F": State.FAILED, "-": State.SKIPPED}.get(c, 3) for c in codes]
    boxes = [{"1": BOX, "h": HALF}.get(code, NAN) for code in codes]
    length = length or len(codes)
    errors = errors_of(boxes, [BOX] * length, Rules())
    return value(measure, [scored(errors, states)])


def test_accuracy_leaves_out_ten_frames_from_each_start():
    codes = "S" + "1" * 9 + "hh1F----S" + "1" * 9 + "h"
    assert reset_score("accuracy", codes) == (1 / 2 + 1 / 2 + 1 + 1 / 2) / 4
    assert reset_score("failures", codes) == 1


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
def test_overlap_is_symmetric_and_agrees_with_polygon_geometry(a, b):
    np.testing.assert_allclose(overlap(a, b), overlap(b, a))
    np.testing.assert_allclose(overlap(a, b), polygon_overlap(a, corners_of(b), None), atol=1e-9)


@given(some_boxes, some_boxes, st.integers(0, 8), st.sampled_from([OTB, Rules(), GOT10K]))
def test_curves_are_monotonic_and_a_crash_never_helps(boxes, truth, crash, rules):
    whole, cut = (scored(errors_of(rows, truth, rules)) for rows in (boxes, boxes[:crash]))
    for name, direction in (("success_auc", -1), ("precision_20", 1)):
        measure = MEASURES[name]
        curve, cut_curve = (measure.curve.y(measure.count(run)) for run in (whole, cut))
        assert (direction * np.diff(curve) >= 0).all() and 0 <= curve.min() <= curve.max() <= 1
        assert (cut_curve <= curve).all()
