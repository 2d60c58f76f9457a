"""The two stages of training, and the one-stage training that the paper compares them with."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import torch
from torch import Tensor, nn

from trackbench import TrackbenchError
from trackbench_ant.network.branches import ATTRIBUTES, AttributeNetwork, placed
from trackbench_ant.network.heads import Head, mixed_channels
from trackbench_ant.network.stem import Activations, Stages, Stem
from trackbench_ant.network.weight_files import Weights
from trackbench_ant.online import softmax
from trackbench_ant.online.sampling import BoxSampler
from trackbench_ant.parameters import BRANCH_CHANNELS, ENSEMBLE_CHANNELS
from trackbench_ant.runtime.devices import Compute
from trackbench_ant.runtime.onnx_steps import onnx_step
from trackbench_ant.runtime.quantised import quantised_stem
from trackbench_ant.training.data import Video
from trackbench_ant.training.episodes import VIEWS, Episodes, Lesson
from trackbench_ant.training.factorisation import find_factorisation
from trackbench_ant.training.losses import (
    HEAD_LOSSES,
    Batch,
    SharedLayer,
    SolvedLayer,
    invariance_loss,
)
from trackbench_ant.training.stills import Library

EPISODES = 8
NEW_EPISODES = 2
KEPT_EPISODES = 300
"""The stem's maps cost more than an iteration does, so most of a batch is from earlier ones."""
FACTORISATION_PICTURES = 96
WARM_UP = 20
"""Iterations over which Adam's rate rises."""
LONGEST_GRADIENT = 1.0
HEADLESS_PACE = 0.25
"""At the full rate, a third of the units of a branch without a head never fire again."""
GUESS_NOISE = 0.05
"""Moves a guess each time that its picture is used."""

INVARIANT = ("camera_motion", "illum_change")
"""These branches also learn to give the same features with and without their change."""

_A_LITTLE_OF_EACH = dict.fromkeys(ATTRIBUTES, 0.12) | {"motion_change": 0.3}
LESSONS = {
    "motion_change": Lesson("motion_change", {"motion_change": 0.8}, shift=0.3, growth=0.04),
    "camera_motion": Lesson("camera_motion", {"camera_motion": 0.8}, shift=0.3, growth=0.04),
    "illum_change": Lesson("illum_change", {"illum_change": 0.8}, shift=0.3, growth=0.04),
    # A head must do its work whatever else is happening.
    "occlusion": Lesson("occlusion", _A_LITTLE_OF_EACH | {"occlusion": 0.5}, 0.08, 0.1),
    "size_change": Lesson("size_change", _A_LITTLE_OF_EACH | {"size_change": 0.5}, 0.09, 0.15),
    None: Lesson(None, dict.fromkeys(ATTRIBUTES, 0.25), shift=0.2, growth=0.08),
}

Report = Callable[[str, float], None]
"""Called after each iteration with the stage's name and its loss."""


