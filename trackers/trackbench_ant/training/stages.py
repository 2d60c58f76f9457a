"""The two stages of training, and the one-stage training that the paper compares them with."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from trackbench import TrackbenchError
from trackbench_ant import softmax
from trackbench_ant.devices import Compute
from trackbench_ant.network import (
    ATTRIBUTES,
    BRANCH_CHANNELS,
    ENSEMBLE_CHANNELS,
    AttributeNetwork,
    Branch,
    branch_input,
    placed,
)
from trackbench_ant.sampling import BoxSampler
from trackbench_ant.stem import Stages, Stem
from trackbench_ant.training.data import Video
from trackbench_ant.training.episodes import Episode, Episodes
from trackbench_ant.training.heads import SharedLayer, SolvedLayers
from trackbench_ant.views import Camera

REGION_PIXELS = 161
TARGET_PIXELS = 56.0
WARM_UP = 10
"""Iterations over which Adam's rate rises."""
LONGEST_GRADIENT = 0.25

Report = Callable[[str, float], None]
"""Called after each iteration with the stage's name and its loss."""


@dataclass(frozen=True)
class Recipe:
    branch_iterations: int
    ensemble_iterations: int
    rate: float
    solved_layer: bool
    """`SolvedLayers` and Adam, in place of the paper's `SharedLayer` and SGD."""
    synthesise: bool
    two_stage: bool = True
    seed: int = 0

    @property
    def iterations(self) -> int:
        return len(ATTRIBUTES) * self.branch_iterations + self.ensemble_iterations


RECIPES = {
    "default": Recipe(300, 300, rate=0.003, solved_layer=True, synthesise=True),
    "paper": Recipe(200, 150, rate=0.001, solved_layer=False, synthesise=False),
}


class Trainer:
    def __init__(
        self, videos: list[Video], stem: Stem, recipe: Recipe, compute: Compute, report: Report
    ) -> None:
        self._videos, self._recipe, self._report = videos, recipe, report
        self._stem = placed(stem, compute)
        self._compute = Compute(compute.device)  # The layers that learn stay in float32.
        self._camera = Camera(compute, REGION_PIXELS, TARGET_PIXELS)
        self._sampler = BoxSampler(recipe.seed, compute)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(recipe.seed)
            self._network = placed(AttributeNetwork(), self._compute)
            self._spare_branch = placed(Branch(), self._compute)

    def train(self) -> AttributeNetwork:
        network, recipe = self._network, self._recipe

        if not recipe.two_stage:
            self._fit("whole", network, network, ENSEMBLE_CHANNELS, None, recipe.iterations)
            return network
        for attribute, branch in network.branches.items():
            self._fit_branch(f"stage 1: {attribute}", branch, attribute)
        network.branches.requires_grad_(False)
        iterations = recipe.ensemble_iterations
        self._fit("stage 2", network.ensemble, network, ENSEMBLE_CHANNELS, None, iterations)
        return network

    def train_general_branch(self) -> Branch:
        """One branch for every attribute: the baseline of the paper's Figure 4."""
        self._fit_branch("all attributes", self._spare_branch, None)
        return self._spare_branch

    def _fit_branch(self, name: str, branch: nn.Module, attribute: str | None) -> None:
        def branch_maps(stages: Stages) -> Tensor:
            maps: Tensor = branch(branch_input(stages))
            return maps

        iterations = self._recipe.branch_iterations
        self._fit(name, branch, branch_maps, BRANCH_CHANNELS, attribute, iterations)

    def _fit(
        self,
        name: str,
        layers: nn.Module,
        maps_of: Callable[[Stages], Tensor],
        channels: int,
        attribute: str | None,
        iterations: int,
    ) -> None:
        recipe = self._recipe
        head = self._head(channels).to(self._compute.device)
        optimiser = self._optimiser([*layers.parameters(), *head.parameters()])
        with ThreadPoolExecutor() as readers:
            episodes = Episodes(
                self._videos,
                attribute,
                self._camera,
                readers,
                synthesise=recipe.synthesise,
                augment=recipe.solved_layer,
                seed=recipe.seed,
            )
            for iteration in range(iterations):
                optimiser.zero_grad()
                losses = [self._loss(head, maps_of, episode) for episode in episodes.batch()]
                loss = torch.stack(losses).mean()
                if not loss.isfinite():
                    raise TrackbenchError(f"Training diverged in {name}. Try another --seed.")
                torch.autograd.backward(loss)
                if recipe.solved_layer:
                    share = min((iteration + 1) / WARM_UP, 1) * (1 - iteration / iterations)
                    optimiser.param_groups[0]["lr"] = recipe.rate * share
                    nn.utils.clip_grad_norm_(layers.parameters(), LONGEST_GRADIENT)
                optimiser.step()
                self._report(name, loss.item())

    def _loss(
        self, head: nn.Module, maps_of: Callable[[Stages], Tensor], episode: Episode
    ) -> Tensor:
        stages = Stages(*(maps.float() for maps in self._stem(episode.images)))
        loss: Tensor = head(maps_of(stages), stages, episode)
        return loss

    def _head(self, channels: int) -> nn.Module:
        if self._recipe.solved_layer:
            return SolvedLayers(TARGET_PIXELS)
        return SharedLayer(channels, self._sampler)

    def _optimiser(self, parameters: Iterable[Tensor]) -> torch.optim.Optimizer:
        if self._recipe.solved_layer:
            return torch.optim.Adam(parameters, self._recipe.rate)
        return softmax.sgd([(parameters, self._recipe.rate)])
