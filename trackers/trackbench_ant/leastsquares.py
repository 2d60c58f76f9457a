"""Fitting a fully connected layer to pooled boxes by conjugate gradients."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from trackbench_ant.compiled import Compiled
from trackbench_ant.devices import Compute
from trackbench_ant.memory import Memory, Samples
from trackbench_ant.pooling import Pooling

FIRST_FRAME_ROUNDS = (8, 8, 8)
"""The steps of each round. A round first finds which background boxes are below zero."""
UPDATE_STEPS = 3
PENALTY = 0.03
EDGE_PENALTY = 2.0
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


class Solver:
    """Fits layers to the problem that a memory's samples pose."""

    def __init__(self, pose: Callable[[Samples], Problem], compute: Compute) -> None:
        self._pose = pose
        self._update: Compiled[Tensor] = Compiled(
            lambda layer, samples: improved(layer, pose(samples), UPDATE_STEPS), compute
        )

    def fit(self, memory: Memory) -> Tensor:
        """A new layer, from the first frame."""
        problem = self._pose(memory.first_samples())
        layer = problem.penalty.new_zeros(problem.maps.shape[-1], problem.pooling.bins**2)
        for steps in FIRST_FRAME_ROUNDS:
            layer = improved(layer, problem, steps)
        return layer

    def improve(self, layer: Tensor, memory: Memory) -> Tensor:
        return self._update(layer, memory.samples())


def improved(layer: Tensor, problem: Problem, steps: int) -> Tensor:
    """The layer after `steps` conjugate-gradient steps from its present value."""
    maps, pooling, labels, weights, penalty, below_zero = problem
    scores = pooling.scores(maps, layer)
    weights = _HEADROOM * weights * torch.where((labels > 0.05) | (scores > 0), 1.0, below_zero)

    def pulled_back(errors: Tensor) -> Tensor:
        return pooling.gradient(maps, weights * errors) / _HEADROOM

    residual = pulled_back(labels - scores) - penalty * layer
    direction, length = residual, residual.square().sum()
    for step in range(1, steps + 1):
        unit = direction / (direction.square().sum().sqrt() + 1e-12)
        change = pooling.scores(maps, unit)
        curvature = (weights * change.square()).sum() / _HEADROOM + (penalty * unit.square()).sum()
        distance = (residual * unit).sum() / (curvature + 1e-12)
        layer = layer + distance * unit
        if step == steps:
            break
        residual = residual - distance * (pulled_back(change) + penalty * unit)
        previous, length = length, residual.square().sum()
        direction = residual + length / (previous + 1e-20) * direction
    return layer


def bin_penalty(bins: int, device: torch.device) -> Tensor:
    """Larger for outer bins, which hold background more often than target."""
    from_middle = torch.linspace(-1, 1, bins, device=device).square()
    return PENALTY * (1 + EDGE_PENALTY * (from_middle[:, None] + from_middle).flatten())
