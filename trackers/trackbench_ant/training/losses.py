"""What the branches, their heads and the ensemble are trained to do."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from trackbench_ant.network.heads import Head, HeadOutput, Reference, windows
from trackbench_ant.network.stem import Stages
from trackbench_ant.online import softmax
from trackbench_ant.online.least_squares import bell
from trackbench_ant.online.sampling import NEGATIVES, POSITIVES, BoxSampler
from trackbench_ant.training.episodes import VIEWS

NEGATIVE_OVERLAP = 0.5
GRID = 16
CONTEXT = 2.2
LABEL_WIDTH = 0.12
"""In target sizes."""
RIDGE = 0.05
TEMPERATURE = 0.1
SEEN_ABOVE = 0.35
"""A target that is less visible than this need not be found or fitted."""


class Batch(NamedTuple):
    """The pictures of some episodes, `VIEWS` of each in a row."""

    stages: Stages
    boxes: Tensor
    guesses: Tensor
    visibility: Tensor
    unchanged: Stages | None
    """The later pictures without their blur and change of light."""


def firsts(rows: Tensor) -> Tensor:
    return rows[::VIEWS]


def laters(rows: Tensor) -> Tensor:
    return torch.unflatten(rows, 0, (-1, VIEWS))[:, 1:].flatten(0, 1)


class SharedLayer(nn.Module):
    """The paper's temporary layer: one for all videos, learned along with the layers under it."""

    def __init__(self, channels: int, sampler: BoxSampler) -> None:
        super().__init__()
        self.layer = nn.Parameter(torch.zeros(softmax.BINS**2, channels))
        self.bias = nn.Parameter(torch.zeros(()))
        self._sampler = sampler

    def forward(self, maps: Tensor, batch: Batch) -> Tensor:
        positives = self._sampler.positives(batch.boxes)
        negatives = self._sampler.negatives(batch.boxes, NEGATIVES, NEGATIVE_OVERLAP)
        drawn = torch.cat([positives, negatives], dim=1)
        scores = softmax.logits(maps, self.layer, self.bias, drawn)
        return softmax.softmax_loss(scores[:, :POSITIVES], scores[:, POSITIVES:])


class SolvedLayer(nn.Module):
    """A layer fitted to each episode's first picture by least squares, and judged on the others.

    A shared layer rewards features that memorise the training targets. This rewards what the
    tracker needs: features from which a new target can be learned. Over all circular shifts of a
    window the fit has a closed form, one small problem for each frequency.
    """

    def forward(self, maps: Tensor, batch: Batch) -> Tensor:
        places = ((torch.arange(GRID, device=maps.device) + 0.5) / GRID - 0.5) * CONTEXT
        maps = maps - maps.mean(dim=(1, 2), keepdim=True)
        known = windows(firsts(maps), firsts(batch.boxes), places).float()
        boxes, guesses = laters(batch.boxes), laters(batch.guesses)
        sought = windows(laters(maps), torch.cat([guesses[:, :2], boxes[:, 2:]], 1), places).float()

        nearness, taper = bell(places / LABEL_WIDTH), bell(places / 0.5)
        known = torch.fft.rfft2(known * torch.outer(taper, taper)[..., None], dim=(1, 2))
        power = torch.view_as_real(known).square().sum(dim=(3, 4))
        gain = torch.fft.rfft2(torch.outer(nearness, nearness))
        gain = gain / (power + RIDGE * power.mean(dim=(1, 2), keepdim=True) + 1e-6)
        layer = (gain[..., None] * known.conj()).repeat_interleave(VIEWS - 1, dim=0)
        scores = torch.fft.irfft2((layer * torch.fft.rfft2(sought, dim=(1, 2))).sum(dim=3))

        shifts = (boxes[:, :2] - guesses[:, :2]) / boxes[:, 2:]
        across, down = ((places - shifts[..., None]) / LABEL_WIDTH).square().unbind(1)
        tolerance = -(down[:, :, None] + across[:, None]).flatten(1) / 2
        beliefs = (scores.flatten(1) / TEMPERATURE).log_softmax(dim=1)
        return _mean_where_seen(-(beliefs + tolerance).logsumexp(dim=1), batch)


def invariance_loss(maps: Tensor, unchanged: Tensor) -> Tensor:
    """How far a change moves the features, as a share of their variance within a picture."""
    first, second = (x - x.mean(dim=(1, 2), keepdim=True) for x in (laters(maps), unchanged))
    return (first - second).square().mean() / (
        first.square().mean() + second.square().mean() + 1e-9
    )


def extent_loss(head: Head, maps: Tensor, batch: Batch) -> Tensor:
    """The edges' error."""
    answers, edges = _asked(head, maps, batch)
    errors = (answers.values - edges).abs() / (edges[:, 2:] - edges[:, :2]).repeat(1, 2)
    fitting = 10 * errors.mean(dim=1) + _inside_loss(head, answers, edges)
    return _mean_where_seen(fitting, batch)


def visibility_loss(head: Head, maps: Tensor, batch: Batch) -> Tensor:
    answers, _ = _asked(head, maps, batch)
    return F.binary_cross_entropy_with_logits(answers.values[:, 0], laters(batch.visibility))


HEAD_LOSSES = {"size_change": extent_loss, "occlusion": visibility_loss}


def _asked(head: Head, maps: Tensor, batch: Batch) -> tuple[HeadOutput, Tensor]:
    """The head's answers at each guess, and the true edges, in the guess's own sizes."""
    cells, gram, wanted = head.regression(firsts(maps), firsts(batch.boxes))
    known = cells, torch.linalg.solve_ex(gram, wanted).result
    reference = Reference(*(part.repeat_interleave(VIEWS - 1, dim=0) for part in known))
    boxes, guesses = laters(batch.boxes), laters(batch.guesses)
    centres, halves = boxes[:, :2] - guesses[:, :2], boxes[:, 2:] / 2
    edges = torch.cat([centres - halves, centres + halves], dim=1) / guesses[:, 2:].repeat(1, 2)
    return head(laters(maps), guesses, reference), edges


def _inside_loss(head: Head, answers: HeadOutput, edges: Tensor) -> Tensor:
    depths = torch.minimum(head.points - edges[:, None, :2], edges[:, None, 2:] - head.points)
    inside = (depths / (head.places[1] - head.places[0]) + 0.5).clamp(0, 1).prod(dim=2)
    return F.binary_cross_entropy_with_logits(answers.inside, inside, reduction="none").mean(dim=1)


def _mean_where_seen(losses: Tensor, batch: Batch) -> Tensor:
    seen = laters(batch.visibility) > SEEN_ABOVE
    return (losses * seen).sum() / seen.sum().clamp(min=1)
