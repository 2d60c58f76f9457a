"""Fitting a fully connected layer to pooled boxes by conjugate gradients."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from trackbench_ant.online.memory import Samples
from trackbench_ant.online.pooling import Pooling
from trackbench_ant.parameters import Parameters


class LeastSquares(NamedTuple):
    """Minimise sum(weights * (scores - labels)^2) + penalty * sum(layer^2).

    A box whose label is about 0 costs nothing once its score is below 0.
    """

    maps: Tensor
    pooling: Pooling
    labels: Tensor
    weights: Tensor


def fitted(
    pose: Callable[[Samples, Parameters], LeastSquares],
    p: Parameters,
    samples: Samples,
    layer: Tensor | None = None,
) -> list[Tensor]:
    """A layer updated to the problem that the samples pose. Given none, a new one."""
    problem, steps = pose(samples, p), p.update_steps
    if layer is None:
        shape = problem.pooling.bins**2, problem.maps.shape[-1]
        layer, steps = torch.zeros(shape, device=problem.maps.device), p.first_frame_steps
    return [improved(layer, problem, steps, p.penalty)]


def improved(layer: Tensor, problem: LeastSquares, steps: int, penalty: float) -> Tensor:
    """The layer after `steps` of Polak and Ribière's conjugate gradients from its present value."""
    maps, pooling, labels, weights = problem
    scores = pooling.scores(maps, layer)
    direction = previous = None
    for _ in range(steps):
        counted = torch.where((labels > 0.05) | (scores > 0), weights, 0)
        residual = pooling.gradient(maps, counted * (labels - scores)) - penalty * layer
        if direction is None or previous is None:
            direction = residual
        else:
            kept = (residual * (residual - previous)).sum() / (previous.square().sum() + 1e-20)
            direction = residual + kept.relu() * direction
        unit = direction / (direction.square().sum().sqrt() + 1e-12)
        change = pooling.scores(maps, unit)
        distance = (residual * unit).sum() / ((counted * change.square()).sum() + penalty)
        layer, scores, previous = layer + distance * unit, scores + distance * change, residual
    return layer


def bell(distance: Tensor) -> Tensor:
    """A Gaussian of height 1. Its floor keeps out subnormal numbers, which stall a CPU."""
    return torch.exp(-0.5 * distance.square().clamp(0, 36))
