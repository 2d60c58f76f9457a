"""Changes that no file shows, changed frames, and what `--overwrite` leaves."""

import json
import shutil
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from inprocess import in_process  # noqa: F401
from scenes import cli, csv_rows, fake, square_boxes, stored_boxes, write_frames, write_scenes

import trackbench
from trackbench.protocols import DEFAULT, Start
from trackbench.results.run import Provenance, Record, Run, RunKey
from trackbench.results.store import Results
from trackbench.running.staleness.replay import Replay
from trackbench.running.workers.job import Job, Outcome, TrackerSetup

pytestmark = pytest.mark.usefixtures("in_process")
ADDED_KEYS = {"version", "frames_digest", "conditions", "definition", "files", "outputs", "folders"}
ADDED_KEYS |= {"given", "variables"}


def run(*options, spec="Drifting", status=0):
    command = ["run", "--tracker", fake(spec), "--name", "mine", "--dataset", "scenes"]
    return cli(*command, *options, status=status).stderr


def counted_sequences():
    return list(trackbench.score(by="sequence").sequence[1:])


@pytest.mark.parametrize(
    ("spec", "options"),
    [
        ("Drifting", []),
        ("Drifting", ["--protocol", "reset"]),
        ("Drifting", ["--protocol", "multistart"]),
        ("Drifting", ["--protocol", "realtime", "--fps", 1000]),
        ("Drifting,jitter=0.3", []),
    ],
)
def test_a_replay_passes_the_same_tracker_and_stops_another(scenes, monkeypatch, spec, options):
    clock = SimpleNamespace(perf_counter=count(step=0.0025).__next__)  # too slow for 1000 fps
    monkeypatch.setattr("trackbench.protocols.loop.time", clock)
    write_scenes(scenes, {"a": 40})
    options = [*options, "--sequence", "a"]
    monkeypatch.setenv("STEP", "-2")
    run(*options, spec=spec)
    if "multistart" in options:  # leave the run that goes backwards
        Results().dataset(scenes).remove("mine", RunKey("a", "multistart", 0))
    monkeypatch.setenv("STEP", "2")
    assert "it now gives other boxes on a" in run(*options, spec=spec, status=1)
    monkeypatch.setenv("STEP", "-2")
    assert "already stored" in run(*options, spec=spec)


@pytest.mark.parametrize(
    ("then", "now", "shift", "agrees"),
    [
        (("cpu", "x"), ("cpu", "x"), 0.05, False),
        (("cuda", "x"), ("cuda", "x"), 0.05, True),
        (("cuda", "x"), ("cuda", "x"), 0.5, False),
        (("cuda", "x"), ("cpu", "y"), 0.5, True),
        (("cuda", "x"), ("cpu", "y"), 3, False),
    ],
)
def test_rounding_is_allowed_only_where_it_can_differ(then, now, shift, agrees):
    then, now = (Provenance(device=device, hardware=name) for device, name in (then, now))
    boxes, states, times = square_boxes(20), np.array([1] + [3] * 19), np.full(20, 0.01)
    stored = Run(Record("t", RunKey("a"), 0, "", then, ""), boxes, states, times, times)
    setup = TrackerSetup("t", None, 0, "cpu", 1)
    job = Job(setup, "", "", RunKey("a"), DEFAULT, Start(0), 20, 0, "", "")
    replay = Replay(stored, job, now)
    rows = np.column_stack([states, boxes + shift, times, times])[: replay.job.length]
    outcome = Outcome({"rows": rows.tobytes()})
    assert (replay.disagreement(outcome, lambda: outcome) is None) == agrees


def test_overwrite_keeps_other_runs_in_the_score_only_if_the_replay_agrees(scenes, monkeypatch):
    run()
    run("--sequence", "b", "--overwrite")
    assert counted_sequences() == ["a", "b", "c"]
    monkeypatch.setenv("STEP", "2")
    run("--sequence", "b", "--overwrite")
    assert counted_sequences() == ["b"]
    assert "2 runs from before a change" in run(status=1)
    monkeypatch.delenv("STEP")
    run("--sequence", "b", "--overwrite")
    assert counted_sequences() == ["a", "b", "c"]


@pytest.mark.parametrize(("step", "kept"), [("1", True), ("2", False)])
def test_an_interrupted_overwrite_resumes_if_nothing_changed(scenes, monkeypatch, step, kept):
    write = trackbench.results.store.DatasetResults.write

    def write_and_stop(*arguments):
        write(*arguments)
        raise KeyboardInterrupt

    run()
    with monkeypatch.context() as patch:
        patch.setattr("trackbench.results.store.DatasetResults.write", write_and_stop)
        run("--overwrite", status=1)
    assert counted_sequences() == ["a"] and len(stored_boxes(Path("results"))) == 3
    monkeypatch.setenv("STEP", step)
    assert ("1 of 3 runs already stored" in run("--overwrite")) == kept
    assert counted_sequences() == ["a", "b", "c"]
    assert "already stored" not in run("--overwrite")


def test_runs_on_frames_that_were_replaced_count_no_more(scenes):
    run("--repeats", 2)
    for name in "ab":  # past the frames of `c`, and with no effect on this tracker's boxes
        write_frames(scenes / name, [np.array([30, 30, 9, 15])], first=10)
    assert "the frames changed for a, b" in run(status=1)
    run("--sequence", "a", "--overwrite")
    assert counted_sequences() == ["a", "c"]
    assert "3 runs of mine from before" in cli("score").stdout


def test_runs_of_the_first_release_resume_if_whole_replays_agree(scenes, monkeypatch):
    write_scenes(scenes, {"a": 40})
    monkeypatch.setenv("FROM", "35")
    run("--sequence", "a", "--sequence", "b")
    for path in Path("results/scenes/mine").glob("*.json"):
        record = json.loads(path.read_text()) | {"code": "another method's"}
        path.write_text(json.dumps({k: v for k, v in record.items() if k not in ADDED_KEYS}))
    monkeypatch.setenv("STEP", "2")
    assert "other boxes" in run(status=1)
    monkeypatch.delenv("STEP")
    assert "2 of 3 runs already stored" in run()
    assert counted_sequences() == ["a", "b", "c"]


def test_the_stored_runs_of_the_first_release_resume(tmp_path):
    results = shutil.copytree(Path(__file__).parents[1] / "fixtures/format-1", tmp_path / "results")
    spec = json.loads((results / "demo/template/vanish.json").read_text())["spec"]
    spec = str(Path(__file__).parents[2] / "docs/examples" / Path(spec).name)
    where = ["--dataset", "demo", "--sequence", "vanish", "--results", results]
    assert (
        "1 of 1 run already stored"
        in cli("run", "--tracker", spec, "--name", "template", *where).stderr
    )


def test_a_run_on_one_sequence_shrinks_no_other_trackers_scores(scenes):
    run()
    trackbench.run(fake("Still"), scenes, names="still", sequences="b")
    rows = csv_rows(Path("results/scenes/scores.csv").read_text())
    assert rows.keys() == {
        *(("mine", n) for n in ("ALL", *"abc")),
        ("still", "ALL"),
        ("still", "b"),
    }
    assert rows["mine", "ALL"]["coverage"] == "3 of 3"
