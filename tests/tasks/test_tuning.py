from pathlib import Path

import pytest
from inprocess import in_process  # noqa: F401
from scenes import cli, fake, square_boxes, write_boxes, write_scenes

from trackbench import UsageError, load_dataset
from trackbench.results.store import DatasetResults
from trackbench.tasks.run import Place
from trackbench.tasks.tune import hold_out, refuse_overlap


def test_the_search_never_sees_the_sequences_that_it_is_judged_on(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_scenes(Path("scenes"), {f"s{n}": 6 for n in range(8)})
    tune = ["tune", "--tracker", fake("Tunable"), "--dataset", "scenes", "--jobs", 1]
    result = cli(*tune, "--trials", 3, "--holdout", 0.75)
    assert "tuned is better than untuned on scenes (6 of 8)" in result.stdout
    assert abs(float(result.stdout.rpartition("shift=")[2])) < 4
    ran_on = [
        {path.stem for path in folder.glob("*.txt")}
        for folder in Path("results/tuning/scenes").glob("*Tunable*")
    ]
    assert sorted(map(len, ran_on)) == [2, 2, 8, 8]
    assert "holds no results" in cli("score", status=1).stderr


def test_a_named_search_and_a_separate_test_dataset(scenes):
    write_scenes(Path("other"), {"x": 5})
    tune = ["tune", "--tracker", fake("Exact,shift=3"), "--dataset", scenes, "--trials", 1]
    result = cli(*tune, "--search", "shift=0,0.0", "--test-dataset", "other")
    assert "on other (1 sequence)" in result.stdout and result.stdout.endswith("Exact,shift=0\n")
    assert "share videos" in cli(*tune, "--test-dataset", scenes, status=2).stderr
    assert "has no option 'size'" in cli(*tune, "--search", "size=1:2", status=2).stderr
    assert "Give weights a range" in cli(*tune, "--search", "weights", status=2).stderr


@pytest.mark.parametrize("search", ["rate=0:inf", "rate=-inf:1", "size=none:5"])
def test_a_range_needs_two_finite_ends(scenes, search):
    Path("loose.py").write_text("def make(rate: float = 1.0, size: int | None = None): ...")
    tune = ["tune", "--tracker", "loose.py:make", "--dataset", scenes, "--search", search]
    assert "each end must be a finite number" in cli(*tune, status=2).stderr


def test_targets_of_one_video_stay_on_one_side(tmp_path):
    files = {"Jogging/groundtruth_rect.1.txt": 307, "Jogging/groundtruth_rect.2.txt": 307}
    for file, rows in (files | {"Deer/groundtruth_rect.txt": 71}).items():
        write_boxes(tmp_path / "otb100" / file, square_boxes(rows))
    place = DatasetResults(tmp_path, load_dataset("otb100", tmp_path))
    for seed in range(5):
        sides = hold_out(Place(place, place.dataset.names), 0.5, seed)
        assert sorted(side.sequences for side in sides) == [["Deer"], ["Jogging-1", "Jogging-2"]]
    with pytest.raises(UsageError, match="Jogging-2"):
        refuse_overlap(Place(place, ["Jogging-1"]), Place(place, ["Jogging-2"]))


@pytest.mark.usefixtures("in_process")
def test_values_that_the_tracker_refuses_or_has_had_use_up_no_trial(scenes):
    tune = ["tune", "--tracker", fake("Picky"), "--dataset", scenes, "--trials", 4]
    log = cli(*tune).stderr
    shifts = {float(line.rpartition("=")[2]) for line in log.splitlines() if "Trial " in line}
    assert len(shifts) == 4 and min(shifts) >= 3
    log = cli(*tune, "--search", "shift=1,4,5").stderr
    assert "The search ends after 1 trial." in log and "shift is too low" in log
