"""The frozen stem: the first three stages of ResNet-18, pretrained on ImageNet."""

import copy
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
import torch.nn.functional as F
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from trackbench import TrackbenchError
from trackbench_ant.network.resampling import finer

CHANNELS = (64, 128, 256)
STRIDE = 8
"""Cell k of a fine map is centred on pixel 8k of the region. A coarse map has stride 16."""
_INPUT_GAIN = 12.0
"""Brings unit cells to about unit variance a channel."""


Activations = Sequence[Tensor]
"""The output of each stage, N x cells x cells x channels, in any unit."""
Factorisation = dict[str, Tensor]
"""By a convolution's name, the mixtures of its columns to keep: (3 x outputs) x mixtures."""


class Stages(NamedTuple):
    """The stem's three outputs, each cell of unit length."""

    first: Tensor
    second: Tensor
    third: Tensor
    """Coarse, where the other two are fine."""

    @classmethod
    def of(cls, activations: Activations, dtype: torch.dtype) -> "Stages":
        return cls(*(unit_cells(maps.to(dtype)) for maps in activations))


def unit_cells(maps: Tensor) -> Tensor:
    """Divide each cell by its length, so that contrast doesn't scale a score."""
    lengths: Tensor = torch.linalg.vector_norm(maps, dim=-1, keepdim=True)
    return maps / (lengths + 0.01)


class Projection(nn.Conv2d):
    """A 1x1 convolution of the joined stages, which does the third's part while it is coarse."""

    def __init__(self, outputs: int) -> None:
        super().__init__(sum(CHANNELS), outputs, 1)

    def forward(self, stages: Stages) -> Tensor:  # type: ignore[override]
        assert self.bias is not None
        parts = torch.split(_INPUT_GAIN * self.weight.flatten(1).T, list(CHANNELS))
        first, second, third = (maps @ part for maps, part in zip(stages, parts, strict=True))
        return first + second + finer(third + self.bias.to(third.dtype))


class FoldedConvolution(nn.Module):
    """A frozen convolution with its batch norm folded in."""

    filters: Tensor
    bias: Tensor
    upright: Tensor | None
    """Once it is factorised, the 3x1 filters that come before the others."""

    def __init__(self, tensors: dict[str, Tensor], conv: str, norm: str, stride: int) -> None:
        super().__init__()
        gain = tensors[f"{norm}.weight"] / (tensors[f"{norm}.running_var"] + 1e-5).sqrt()
        bias = tensors[f"{norm}.bias"] - tensors[f"{norm}.running_mean"] * gain
        self.register_buffer("filters", tensors[f"{conv}.weight"] * gain.view(-1, 1, 1, 1))
        self.register_buffer("bias", bias)
        self.register_buffer("upright", None)
        self.stride = stride

    def columns(self) -> Tensor:
        """Each filter's three columns, as 3x1 filters."""
        return self.filters.permute(0, 3, 1, 2).flatten(0, 1)[..., None]

    def factorise(self, mixtures: Tensor) -> None:
        """Keep only these orthogonal mixtures of the columns' outputs."""
        mixtures = mixtures.double()  # so that every CPU rounds the filters to the same 8 bits
        mixing = (mixtures / mixtures.square().sum(dim=0)).T
        self.upright = torch.tensordot(mixing, self.columns().double(), dims=1).float()
        self.filters = mixtures.float().view(len(self.filters), 1, 3, -1).permute(0, 3, 1, 2)

    def forward(self, maps: Tensor) -> Tensor:
        if self.upright is not None:
            maps = F.conv2d(maps, self.upright, padding=padding_for(self.upright))
        return F.conv2d(maps, self.filters, self.bias, self.stride, padding_for(self.filters))


def padding_for(filters: Tensor) -> list[int]:
    return [int(length) // 2 for length in filters.shape[2:]]


class Block(nn.Module):
    def __init__(self, tensors: dict[str, Tensor], name: str, stride: int) -> None:
        super().__init__()
        self.first = FoldedConvolution(tensors, f"{name}.conv1", f"{name}.bn1", stride)
        self.second = FoldedConvolution(tensors, f"{name}.conv2", f"{name}.bn2", 1)
        self.shortcut = (
            FoldedConvolution(tensors, f"{name}.downsample.0", f"{name}.downsample.1", stride)
            if stride > 1
            else None
        )

    def forward(self, maps: Tensor) -> Tensor:
        residual: Tensor = self.second(self.first(maps).relu())
        return (residual + (self.shortcut(maps) if self.shortcut else maps)).relu_()


class Stem(nn.Module):
    mean: Tensor
    spread: Tensor

    def __init__(self, tensors: dict[str, Tensor]) -> None:
        super().__init__()
        self.entry = FoldedConvolution(tensors, "conv1", "bn1", stride=2)
        self.stages = nn.ModuleList(
            nn.Sequential(
                Block(tensors, f"layer{stage}.0", stride=1 if stage == 1 else 2),
                Block(tensors, f"layer{stage}.1", stride=1),
            )
            for stage in (1, 2, 3)
        )
        self.register_buffer("mean", 255 * torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1))
        self.register_buffer("spread", 255 * torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1))
        first_filters = tensors["conv1.weight"].half().numpy().tobytes()
        self.fingerprint = hashlib.sha256(first_filters).hexdigest()[:16]

    def factorised(self, factorisation: Factorisation) -> "Stem":
        stem = copy.deepcopy(self)
        for name, layer in stem.named_modules():
            if isinstance(layer, FoldedConvolution) and name in factorisation:
                layer.factorise(factorisation[name])
        return stem

    def forward(self, images: Tensor) -> Activations:
        """From N x S x S x 3 bytes, where S is a multiple of 16, plus 1."""
        images = (images.permute(0, 3, 1, 2).to(self.mean.dtype) - self.mean) / self.spread
        maps = self.entry(images.contiguous(memory_format=torch.channels_last))
        first = self.stages[0](F.max_pool2d(maps, 3, stride=2, padding=1).relu_())
        second = self.stages[1](first)
        first = F.avg_pool2d(first, 3, stride=2, padding=1)
        return tuple(maps.permute(0, 2, 3, 1) for maps in (first, second, self.stages[2](second)))


def load_stem(path: Path, fingerprint: str | None = None) -> Stem:
    """With the `fingerprint` that some weights record, any other stem is refused."""
    try:
        with safe_open(path, "pt") as file:
            stored = file.keys()
            names = [name for name in stored if not name.startswith(("layer4", "fc"))]
            stem = Stem({name: file.get_tensor(name).float() for name in names})
        if tuple(maps.shape[-1] for maps in stem(torch.zeros(2, 17, 17, 3))) != CHANNELS:
            raise ValueError("its layers have other sizes")
    except (OSError, SafetensorError, KeyError, ValueError, RuntimeError) as error:
        raise TrackbenchError(
            f"Cannot read {path} as a ResNet-18 in safetensors format: {error}"
        ) from error
    if fingerprint not in (None, stem.fingerprint):
        raise TrackbenchError(
            f"The weights were trained on another stem than {path}. Name their own with "
            "stem=FILE, or run `trackbench train ant --stem FILE`."
        )
    return stem
