"""Several datasets, grids, gates, debugging, and trackers that come from a notebook."""

import os
import subprocess
from pathlib import Path

import pytest
from inprocess import in_process  # noqa: F401
from scenes import cli, fake, start, stored_boxes, write_scenes

import trackbench
from trackbench import TrackbenchError, UsageError
from trackbench.running.sending import Entrant

CELL = """
import dataclasses, re
import numpy as np
import trackbench

SHIFT, TABLE, WORDS = {shift}, np.arange({size}), {{"a", re.compile("b")}}

def moved(box):
    return box._replace(x=box.x + SHIFT + 0 * len(TABLE) * len(WORDS))

class Mine(trackbench.Tracker):
    @dataclasses.dataclass(frozen=True)
    class Options:
        crash: bool = False
    def init(self, frame, box):
        self.box = type(self).first_box = box
    def update(self, frame):
        if self.options.crash:
            __import__("os")._exit(3)
        self.box = moved(self.box)
        return self.box

def build():
    return Mine()

class Plain:
    def __init__(self): Plain.model = object()
    def init(self, frame, box): pass
    def update(self, frame): return None
"""


def cell(number=1, shift=1, size=3):
    names = {"__name__": "__main__"}
    exec(
        compile("\n" * number + CELL.format(shift=shift, size=size), f"<cell {number}>", "exec"),
        names,
    )
    return names


def test_a_class_from_a_cell_runs_under_the_guards_and_the_staleness_checks(scenes, capfd):
    def run(tracker, **options):
        return trackbench.run(tracker, scenes, sequences="c", jobs=1, **options)

    table = run(cell()["Mine"], grid={"crash": [False, True]})
    assert ["failed" in flags for flags in table["flags"]] == [False, True]
    assert table.pascal[0] == 1
    run(cell(number=2)["Mine"], grid="crash=false")
    assert "1 of 1 run already stored" in capfd.readouterr().err
    with pytest.raises(TrackbenchError, match="code changed"):
        run(cell(size=4)["Mine"], grid="crash=false")
    assert set(run([cell()["Plain"], cell()["build"]]).tracker) == {"Plain", "build"}


def test_a_definition_changes_with_code_and_values_and_not_with_its_cell():
    def definition(**how):
        return Entrant.of(cell(**how)["build"]).restored()[1]

    assert definition() == definition(number=7)
    assert len({definition(), definition(shift=2), definition(size=4)}) == 3


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"trackers": 3}, "A tracker is a spec"),
        ({"trackers": []}, "at least one tracker"),
        ({"trackers": cell()["Mine"]()}, "pass its class"),
        ({"trackers": lambda unsent=(n for n in ()): None}, "cannot be sent"),
        ({"trackers": [cell()["Mine"], cell(shift=2)["Mine"]]}, "Two trackers are called Mine"),
        ({"dataset": 3}, "dataset"),
        ({"dataset": []}, "at least one dataset"),
        ({"repeat": 2}, "argument 'repeat'. It takes .* repeats,"),
        ({"repeats": "2"}, "whole number"),
        ({"timeout": None}, "a number"),
        ({"by": "video"}, "by must be .* not 'video'"),
        ({"fail_under": 50}, "fractions"),
        ({"grid": "shift"}, "OPTION=A,B"),
        ({"grid": ["shift=1", "shift=2"]}, "twice"),
        ({"grid": {"a": range(40), "b": range(40)}}, "limit"),
        ({"trackers": "dnf,a=1", "grid": "a=1,2"}, "so does --grid"),
        ({"dataset": ["scenes", "demo"], "sequences": "a"}, "demo .* has no sequence 'a'"),
    ],
)
def test_a_wrong_argument_gets_our_own_error_before_any_work(scenes, wrong, message):
    with pytest.raises(UsageError, match=message):
        trackbench.run(**{"trackers": fake("Exact"), "dataset": scenes} | wrong)
    assert not Path("results").exists()


