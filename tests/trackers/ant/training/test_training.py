import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from click.testing import CliRunner

import trackbench
from trackbench import TrackbenchError, UsageError, create_tracker
from trackbench_ant.network.branches import ATTRIBUTES
from trackbench_ant.network.files import SHIPPED
from trackbench_ant.network.weight_files import load_weights
from trackbench_ant.runtime.devices import Compute
from trackbench_ant.training import episodes, stages
from trackbench_ant.training.command import train
from trackbench_ant.training.data import FrameChooser, find_videos
from trackbench_ant.training.episodes import Episodes, Lesson
from trackbench_ant.training.losses import invariance_loss
from trackbench_ant.training.stages import RECIPES, Trainer
from trackbench_ant.training.stills import Library, Still


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(stages, "EPISODES", 1)
    monkeypatch.setattr(stages, "NEW_EPISODES", 0)
    monkeypatch.setattr(episodes, "SIDE", 81)
    monkeypatch.setattr(episodes, "TARGET_PIXELS", (30, 32))


def command(*arguments):
    arguments = [*map(str, arguments), "--device", "cpu"]
    return CliRunner().invoke(train, arguments, catch_exceptions=False)


@pytest.fixture
def trainer(vot_root, stem):
    def create(report, iterations, recipe="default", **changes):
        counts = dict.fromkeys(RECIPES[recipe].iterations, iterations)
        settings = replace(RECIPES[recipe], iterations=counts, **changes)
        return Trainer(find_videos(vot_root), stem, settings, Compute(torch.device("cpu")), report)

    return create


def test_the_command_is_seeded_and_its_weights_track(vot_root, tmp_path, scene, follow):
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        result = command(
            "--data", vot_root, "--output", tmp_path / name, "--iterations", 1, "--seed", seed
        )
    assert "3 sequences (18 frames) on cpu" in result.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b", "c"]
    a, b, c = ((tmp_path / name).read_bytes() for name in "abc")
    assert a == b
    assert a[-1000:] != c[-1000:]

    spec = f"ant,preset=fast,precision=float32,fit_box=false,weights={tmp_path / 'a'}"
    tracker = create_tracker(spec, device="cpu")
    assert tracker.trained_on == {"vot2014/ball", "vot2014/fish1", "davis2016/dog"}
    assert follow(tracker, [scene(200 + 5 * i) for i in range(5)])[1].min() > 0.7


@pytest.mark.parametrize("two_stage", [True, False])
def test_each_stage_changes_only_its_own_layers(trainer, two_stage):
    changed = {}

    def snapshot():
        network = subject.network
        heads = {f"{name} head": head for name, head in network.heads.items()}
        layers = {**network.branches, **heads, "ensemble": network.ensemble}
        return {name: next(layer.parameters()).clone() for name, layer in layers.items()}

    def report(stage, _):
        now = snapshot()
        changed[stage] = {name for name in now if not torch.equal(now[name], before[name])}
        before.update(now)

    subject = trainer(report, 1, two_stage=two_stage)
    before = snapshot()
    subject.train()

    in_stages = {f"stage 1: {name}": {name, f"{name} head"} & set(before) for name in ATTRIBUTES}
    expected = in_stages | {"stage 2": {"ensemble"}} if two_stage else {"whole": set(before)}
    assert changed == expected


@pytest.mark.parametrize(
    ("recipe", "attribute"),
    [("default", "illum_change"), ("default", "size_change"), ("paper", "size_change")],
)
def test_training_lowers_the_loss(trainer, recipe, attribute):
    losses = []
    trainer(lambda _, loss: losses.append(loss), 25, recipe).train_branch(attribute)
    assert np.mean(losses[-6:]) < 0.8 * np.mean(losses[:3])


def test_a_branchs_later_frames_all_have_its_attribute(vot_root):
    chooser, random = FrameChooser(find_videos(vot_root), "size_change"), np.random.default_rng(0)
    assert {index for _ in range(20) for index in chooser.draw(random, 4)[1][1:]} == {4, 5}


def stream(root, attribute, chance):
    lesson = Lesson(attribute, {attribute: chance}, shift=0.1, growth=0.1)
    return Episodes(Library(find_videos(root)), lesson, np.random.default_rng(0))


