"""The classifier learned online, target or background, as a least-squares problem.

Its layer scores boxes on the ensemble's coarse map: about 1 on the target, and 0 or less off it.
"""

import torch
from torch import Tensor

from trackbench_ant.network.stem import STRIDE
from trackbench_ant.online.least_squares import LeastSquares, bell
from trackbench_ant.online.memory import Samples
from trackbench_ant.online.pooling import Pooling
from trackbench_ant.parameters import Parameters

_CELL = 2 * STRIDE


def scores(layer: Tensor, maps: Tensor, centres: Tensor, lengths: Tensor, p: Parameters) -> Tensor:
    return _pooling(centres, lengths, maps, p).scores(maps, layer)


def problem(samples: Samples, p: Parameters) -> LeastSquares:
    """The training boxes are a cell apart."""
    maps, boxes, weights = samples
    reach = int(maps.shape[-2]) // 2
    offsets = _CELL * torch.arange(-reach, reach + 1, device=maps.device).float()
    pooling = _pooling(boxes[:, :2, None] + offsets, boxes[:, 2:, None], maps, p)
    nearness = bell(offsets / (p.label_width * (boxes[:, 2:3] * boxes[:, 3:]).sqrt()))
    labels = nearness[:, :, None] * nearness[:, None, :]
    return LeastSquares(maps, pooling, labels, weights[:, None, None])


def _pooling(centres: Tensor, lengths: Tensor, maps: Tensor, p: Parameters) -> Pooling:
    return Pooling.of(
        centres / _CELL, lengths * (p.classifier_context / _CELL), p.classifier_bins, maps
    )
