"""Box refinement: a second online layer, which scores a box by how well it fits the target.

It learns from shifted and resized copies of past boxes. So it follows small changes closely, and
knows nothing of where an object ends: that is the scale branch's part.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from trackbench_ant.network.resampling import sampled
from trackbench_ant.network.stem import STRIDE
from trackbench_ant.online.least_squares import LeastSquares, bell
from trackbench_ant.online.memory import Samples
from trackbench_ant.online.pooling import Pooling
from trackbench_ant.parameters import Parameters


class Variations(NamedTuple):
    """A grid of changes to a span: shifts in its own length, by changes of its log length."""

    shifts: int
    furthest_shift: float
    sizes: int
    furthest_growth: float

    def on(self, device: torch.device) -> tuple[Tensor, Tensor]:
        shifts = torch.linspace(-1, 1, self.shifts, device=device) * self.furthest_shift
        growths = torch.linspace(-1, 1, self.sizes, device=device) * self.furthest_growth
        return shifts[:, None].expand(-1, self.sizes).flatten(), growths.repeat(self.shifts)


TRAINING = Variations(5, 0.3, 5, 0.4)
CANDIDATES = Variations(13, 0.24, 7, 0.18)


class FineWindow(NamedTuple):
    """The part of the fine map that is kept: half as wide again as what a box pools."""

    maps: Tensor
    origin: Tensor
    """N x 4. A box in the region's pixels, less this, is in the window's."""

    @classmethod
    def around(cls, boxes: Tensor, fine_maps: Tensor, p: Parameters) -> "FineWindow":
        side, device = int(fine_maps.shape[1]), fine_maps.device
        count = min(2 * round(0.75 * p.refinement_context * p.target_pixels / STRIDE) + 1, side)
        corner = ((boxes[:, :2] / STRIDE).round() - count // 2).clamp(0, side - count)
        places = corner[..., None] + torch.arange(count, device=device)
        return cls(sampled(fine_maps, places), torch.cat([STRIDE * corner, 0 * corner], dim=1))


def correction(layer: Tensor, window: FineWindow, box: Tensor, p: Parameters) -> Tensor:
    """The shift (x, y) and the log growth (x, y) that make a 1 x 4 box fit best.

    It is the mean of the candidates under a softmax, so it is finer than their grid.
    """
    shifts, growths = CANDIDATES.on(box.device)
    pooling = _pooling(box - window.origin, shifts, growths, window.maps, p)
    scores = pooling.scores(window.maps, layer)
    belief = (scores.flatten() / p.refinement_temperature).softmax(dim=0).view(scores.shape[1:])
    by_axis = torch.stack([belief.sum(dim=0), belief.sum(dim=1)])
    return torch.cat([by_axis @ shifts, by_axis @ growths])


def problem(samples: Samples, p: Parameters) -> LeastSquares:
    maps, boxes, weights = samples
    shifts, growths = TRAINING.on(maps.device)
    fit = bell(shifts / p.label_width) * bell(growths / p.label_width)
    pooling = _pooling(boxes, shifts, growths, maps, p)
    return LeastSquares(maps, pooling, fit[:, None] * fit, weights[:, None, None])


def _pooling(
    boxes: Tensor, shifts: Tensor, growths: Tensor, maps: Tensor, p: Parameters
) -> Pooling:
    centres, sizes = boxes[:, :2, None] / STRIDE, boxes[:, 2:, None] / STRIDE
    return Pooling.of(
        centres + shifts * sizes,
        p.refinement_context * sizes * growths.exp(),
        p.refinement_bins,
        maps,
    )
