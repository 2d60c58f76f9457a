"""The layers trained offline: five attribute branches and their ensemble (section 3.1)."""

from typing import NamedTuple, TypeVar

import torch
from torch import Tensor, nn

from trackbench_ant.network.heads import Head, mixed_channels
from trackbench_ant.network.stem import Activations, Projection, Stages, unit_cells
from trackbench_ant.parameters import BRANCH_CHANNELS, ENSEMBLE_CHANNELS, Parameters
from trackbench_ant.runtime.devices import Compute

ATTRIBUTES = ("motion_change", "camera_motion", "illum_change", "occlusion", "size_change")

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
        self.common = _rectified(Projection(whole))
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
        return joined.requires_grad_(False)

    def forward(self, stages: Stages) -> Tensor:
        common = self.common(stages).permute(0, 3, 1, 2)
        flows = [
            torch.unflatten(flow(common).permute(0, 2, 3, 1), 3, (self.count, -1))
            for flow in (self.square_flow, self.cascade_flow)
        ]
        return unit_cells(torch.cat(flows, dim=4)).flatten(3)


class AttributeNetwork(nn.Module):
    def __init__(self, *, heads: bool) -> None:
        super().__init__()
        self.branches = nn.ModuleDict({attribute: Branch() for attribute in ATTRIBUTES})
        self.ensemble = nn.Conv2d(len(ATTRIBUTES) * BRANCH_CHANNELS, ENSEMBLE_CHANNELS, 1)
        self.heads = nn.ModuleDict()
        if heads:
            self.heads["size_change"] = Head(
                BRANCH_CHANNELS, grid=16, context=2.0, width=48, depth=4, edges=True
            )
            self.heads["occlusion"] = Head(
                BRANCH_CHANNELS, grid=9, context=1.5, width=32, depth=2, edges=False
            )

    def forward(self, stages: Stages) -> Tensor:
        joined = torch.cat([branch(stages) for branch in self.branches.values()], dim=3)
        return mixed_channels(joined, self.ensemble)


class Features(NamedTuple):
    """What the frozen layers make of a batch of regions."""

    stem: Stages | None
    branches: Tensor | None
    combined: Tensor | None
    """The branches through the trained ensemble."""
    for_heads: tuple[Tensor, ...]

    def sources(self) -> list[Tensor]:
        """The maps that the tracker's ensemble reads."""
        return [maps for maps in (*(self.stem or ()), self.combined) if maps is not None]


class Extractor:
    """The frozen layers after the stem that a tracker uses, on its device."""

    def __init__(self, network: AttributeNetwork, compute: Compute, p: Parameters) -> None:
        attributes = tuple(name for name in ATTRIBUTES if p.branches in ("all", name))
        is_combined = attributes == ATTRIBUTES and not p.online_ensemble
        self._attributes, self._dtype = attributes, compute.dtype
        network.requires_grad_(False)
        chosen = [network.branches[name] for name in attributes]
        self._branches = placed(Branch.side_by_side(chosen), compute) if chosen else None
        self._stem_features = p.stem_features
        self.ensemble = placed(network.ensemble, compute) if is_combined else None
        """The trained convolution. Without it, the online layers see the branches' own channels."""
        self.heads = {
            name: placed(head, compute).eval()
            for name, head in network.heads.items()
            if name in attributes and isinstance(head, Head)
        }

    def __call__(self, activations: Activations) -> Features:
        stages = Stages.of(activations, self._dtype)
        if self._branches is None:
            return Features(stages, None, None, ())
        branches = self._branches(stages)
        own = dict(zip(self._attributes, branches.split(BRANCH_CHANNELS, dim=3), strict=True))
        return Features(
            stages if self._stem_features else None,
            branches,
            mixed_channels(branches, self.ensemble) if self.ensemble else branches,
            tuple(head.embed(stages, own[name]) for name, head in self.heads.items()),
        )


def placed(layers: Layers, compute: Compute) -> Layers:
    layers.to(compute.device, compute.dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return layers


def _convolution(inputs: int, outputs: int, size: tuple[int, int], groups: int) -> nn.Sequential:
    padding = size[0] // 2, size[1] // 2
    return _rectified(nn.Conv2d(inputs, outputs, size, padding=padding, groups=groups))


def _rectified(layer: nn.Conv2d) -> nn.Sequential:
    nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
    # The inputs are all positive, so a filter with a negative mean would never fire.
    layer.weight.data -= layer.weight.data.mean(dim=(1, 2, 3), keepdim=True)
    return nn.Sequential(layer, nn.ReLU(inplace=True))