@dataclass(frozen=True)
class Recipe:
    iterations: dict[str, int]
    """For each branch, and for the ensemble."""
    rate: float
    solved_layer: bool
    """`SolvedLayer`, the heads, a factorised stem and Adam. Or else the paper's way."""
    synthesise: bool
    invariance: float = 0
    """The weight of `invariance_loss`."""
    two_stage: bool = True
    bfloat16: bool = False
    seed: int = 0

    def for_fine_tuning(self) -> "Recipe":
        """Fewer and smaller steps, so that a few clips don't undo what the weights know."""
        iterations = {stage: count // 3 for stage, count in self.iterations.items()}
        return replace(self, iterations=iterations, rate=self.rate / 4)


RECIPES = {
    "default": Recipe(
        dict.fromkeys(ATTRIBUTES, 600) | {"occlusion": 1600, "size_change": 5500, "ensemble": 200},
        rate=0.004,
        solved_layer=True,
        synthesise=True,
        invariance=1,
    ),
    "paper": Recipe(
        dict.fromkeys(ATTRIBUTES, 200) | {"ensemble": 150},
        rate=0.001,
        solved_layer=False,
        synthesise=False,
    ),
}


class Trainer:
    """Each branch has random numbers of its own, so training one doesn't affect the next."""

    def __init__(
        self,
        videos: list[Video],
        stem: Stem,
        recipe: Recipe,
        compute: Compute,
        report: Report,
        start: Weights | None = None,
    ) -> None:
        """Training goes on from the `start` weights, and keeps their stem, if there are any."""
        self._library, self._recipe, self._report = Library(videos), recipe, report
        self.factorisation = start.factorisation if start else {}
        if recipe.solved_layer and not start:
            episodes = self._episodes(None, np.random.default_rng(recipe.seed))
            count = min(FACTORISATION_PICTURES, recipe.iterations["ensemble"])
            images = np.stack([episodes.draw()[-1].image for _ in range(count)])
            self.factorisation = find_factorisation(stem, torch.from_numpy(images))
        stem = stem.factorised(self.factorisation)
        self._stem: Callable[[Tensor], Activations] = placed(stem, compute)
        if compute.quantised:
            run = onnx_step(quantised_stem(stem))
            self._stem = lambda images: [*map(torch.from_numpy, run(images.numpy()))]
        self._compute = Compute(compute.device)  # The layers that learn stay in float32.
        self._sampler = BoxSampler(recipe.seed, compute.device)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(recipe.seed)
            network = start.network if start else AttributeNetwork(heads=recipe.solved_layer)
        self.network = placed(network, self._compute)

    def train(self) -> Weights:
        if self._recipe.two_stage:
            for attribute in ATTRIBUTES:
                self.train_branch(attribute)
            self.train_ensemble()
        else:
            self._train_whole()
        return Weights(self.network, self.factorisation)

    def train_branch(self, attribute: str) -> None:
        network, layer = self.network, self._layer(BRANCH_CHANNELS)
        branch = network.branches[attribute]
        heads = [head for name, head in network.heads.items() if name == attribute]

        def loss(batch: Batch) -> Tensor:
            maps = branch(batch.stages)
            finding: Tensor = layer(maps, batch)
            if batch.unchanged:
                finding += self._recipe.invariance * invariance_loss(maps, branch(batch.unchanged))
            return 0.3 * finding + self._head_loss(attribute, maps, batch) if heads else finding

        iterations = self._recipe.iterations[attribute]
        pace = HEADLESS_PACE if self._recipe.solved_layer and not heads else 1
        name = f"stage 1: {attribute}"
        self._fit(name, [branch, layer, *heads], loss, attribute, iterations, pace)

    def train_ensemble(self) -> None:
        network, layer = self.network, self._layer(ENSEMBLE_CHANNELS)
        network.branches.requires_grad_(False)
        self._fit(
            "stage 2",
            [network.ensemble, layer],
            lambda batch: layer(network(batch.stages), batch),
            None,
            self._recipe.iterations["ensemble"],
        )

    def _train_whole(self) -> None:
        network, layer = self.network, self._layer(ENSEMBLE_CHANNELS)

        def loss(batch: Batch) -> Tensor:
            maps = {name: branch(batch.stages) for name, branch in network.branches.items()}
            total: Tensor = layer(
                mixed_channels(torch.cat([*maps.values()], dim=3), network.ensemble), batch
            )
            return total + sum(self._head_loss(name, maps[name], batch) for name in network.heads)

        self._fit("whole", [network, layer], loss, None, sum(self._recipe.iterations.values()))

    def _head_loss(self, attribute: str, branch_maps: Tensor, batch: Batch) -> Tensor:
        head = self.network.heads[attribute]
        assert isinstance(head, Head)
        return HEAD_LOSSES[attribute](head, head.embed(batch.stages, branch_maps), batch)

    def _fit(
        self,
        name: str,
        layers: list[nn.Module],
        loss_of: Callable[[Batch], Tensor],
        attribute: str | None,
        iterations: int,
        pace: float = 1,
    ) -> None:
        recipe, parameters = self._recipe, list(nn.ModuleList(layers).parameters())
        optimiser = (
            torch.optim.AdamW(parameters, recipe.rate, weight_decay=0.05, fused=True)
            if recipe.solved_layer
            else softmax.sgd([(parameters, recipe.rate)])
        )
        for iteration, batch in zip(range(iterations), self._batches(attribute), strict=False):
            with torch.autocast("cpu", torch.bfloat16, enabled=recipe.bfloat16):
                loss = loss_of(batch)
            if not loss.isfinite():
                raise TrackbenchError(f"Training diverged in {name}. Try another --seed.")
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            if recipe.solved_layer:
                share = min((iteration + 1) / WARM_UP, 1) * (1 - iteration / iterations)
                optimiser.param_groups[0]["lr"] = recipe.rate * pace * share
                nn.utils.clip_grad_norm_(parameters, LONGEST_GRADIENT)
            optimiser.step()
            self._report(name, loss.item())

    def _episodes(self, attribute: str | None, random: np.random.Generator) -> Episodes:
        lesson = LESSONS[attribute]
        lesson = lesson if self._recipe.synthesise else lesson._replace(chances={})
        return Episodes(self._library, lesson, random)

    def _batches(self, attribute: str | None) -> Iterator[Batch]:
        recipe, send = self._recipe, self._compute.send
        random = np.random.default_rng([recipe.seed, list(LESSONS).index(attribute)])
        episodes = self.encoded_episodes(attribute, random)
        kept: deque[list[Tensor]] = deque(maxlen=KEPT_EPISODES)
        while True:
            kept.extend(islice(episodes, NEW_EPISODES if kept else EPISODES))
            chosen = [kept[index] for index in random.choice(len(kept), EPISODES, replace=False)]
            boxes, guesses, visibility, *stages = map(torch.cat, zip(*chosen, strict=True))
            noise = send(random.normal(0, GUESS_NOISE, (EPISODES * VIEWS, 4)))
            guesses = guesses + noise * guesses[:, 2:].repeat(1, 2)
            unchanged = Stages(*stages[3:]) if stages[3:] else None
            yield Batch(Stages(*stages[:3]), boxes, guesses, visibility, unchanged)

    def encoded_episodes(
        self, attribute: str | None, random: np.random.Generator
    ) -> Iterator[list[Tensor]]:
        """Without end, an episode's labels and the stem's maps of its pictures."""
        episodes, send = self._episodes(attribute, random), self._compute.send
        dtype = torch.bfloat16 if self._recipe.bfloat16 else torch.float32
        is_paired = self._recipe.invariance and attribute in INVARIANT
        while True:
            images, *labels, unchanged = map(np.stack, zip(*episodes.draw(), strict=True))
            tensors = [*map(send, labels)]
            for pixels in (images, unchanged[1:]) if is_paired else (images,):
                tensors += Stages.of(self._stem(send(pixels, torch.uint8)), dtype)
            yield tensors

    def _layer(self, channels: int) -> nn.Module:
        """The temporary fully connected layer."""
        if self._recipe.solved_layer:
            return SolvedLayer()
        return SharedLayer(channels, self._sampler).to(self._compute.device)
