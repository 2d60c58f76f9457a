"""Choosing how a tracker's steps run, and getting them ready."""

import ctypes
import os
from functools import lru_cache
from pathlib import Path

import numpy as np

from trackbench_ant.network.files import SHIPPED, ModelFiles, find_stem
from trackbench_ant.online.model import TargetModel
from trackbench_ant.parameters import Parameters
from trackbench_ant.runtime.onnx_steps import OnnxSteps, thread_count
from trackbench_ant.runtime.steps import Steps


def ready_steps(p: Parameters, device: str) -> Steps:
    """Trackers with the same parameters share them, until a file or the thread count changes."""
    files = ModelFiles(p.weights or SHIPPED / f"{p.recipe}.safetensors", find_stem(p.stem))
    versions = tuple(file.stat().st_mtime_ns if file.is_file() else 0 for file in files)
    device = "cpu" if device == "auto" and not _has_gpu_driver() else device
    return _warmed_up(files, p, device, (*versions, thread_count()))


@lru_cache(maxsize=4)
def _warmed_up(files: ModelFiles, p: Parameters, device: str, _: object) -> Steps:
    """A made-up target is tracked here, so that no frame waits for a graph to load."""
    steps = _steps(files, p, device)
    if steps.has_graphs:
        blank, pair = np.zeros((32, 32, 3), np.uint8), np.full(2, 16.0)
        model = TargetModel(steps, blank, pair, pair, seed=0)
        for side in (p.region_pixels, p.narrow_pixels):
            model.add_sample(model.search(blank, pair, pair, side), pair, pair)
        model.update()
    return steps


def _steps(files: ModelFiles, p: Parameters, device: str) -> Steps:
    if device != "cpu" or p.precision not in ("auto", "int8"):
        from trackbench_ant.runtime.devices import Compute
        from trackbench_ant.runtime.torch_steps import TorchSteps

        if not (compute := Compute.choose(device, p.precision)).quantised:
            return TorchSteps(files, p, compute)
    return OnnxSteps(files, p)


def _has_gpu_driver() -> bool:
    """NVIDIA's or AMD's. Without one, torch would be imported only to find no GPU."""
    try:
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return Path("/dev/kfd").exists()
    return True
