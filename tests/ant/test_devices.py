from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from trackbench import TrackbenchError, UsageError, create_tracker
from trackbench_ant import devices
from trackbench_ant.devices import Compute
from trackbench_ant.model import TargetModel
from trackbench_ant.stem import find_stem, load_stem
from trackbench_ant.training import episodes
from trackbench_ant.training.data import find_videos
from trackbench_ant.training.stages import RECIPES, Trainer

META = torch.device("meta")


class OneDeviceAtATime(TorchDispatchMode):
    """The meta device lets some operations mix it with the CPU, where CUDA would not."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if torch.is_tensor(leaf)]
        assert len({tensor.device for tensor in tensors if tensor.dim()}) <= 1, operation
        return operation(*args, **kwargs or {})


@pytest.mark.parametrize("spec", ["ant,precision=float16", "ant,preset=paper"])
def test_the_model_leaves_no_tensor_on_the_host_and_reads_none_back(monkeypatch, scene, spec):
    """Meta tensors hold no values, so any wait for the device raises."""
    monkeypatch.setattr(devices, "_find_device", lambda _: META)
    monkeypatch.setattr("trackbench_ant.softmax.FIRST_FRAME_STEPS", 1)
    monkeypatch.setattr("trackbench_ant.softmax.UPDATE_STEPS", 1)
    tracker = create_tracker(spec)
    frame, centre, size = scene()[0], np.array([30.0, 150.0]), np.array([48.0, 48.0])

    with torch.no_grad(), OneDeviceAtATime():
        model = TargetModel(
            tracker.extractor, tracker.camera, tracker.options, 0, frame, centre, size
        )
        look = model.look(frame, tracker.camera.region(centre, size), size, prior=0.4)
        model.remember(look, centre, size, importance=1)
        model.update()

    assert look.numbers.device == look.maps.device == META
    assert look.maps.dtype == tracker.camera.compute.dtype


@pytest.mark.parametrize("recipe", RECIPES)
def test_training_leaves_no_tensor_on_the_host(monkeypatch, vot_root, recipe):
    monkeypatch.setattr(episodes, "EPISODES", 2)
    monkeypatch.setattr(episodes, "REAL_SHARE", 0.001)
    videos, settings = find_videos(vot_root), RECIPES[recipe]
    compute = Compute(META, torch.float16)
    trainer = Trainer(videos, load_stem(find_stem(None)), settings, compute, print)
    network, head = trainer._network, trainer._head(64).to(META)
    kinds = {"synthesise": settings.synthesise, "augment": settings.solved_layer}

    with ThreadPoolExecutor() as readers, OneDeviceAtATime():
        stream = episodes.Episodes(videos, None, trainer._camera, readers, **kinds, seed=0)
        sum(trainer._loss(head, network, episode) for episode in stream.batch()).backward()

    assert {parameter.grad.device for parameter in network.parameters()} == {META}


def test_cuda_without_a_gpu_is_a_clear_error_and_auto_takes_the_cpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    with pytest.raises(TrackbenchError, match="finds no CUDA GPU"):
        create_tracker("ant", device="cuda")
    with pytest.raises(UsageError, match="not a device"):
        create_tracker("ant", device="gpu")
    assert create_tracker("ant").device == "cpu"


def test_auto_takes_a_gpu_in_half_precision(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    assert Compute.choose("auto") == Compute(torch.device("cuda:0"), torch.float16)
    with pytest.raises(TrackbenchError, match="the last GPU is cuda:1"):
        Compute.choose("cuda:2")


@pytest.mark.parametrize(("has_it", "dtype"), [(True, torch.bfloat16), (False, torch.float32)])
def test_a_cpu_gets_bfloat16_only_with_the_instructions(monkeypatch, has_it, dtype):
    monkeypatch.setattr(devices, "cpu_has_bfloat16", lambda: has_it)
    assert Compute.choose("cpu").dtype == dtype


def test_bfloat16_tracks_as_float32_does(scene, follow):
    # Small, because most CPUs emulate bfloat16.
    spec = "ant,region_pixels=81,target_pixels=32,augment=false,precision="
    shots = [scene(200 + 5 * i) for i in range(4)]
    low, full = (
        follow(create_tracker(spec + precision, device="cpu"), shots)[0]
        for precision in ("bfloat16", "float32")
    )
    np.testing.assert_allclose([e.box for e in low], [e.box for e in full], atol=1.5)
