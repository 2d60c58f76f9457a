"""The layers trained offline: five attribute branches and their ensemble (section 3.1)."""

from typing import NamedTuple, TypeVar

import torch
from torch import Tensor, nn

from trackbench_ant.devices import Compute
from trackbench_ant.stem import CHANNELS, Stages, Stem, unit_cells

ATTRIBUTES = ("motion_change", "camera_motion", "illum_change", "occlusion", "size_change")
BRANCH_CHANNELS = 32
ENSEMBLE_CHANNELS = 64
_INPUT_GAIN = 12.0
"""Brings the stem's unit cells to about unit variance a channel."""

Layers = TypeVar("Layers", bound=nn.Module)


class Branch(nn.Module):
    """The paper's Figure 2: a 1x1 convolution, then two flows of half its channels.

    With a `count` above 1, it is that many branches side by side, as grouped convolutions.
    """

    def __init__(self, count: int = 1) -> None:
        super().__init__()
        whole = count * BRANCH_CHANNELS
        half = whole // 2
        self.count = count
        self.common = _convolution(sum(CHANNELS), whole, (1, 1), 1)
        self.square_flow = nn.Sequential(
            _convolution(whole, half, (1, 1), count), _convolution(half, half, (3, 3), count)
        )
        self.cascade_flow = nn.Sequential(
            _convolution(whole, half, (1, 1), count),
            _convolution(half, half, (1, 3), count),
            _convolution(half, half, (3, 1), count),
        )

    @classmethod
    def side_by_side(cls, branches: list[nn.Module]) -> "Branch":
        """One module with all their outputs, which takes a fifth of the calls that five do."""
        states = [branch.state_dict() for branch in branches]
        joined = cls(len(branches))
        joined.load_state_dict({key: torch.cat([s[key] for s in states]) for key in states[0]})
        return joined

    def forward(self, stem_maps: Tensor) -> Tensor:
        common = self.common(stem_maps)
        flows = [
            flow(common).permute(0, 2, 3, 1).unflatten(3, (self.count, -1))
            for flow in (self.square_flow, self.cascade_flow)
        ]
        return unit_cells(torch.cat(flows, dim=4)).flatten(3).permute(0, 3, 1, 2)


class AttributeNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.branches = nn.ModuleDict({attribute: Branch() for attribute in ATTRIBUTES})
        self.ensemble = nn.Conv2d(len(ATTRIBUTES) * BRANCH_CHANNELS, ENSEMBLE_CHANNELS, 1)

    def forward(self, stages: Stages) -> Tensor:
        stem_maps = branch_input(stages)
        joined = torch.cat([branch(stem_maps) for branch in self.branches.values()], dim=1)
        maps: Tensor = self.ensemble(joined)
        return maps


def branch_input(stages: Stages) -> Tensor:
    return stages.joined().mul_(_INPUT_GAIN)


class Features(NamedTuple):
    """What the frozen layers make of a batch of regions."""

    stem: Stages | None
    branches: Tensor | None


class Extractor:
    """The frozen layers that a tracker uses, on its device."""

    def __init__(
        self,
        stem: Stem,
        network: AttributeNetwork,
        compute: Compute,
        *,
        attributes: tuple[str, ...],
        stem_features: bool,
    ) -> None:
        self._stem = placed(stem, compute)
        chosen = [network.branches[name] for name in attributes]
        self._branches = placed(Branch.side_by_side(chosen), compute) if chosen else None
        self._stem_features = stem_features
        self.ensemble = placed(network.ensemble, compute) if attributes == ATTRIBUTES else None
        """The trained convolution. A branch that runs alone has nothing to be combined with."""

    def __call__(self, images: Tensor) -> Features:
        stages = self._stem(images)
        return Features(
            stages if self._stem_features else None,
            self._branches(branch_input(stages)) if self._branches else None,
        )


def placed(layers: Layers, compute: Compute) -> Layers:
    layers.to(compute.device, compute.dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return layers


def _convolution(inputs: int, outputs: int, size: tuple[int, int], groups: int) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, size, padding=(size[0] // 2, size[1] // 2), groups=groups)
    nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
    # The inputs are all positive, so a filter with a negative mean would never fire.
    layer.weight.data -= layer.weight.data.mean(dim=(1, 2, 3), keepdim=True)
    return nn.Sequential(layer, nn.ReLU(inplace=True))
