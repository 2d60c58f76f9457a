import re

import numpy as np
import pytest
from scenes import (
    cli,
    csv_rows,
    fake,
    square_boxes,
    write_boxes,
    write_frames,
    write_scenes,
    write_video,
)

import trackbench
from trackbench import Box, Rules, Sequence
from trackbench.protocols import PROTOCOLS, sre
from trackbench.protocols.loop import Row
from trackbench.protocols.realtime import on_the_clock
from trackbench.scoring.frames import State


def tre_starts(sequence):
    return [start.frame for start in PROTOCOLS["tre"].starts(sequence, Rules())]


def test_tre_starts_spread_over_the_frames_that_leave_20():
    starts = tre_starts(Sequence("walk", square_boxes(57), None))
    assert starts == [*range(0, 38, 2), 37]


def test_tre_never_starts_on_an_unannotated_frame_or_twice_on_one():
    boxes = square_boxes(24)
    boxes[2] = np.nan
    assert tre_starts(Sequence("walk", boxes, None)) == [0, 1, 3, 4]
    assert tre_starts(Sequence("short", boxes[:5], None)) == [0]


def test_sre_boxes_by_hand():
    # In the toolkit's 1-based pixels, the box is 21, 31, 25, 40.
    disturbed = {
        name: sre.disturbed(Box(20, 30, 25, 40), name, (200, 200)) for name in sre.DISTURBANCES
    }
    assert disturbed == {
        "left": (17, 30, 25, 40),
        "right": (23, 30, 25, 40),
        "up": (20, 26, 25, 40),
        "down": (20, 34, 25, 40),
        "topLeft": (18, 26, 27, 44),
        "topRight": (20, 26, 28, 44),
        "bottomLeft": (18, 30, 27, 44),
        "bottomRight": (20, 30, 28, 44),
        "scale_8": (23, 34, 20, 32),
        "scale_9": (21, 32, 23, 36),
        "scale_11": (19, 28, 28, 44),
        "scale_12": (18, 26, 30, 48),
    }


def test_sre_boxes_stay_in_the_image():
    assert sre.disturbed(Box(1, 0, 30, 20), "left", (40, 20)) == (0, 0, 30, 20)
    assert sre.disturbed(Box(1, 0, 30, 20), "down", (40, 20)) == (1, 2, 30, 18)


def test_tre_and_sre_pool_their_runs_frame_by_frame(tmp_path):
    dataset = write_scenes(tmp_path / "scenes", {"a": 22})
    options = {"results": tmp_path / "results", "names": "still", "jobs": 1}
    temporal = trackbench.run(fake("Still"), dataset, protocol="tre", **options)
    runs = sorted((tmp_path / "results/scenes/still/tre").glob("*.txt"))
    assert [len(run.read_text().splitlines()) for run in runs] == [22, 21, 20]
    # A still box stays within 20 px for 19 frames after each start.
    assert temporal.precision_20[0] == pytest.approx(57 / 60)
    trackbench.run(fake("Still"), dataset, protocol="sre", **options)
    runs = sorted((tmp_path / "results/scenes/still/sre").glob("*.txt"))
    assert [run.name for run in runs] == [f"a_{number:03d}.txt" for number in range(1, 13)]
    assert runs[1].read_text() == "3,5,10,10\n" * 22


