"""Preparing torch for research code. It is never imported here: most trackers don't need it."""

from __future__ import annotations

import sys
from contextlib import suppress
from functools import wraps
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType, SimpleNamespace
from typing import Any, Callable, ClassVar

import numpy as np

_FACTORIES = (
    *("arange", "as_tensor", "empty", "eye", "full", "linspace", "tensor"),
    *("ones", "ones_like", "zeros", "zeros_like", "rand", "randint", "randn", "randperm"),
)
_TENSOR_TYPES = ("Bool", "Byte", "Double", "Float", "Half", "Int", "Long")


class _OnImport:
    """Applies each pending step the moment that a tracker imports torch."""

    steps: ClassVar[dict[str, Callable[[Any], object]]] = {}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if name == "torch" else None
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_prepare(module: ModuleType) -> None:
                execute(module)
                for step in self.steps.values():
                    step(module)

            spec.loader.exec_module = execute_and_prepare  # type: ignore[method-assign]
        return spec


_ON_IMPORT = _OnImport()
redirection = SimpleNamespace(is_patched=False, is_used=False)
"""It is used once code has asked for CUDA, and been given the CPU."""


def when_imported(name: str, step: Callable[[Any], object]) -> None:
    """Call `step(torch)`, now or on its import. It replaces a pending step of that name."""
    if "torch" in sys.modules:
        step(sys.modules["torch"])
        return
    _ON_IMPORT.steps[name] = step
    if _ON_IMPORT not in sys.meta_path:
        sys.meta_path.insert(0, _ON_IMPORT)


def finish_queued_work(device: str) -> None:
    """Wait for the GPU, so that a frame's time includes the work that it queued."""
    torch = sys.modules.get("torch")
    if torch and device == "mps":
        torch.mps.synchronize()
    elif torch and has_used_gpu():
        torch.cuda.synchronize(device if device.startswith("cuda:") else None)


def has_used_gpu() -> bool:
    cuda = getattr(sys.modules.get("torch"), "cuda", None)
    return bool(cuda and cuda.is_initialized())


def allow_numpy_scalars(torch: Any) -> None:
    """Training loops store such numbers as the best score. Safe loading stays on."""
    allow = getattr(getattr(torch, "serialization", None), "add_safe_globals", None)
    if allow and torch.__version__ >= "2.6":  # before that, loading was not restricted
        scalar = np.float64(0).__reduce__()[0]
        spellings = [(scalar, f"numpy.{core}.multiarray.scalar") for core in ("core", "_core")]
        allow([*spellings, np.dtype, *{type(np.dtype(code)) for code in "?bBhHiIlLefd"}])


def redirect_cuda(torch: Any) -> None:
    """Make the usual ways of asking for CUDA give the CPU, whenever there is no GPU to give."""
    if redirection.is_patched or not hasattr(torch, "cuda"):
        return
    redirection.is_patched = True

    def lacks_gpu() -> bool:
        lacks = not torch.cuda.is_available()
        redirection.is_used |= lacks
        return lacks

    def instead(owner: Any, name: str, substitute: Callable[..., Any]) -> None:
        original = getattr(owner, name)

        @wraps(original)
        def call(*values: Any, **keywords: Any) -> Any:
            return (substitute if lacks_gpu() else original)(*values, **keywords)

        setattr(owner, name, call)

    def on_cpu(value: Any) -> Any:
        is_cuda = isinstance(value, (str, torch.device)) and str(value).startswith("cuda")
        return torch.device("cpu") if is_cuda and lacks_gpu() else value

    def with_cpu_arguments(original: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(original)
        def call(*values: Any, **keywords: Any) -> Any:
            return original(*map(on_cpu, values), **{k: on_cpu(v) for k, v in keywords.items()})

        return call

    storages = [getattr(torch.storage, name, None) for name in ("_StorageBase", "TypedStorage")]
    for owner in filter(None, [torch.Tensor, torch.nn.Module, *storages]):
        instead(owner, "cuda", lambda self, *_, **__: self)
    for name in ("set_device", "synchronize"):
        instead(torch.cuda, name, lambda *_, **__: None)
    instead(torch.cuda, "current_device", lambda: "cpu")
    torch.Tensor.to = with_cpu_arguments(torch.Tensor.to)

    # torch knows its factories by identity: `with torch.device(...)` lists them on first use,
    # and TorchScript has a table of them.
    with suppress(ImportError):
        import_module("torch.utils._device")._device_constructors()
    scripted = torch.jit._builtins
    for name in _FACTORIES:
        original = getattr(torch, name)
        setattr(torch, name, with_cpu_arguments(original))
        scripted._register_builtin(getattr(torch, name), f"aten::{name}")
    if not torch.version.cuda:  # these are classes, so they cannot choose when they are called
        for name in _TENSOR_TYPES:
            setattr(torch.cuda, f"{name}Tensor", getattr(torch, f"{name}Tensor"))

    def restored(storage: Any, location: str) -> Any:
        """For a checkpoint that was saved from a GPU. None leaves it to torch."""
        return storage if location.startswith("cuda") and lacks_gpu() else None

    torch.serialization.register_package(0, lambda storage: None, restored)
