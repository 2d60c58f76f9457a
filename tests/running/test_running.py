import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scenes import (
    COMMAND,
    cli,
    csv_rows,
    fake,
    square_boxes,
    stored_boxes,
    write_boxes,
    write_frames,
    write_scenes,
    write_video,
)

import trackbench
from trackbench.running import machine
from trackbench.running.machine import default_workers, gpu_for
from trackbench.running.workers.supervisor import trackers_stack

COLUMNS = (
    "dataset,tracker,sequence,frames,success_auc,precision_20,pascal,mean_distance,fps,protocol"
)


def test_a_run_stores_boxes_a_record_and_scores(scenes):
    spec = fake("Exact,sure=no,shift=0")
    result = cli("run", "--tracker", spec, "--dataset", scenes, "--format", "csv", "--jobs", 1)
    name = fake("Exact,shift=0,sure=no")
    assert result.stdout.startswith(COLUMNS)
    assert csv_rows(result.stdout)[name, "ALL"]["success_auc"] == "0.952381"
    assert [line[-6:] for line in result.stderr.splitlines()[1:4]] == ["a done", "b done", "c done"]
    (boxes,) = Path("results/scenes").glob("*/a.txt")
    assert boxes.read_text() == (scenes / "a/groundtruth.txt").read_text()
    record = json.loads(boxes.with_suffix(".json").read_text())
    assert record["options"] == {"shift": 0.0, "sure": False, "side": "left", "weights": None}
    assert (record["format_version"], record["seed"], record["device"]) == (1, 0, "cpu")
    assert record["confidences"] == [None] + [0.9] * 11
    assert len(record["times"]) == 12 and record["versions"]["numpy"] == np.__version__
    rows = csv_rows(Path("results/scenes/scores.csv").read_text())
    assert [sequence for _, sequence in rows] == ["ALL", "a", "b", "c"]
    assert float(rows[name, "a"]["fps"]) == pytest.approx(12 / record["seconds"])
    assert "0.952" in cli("score").stdout


def test_otb_boxes_go_in_0_based_and_come_out_1_based(tmp_path):
    boxes = square_boxes(71)
    write_frames(tmp_path / "otb100/Deer/img", boxes)
    truth = write_boxes(
        tmp_path / "otb100/Deer/groundtruth_rect.txt", boxes + np.array([1, 1, 0, 0])
    )
    where = ["--data", tmp_path, "--results", tmp_path / "results"]
    result = cli("run", "--tracker", fake("Exact"), "--name", "exact", "--dataset", "otb50", *where)
    assert (tmp_path / "results/otb100/exact/Deer.txt").read_text() == truth.read_text()
    assert "otb50 (1 of 50)" in result.stdout
    assert "trackbench fetch otb50" in result.stderr
    assert "otb100 (1 of 100)" in cli("score", "--results", tmp_path / "results").stdout


def test_a_lost_frame_repeats_the_last_box_and_a_run_waits_for_its_first_box(tmp_path):
    boxes = square_boxes(6)
    boxes[[0, 3]] = np.nan
    write_boxes(tmp_path / "clips/walk.txt", boxes)
    write_video(tmp_path / "clips/walk.avi", boxes)
    table = trackbench.run(fake("Exact"), tmp_path / "clips", names="exact", results=tmp_path / "r")
    stored = np.loadtxt(tmp_path / "r/clips/exact/walk.txt", delimiter=",")
    np.testing.assert_equal(stored, boxes[[0, 1, 2, 2, 4, 5]])
    assert json.loads((tmp_path / "r/clips/exact/walk.json").read_text())["lost"] == [
        0,
        0,
        0,
        1,
        0,
        0,
    ]
    assert table.pascal[0] == 1


def test_boxes_do_not_depend_on_jobs_order_or_selection(scenes):
    trackbench.run(fake("Noisy"), scenes, results="one", jobs=1)
    trackbench.run(fake("Noisy"), scenes, results="two", sequences="c")
    trackbench.run(fake("Noisy"), scenes, results="two", jobs=2)
    assert stored_boxes(Path("one")) == stored_boxes(Path("two"))
    assert len(stored_boxes(Path("one"))) == 3


def test_a_job_computes_on_one_thread(scenes):
    trackbench.run(fake("Spy"), scenes, names="spy", sequences="c")
    assert Path("results/scenes/spy/c.txt").read_text().splitlines()[1] == "1,1,1,1"


def test_workers_follow_the_cores_and_share_the_gpus(monkeypatch):
    monkeypatch.setattr("trackbench.running.machine.core_count", lambda: 16)
    monkeypatch.setattr("trackbench.running.machine.memory_bytes", lambda: 2**40)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,6")
    assert [default_workers(1, 0), default_workers(4, 0), default_workers(1, 2)] == [16, 4, 4]
    assert [gpu_for(slot, 2)["CUDA_VISIBLE_DEVICES"] for slot in range(3)] == ["4", "6", "4"]


