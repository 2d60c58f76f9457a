"""Fitting a fully connected layer to pooled boxes by conjugate gradients."""

from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch import Tensor

from trackbench_ant.pooling import Pooling

FIRST_FRAME_ROUNDS = (8, 8, 8)
"""The steps of each round. A round first finds which background boxes are below zero."""
UPDATE_STEPS = 3
_HEADROOM = 16.0
"""Keeps small residuals clear of float16's underflow."""


class Problem(NamedTuple):
    """Minimise sum(weights * (scores - labels)^2) + sum(penalty * layer^2)."""

    maps: Tensor
    pooling: Pooling
    labels: Tensor
    weights: Tensor
    penalty: Tensor
    below_zero: float = 1.0
    """The weight left to a background box whose score is already negative."""


def fitted(problem: Problem, rounds: Iterable[int]) -> Tensor:
    """A new layer. Gradients flow through it to the maps, which offline training relies on."""
    layer = problem.penalty.new_zeros(problem.maps.shape[-1], problem.pooling.bins**2)
    for steps in rounds:
        layer = improved(layer, problem, steps)
    return layer


def improved(layer: Tensor, problem: Problem, steps: int) -> Tensor:
    """The layer after `steps` conjugate-gradient steps from its present value."""
    maps, pooling, labels, weights, penalty, below_zero = problem
    scores = pooling.scores(maps, layer)
    weights = _HEADROOM * weights * torch.where((labels > 0.05) | (scores > 0), 1.0, below_zero)

    def pulled_back(errors: Tensor) -> Tensor:
        return pooling.gradient(maps, weights * errors) / _HEADROOM

    residual = pulled_back(labels - scores) - penalty * layer
    direction, length = residual, residual.square().sum()
    for _ in range(steps):
        unit = direction / (torch.linalg.vector_norm(direction) + 1e-12)
        response = pulled_back(pooling.scores(maps, unit)) + penalty * unit
        distance = (residual * unit).sum() / ((response * unit).sum() + 1e-12)
        layer = layer + distance * unit
        residual = residual - distance * response
        previous, length = length, residual.square().sum()
        direction = residual + length / (previous + 1e-20) * direction
    return layer


def bin_penalty(bins: int, strength: float, at_edges: float, device: torch.device) -> Tensor:
    """Larger for outer bins, which hold background more often than target."""
    from_middle = torch.linspace(-1, 1, bins, device=device).square()
    return strength * (1 + at_edges * (from_middle[:, None] + from_middle).flatten())