def test_reset_restarts_five_frames_after_a_failure(tmp_path):
    boxes = square_boxes(30)
    write_frames(tmp_path / "vot2016/walk", boxes, "%08d.png")
    write_boxes(tmp_path / "vot2016/walk/groundtruth.txt", boxes)
    write_boxes(tmp_path / "vot2016/walk/occlusion.tag", [0] * 20 + [1] * 10)
    table = trackbench.run(
        [fake("Still"), fake("Exact")],
        "vot2016",
        names=["still", "exact"],
        protocol="reset",
        by="attribute",
        data=tmp_path,
        results=tmp_path / "results",
    ).set_index(["tracker", "sequence"])
    lines = (tmp_path / "results/vot2016/still/reset/walk_001.txt").read_text().splitlines()
    # By VOT's pixel rule a box 10 wide covers 11 columns.
    assert lines[:18] == ["1", *["2,5,10,10"] * 10, "2", "0", "0", "0", "0", "1", "18,9,10,10"]
    assert table.failures["still", "ALL"] == 2
    assert table.failures["still", "occlusion"] == 1
    assert table.loc["exact", "ALL"][["eao", "accuracy", "failures"]].tolist() == [1, 1, 0]


def on_a_clock(seconds):
    """At 10 fps, from each answer's time: the frame whose box each row has, and those dropped."""
    frames, times = iter(range(8)), iter(seconds)
    answers = (
        Row(State.TRACKED if frame else State.STARTED, frame, 0, 1, 1, next(times))
        for frame in frames
    )
    rows = list(on_the_clock(answers, frames, 10))
    return [row.x for row in rows], [i for i, row in enumerate(rows) if np.isnan(row.seconds)]


def test_a_tracker_that_keeps_up_misses_nothing():
    assert on_a_clock([0.09] * 8) == (list(range(8)), [])


def test_a_late_tracker_is_scored_on_its_last_answer_and_then_takes_the_newest_frame():
    # Frame 1's answer is ready at 3.6 frames, frame 3's at 6.2, and frame 6's after the end.
    assert on_a_clock([0.01] + [0.26] * 3) == ([0, 0, 0, 1, 1, 1, 3, 3], [2, 4, 5, 7])


def test_frames_do_not_wait_for_a_slow_start():
    assert on_a_clock([0.35] + [0.01] * 5) == ([0, 0, 0, 3, 4, 5, 6, 7], [1, 2])


def test_realtime_runs_belong_to_their_rate_and_their_hardware(scenes):
    command = ["run", "--tracker", fake("Exact"), "--name", "exact", "--dataset", scenes]
    command += ["--sequence", "a", "--protocol", "realtime", "--format", "csv"]
    (patient,) = csv_rows(cli(*command, "--fps", 0.001).stdout).values()
    assert (float(patient["dropped"]), float(patient["pascal"])) == (0, 1)
    assert "fps changed from 0.001" in cli(*command, "--fps", 1e9, status=1).stderr
    (rushed,) = csv_rows(cli(*command, "--fps", 1e9, "--overwrite").stdout).values()
    assert float(rushed["dropped"]) == pytest.approx(11 / 12, abs=1e-6)
    assert float(rushed["pascal"]) == pytest.approx(3 / 11, abs=1e-6)
    record = scenes.parent / "results/scenes/exact/realtime/a_001.json"
    record.write_text(re.sub(r'"hardware": "[^"]*"', '"hardware": "Z80"', record.read_text()))
    assert "hardware changed from Z80" in cli(*command, "--fps", 1e9, status=1).stderr
    assert "takes no fps" in cli(*command[:7], "--fps", 30, status=2).stderr


def test_even_anchors_lie_on_boxes_and_point_to_the_further_end():
    boxes = square_boxes(151)
    boxes[45:53] = np.nan
    starts = PROTOCOLS["multistart"].starts(Sequence("walk", boxes, None), Rules())
    assert [(s.frame, s.backwards) for s in starts] == [(0, 0), (53, 0), (100, 1), (150, 1)]


def test_multistart_runs_both_ways_through_a_video(tmp_path):
    boxes = square_boxes(30)
    write_boxes(tmp_path / "clips/walk.txt", boxes)
    write_video(tmp_path / "clips/walk.avi", boxes)
    table = trackbench.run(
        [fake("Still"), fake("Exact")],
        tmp_path / "clips",
        names=["still", "exact"],
        protocol="multistart",
        results=tmp_path / "results",
        jobs=1,
    ).set_index("tracker")
    back = np.loadtxt(tmp_path / "results/clips/exact/multistart/walk_002.txt", delimiter=",")
    np.testing.assert_equal(back, boxes[::-1])
    assert table.loc["exact", ["eao", "accuracy", "robustness", "rank"]].tolist() == [1, 1, 1, 1]
    # Either way, a still box overlaps by 0.1 or less from the eighth frame after its start.
    assert table.robustness["still"] == pytest.approx(8 / 30)


