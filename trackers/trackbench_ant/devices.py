"""Where ANT computes, and in which number format."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import torch
from torch import Tensor

from trackbench import TrackbenchError, UsageError

Result = TypeVar("Result")


@dataclass(frozen=True)
class Compute:
    """Feature maps and their products have `dtype`. Boxes and learned weights stay float32."""

    device: torch.device
    dtype: torch.dtype = torch.float32

    @classmethod
    def choose(cls, device: str = "auto", precision: str = "auto") -> "Compute":
        chosen = _find_device(device)
        if precision != "auto":
            return cls(chosen, getattr(torch, precision))
        if chosen.type == "cuda":
            return cls(chosen, torch.float16)
        return cls(chosen, torch.bfloat16 if cpu_has_bfloat16() else torch.float32)

    def send(self, values: Any) -> Tensor:
        """Numbers from the host as float32, without waiting for the device."""
        return torch.as_tensor(values, dtype=torch.float32).to(self.device, non_blocking=True)

    def zeros(self, *shape: int) -> Tensor:
        return torch.zeros(shape, device=self.device)


def cpu_has_bfloat16() -> bool:
    """Without these instructions bfloat16 is emulated, far more slowly than float32."""
    return bool(torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported())


def _find_device(request: str) -> torch.device:
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", request):
        raise UsageError(f"{request!r} is not a device. Use auto, cpu, cuda or cuda:N.")
    count = 0 if request == "cpu" else torch.cuda.device_count()
    if not count and request in ("auto", "cpu"):
        return torch.device("cpu")
    if not count:
        raise TrackbenchError(
            f"The device {request} was asked for, but PyTorch {torch.__version__} finds no CUDA "
            "GPU. Use --device cpu, or install a CUDA build of PyTorch."
        )
    index = int(request.partition(":")[2] or 0)
    if index >= count:
        raise TrackbenchError(f"There is no {request}: the last GPU is cuda:{count - 1}.")
    return torch.device("cuda", index)


class Replay(Generic[Result]):
    """Runs a step of fixed shapes as one CUDA graph, and elsewhere just calls it.

    The step reads its inputs from tensors that the caller fills in place, and what it returns is
    overwritten by the next call.
    """

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._recording: tuple[torch.cuda.CUDAGraph, Result] | None = None

    def __call__(self, step: Callable[[], Result]) -> Result:
        if self._device.type != "cuda":
            return step()
        with torch.cuda.device(self._device):
            if self._recording is not None:
                self._recording[0].replay()
                return self._recording[1]
            # Recording computes nothing, and needs the libraries to have chosen their kernels.
            result = step()
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, capture_error_mode="thread_local"):
                self._recording = graph, step()
            return result
