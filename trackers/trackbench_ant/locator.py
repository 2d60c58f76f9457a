"""The classifier learned online, target or background, as a least-squares problem.

Its layer scores boxes on the ensemble's coarse map: about 1 on the target, and 0 or less off it.
"""

import torch
from torch import Tensor

from trackbench_ant.leastsquares import Problem
from trackbench_ant.memory import Samples
from trackbench_ant.pooling import Pooling
from trackbench_ant.stem import STRIDE
from trackbench_ant.views import bell

BINS = 4
CONTEXT = 1.1
"""The pooled area's size over the box's."""
LABEL_WIDTH = 0.22
"""In target sizes: a box this far off is to score 0.6."""
_CELL = 2 * STRIDE


def scores(layer: Tensor, maps: Tensor, centres: Tensor, lengths: Tensor) -> Tensor:
    return _pooling(centres, lengths, maps).scores(maps, layer)


def problem(samples: Samples) -> Problem:
    """The training boxes are a cell apart."""
    maps, boxes, weights, is_target = samples
    reach = int(maps.shape[-2]) // 2
    offsets = _CELL * torch.arange(-reach, reach + 1, device=maps.device).float()
    pooling = _pooling(boxes[:, :2, None] + offsets, boxes[:, 2:, None], maps)
    nearness = bell(offsets / (LABEL_WIDTH * (boxes[:, 2:3] * boxes[:, 3:]).sqrt()))
    labels = nearness[:, :, None] * nearness[:, None, :]
    labels = labels * is_target[:, None, None]
    return Problem(maps, pooling, labels, weights[:, None, None])


def _pooling(centres: Tensor, lengths: Tensor, maps: Tensor) -> Pooling:
    return Pooling.of(centres / _CELL, lengths * (CONTEXT / _CELL), BINS, maps)
