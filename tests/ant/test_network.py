import json

import pytest
import torch
from safetensors.torch import load_file, save_file

from trackbench import TrackbenchError, create_tracker
from trackbench_ant import stem as stem_module
from trackbench_ant.network import AttributeNetwork, Branch
from trackbench_ant.stem import find_stem, load_stem
from trackbench_ant.training.data import LEFT_OUT
from trackbench_ant.weightfiles import SHIPPED, load_weights


def test_branches_side_by_side_give_each_branchs_own_output():
    branches = list(AttributeNetwork().branches.values())
    maps = torch.rand(2, 448, 7, 7)
    expected = torch.cat([branch(maps) for branch in branches], dim=1)
    torch.testing.assert_close(Branch.side_by_side(branches)(maps), expected)


def test_one_region_alone_gets_the_features_that_it_gets_in_a_batch():
    stem, images = load_stem(find_stem(None)), 255 * torch.rand(2, 3, 65, 65)
    for alone, batched in zip(stem(images[:1]), stem(images), strict=True):
        torch.testing.assert_close(alone, batched[:1], atol=1e-4, rtol=0)


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_shipped_weights_are_small_and_record_a_training_without_otb(recipe):
    path = SHIPPED / f"{recipe}.safetensors"
    _, record = load_weights(path)

    assert path.stat().st_size < 10e6
    assert record.settings["two_stage"]
    assert record.settings["branch_iterations"] >= 200
    assert record.settings["synthesise"] == (recipe == "default")
    assert len(record.sequences) == 22
    for edition, name in (sequence.split("/") for sequence in record.sequences):
        assert name not in LEFT_OUT[edition].split()


def test_without_the_stem_it_says_so_and_stops(monkeypatch):
    def unreachable(*_):
        raise ConnectionError

    monkeypatch.setattr(stem_module, "hf_hub_download", unreachable)
    with pytest.raises(TrackbenchError, match=r"resnet18\.tv_in1k.*stem=FILE"):
        create_tracker("ant")


def test_a_stem_file_is_used_without_the_hub_but_only_with_its_own_weights(monkeypatch, tmp_path):
    own = find_stem(None)
    monkeypatch.delattr(stem_module, "hf_hub_download")
    assert own in create_tracker(f"ant,stem={own}").weight_files

    tensors = load_file(own)
    save_file(tensors | {"conv1.weight": -tensors["conv1.weight"]}, tmp_path / "other")
    with pytest.raises(TrackbenchError, match="trained on another stem"):
        create_tracker(f"ant,stem={tmp_path / 'other'}")


@pytest.mark.parametrize("option", ["weights", "stem"])
@pytest.mark.parametrize("content", ["pickle", "other tensors", "empty", "missing"])
def test_a_wrong_file_is_refused_by_name(tmp_path, option, content):
    path = tmp_path / "mine.safetensors"
    if content == "pickle":
        torch.save(AttributeNetwork().state_dict(), path)
    elif content == "other tensors":
        save_file({"a": torch.ones(1)}, path)
    elif content == "empty":
        path.touch()
    with pytest.raises(TrackbenchError, match=r"mine\.safetensors"):
        create_tracker(f"ant,{option}={path}")


def test_weights_of_a_newer_format_are_refused(tmp_path):
    header = {"trackbench_ant": json.dumps({"format_version": 2})}
    save_file({"a": torch.ones(1)}, tmp_path / "new", header)
    with pytest.raises(TrackbenchError, match=r"format 2.*Upgrade"):
        load_weights(tmp_path / "new")


def test_weights_of_format_1_open_whole(tmp_path):
    """The layout is spelled out, so that a change to the network cannot orphan users' files."""
    layers = {
        "common.0": (32, 448, 1, 1),
        "square_flow.0.0": (16, 32, 1, 1),
        "square_flow.1.0": (16, 16, 3, 3),
        "cascade_flow.0.0": (16, 32, 1, 1),
        "cascade_flow.1.0": (16, 16, 1, 3),
        "cascade_flow.2.0": (16, 16, 3, 1),
    }
    branches = ["motion_change", "camera_motion", "illum_change", "occlusion", "size_change"]
    shapes = {f"branches.{b}.{name}": shape for b in branches for name, shape in layers.items()}
    tensors = {}
    for name, shape in (shapes | {"ensemble": (64, 160, 1, 1)}).items():
        tensors |= {f"{name}.weight": torch.rand(shape), f"{name}.bias": torch.rand(shape[0])}
    header = {"format_version": 1, "stem": "0f", "sequences": ["vot2014/ball"], "settings": {}}
    save_file(tensors, tmp_path / "old", {"trackbench_ant": json.dumps(header)})

    network, record = load_weights(tmp_path / "old")

    torch.testing.assert_close(dict(network.state_dict()), tensors, atol=0, rtol=0)
    assert (record.stem, record.sequences) == ("0f", ["vot2014/ball"])
