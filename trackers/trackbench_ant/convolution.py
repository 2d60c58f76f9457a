"""A frozen convolution with its batch norm folded in."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class FoldedConvolution(nn.Module):
    filters: Tensor
    bias: Tensor

    def __init__(self, tensors: dict[str, Tensor], conv: str, norm: str, stride: int) -> None:
        super().__init__()
        gain = tensors[f"{norm}.weight"] / (tensors[f"{norm}.running_var"] + 1e-5).sqrt()
        bias = tensors[f"{norm}.bias"] - tensors[f"{norm}.running_mean"] * gain
        self.register_buffer("filters", tensors[f"{conv}.weight"] * gain.view(-1, 1, 1, 1))
        self.register_buffer("bias", bias)
        self._stride = [stride, stride]
        self._padding = [self.filters.shape[-1] // 2] * 2
        self._packed: dict[tuple[torch.Size, torch.dtype], Tensor] = {}

    def forward(self, maps: Tensor) -> Tensor:
        if len(maps) > 1 or not _has_onednn_kernels(maps):
            return F.conv2d(maps, self.filters, self.bias, self._stride, self._padding)
        # For one small region, conv2d spends a fifth of its time rearranging the same filters.
        geometry = self._padding, self._stride, [1, 1], 1
        key = maps.shape, maps.dtype
        if key not in self._packed:
            pack = torch.ops.mkldnn._reorder_convolution_weight
            self._packed[key] = pack(self.filters, *geometry, maps.shape)
        convolve = torch.ops.mkldnn._convolution_pointwise
        result: Tensor = convolve(maps, self._packed[key], self.bias, *geometry, "none", [], "")
        return result


def _has_onednn_kernels(maps: Tensor) -> bool:
    """These are the operators that `torch.compile` uses for frozen convolutions on x86."""
    if not maps.is_cpu or torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"):
        return False
    if not torch.backends.mkldnn.is_available():  # type: ignore[no-untyped-call]
        return False
    if maps.dtype == torch.bfloat16:
        return bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())
    return maps.dtype == torch.float32