@pytest.mark.usefixtures("in_process")
def test_a_grid_runs_every_combination_on_every_dataset(scenes):
    write_scenes(Path("other"), {"x": 5, "y": 5})
    datasets = ["--dataset", scenes, "--dataset", "other", "--sequence", "a", "--sequence", "x"]
    grid = ["--grid", "sure=yes,no", "--grid", "shift=0,2", "--device", "mps"]
    log = cli("run", "--tracker", fake("Exact"), "--name", "e", *datasets, *grid).stderr
    assert log.count(" runs on ") == 4
    assert set(stored_boxes(Path("results"))) == {
        f"{dataset}/e,shift={shift},sure={sure}/{sequence}.txt"
        for dataset, sequence in (("scenes", "a"), ("other", "x"))
        for shift in (0, 2)
        for sure in ("yes", "no")
    }
    assert set(trackbench.score(trackers="e,shift=2*").tracker) == {
        "e,shift=2,sure=no",
        "e,shift=2,sure=yes",
    }


@pytest.mark.usefixtures("in_process")
def test_a_point_that_the_tracker_refuses_does_not_stop_the_grid(scenes):
    command = ["run", "--tracker", fake("Picky"), "--name", "p", "--dataset", scenes]
    said = cli(*command, "--sequence", "c", "--grid", "shift=1,4", status=1).stderr
    assert "p,shift=1 was not run" in said and "shift is too low" in said
    assert list(stored_boxes(Path("results"))) == ["scenes/p,shift=4/c.txt"]


@pytest.mark.usefixtures("in_process")
def test_gates_apply_to_each_dataset(scenes):
    datasets = [write_scenes(Path("short"), {"x": 2}), scenes]
    trackbench.run(fake("Exact"), datasets, names="release", fail_under={"fps": 0.01})
    for gate in ({"fail_under": 0.7}, {"baseline": "rel*", "max_drop": 0.3}):
        with pytest.raises(TrackbenchError, match=r"^FAIL: still .* scenes") as failure:
            trackbench.run(fake("Still"), datasets, names="still", **gate)
        assert "short" not in str(failure.value)


@pytest.mark.usefixtures("in_process")
def test_stale_results_on_one_dataset_do_not_stop_the_next(scenes):
    write_scenes(Path("other"), {"x": 5})
    trackbench.run(fake("Exact"), scenes, names="e")
    with pytest.raises(TrackbenchError, match="option shift changed"):
        trackbench.run(fake("Exact,shift=1"), [scenes, "other"], names="e")
    assert "other/e/x.txt" in stored_boxes(Path("results"))


@pytest.mark.usefixtures("in_process")
def test_the_convention_is_said_once(scenes):
    write_scenes(Path("other"), {"x": 5})
    datasets = ["--dataset", scenes, "--dataset", "other"]
    log = cli("run", "--tracker", fake("Plain,colour=bgr"), "--name", "p", *datasets).stderr
    assert log.count("p uses ") == 1 and "BGR" in log


def test_debug_stops_at_a_breakpoint_in_the_commands_own_process(scenes):
    Path("mine.py").write_text(
        "import os\nclass Mine:\n def init(self, frame, box): breakpoint()\n"
        " def update(self, frame): return None\n"
    )
    command = ["run", "--tracker", "mine.py:Mine", "--dataset", scenes, "--debug"]
    process = start(*command, stdin=subprocess.PIPE, env=os.environ | {"PYTHONBREAKPOINT": ""})
    printed, log = process.communicate("p ('pid', __import__('os').getpid())\nc\nq\ny\n")
    assert f"('pid', {process.pid})" in printed
    assert "Stopped" in log and "Traceback" not in log


@pytest.mark.usefixtures("in_process")
def test_a_debugged_run_has_no_speed_and_never_stands_in_for_a_real_one(scenes, monkeypatch):
    def run(**options):
        return trackbench.run(fake("Drifting"), scenes, names="mine", **options)

    assert run(debug=True).fps.isna().all()
    assert run().fps[0] > 0
    real = stored_boxes(Path("results"))
    monkeypatch.setenv("STEP", "5")
    assert run(debug=True).pascal[0] < 0.5
    assert stored_boxes(Path("results")) == real
