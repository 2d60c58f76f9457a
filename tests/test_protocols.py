import numpy as np
import pytest
from scenes import fake, square_boxes, write_boxes, write_frames, write_scenes

import trackbench
from trackbench import Box, Rules, Sequence
from trackbench.protocols import sre, tre


def test_tre_starts_spread_over_the_frames_that_leave_20():
    starts = tre.start_frames(Sequence("walk", square_boxes(57), None), Rules())
    assert starts == [*range(0, 38, 2), 37]


def test_tre_never_starts_on_an_unannotated_frame_or_twice_on_one():
    boxes = square_boxes(24)
    boxes[2] = np.nan
    assert tre.start_frames(Sequence("walk", boxes, None), Rules()) == [0, 1, 3, 4]
    assert tre.start_frames(Sequence("short", boxes[:5], None), Rules()) == [0]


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
