import json
import re
import shutil
import socket
import ssl

import huggingface_hub
import pandas as pd
import pytest
import torch
import torch.nn.functional as F
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from trackbench import TrackbenchError, create_tracker
from trackbench_ant.network.branches import AttributeNetwork, Branch
from trackbench_ant.network.files import SHIPPED, find_stem
from trackbench_ant.network.stem import Projection, Stages
from trackbench_ant.network.weight_files import load_weights
from trackbench_ant.training.data import LEFT_OUT


def test_branches_side_by_side_give_each_branchs_own_output():
    branches = list(AttributeNetwork(heads=False).branches.values())
    stages = Stages(torch.rand(2, 7, 7, 64), torch.rand(2, 7, 7, 128), torch.rand(2, 4, 4, 256))
    expected = torch.cat([branch(stages) for branch in branches], dim=3)
    torch.testing.assert_close(Branch.side_by_side(branches)(stages), expected, atol=1e-4, rtol=0)


def test_a_projection_is_a_convolution_of_the_joined_stages():
    """As it was when weights of format 1 were trained."""
    stages = Stages(torch.rand(2, 7, 7, 64), torch.rand(2, 7, 7, 128), torch.rand(2, 4, 4, 256))
    layer = Projection(8)
    first, second, third = (maps.permute(0, 3, 1, 2) for maps in stages)
    joined = torch.cat(
        [first, second, F.interpolate(third, 7, mode="bilinear", align_corners=True)], 1
    )
    expected = F.conv2d(12 * joined, layer.weight, layer.bias).permute(0, 2, 3, 1)
    torch.testing.assert_close(layer(stages), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_shipped_weights_are_small_and_record_a_training_without_otb(recipe):
    path = SHIPPED / f"{recipe}.safetensors"
    (network, factorisation), record = load_weights(path)

    assert path.stat().st_size < 10e6
    assert record.settings["two_stage"]
    assert record.settings["synthesise"] == (recipe == "default")
    assert bool(network.heads) == bool(factorisation) == (recipe == "default")
    for dataset, name in (sequence.split("/") for sequence in record.sequences):
        assert name not in LEFT_OUT[dataset].split()


def test_shipped_weights_have_seen_only_training_sequences(shared):
    splits = pd.read_csv(shared / "data" / "splits.csv").query("role == 'train'")
    _, record = load_weights(SHIPPED / "default.safetensors")
    videos = {re.sub(r"^(mot15/.*)-\d+$", r"\1", name) for name in record.sequences}
    assert videos == set(splits.dataset + "/" + splits.sequence)


def test_a_stem_that_was_fetched_once_is_found_without_asking_the_hub(monkeypatch):
    fetched, asked = find_stem(None), []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *where, **_: asked.append(where))
    monkeypatch.setattr(socket.socket, "send", lambda *what: asked.append(what))
    monkeypatch.setattr(ssl.SSLSocket, "send", lambda *what: asked.append(what))
    assert find_stem(None) == fetched
    assert not asked


def test_without_the_stem_it_says_so_and_stops(monkeypatch, tmp_path):
    def unreachable(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", unreachable)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(TrackbenchError, match=r"resnet18\.tv_in1k.*stem=FILE"):
        create_tracker("ant")


def test_a_stem_file_is_used_without_the_hub_but_only_with_its_own_weights(monkeypatch, tmp_path):
    own = find_stem(None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", None)
    assert own in create_tracker(f"ant,precision=float32,stem={own}").weight_files

    tensors = load_file(own)
    save_file(tensors | {"conv1.weight": -tensors["conv1.weight"]}, tmp_path / "other")
    with pytest.raises(TrackbenchError, match="trained on another stem"):
        create_tracker(f"ant,stem={tmp_path / 'other'}")


@pytest.mark.parametrize("option", ["weights", "stem"])
@pytest.mark.parametrize("content", ["pickle", "other tensors", "empty", "missing"])
def test_a_wrong_file_is_refused_by_name(tmp_path, option, content):
    path = tmp_path / "mine.safetensors"
    if content == "pickle":
        torch.save(AttributeNetwork(heads=False).state_dict(), path)
    elif content == "other tensors":
        save_file({"a": torch.ones(1)}, path)
    elif content == "empty":
        path.touch()
    with pytest.raises(TrackbenchError, match=r"mine\.safetensors"):
        create_tracker(f"ant,{option}={path}")


def test_weights_of_a_newer_format_are_refused(tmp_path):
    header = {"trackbench_ant": json.dumps({"format_version": 4})}
    save_file({"a": torch.ones(1)}, tmp_path / "new", header)
    with pytest.raises(TrackbenchError, match=r"format 4.*Upgrade"):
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

    (network, factorisation), record = load_weights(tmp_path / "old")

    assert not factorisation
    torch.testing.assert_close(dict(network.state_dict()), tensors, atol=0, rtol=0)
    assert (record.stem, record.sequences) == ("0f", ["vot2014/ball"])


def test_weights_of_format_1_track(scene, follow):
    path = SHIPPED / "paper.safetensors"
    with safe_open(path, "pt") as file:
        assert json.loads(file.metadata()["trackbench_ant"])["format_version"] == 1
    tracker = create_tracker(f"ant,preset=fast,skip_frames=0,weights={path}", device="cpu")
    shots = [scene(200 - 5 * i, 130 + i, 48 + i) for i in range(15)]
    assert follow(tracker, shots)[1].min() > 0.75
    assert "vot2014/ball" in tracker.trained_on


def test_trackers_share_their_loaded_layers_until_the_file_changes(tmp_path):
    path = tmp_path / "mine.safetensors"
    spec = f"ant,precision=float32,weights={path}"
    shutil.copy(SHIPPED / "default.safetensors", path)
    first = create_tracker(spec, device="cpu")
    assert create_tracker(spec, seed=1, device="cpu").steps is first.steps

    shutil.copy(SHIPPED / "paper.safetensors", path)
    assert create_tracker(spec, device="cpu").trained_on < first.trained_on


def test_weights_of_format_2_track_on_the_whole_stem(tmp_path, scene, follow):
    path = SHIPPED / "default.safetensors"
    with safe_open(path, "pt") as file:
        header = json.loads(file.metadata()["trackbench_ant"]) | {"format_version": 2}
    tensors = {k: v for k, v in load_file(path).items() if not k.startswith("thinning.")}
    save_file(tensors, tmp_path / "old", {"trackbench_ant": json.dumps(header)})
    tracker = create_tracker(
        f"ant,precision=float32,augment=false,weights={tmp_path / 'old'}", device="cpu"
    )
    assert follow(tracker, [scene(200 + 5 * i) for i in range(4)])[1].min() > 0.8