@pytest.mark.parametrize(
    ("how", "guard", "message"),
    [
        ("raises", [], "in raises\n    raise ZeroDivisionError"),
        ("says_nothing", [], "TrackbenchError"),
        ("segfaults", [], "SIGSEGV"),
        ("exits", [], "exited with status 7"),
        ("is_killed", [], "when memory runs out"),
        ("hangs", ["--timeout", 1.5], "No answer in 1.5 s"),
        ("hogs", ["--memory-limit", 0.5], "Out of memory"),
        ("hogs_in_a_child", ["--memory-limit", 0.5], "Out of memory"),
        ("babbles", [], "update returned (1.0, nan, 3.0)"),
    ],
)
def test_a_fault_fails_its_sequence_alone(scenes, how, guard, message):
    tracker = ["--tracker", fake(f"Faulty,how={how}"), "--name", "faulty", "--jobs", 1, *guard]
    result = cli(
        "run", *tracker, "--dataset", scenes, "--format", "csv", "--by", "sequence", status=1
    )
    assert "faulty on b failed at frame 5" in result.stderr and message in result.stderr
    assert "trackbench/running" not in result.stderr
    if how in ("segfaults", "hangs", "hogs"):
        assert f"in {how}" in result.stderr
    rows = csv_rows(result.stdout)
    assert [rows["faulty", name]["pascal"] for name in ("a", "b", "c", "ALL")] == [
        "1.000000",
        "0.333333",
        "1.000000",
        "0.777778",
    ]
    assert (rows["faulty", "b"]["mean_distance"], rows["faulty", "b"]["flags"]) == ("", "failed")
    folder = Path("results/scenes/faulty")
    assert len((folder / "b.partial").read_text().splitlines()) == 4
    assert json.loads((folder / "b.json").read_text())["failure"]["frame"] == 5
    assert not (folder / "b.txt").exists()


def test_a_fault_of_the_data_counts_against_no_tracker(scenes):
    write_scenes(scenes, {"d": 5})
    write_boxes(scenes / "d/groundtruth.txt", [[66, 5, 10, 10], *square_boxes(4)])
    (scenes / "a/0007.png").write_bytes(b"not an image")
    (scenes / "c/0003.png").unlink()
    trackers = ["--tracker", fake("Exact"), "--tracker", fake("Still"), "--jobs", 1]
    result = cli("run", *trackers, "--dataset", scenes, "--fail-under", 0.1, status=1)
    assert result.stderr.count("0007.png is damaged") == 1
    assert "a was not run, which counts against no tracker" in result.stderr
    assert "lies outside the first frame" in result.stderr
    assert "c: frame 3 is missing between 0002.png and 0004.png" in result.stderr
    assert "scenes (1 of 4)" in result.stdout and "failed" not in result.stdout
    assert "2 of 2 gates failed" in result.stderr
    assert not list(Path("results").rglob("*.partial"))


def test_a_tracker_cannot_blame_the_data(scenes):
    table = trackbench.run(fake("Faulty,how=pleads"), scenes, sequences="b")
    assert table["flags"][0] == "failed"


def test_what_a_tracker_prints_stays_out_of_the_results(scenes):
    arguments = ["run", "--tracker", fake("Faulty"), "--dataset", scenes, "--format", "json"]
    environment = os.environ | {"FAULT_MENDED": "1"}
    done = subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, env=environment)
    assert json.loads(done.stdout)[0]["pascal"] == 1
    assert "chatter" in done.stderr


def test_a_sequence_that_the_tracker_was_trained_on_is_flagged(scenes):
    table = trackbench.run(fake("Trained"), scenes, by="sequence", jobs=1).set_index("sequence")
    assert table["flags"].to_dict() == {"ALL": "trained on: 1", "a": "trained on", "b": "", "c": ""}


def test_a_script_needs_no_main_guard(scenes):
    Path("script.py").write_text(
        f"import trackbench\nprint(trackbench.run({fake('Exact')!r}, 'scenes').pascal[0])"
    )
    assert subprocess.check_output([sys.executable, "script.py"], text=True) == "1.0\n"


def test_a_wrong_call_stops_before_any_work(scenes):
    call = ["run", "--dataset", scenes, "--tracker"]
    assert "Its options: shift, sure" in cli(*call, fake("Exact,shfit=1"), status=2).stderr
    cli(*call, fake("Exact"), "--device", "gpu", status=2)
    cli(*call, fake("Exact"), "--sequence", "z", status=2)
    cli(*call, fake("Exact"), "--baseline", "nobody", status=2)
    assert not Path("results").exists()


@pytest.mark.parametrize(
    ("memberships", "files"),
    [
        (
            "0::/slurm/job/step",
            {
                "slurm/job/memory.max": 2**20,
                "slurm/job/step/memory.max": "max",
                "slurm/cpu.max": "50000 100000",
            },
        ),
        (
            "5:memory:/job/step\n3:cpu,cpuacct:/job",
            {
                "memory/job/memory.limit_in_bytes": 2**20,
                "cpu/job/cpu.cfs_quota_us": 5,
                "cpu/job/cpu.cfs_period_us": 10,
            },
        ),
    ],
)
def test_the_limits_of_nested_control_groups_hold(tmp_path, monkeypatch, memberships, files):
    for name, value in (files | {"memberships": memberships}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{value}\n")
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_MEMBERSHIPS", tmp_path / "memberships")
    assert (machine.memory_bytes(), machine.core_count()) == (2**20, 1)


def test_a_segfault_names_the_trackers_line_and_not_the_c_stack_of_python_3_14():
    dump = """Fatal Python error: Segmentation fault

Current thread 0x00007f [python] (most recent call first):
  File "/lab/mine.py", line 7 in update
  File "<string>", line 1 in <module>

Current thread's C stack trace (most recent call first):
  Binary file "python", at _Py_DumpStack+0x4a [0x55d]

Extension modules: numpy._core._multiarray_umath (total: 1)
"""
    assert trackers_stack(dump).splitlines()[1:] == ['  File "/lab/mine.py", line 7 in update']


def test_help_imports_nothing_heavy():
    check = "import sys, trackbench.cli; print({'torch', 'pandas', 'cv2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "set()\n"
