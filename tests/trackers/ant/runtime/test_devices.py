import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from trackbench import TrackbenchError, UsageError, create_tracker
from trackbench_ant.network.files import find_stem
from trackbench_ant.network.stem import load_stem
from trackbench_ant.online.model import TargetModel
from trackbench_ant.runtime import choice, devices
from trackbench_ant.runtime.devices import Compute
from trackbench_ant.runtime.torch_steps import TorchSteps
from trackbench_ant.training import losses, stages
from trackbench_ant.training.data import find_videos
from trackbench_ant.training.stages import RECIPES, Trainer

META = torch.device("meta")


class OneDeviceAtATime(TorchDispatchMode):
    """The meta device lets some operations mix it with the CPU, where CUDA would not."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if torch.is_tensor(leaf)]
        assert len({tensor.device for tensor in tensors if tensor.dim()}) <= 1, operation
        return operation(*args, **kwargs or {})


@pytest.fixture
def two_gpus(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(devices, "_try_out", lambda _: None)


class NoHost(TorchDispatchMode):
    """A CUDA graph can't hold a copy from the host either."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if torch.is_tensor(leaf)]
        assert all(tensor.is_meta for tensor in tensors), operation
        return operation(*args, **kwargs or {})


def captured(step):
    def run(*inputs):
        with NoHost():
            return step(*inputs)

    return run


@pytest.mark.parametrize("spec", ["ant,precision=float16,augment=false", "ant,preset=paper"])
def test_no_tensor_is_left_on_the_host_and_only_the_first_frame_reads_any(monkeypatch, scene, spec):
    """Meta tensors hold no values, so any wait for the device raises."""
    monkeypatch.setattr(TorchSteps, "_graph", lambda _, step, *__: captured(step))
    monkeypatch.setattr(devices, "_find_device", lambda _: META)
    monkeypatch.setattr("trackbench_ant.online.softmax.FIRST_FRAME_STEPS", 1)
    monkeypatch.setattr("trackbench_ant.online.softmax.UPDATE_STEPS", 1)
    steps = create_tracker(spec, device="cuda:7").steps
    frame, centre, size = scene()[0], np.array([30.0, 150.0]), np.array([48.0, 48.0])

    with OneDeviceAtATime():
        with monkeypatch.context() as first_frame:
            first_frame.setattr(steps, "fetch", lambda x: np.random.default_rng(0).random(x.shape))
            model = TargetModel(steps, frame, centre, size, seed=0)
        result = model.search(frame, centre, size, 193)
        model.add_sample(result, centre, size)
        model.update()

    assert result.numbers.device == result.maps.device == META
    assert result.maps.dtype == (torch.float16 if "float16" in spec else torch.float32)


@pytest.mark.parametrize("picture", ["photograph", "noise", "black"])
def test_float16_stays_far_from_overflow(scene, follow, picture):
    largest = []

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
            result = operation(*args, **kwargs or {})
            if (
                torch.is_tensor(result)
                and result.dtype == torch.float16
                and result.numel()
                and "empty" not in str(operation)
            ):
                largest.append(result.abs().max().item())
            return result

    frame, box = scene()
    noise = 255 * np.random.default_rng(0).integers(0, 2, frame.shape, np.uint8)
    frame = {"photograph": frame, "noise": noise, "black": 0 * frame}[picture]
    # Small, because most CPUs emulate float16.
    spec = "ant,precision=float16,region_pixels=81,target_pixels=32,augment=false"
    tracker = create_tracker(f"{spec},update_every=1,skip_frames=0", device="cpu")
    with Watch():
        estimates, _ = follow(tracker, [(frame, box)] * 2)
    assert np.max(largest) < torch.finfo(torch.float16).max / 8
    assert np.isfinite(estimates[0].confidence)


@pytest.mark.parametrize("recipe", RECIPES)
def test_training_leaves_no_tensor_on_the_host(monkeypatch, vot_root, recipe):
    monkeypatch.setattr(stages, "EPISODES", 1)
    monkeypatch.setattr(stages, "FACTORISATION_PICTURES", 1)
    compute, stem = Compute(META, torch.float16), load_stem(find_stem(None))
    trainer = Trainer(find_videos(vot_root), stem, RECIPES[recipe], compute, print)
    network, layer = trainer.network, trainer._layer(64)

    with OneDeviceAtATime():
        batch = next(trainer._batches(None))
        loss = layer(network(batch.stages), batch)
        for name, head in network.heads.items():
            maps = head.embed(batch.stages, network.branches[name](batch.stages))
            loss = loss + losses.HEAD_LOSSES[name](head, maps, batch)
        loss.backward()

    assert {parameter.grad.device for parameter in network.parameters()} == {META}


@pytest.mark.parametrize("device", ["cuda", "mps"])
def test_a_missing_gpu_is_a_clear_error_and_auto_takes_the_cpu(monkeypatch, capsys, device):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    with pytest.raises(TrackbenchError, match=f"finds no {device.upper()} GPU"):
        create_tracker("ant", device=device)
    with pytest.raises(UsageError, match="not a device"):
        Compute.choose("gpu")
    assert Compute.choose("auto") == Compute(torch.device("cpu"), quantised=True)
    assert not capsys.readouterr().err


def test_auto_takes_a_gpu_in_half_precision_but_the_cpu_for_8_bits(two_gpus):
    assert Compute.choose("auto") == Compute(torch.device("cuda:0"), torch.float16)
    assert Compute.choose("auto", "int8").device.type == "cpu"
    with pytest.raises(UsageError, match="CPU only"):
        Compute.choose("cuda", "int8")
    with pytest.raises(TrackbenchError, match="the last GPU is cuda:1"):
        Compute.choose("cuda:2")


@pytest.mark.parametrize(("has_driver", "device"), [(True, "meta"), (False, "cpu")])
def test_auto_asks_torch_for_a_gpu_only_where_there_is_a_driver(monkeypatch, has_driver, device):
    monkeypatch.setattr(choice, "_has_gpu_driver", lambda: has_driver)
    monkeypatch.setattr(choice, "_warmed_up", choice._warmed_up.__wrapped__)
    monkeypatch.setattr(devices, "_find_device", lambda _: META)
    assert create_tracker("ant").device == device


def test_a_gpu_that_fails_its_trial_is_explained(two_gpus, monkeypatch, capsys):
    def fail(_):
        raise RuntimeError("CUDA error: no kernel image is available.\nCompile with ...")

    monkeypatch.setattr(devices, "_try_out", fail)
    assert Compute.choose("auto").device.type == "cpu"
    assert "cannot use cuda:0: CUDA error: no kernel image is available." in capsys.readouterr().err
    with pytest.raises(TrackbenchError, match="no kernel image"):
        Compute.choose("cuda")


def test_the_trial_computes_on_the_device():
    assert devices._failure(torch.device("cpu")) is None
    assert devices._failure(META)


def test_mps_is_taken_when_asked_for(two_gpus, monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert Compute.choose("mps") == Compute(torch.device("mps"), torch.float32)


def test_bfloat16_tracks_as_float32_does(scene, follow):
    # Small, because most CPUs emulate bfloat16.
    spec = "ant,region_pixels=81,target_pixels=32,augment=false,precision="
    shots = [scene(200 + 5 * i) for i in range(4)]
    low, full = (
        follow(create_tracker(spec + precision, device="cpu"), shots)[0]
        for precision in ("bfloat16", "float32")
    )
    np.testing.assert_allclose([e.box for e in low], [e.box for e in full], atol=1.5)
