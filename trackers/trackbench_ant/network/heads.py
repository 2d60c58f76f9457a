"""The heads of two branches. Each compares a box's surroundings with the first frame's target.

They learn from few objects, so they see little of what a cell looks like, and more of how it
relates to the target: which of the target's cells it matches, and how well.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from trackbench_ant.network.resampling import sampled
from trackbench_ant.network.stem import STRIDE, Projection, Stages

STEM_CHANNELS = 32
PLACE_CHANNELS = 8
RIDGE = 0.00125
"""For each cell of the window."""


class Reference(NamedTuple):
    """What a head knows of a target."""

    cells: Tensor
    """N x cells x channels."""
    classifier: Tensor
    """N x channels x 1: tells the cells inside its box from those outside."""


class HeadOutput(NamedTuple):
    values: Tensor
    """N x answers."""
    inside: Tensor
    """N x cells: the logit that a cell is in the target's box. It only helps training."""


def windows(maps: Tensor, boxes: Tensor, places: Tensor) -> Tensor:
    """N x places x places x channels of N fine maps, at places given in each box's own sizes."""
    return sampled(maps, (boxes[:, :2, None] + boxes[:, 2:, None] * places) / STRIDE)


def mixed_channels(maps: Tensor, layer: nn.Conv2d | nn.Linear) -> Tensor:
    """A 1x1 convolution of maps whose channels come last."""
    assert layer.bias is not None
    return maps @ layer.weight.flatten(1).T + layer.bias


class Head(nn.Module):
    """Every cell of a window around the box gives its own answers, and how much they count."""

    places: Tensor
    points: Tensor
    inside: Tensor
    zones: Tensor
    starts: Tensor

    def __init__(
        self, inputs: int, *, grid: int, context: float, width: int, depth: int, edges: bool
    ) -> None:
        """With `edges` it answers left, top, right and bottom. Without, it gives one logit."""
        super().__init__()
        places = ((torch.arange(grid) + 0.5) / grid - 0.5) * context
        points = torch.cartesian_prod(places, places).flip(1)
        reach = points.abs().amax(dim=1)
        inside = (reach < 0.5).float()
        zones = torch.stack([reach < 0.3, reach >= reach.max() - 0.01]).float()
        starts = points.repeat(1, 2) if edges else torch.zeros(len(points), 1)
        fixed = {"places": places, "points": points, "starts": starts, "inside": inside[:, None]}
        for name, tensor in (fixed | {"zones": zones / zones.sum(dim=1, keepdim=True)}).items():
            self.register_buffer(name, tensor, persistent=False)

        channels = inputs + STEM_CHANNELS
        self.projection = Projection(STEM_CHANNELS)
        self.normalise = nn.BatchNorm1d(channels)
        self.sharpness = nn.Parameter(torch.tensor(2.5))
        labels = torch.cat([2 * inside[:, None] - 1, 3 * points * inside[:, None], points], dim=1)
        self.labels = nn.Parameter(F.pad(labels, (0, PLACE_CHANNELS - labels.shape[1])))
        """What a cell learns of its place from each reference cell that it matches."""
        self.look = nn.Linear(channels, width // 2)
        self.entry = _layer(width // 2 + PLACE_CHANNELS + 8, width, 1, 1)
        self.layers = nn.ModuleList(_layer(width, width, 3, 2 ** (i % 3)) for i in range(depth))
        self.exit = nn.Conv2d(width, 3 * starts.shape[1] + 1, 1)
        self.exit.weight.data *= 0.1

    def embed(self, stages: Stages, branch_maps: Tensor) -> Tensor:
        maps = torch.cat([branch_maps, self.projection(stages)], dim=3)
        cells: Tensor = self.normalise(maps.flatten(0, 2))
        return cells.view(maps.shape)

    def regression(self, maps: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """A `Reference`'s cells, and both sides of the equations that its classifier solves."""
        cells = self._cells(maps, boxes)
        with torch.autocast("cpu", enabled=False):
            samples = cells.float().transpose(1, 2)
            ridge = RIDGE * len(self.points) * torch.eye(cells.shape[-1], device=cells.device)
            return cells, samples @ cells.float() + ridge, samples @ (2 * self.inside.float() - 1)

    def forward(self, maps: Tensor, boxes: Tensor, reference: Reference) -> HeadOutput:
        """One map and reference for each box, or one for all."""
        cells = self._cells(maps, boxes)
        matches = ((cells * self.sharpness.exp()) @ reference.cells.transpose(1, 2)).softmax(dim=2)
        cues = [
            mixed_channels(cells, self.look),
            matches @ self.labels.to(cells.dtype),
            (cells * (matches @ reference.cells)).sum(dim=2, keepdim=True),
            (cells * reference.cells).sum(dim=2, keepdim=True),
            cells @ reference.classifier.to(cells.dtype),
            cells @ (self.zones @ reference.cells)[:, :1].transpose(1, 2),
            cells @ (self.zones @ cells).transpose(1, 2),
            self.points.expand(len(cells), -1, -1),
        ]
        joined = torch.cat([cue.to(cells.dtype) for cue in cues], dim=2)
        hidden = self.entry(torch.unflatten(joined, 1, (len(self.places), -1)).permute(0, 3, 1, 2))
        for layer in self.layers:
            hidden = hidden + layer(hidden)
        outputs = self.exit(hidden).flatten(2).float()
        # Weights files have a third, unused part.
        votes, values, _ = outputs[:, 1:].chunk(3, dim=1)
        answers = (votes.softmax(dim=2) * (self.starts.T + values)).sum(dim=2)
        return HeadOutput(answers, outputs[:, 0])

    def _cells(self, maps: Tensor, boxes: Tensor) -> Tensor:
        cells = windows(maps, boxes, self.places).flatten(1, 2)
        return cells / (cells.square().sum(dim=2, keepdim=True) + 0.1).sqrt().to(cells.dtype)


def _layer(inputs: int, outputs: int, size: int, dilation: int) -> nn.Sequential:
    padding = dilation * (size // 2)
    convolution = nn.Conv2d(inputs, outputs, size, padding=padding, dilation=dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))
