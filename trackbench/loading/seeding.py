"""Seeding the global generators, which research code draws from."""

import random
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

import cv2
import numpy as np


def seed_everything(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    cv2.setRNGSeed(seed)
    _LATE_TORCH.seed = seed
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)
    elif _LATE_TORCH not in sys.meta_path:
        sys.meta_path.insert(0, _LATE_TORCH)


class _LateTorch:
    """Seeds torch the moment that a tracker imports it. Most trackers never do, and it is slow."""

    seed = 0

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if name == "torch" else None
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_seed(module: ModuleType) -> None:
                execute(module)
                module.manual_seed(self.seed)

            spec.loader.exec_module = execute_and_seed  # type: ignore[method-assign]
        return spec


_LATE_TORCH = _LateTorch()