@pytest.mark.parametrize("attribute", ATTRIBUTES)
def test_every_attribute_changes_the_later_pictures_but_not_the_first(vot_root, attribute):
    plain, altered = (stream(vot_root, attribute, chance).draw() for chance in (0, 1))
    same = [np.array_equal(a.image, b.image) for a, b in zip(plain, altered, strict=True)]
    assert same == [True, False, False, False]


@pytest.mark.parametrize("attributes", [{"motion_change"}, {"size_change"}, {"occlusion"}])
def test_a_pasted_object_is_where_its_box_says_and_as_visible(vot_root, attributes):
    mask = np.pad(np.full((30, 50), 255, np.uint8), 10)
    corners = np.array([(9.5, 9.5), (59.5, 9.5), (9.5, 39.5), (59.5, 39.5)])
    still = Still(np.full((50, 70, 3), (0, 255, 0), np.uint8), corners, mask)
    subject, black = stream(vot_root, "occlusion", 0), np.zeros((99, 99, 3), np.uint8)
    for _ in range(10):
        plain = {"colours": np.eye(3), "slack": np.zeros((2, 2)), "detail": 9, "backdrop": black}
        setting = subject._setting(pasted=True)._replace(**plain)
        image, box, _, visibility, _ = subject._picture(still, setting, attributes, [])
        is_green = np.abs(image - np.array([0, 255, 0])).sum(axis=2) < 60
        if "occlusion" not in attributes:
            points = np.argwhere(is_green)[:, ::-1]
            middle = (points.min(axis=0) + points.max(axis=0)) / 2
            assert middle == pytest.approx(box[:2], abs=2)
            assert np.ptp(points, axis=0) == pytest.approx(box[2:], abs=7)
        assert visibility == 1 or "occlusion" in attributes
        assert visibility < 0.7 or is_green.sum() > 0.3 * box[2:].prod()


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
    with pytest.raises(TrackbenchError, match="No sequence"):
        command("--data", tmp_path, "--output", tmp_path / "out")
    with pytest.raises(UsageError, match="vot2014/bal"):
        command("--data", vot_root, "--output", tmp_path / "out", "--leave-out", "vot2014/bal")


def test_fine_tuning_goes_on_from_the_weights_and_flags_the_clips(vot_root, tmp_path):
    clips, first, second = tmp_path / "clips", tmp_path / "first", tmp_path / "second"
    shutil.copytree(vot_root / "vot2014" / "ball", clips / "mine")
    command("--data", clips, "--start-from", "default", "--output", first, "--iterations", 1)
    command("--data", clips, "--start-from", first, "--output", second, "--iterations", 1)

    (shipped, before), (tuned, after) = map(load_weights, (SHIPPED / "default.safetensors", second))
    assert after.sequences == [*before.sequences, "clips/mine"]
    torch.testing.assert_close(tuned.factorisation, shipped.factorisation, atol=0, rtol=0)
    for ours, theirs in zip(tuned.network.parameters(), shipped.network.parameters(), strict=True):
        assert (ours - theirs).abs().max() < 0.01
    assert not torch.equal(tuned.network.ensemble.weight, shipped.network.ensemble.weight)

    spec = f"ant,precision=float32,augment=false,weights={second}"
    table = trackbench.run(spec, clips, results=tmp_path / "results", device="cpu")
    assert "trained on" in table["flags"].item()


def test_a_root_of_test_benchmarks_is_not_taken_for_clips(vot_root, tmp_path):
    shutil.copytree(vot_root / "vot2014" / "ball", tmp_path / "vot_tir" / "birds")
    with pytest.raises(UsageError, match="only test benchmarks"):
        find_videos(tmp_path)
    assert [video.name for video in find_videos(tmp_path / "vot_tir")] == ["vot_tir/birds"]


def test_the_invariance_loss_ignores_an_offset_but_not_a_change_of_pattern():
    maps = torch.randn(4, 9, 9, 8, generator=torch.Generator().manual_seed(0))
    assert invariance_loss(maps, maps[1:] + 3) < 1e-6
    assert invariance_loss(maps, -maps[1:]).item() == pytest.approx(2)
