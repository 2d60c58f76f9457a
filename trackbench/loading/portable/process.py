"""The process that a tracker runs in: its random generators, and what it has loaded."""

from __future__ import annotations

import platform
import random
import sys

import numpy as np

from trackbench.loading.portable import pytorch

_LIBRARIES = {"numpy": "numpy", "opencv": "cv2", "torch": "torch"}


class Runtime:
    """This process as it is now. `device` is the one that the tracker says that it uses."""

    def __init__(self, device: str) -> None:
        modules = sys.modules.copy()
        torch = modules.get("torch")
        self.cuda_on_cpu = pytorch.redirection.is_used
        if self.cuda_on_cpu and device.startswith("cuda"):
            device = "cpu"
        elif device == "cpu" and torch and pytorch.has_used_gpu() and torch.cuda.memory_allocated():
            device = "cuda"
        self.device = device
        """Where the tracker computes, whatever it claims."""
        self.gpus = torch.cuda.device_count() if torch and device.startswith("cuda") else 0
        self.gpu_name = torch.cuda.get_device_name(device) if torch and self.gpus else "a GPU"
        self.versions = {"python": platform.python_version()}
        """Of Python and the main libraries, which conda installs without their metadata."""
        for name, key in _LIBRARIES.items():
            if key in modules:
                self.versions[name] = str(getattr(modules[key], "__version__", ""))
        files = {key: getattr(modules[key], "__file__", None) for key in modules if "." not in key}
        self.packages = {name: file for name, file in files.items() if isinstance(file, str)}
        """The file of each top-level module."""


def seed_everything(seed: int) -> None:
    """Seed the global generators, which research code draws from."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if "cv2" in sys.modules:
        sys.modules["cv2"].setRNGSeed(seed)
    pytorch.when_imported("seed", lambda torch: torch.manual_seed(seed))


def prepare(seed: int, device: str, *, is_research_code: bool) -> None:
    """Call this before a tracker is imported."""
    seed_everything(seed)
    if is_research_code:
        pytorch.when_imported("scalars", pytorch.allow_numpy_scalars)
        if not device.startswith("cuda"):
            pytorch.when_imported("cuda", pytorch.redirect_cuda)
