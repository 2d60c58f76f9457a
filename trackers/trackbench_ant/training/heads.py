"""The temporary fully connected layers that the branches and the ensemble are trained under."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from trackbench_ant import softmax
from trackbench_ant.ensemble import BRANCH_SOURCE, BRANCHES_ALONE, Ensemble
from trackbench_ant.network import Features
from trackbench_ant.pooling import pooling_of_boxes
from trackbench_ant.sampling import NEGATIVES, POSITIVES, BoxSampler, overlap
from trackbench_ant.stem import STRIDE, Stages
from trackbench_ant.training.episodes import QUERY_VIEWS, SUPPORT_VIEWS, VIEWS

NEGATIVE_OVERLAP = 0.5
RIDGE = 0.2
SHARPNESS = 10.0


def samples(sampler: BoxSampler, boxes: Tensor) -> Tensor:
    """N x 128 x 4: each frame's positives, then its negatives."""
    negatives = sampler.negatives(boxes, NEGATIVES, NEGATIVE_OVERLAP)
    return torch.cat([sampler.positives(boxes), negatives], dim=1)


class SharedLayer(nn.Module):
    """The paper's: one layer for all videos, learned along with the layers under it."""

    def __init__(self, channels: int, sampler: BoxSampler) -> None:
        super().__init__()
        self.layer = nn.Parameter(torch.zeros(channels, softmax.BINS**2))
        self.bias = nn.Parameter(torch.zeros(()))
        self._sampler = sampler

    def forward(self, maps: Tensor, stages: Stages, boxes: Tensor) -> Tensor:
        drawn = samples(self._sampler, boxes)
        scores = softmax.logits(maps.permute(0, 2, 3, 1), self.layer, self.bias, drawn)
        return softmax.softmax_loss(scores[:, :POSITIVES], scores[:, POSITIVES:])


class SolvedLayer(nn.Module):
    """A new layer for each episode, solved from its support views and judged on its queries.

    A shared layer rewards features that memorise the training targets. This one rewards what the
    tracker needs: features from which a target that was never seen can be learned quickly.
    """

    def __init__(self, sampler: BoxSampler, target_pixels: float, *, with_stem: bool) -> None:
        super().__init__()
        self._sampler, self._target_pixels, self._with_stem = sampler, target_pixels, with_stem
        self._stem_ensemble: Ensemble | None = None

    def forward(self, maps: Tensor, stages: Stages, boxes: Tensor) -> Tensor:
        drawn = samples(self._sampler, boxes)
        labels = overlap(drawn, boxes[:, None]).pow(3).view(len(boxes) // VIEWS, -1, 1)
        own = _likeness(_standardised(maps.permute(0, 2, 3, 1)), drawn, STRIDE)
        loss = _query_loss(BRANCHES_ALONE.locator.gain**2 * own, labels)
        if not self._with_stem:
            return loss
        # Beside the stem's features, only what they lack lowers the loss.
        both = BRANCH_SOURCE.locator.gain**2 * own + self._stem_likeness(stages, drawn)
        return (loss + _query_loss(both, labels)) / 2

    def _stem_likeness(self, stages: Stages, drawn: Tensor) -> Tensor:
        features = Features(stages, None)
        if self._stem_ensemble is None:
            self._stem_ensemble = Ensemble(None, features, self._target_pixels)
        return _likeness(_centred(self._stem_ensemble(features).coarse), drawn, 2 * STRIDE)


def pooled(maps: Tensor, boxes: Tensor, stride: int) -> Tensor:
    """N x K x features, for K boxes in each of N maps."""
    cells = torch.cat([boxes[..., :2], softmax.CONTEXT * boxes[..., 2:]], dim=-1) / stride
    return pooling_of_boxes(cells, softmax.BINS, maps).features(maps)


def _centred(maps: Tensor) -> Tensor:
    """Less the mean cell of each episode's first view, as the tracker's ensemble does."""
    episodes = maps.reshape(-1, VIEWS, *maps.shape[1:])
    return (episodes - episodes[:, :1].mean(dim=(2, 3), keepdim=True)).flatten(0, 1)


def _standardised(maps: Tensor) -> Tensor:
    episodes = _centred(maps).reshape(-1, VIEWS, *maps.shape[1:])
    variance = episodes[:, :1].square().sum(dim=4, keepdim=True).mean(dim=(2, 3), keepdim=True)
    return (episodes / (variance + 1e-4).sqrt()).flatten(0, 1)


def _likeness(maps: Tensor, boxes: Tensor, stride: int) -> Tensor:
    """For each episode, the products of all its samples with its support samples."""
    features = pooled(maps, boxes, stride).reshape(len(maps) // VIEWS, VIEWS * boxes.shape[1], -1)
    return features @ features[:, : SUPPORT_VIEWS * boxes.shape[1]].mT


def _query_loss(likeness: Tensor, labels: Tensor) -> Tensor:
    """Ridge regression in its dual form, then a softmax of each positive against the negatives."""
    count = likeness.shape[2]
    system = likeness[:, :count] + RIDGE * torch.eye(count, device=likeness.device)
    duals = torch.linalg.solve_ex(system, labels[:, :count]).result
    scores = SHARPNESS * (likeness[:, count:] @ duals).view(len(likeness) * QUERY_VIEWS, -1)
    hardest = scores[:, POSITIVES:].logsumexp(dim=1, keepdim=True)
    return F.softplus(hardest - scores[:, :POSITIVES]).mean()
