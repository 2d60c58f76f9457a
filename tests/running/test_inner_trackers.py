"""A tracker that runs another is made of that one too."""

import json
from pathlib import Path

import pytest
from scenes import cli, install_package

import trackbench

GUIDE = """
from pathlib import Path
import trackbench

RUNS = []

class Guide(trackbench.Tracker):
    weight_files = (Path("guide.weights").absolute(),)

    def init(self, frame, box):
        RUNS.append(box)
        assert len(RUNS) == 1, "an earlier run's state is still here"

    def update(self, frame):
        return RUNS[0]
"""
OUTER = """
import trackbench

class Outer(trackbench.Tracker):
    isolated = True

    def __init__(self, options=None, *, seed=0, device="auto"):
        super().__init__(options, seed=seed, device=device)
        self.inner_trackers = (trackbench.create_tracker("mine"),)

    def init(self, frame, box):
        self.inner_trackers[0].init(frame, box)

    def update(self, frame):
        return self.inner_trackers[0].update(frame)
"""


@pytest.fixture
def site(scenes, monkeypatch):
    """Where the guide is installed."""
    site = Path("site-packages").absolute()
    install_package(site, monkeypatch, "trackbench.trackers", "mine = my_guide:Guide", GUIDE)
    Path("guide.weights").write_text("first")
    Path("outer.py").write_text(OUTER)
    return site


@pytest.mark.parametrize("spec", ["outer.py:Outer", "outer.py:Outer,colour=bgr"])
def test_an_installed_inner_tracker_counts_in_the_version_and_starts_clean(scenes, site, spec):
    chosen = ["--sequence", "a", "--sequence", "b", "--jobs", 1]
    cli("run", "--tracker", spec, "--name", "led", "--dataset", scenes, *chosen)
    for name in "ab":
        record = json.loads(Path(f"results/scenes/led/{name}.json").read_text())
        assert [Path(path).name for path in record["weights"]] == ["guide.weights"]
        assert str(site / "my_guide.py") in record["files"]


def test_track_takes_a_tracker_whose_inner_one_is_not_isolated(scenes, site):
    assert trackbench.track(scenes / "c", (2, 5, 10, 10), "outer.py:Outer").x.tolist() == [2] * 8
