"""The classifier learned online as in the paper (section 3.3): a softmax loss and SGD."""

from collections.abc import Iterable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from trackbench_ant.network.branches import Features
from trackbench_ant.network.resampling import finer
from trackbench_ant.network.stem import STRIDE
from trackbench_ant.online.memory import SampleMemory
from trackbench_ant.online.pooling import Pooling
from trackbench_ant.online.sampling import NEGATIVES, POSITIVES, BoxSampler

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
LOGIT_GAIN = 20.0
"""The paper's rates suit VGG-M's activations, which are far longer than our unit cells."""


def classifier_input(features: Features) -> Tensor:
    """N x cells x cells x channels, the branches' channels first."""
    stem = (*features.stem[:2], finer(features.stem.third)) if features.stem else ()
    return torch.cat([part for part in (features.branches, *stem) if part is not None], dim=3)


def softmax_loss(positives: Tensor, negatives: Tensor) -> Tensor:
    """Each score is the target's logit less the background's."""
    return torch.cat([F.softplus(-positives).flatten(), F.softplus(negatives).flatten()]).mean()


def sgd(groups: Iterable[tuple[Iterable[Tensor], float]]) -> torch.optim.SGD:
    rated = [{"params": list(parameters), "lr": rate} for parameters, rate in groups]
    return torch.optim.SGD(rated, momentum=MOMENTUM, weight_decay=WEIGHT_DECAY)


def logits(maps: Tensor, layer: Tensor, bias: Tensor, boxes: Tensor) -> Tensor:
    """N x K, for K boxes in each of N fine maps."""
    centres, lengths = boxes[..., :2, None] / STRIDE, CONTEXT * boxes[..., 2:, None] / STRIDE
    scores = Pooling.of(centres, lengths, BINS, maps).scores(maps[:, None], layer)
    return LOGIT_GAIN * scores.flatten(1) + bias


def scores(weights: tuple[Tensor, ...], maps: Tensor, centres: Tensor, lengths: Tensor) -> Tensor:
    """As logits, so that boxes near certainty still have an order."""
    layer, bias, *ensemble = weights
    pooling = Pooling.of(centres / STRIDE, lengths * (CONTEXT / STRIDE), BINS, maps)
    return LOGIT_GAIN * pooling.scores(_combined(maps, ensemble), layer) + bias


class SoftmaxClassifier:
    """A new fully connected layer on a fine-tuned ensemble."""

    def __init__(
        self, trained: nn.Conv2d | None, memory: SampleMemory, sampler: BoxSampler
    ) -> None:
        self._memory, self._sampler = memory, sampler
        self._ensemble: list[Tensor] = [
            nn.Parameter(tensor.float().squeeze().clone())
            for tensor in (trained.parameters() if trained else ())
        ]
        maps, boxes, _ = map(torch.as_tensor, memory.first_samples())
        channels = _combined(maps[:1], self._ensemble).shape[-1]
        self._layer = nn.Parameter(boxes.new_zeros(BINS**2, channels))
        self._bias = nn.Parameter(boxes.new_zeros(()))
        self._optimiser = sgd(
            [([self._layer, self._bias], LAYER_RATE), (self._ensemble, ENSEMBLE_RATE)]
        )
        self._learn(FIRST_FRAME_STEPS)

    @property
    def weights(self) -> tuple[Tensor, ...]:
        return tuple(tensor.detach() for tensor in (self._layer, self._bias, *self._ensemble))

    def update(self) -> None:
        self._learn(UPDATE_STEPS)

    def _learn(self, steps: int) -> None:
        kept_maps, kept_boxes, _ = map(torch.as_tensor, self._memory.samples())
        chances = torch.from_numpy(self._memory.weights())
        for _ in range(steps):
            frames = torch.multinomial(
                chances, FRAMES_A_STEP, replacement=True, generator=self._sampler.generator
            ).to(self._layer.device, non_blocking=self._layer.is_cuda)
            boxes = kept_boxes[frames]
            positives = self._sampler.positives(boxes, POSITIVES // FRAMES_A_STEP)
            pool = self._sampler.negatives(boxes, MINED_FROM // FRAMES_A_STEP, NEGATIVE_OVERLAP)
            with torch.enable_grad():
                maps = _combined(kept_maps[frames], self._ensemble)
                drawn = logits(maps, self._layer, self._bias, torch.cat([positives, pool], dim=1))
                of_positives, of_pool = drawn.tensor_split([positives.shape[1]], dim=1)
                loss = softmax_loss(of_positives, of_pool.flatten().topk(NEGATIVES).values)
                self._optimiser.zero_grad()
                torch.autograd.backward(loss)
            self._optimiser.step()


def _combined(maps: Tensor, ensemble: list[Tensor]) -> Tensor:
    if not ensemble:
        return maps
    filters, bias = (tensor.to(maps.dtype) for tensor in ensemble)
    count = int(filters.shape[1])
    return torch.cat(
        [maps[..., :count] @ filters.transpose(0, 1) + bias, maps[..., count:]], dim=-1
    )