def scores_of(tmp_path, boxes, trackers, protocol, *, absent=0, **options):
    """On one clip whose labels are `boxes`, and whose first frames are marked `absent`."""
    write_frames(tmp_path / "clips/walk", boxes if absent else square_boxes(len(boxes)))
    rows = [
        f"{n + 1},,,,,1" if n < absent else f"{n + 1},{x},{y},{w},{h},0"
        for n, (x, y, w, h) in enumerate(boxes)
        if n < absent or np.isfinite(x)
    ]
    (tmp_path / "clips/walk/groundtruth.txt").write_text("\n".join(["frame,x,y,w,h,absent", *rows]))
    where = {"results": tmp_path / "results", "protocol": protocol, "debug": True}
    table = trackbench.run(trackers, tmp_path / "clips", **where, **options)
    return table.set_index("tracker")


def labelled_every(step, length):
    return np.where(np.arange(length)[:, None] % step == 0, square_boxes(length), np.nan)


@pytest.mark.parametrize(("step", "robustness"), [(1, 8 / 31), (5, 6 / 31), (10, 0), (30, 0)])
def test_multistart_counts_frames_of_the_video_however_sparse_the_labels(
    tmp_path, step, robustness
):
    trackers, names = [fake("Still"), fake("Exact")], ["still", "exact"]
    table = scores_of(tmp_path, labelled_every(step, 31), trackers, "multistart", names=names)
    assert table.loc["exact", ["eao", "accuracy", "robustness", "rank"]].tolist() == [1, 1, 1, 1]
    # A still box is off the target from its eighth frame, so since the last label before that.
    assert table.robustness["still"] == pytest.approx(robustness)


@pytest.mark.parametrize(("step", "length"), [(1, 2), (19, 20), (3, 9)])
def test_multistart_ranks_a_crash_below_a_perfect_run(tmp_path, step, length):
    scores_of(tmp_path, labelled_every(step, length), fake("Exact"), "multistart", names="exact")
    crash = tmp_path / "crash.py"
    crash.write_text("class T:\n def init(self, f, b): pass\n def update(self, f): 1 / 0")
    where = ["--dataset", tmp_path / "clips", "--results", tmp_path / "results"]
    cli("run", "--tracker", f"{crash}:T", "--protocol", "multistart", *where, status=1)
    assert trackbench.score(results=tmp_path / "results").eao.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("protocol", "options", "columns"),
    [
        ("realtime", {"fps": 0.001}, ["dropped", "held", "success_auc"]),
        ("reset", {}, ["held", "robustness", "eao"]),
        ("multistart", {}, ["held", "robustness", "eao", "accuracy"]),
    ],
)
def test_frames_before_the_target_enters_change_no_score(tmp_path, protocol, options, columns):
    boxes, tracker = square_boxes(30), fake("Still")
    late = np.vstack([np.full((15, 4), np.nan), boxes])
    plain = scores_of(tmp_path / "plain", boxes, tracker, protocol, **options)
    padded = scores_of(tmp_path / "late", late, tracker, protocol, absent=15, **options)
    assert padded[columns].to_numpy() == pytest.approx(plain[columns].to_numpy())


def test_frames_before_the_target_enters_are_not_among_the_absences(tmp_path):
    boxes = np.vstack([np.full((15, 4), np.nan), square_boxes(5)])
    assert scores_of(tmp_path, boxes, fake("Still"), "ope", absent=15).false_alarms.isna().all()
