"""Fitting a fully connected layer to pooled boxes by conjugate gradients."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from trackbench_ant.compiled import Compiled
from trackbench_ant.devices import Compute
from trackbench_ant.memory import Memory, Samples
from trackbench_ant.pooling import Pooling

FIRST_FRAME_STEPS = 20
UPDATE_STEPS = 3
PENALTY = 0.015
_HEADROOM = 16.0
"""Keeps small residuals clear of float16's underflow."""


class Problem(NamedTuple):
    """Minimise sum(weights * (scores - labels)^2) + PENALTY * sum(layer^2).

    A box whose label is about 0 costs nothing once its score is below 0.
    """

    maps: Tensor
    pooling: Pooling
    labels: Tensor
    weights: Tensor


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
        layer = problem.labels.new_zeros(problem.maps.shape[-1], problem.pooling.bins**2)
        return improved(layer, problem, FIRST_FRAME_STEPS)

    def improve(self, layer: Tensor, memory: Memory) -> Tensor:
        return self._update(layer, memory.samples())


def improved(layer: Tensor, problem: Problem, steps: int) -> Tensor:
    """The layer after `steps` of Polak and Ribière's conjugate gradients from its present value."""
    maps, pooling, labels, weights = problem
    scores = pooling.scores(maps, layer)
    direction = previous = None
    for _ in range(steps):
        counted = torch.where((labels > 0.05) | (scores > 0), weights, 0)
        pull = pooling.gradient(maps, _HEADROOM * counted * (labels - scores)) / _HEADROOM
        residual = pull - PENALTY * layer
        if direction is None or previous is None:
            direction = residual
        else:
            kept = (residual * (residual - previous)).sum() / (previous.square().sum() + 1e-20)
            direction = residual + kept.relu() * direction
        unit = direction / (direction.square().sum().sqrt() + 1e-12)
        change = pooling.scores(maps, unit)
        distance = (residual * unit).sum() / ((counted * change.square()).sum() + PENALTY)
        layer, scores, previous = layer + distance * unit, scores + distance * change, residual
    return layer
