"""The classifier learned online as in the paper (section 3.3): a softmax loss and SGD."""

from collections.abc import Iterable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from trackbench_ant.memory import Capacity, Memory, Shares
from trackbench_ant.network import Features
from trackbench_ant.pooling import Pooling, pooling_of_boxes
from trackbench_ant.sampling import NEGATIVES, POSITIVES, BoxSampler
from trackbench_ant.stem import STRIDE
from trackbench_ant.views import View

BINS = 5
CONTEXT = 1.25
LAYER_RATE = 0.001
ENSEMBLE_RATE = 0.0001
MOMENTUM = 0.9
WEIGHT_DECAY = 0.0005
NEGATIVE_OVERLAP = 0.3
MINED_FROM = 1024
FRAMES_A_STEP = 4
FIRST_FRAME_STEPS = 50
UPDATE_STEPS = 15
SHARES = Shares(first=0.2, recent=0.5)
LOGIT_GAIN = 20.0
"""The paper's rates suit VGG-M's activations, which are far longer than our unit cells."""


def classifier_input(features: Features) -> Tensor:
    """N x cells x cells x channels, the branches' channels first."""
    parts = [features.branches, features.stem.joined() if features.stem else None]
    return torch.cat([part for part in parts if part is not None], dim=1).permute(0, 2, 3, 1)


def softmax_loss(positives: Tensor, negatives: Tensor) -> Tensor:
    """Each score is the target's logit less the background's."""
    return torch.cat([F.softplus(-positives).flatten(), F.softplus(negatives).flatten()]).mean()


def sgd(groups: Iterable[tuple[Iterable[Tensor], float]]) -> torch.optim.SGD:
    rated = [{"params": list(parameters), "lr": rate} for parameters, rate in groups]
    return torch.optim.SGD(rated, momentum=MOMENTUM, weight_decay=WEIGHT_DECAY)


def logits(maps: Tensor, layer: Tensor, bias: Tensor, boxes: Tensor) -> Tensor:
    """N x K, for K boxes in each of N fine maps."""
    cells = torch.cat([boxes[..., :2], CONTEXT * boxes[..., 2:]], dim=-1) / STRIDE
    scores = pooling_of_boxes(cells, BINS, maps).scores(maps[:, None], layer)
    return LOGIT_GAIN * scores.flatten(1) + bias


class SoftmaxClassifier:
    """A new fully connected layer on a fine-tuned ensemble. A score is a probability."""

    def __init__(
        self,
        trained: nn.Conv2d | None,
        maps: Tensor,
        boxes: Tensor,
        views: Sequence[View],
        capacity: Capacity,
        seed: int,
        sampler: BoxSampler,
    ) -> None:
        importance = [view.locator_weight for view in views]
        self.memory = Memory(maps, boxes, importance, capacity, SHARES, seed)
        self._sampler = sampler
        self._ensemble = [
            nn.Parameter(tensor.float().squeeze().clone())
            for tensor in (trained.parameters() if trained else ())
        ]
        self._layer = nn.Parameter(boxes.new_zeros(self._combined(maps).shape[-1], BINS**2))
        self._bias = nn.Parameter(boxes.new_zeros(()))
        self._optimiser = sgd(
            [([self._layer, self._bias], LAYER_RATE), (self._ensemble, ENSEMBLE_RATE)]
        )
        self._learn(FIRST_FRAME_STEPS)

    def scores(self, maps: Tensor, centres: Tensor, lengths: Tensor) -> Tensor:
        """As logits, so that boxes near certainty still have an order."""
        pooling = Pooling.of(centres / STRIDE, lengths * (CONTEXT / STRIDE), BINS, maps)
        return LOGIT_GAIN * pooling.scores(self._combined(maps), self._layer) + self._bias

    def update(self) -> None:
        self._learn(UPDATE_STEPS)

    def _learn(self, steps: int) -> None:
        weights = self.memory.reweigh()
        for _ in range(steps):
            frames = torch.multinomial(
                weights, FRAMES_A_STEP, replacement=True, generator=self._sampler.generator
            ).to(self._layer.device, non_blocking=True)
            boxes = self.memory.boxes[frames]
            positives = self._sampler.positives(boxes, POSITIVES // FRAMES_A_STEP)
            pool = self._sampler.negatives(boxes, MINED_FROM // FRAMES_A_STEP, NEGATIVE_OVERLAP)
            with torch.enable_grad():
                maps = self._combined(self.memory.maps[frames])
                scores = logits(maps, self._layer, self._bias, torch.cat([positives, pool], dim=1))
                of_positives, of_pool = scores.tensor_split([positives.shape[1]], dim=1)
                loss = softmax_loss(of_positives, of_pool.flatten().topk(NEGATIVES).values)
                self._optimiser.zero_grad()
                torch.autograd.backward(loss)
            self._optimiser.step()

    def _combined(self, maps: Tensor) -> Tensor:
        if not self._ensemble:
            return maps
        filters, bias = (tensor.to(maps.dtype) for tensor in self._ensemble)
        branches, stem = maps.tensor_split([filters.shape[1]], dim=-1)
        return torch.cat([F.linear(branches, filters, bias), stem], dim=-1)
