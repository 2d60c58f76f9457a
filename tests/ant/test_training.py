from dataclasses import replace

import numpy as np
import pytest
import torch
from click.testing import CliRunner

from trackbench import TrackbenchError, UsageError, create_tracker
from trackbench_ant.devices import Compute
from trackbench_ant.network import ATTRIBUTES
from trackbench_ant.stem import find_stem, load_stem
from trackbench_ant.training import episodes, stages
from trackbench_ant.training.command import train
from trackbench_ant.training.data import FrameChooser, find_videos
from trackbench_ant.training.stages import RECIPES, Trainer
from trackbench_ant.training.synthesis import altered_pixels, altered_view
from trackbench_ant.views import View


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(episodes, "EPISODES", 1)
    monkeypatch.setattr(stages, "REGION_PIXELS", 81)
    monkeypatch.setattr(stages, "TARGET_PIXELS", 32)


def command(*arguments):
    arguments = [*map(str, arguments), "--device", "cpu"]
    return CliRunner().invoke(train, arguments, catch_exceptions=False)


def trainer(root, report, recipe="default", **changes):
    settings = replace(RECIPES[recipe], **changes)
    stem = load_stem(find_stem(None))
    return Trainer(find_videos(root), stem, settings, Compute.choose("cpu"), report)


def test_the_command_is_seeded_and_its_weights_track(vot_root, tmp_path, scene, follow):
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        result = command(
            "--data", vot_root, "--output", tmp_path / name, "--iterations", 1, "--seed", seed
        )
    assert "2 sequences (12 frames) on cpu" in result.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b", "c"]
    a, b, c = ((tmp_path / name).read_bytes() for name in "abc")
    assert a == b
    assert a[-1000:] != c[-1000:]

    tracker = create_tracker(f"ant,preset=fast,weights={tmp_path / 'a'}", device="cpu")
    assert tracker.trained_on == {"vot2014/ball", "vot2014/fish1"}
    assert follow(tracker, [scene(200 + 5 * i) for i in range(5)])[1].min() > 0.7


@pytest.mark.parametrize("two_stage", [True, False])
def test_each_stage_changes_only_its_own_layers(vot_root, two_stage):
    changed = {}

    def snapshot():
        layers = {**subject._network.branches, "ensemble": subject._network.ensemble}
        return {name: next(layer.parameters()).clone() for name, layer in layers.items()}

    def report(stage, _):
        now = snapshot()
        changed[stage] = {name for name in now if not torch.equal(now[name], before[name])}
        before.update(now)

    subject = trainer(
        vot_root, report, branch_iterations=1, ensemble_iterations=1, two_stage=two_stage
    )
    before = snapshot()
    subject.train()

    in_stages = {f"stage 1: {name}": {name} for name in ATTRIBUTES} | {"stage 2": {"ensemble"}}
    assert changed == (in_stages if two_stage else {"whole": {*ATTRIBUTES, "ensemble"}})


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_training_lowers_the_loss(monkeypatch, vot_root, recipe):
    monkeypatch.setattr(episodes, "REAL_SHARE", 1)
    losses = []
    subject = trainer(vot_root, lambda _, loss: losses.append(loss), recipe, branch_iterations=30)
    subject.train_general_branch()
    assert np.mean(losses[-8:]) < 0.8 * np.mean(losses[:4])


def test_a_branchs_query_frames_all_have_its_attribute(vot_root):
    chooser, random = FrameChooser(find_videos(vot_root), "size_change"), np.random.default_rng(0)
    assert {query for _ in range(20) for query in chooser.draw(random, 3).queries} == {4, 5}


@pytest.mark.parametrize("attribute", ATTRIBUTES)
def test_every_attribute_can_be_synthesised(attribute):
    random, box = np.random.default_rng(0), torch.tensor([40.0, 40, 30, 30])
    image = torch.arange(3.0 * 81 * 81).view(3, 81, 81) % 255
    repainted = (altered_pixels(image, box, attribute, random) != image)[:, 25:55, 25:55].any()
    assert repainted or altered_view(View(), attribute, random) != View()


def test_videos_that_are_in_otb_are_left_out(real_data):
    root = real_data("vot2014/car", "vot2014/hand1")
    names = {video.name for video in find_videos(root)}
    assert "vot2014/hand1" in names
    assert "vot2014/car" not in names


def test_a_failed_training_leaves_no_file_and_existing_weights_are_kept(vot_root, tmp_path):
    output = tmp_path / "mine"
    with pytest.raises(TrackbenchError, match="No training frame has the attribute occlusion"):
        command("--data", vot_root, "--output", output, "--recipe", "paper", "--iterations", 1)
    assert not list(tmp_path.iterdir())

    output.write_text("precious")
    with pytest.raises(UsageError, match="--overwrite"):
        command("--data", vot_root, "--output", output)
    with pytest.raises(TrackbenchError, match="Cannot write"):
        command("--data", vot_root, "--output", output / "inside")
    assert output.read_text() == "precious"


def test_wrong_data_is_refused(vot_root, tmp_path):
    with pytest.raises(TrackbenchError, match="nothing to train on"):
        command("--data", tmp_path, "--output", tmp_path / "out")
    with pytest.raises(UsageError, match="vot2014/bal"):
        command("--data", vot_root, "--output", tmp_path / "out", "--leave-out", "vot2014/bal")
