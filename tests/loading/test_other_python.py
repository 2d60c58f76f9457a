"""`python=PATH`, with a real old Python that has NumPy and nothing of ours."""

import json
import subprocess
import sys
import venv
from pathlib import Path

import numpy as np
import pytest
from scenes import cli, csv_rows, square_boxes, square_frame, stored_boxes, write_scenes

import trackbench
from trackbench import UsageError, create_tracker

TRACKER = """
import os, random, sys, time
import numpy as np

assert sys.version_info < (3, 9)
DRAWN = random.Random(0)

class Mine:
    def __init__(self, shift: float = 0.0, fault="", noise=False):
        self.shift, self.fault, self.noise = shift, fault, noise
        if os.path.exists("config.json"):
            open("config.json").read()

    def init(self, frame, box, text=None):
        self.frames = 1

    def update(self, frame):
        self.frames += 1
        if self.frames == 4 and self.fault:
            getattr(self, self.fault)()
        rows, columns = np.nonzero(frame[..., 0] > 127)
        x = columns.min() + self.shift + float(os.environ.get("LATE", 0)) * (self.frames > 6)
        noise = np.random.rand() + DRAWN.random() if self.noise else 0
        return np.float32(x), rows.min() + noise, 10, 10

    def raises(self): raise ZeroDivisionError("research code")
    def hangs(self): time.sleep(600)
    def segfaults(self): __import__("ctypes").string_at(0)
    def hogs(self): self.hoard = np.ones(600 * 2**20, np.uint8); time.sleep(600)
"""


@pytest.fixture
def spec(scenes, old_python):
    Path("mine.py").write_text(TRACKER)
    return f"mine.py:Mine,python={old_python}"


def run(spec, *options, sequences="c", status=0):
    chosen = [word for name in sequences for word in ("--sequence", name)]
    command = ["run", "--tracker", spec, "--name", "mine", "--dataset", "scenes", *chosen]
    return cli(*command, "--jobs", 1, *options, status=status)


def test_trackers_in_two_pythons_run_in_one_command(spec, old_python):
    Path("new.py").write_text(TRACKER.replace("< (3, 9)", "> (3, 9)"))
    other = ["--tracker", f"new.py:Mine,shift=5,python={sys.prefix}", "--name", "new"]
    scores = csv_rows(run(spec, *other, "--format", "csv").stdout)
    distances = [float(scores[name, "ALL"]["mean_distance"]) for name in ("mine", "new")]
    assert distances == [0, 5]
    code = "import numpy, platform; print(platform.python_version(), numpy.__version__)"
    expected = subprocess.check_output([old_python, "-c", code], text=True).split()
    versions = json.loads(Path("results/scenes/mine/c.json").read_text())["versions"]
    assert [versions["python"], versions["numpy"]] == expected


@pytest.mark.parametrize(
    ("fault", "guard", "message"),
    [
        ("raises", [], "ZeroDivisionError: research code"),
        ("segfaults", [], "SIGSEGV"),
        ("hangs", ["--timeout", 3], "No answer in 3 s"),
        ("hogs", ["--memory-limit", 0.5], "Out of memory"),
    ],
)
def test_the_guards_hold_and_show_the_trackers_own_lines(spec, fault, guard, message):
    said = run(f"{spec},fault={fault}", *guard, status=1).stderr
    assert "failed at frame 4" in said and message in said and f"in {fault}" in said
    assert "guest.py" not in said


def test_every_sequence_starts_from_the_seed_and_a_fresh_module(spec):
    run(f"{spec},noise=true", sequences="ac")
    a, c = (text.splitlines() for text in stored_boxes(Path("results")).values())
    assert a[:8] == c
    assert float(c[1].split(",")[1]) == pytest.approx(5 + 0.548814 + 0.844422, abs=1e-3)


def test_its_files_and_its_late_frames_are_checked_before_reuse(spec, monkeypatch):
    Path("config.json").write_text("{}")
    run(spec)
    assert "1 of 1 run already stored" in run(spec).stderr
    monkeypatch.setenv("LATE", "3")
    said = run(spec, status=1).stderr
    assert "these differ: $LATE" in said and "other boxes on c, from frame 7" in said
    Path("config.json").write_text("[]")
    Path("mine.py").write_text(TRACKER + "EDITED = 1")
    assert "Files: mine.py, config.json" in run(spec, status=1).stderr


def test_track_and_create_tracker_take_it(spec):
    frames = list(map(square_frame, square_boxes(3)))
    assert trackbench.track(frames, (2, 5, 10, 10), f"{spec},shift=1").x.tolist() == [2, 4, 5]
    tracker = create_tracker(spec)
    tracker.init(frames[0], (2, 5, 10, 10))
    large = np.pad(frames[2], [(0, 700), (100, 1100), (0, 0)])
    assert tracker.update(large).box == (104, 5, 10, 10)
    tracker.close()


def test_tune_takes_it(spec):
    command = ["tune", "--tracker", f"{spec},shift=5", "--dataset", "scenes", "--jobs", 1]
    printed = cli(*command, "--search", "shift=0,0.0", "--trials", 1).stdout
    assert printed.endswith(f"Best spec: {spec},shift=0\n")


def test_stress_takes_it(spec):
    write_scenes(Path("long"), {"s": 20})
    table = trackbench.stress(spec, "long", attributes="motion_change-1", frames=20, jobs=1)
    assert set(table.success_auc.round(6)) == {round(20 / 21, 6)} and set(table.change) == {0}


def test_its_opencv_keeps_to_the_threads_asked_for(scenes):
    Path("mine.py").write_text(
        "import cv2\nclass Mine:\n def init(self, frame, box): pass\n"
        " def update(self, frame): return cv2.getNumThreads(), 1, 5, 5"
    )
    run(f"mine.py:Mine,python={sys.prefix}", "--threads", 3)
    assert Path("results/scenes/mine/c.txt").read_text().endswith("3,1,5,5\n")


def test_a_subclass_of_our_tracker_needs_no_install_there(scenes, old_python):
    Path("mine.py").write_text(
        "from trackbench import Estimate, Tracker\n"
        "class Mine(Tracker):\n"
        "    def init(self, frame, box, mask=None): self.area = int(mask.sum())\n"
        "    def update(self, frame): return Estimate(None, self.area, frame[..., 0] > 0)\n"
    )
    first, second = map(square_frame, square_boxes(2))
    tracker = create_tracker(f"mine.py:Mine,python={old_python}")
    tracker.init(first, (2, 5, 10, 10), mask=first[..., 0] > 0)
    answer = tracker.update(second)
    assert answer.confidence == 100
    np.testing.assert_equal(answer.mask, second[..., 0] > 0)
    tracker.close()


def test_a_python_that_cannot_serve_is_explained(tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    too_old = tmp_path / "python3.6"
    code = "import runpy, sys; sys.version_info = (3, 6); "
    code += "runpy.run_path(sys.argv[1], None, '__main__')"
    too_old.write_text(f'#!/bin/sh\nexec {sys.executable} -c "{code}" "$@"\n')
    too_old.chmod(0o755)
    for name, message in {
        "nowhere": "is no Python",
        "bare": "no NumPy",
        too_old: "too old",
    }.items():
        with pytest.raises(UsageError, match=message):
            create_tracker(f"mine.py:Mine,python={tmp_path / name}")
