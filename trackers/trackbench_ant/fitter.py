"""A second online layer, which fits the located box to the target's edges."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from trackbench_ant.devices import Replay
from trackbench_ant.leastsquares import (
    FIRST_FRAME_ROUNDS,
    UPDATE_STEPS,
    Problem,
    bin_penalty,
    fitted,
    improved,
)
from trackbench_ant.memory import Capacity, Memory, Shares
from trackbench_ant.pooling import Pooling
from trackbench_ant.stem import STRIDE
from trackbench_ant.views import View, bell


class Variations(NamedTuple):
    """A grid of changes to a span: shifts in its own length, by changes of its log length."""

    shifts: int
    furthest_shift: float
    sizes: int
    furthest_growth: float

    def on(self, device: torch.device) -> tuple[Tensor, Tensor]:
        shifts = torch.linspace(-1, 1, self.shifts, device=device) * self.furthest_shift
        growths = torch.linspace(-1, 1, self.sizes, device=device) * self.furthest_growth
        return shifts.repeat_interleave(self.sizes), growths.repeat(self.shifts)


BINS = 8
CONTEXT = 1.4
WINDOW_TARGETS = 2.3
"""The side of the part of the fine map that is kept, in target sizes."""
TRAINING = Variations(5, 0.3, 5, 0.4)
CANDIDATES = Variations(13, 0.24, 7, 0.18)
LABEL_SHIFT_WIDTH = 0.13
LABEL_GROWTH_WIDTH = 0.2
PENALTY = 0.03
EDGE_PENALTY = 1.0
SHARES = Shares(first=0.45, recent=0.35)
SHIFT_COST = 0.8
GROWTH_COST = 0.3
STRETCH_COST = 0.4
TEMPERATURE = 0.04


class Window(NamedTuple):
    maps: Tensor
    corner: Tensor
    """N x 2: the region pixel at its first cell."""

    def holding(self, boxes: Tensor) -> Tensor:
        """Boxes in the region's pixels, moved into the window's."""
        return torch.cat([boxes[:, :2] - self.corner, boxes[:, 2:]], dim=1)


class BoxFitter:
    """Learns to score a box by how well it fits, from shifted and resized copies of past boxes."""

    def __init__(
        self,
        fine_maps: Tensor,
        boxes: Tensor,
        views: Sequence[View],
        capacity: Capacity,
        seed: int,
        target_pixels: float,
        rounds: Sequence[int] = FIRST_FRAME_ROUNDS,
    ) -> None:
        device = fine_maps.device
        self._cells = min(
            2 * round(WINDOW_TARGETS * target_pixels / STRIDE / 2) + 1, fine_maps.shape[1]
        )
        window = self.window(fine_maps, boxes)
        importance = [view.fitter_weight for view in views]
        self.memory = Memory(window.maps, window.holding(boxes), importance, capacity, SHARES, seed)
        self._penalty = bin_penalty(BINS, PENALTY, EDGE_PENALTY, device)
        self._training = shifts, growths = TRAINING.on(device)
        fit = bell(shifts / LABEL_SHIFT_WIDTH) * bell(growths / LABEL_GROWTH_WIDTH)
        self._labels = torch.outer(fit, fit)
        self._candidates = shifts, growths = CANDIDATES.on(device)
        self._costs = (
            SHIFT_COST * (shifts[:, None].square() + shifts.square())
            + GROWTH_COST * (growths[:, None] + growths).square() / 2
            + STRETCH_COST * (growths[:, None] - growths).square() / 2
        )
        self._replay: Replay[Tensor] = Replay(device)
        self._layer = fitted(self._problem(len(boxes)), rounds)

    def window(self, fine_maps: Tensor, boxes: Tensor) -> Window:
        corner = (boxes[:, :2] / STRIDE).round() - self._cells // 2
        corner = corner.clamp(0, fine_maps.shape[1] - self._cells)
        cells = corner.long()[:, :, None] + torch.arange(self._cells, device=fine_maps.device)
        batch = torch.arange(len(boxes), device=fine_maps.device)[:, None, None]
        return Window(fine_maps[batch, cells[:, 1, :, None], cells[:, 0, None, :]], corner * STRIDE)

    def scores(self, maps: Tensor, boxes: Tensor, shifts: Tensor, growths: Tensor) -> Tensor:
        """N x Y x X: each box under every pairing of a vertical and a horizontal variation."""
        return _pooling(boxes, shifts, growths, maps).scores(maps, self._layer)

    def correction(self, window: Window, box: Tensor) -> Tensor:
        """The shift (x, y) and the log growth (x, y) that make a 1 x 4 box fit best.

        It is the mean of the candidates under a softmax, so it is finer than their grid.
        """
        shifts, growths = self._candidates
        scores = self.scores(window.maps, window.holding(box), shifts, growths)
        merit = (scores[0] - self._costs) / TEMPERATURE
        belief = merit.flatten().softmax(dim=0).view_as(merit)
        by_axis = torch.stack([belief.sum(dim=0), belief.sum(dim=1)])
        return torch.cat([by_axis @ shifts, by_axis @ growths])

    def update(self) -> None:
        self.memory.reweigh()
        self._replay(
            lambda: self._layer.copy_(improved(self._layer, self._problem(None), UPDATE_STEPS))
        )

    def _problem(self, count: int | None) -> Problem:
        maps = self.memory.maps[:count]
        pooling = _pooling(self.memory.boxes[:count], *self._training, maps)
        weights = self.memory.weights[:count, None, None]
        return Problem(maps, pooling, self._labels, weights, self._penalty)


def _pooling(boxes: Tensor, shifts: Tensor, growths: Tensor, maps: Tensor) -> Pooling:
    centres, sizes = boxes[:, :2, None] / STRIDE, boxes[:, 2:, None] / STRIDE
    return Pooling.of(centres + shifts * sizes, CONTEXT * sizes * growths.exp(), BINS, maps)
