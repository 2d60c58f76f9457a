"""The temporary fully connected layers that the branches and the ensemble are trained under."""

from itertools import cycle

import torch
from torch import Tensor, nn

from trackbench_ant import softmax
from trackbench_ant.ensemble import Ensemble
from trackbench_ant.fitter import BoxFitter, Variations
from trackbench_ant.locator import Locator
from trackbench_ant.memory import Capacity
from trackbench_ant.network import Features
from trackbench_ant.sampling import NEGATIVES, POSITIVES, BoxSampler
from trackbench_ant.stem import Stages
from trackbench_ant.training.episodes import Episode

NEGATIVE_OVERLAP = 0.5

ROUNDS = (3, 4)
"""Fewer steps than the tracker takes, or three support views would be overfitted."""
GRID_MARGIN = 12
GRID_SPACING = 6
LOCATOR_TEMPERATURE = 0.1
LOCATOR_TOLERANCE = 0.15
"""In target sizes: how far off a box may be, and still count as a find."""
FITTER_CANDIDATES = Variations(5, 0.2, 5, 0.3)
FITTER_TEMPERATURE = 0.02
SHIFT_TOLERANCE = 0.05
GROWTH_TOLERANCE = 0.08
FITTER_WEIGHT = 0.5
_NO_LATER_FRAMES = Capacity(0, 0)


class SharedLayer(nn.Module):
    """The paper's: one layer for all videos, learned along with the layers under it."""

    def __init__(self, channels: int, sampler: BoxSampler) -> None:
        super().__init__()
        self.layer = nn.Parameter(torch.zeros(channels, softmax.BINS**2))
        self.bias = nn.Parameter(torch.zeros(()))
        self._sampler = sampler

    def forward(self, maps: Tensor, stages: Stages, episode: Episode) -> Tensor:
        positives = self._sampler.positives(episode.boxes)
        negatives = self._sampler.negatives(episode.boxes, NEGATIVES, NEGATIVE_OVERLAP)
        drawn = torch.cat([positives, negatives], dim=1)
        scores = softmax.logits(maps.permute(0, 2, 3, 1), self.layer, self.bias, drawn)
        return softmax.softmax_loss(scores[:, :POSITIVES], scores[:, POSITIVES:])


class SolvedLayers(nn.Module):
    """The tracker's own online layers, fitted to an episode's support and judged on its queries.

    A shared layer rewards features that memorise the training targets. These reward what the
    tracker needs: features from which a target that was never seen can be learned quickly.
    """

    def __init__(self, target_pixels: float) -> None:
        super().__init__()
        self._target_pixels = target_pixels
        # Beside the stem, only what it lacks lowers the loss. Alone, the features must stand up.
        self._beside_stem = cycle([True, False])

    def forward(self, maps: Tensor, stages: Stages, episode: Episode) -> Tensor:
        features = Features(stages if next(self._beside_stem) else None, maps)
        coarse, fine = Ensemble(None, features, self._target_pixels)(features)
        count, side = len(episode.support), episode.images.shape[-1]
        known, sought = episode.boxes[:count], episode.boxes[count:]
        first_frame = known, episode.support, _NO_LATER_FRAMES, 0
        locator = Locator(coarse[:count], *first_frame, ROUNDS)
        fitter = BoxFitter(fine[:count], *first_frame, self._target_pixels, ROUNDS)
        finding = _finding_loss(locator, coarse[count:], sought, side)
        return finding + FITTER_WEIGHT * _fitting_loss(fitter, fine[count:], sought)


def _finding_loss(locator: Locator, maps: Tensor, boxes: Tensor, side: int) -> Tensor:
    grid = torch.arange(GRID_MARGIN, side - GRID_MARGIN + 1, GRID_SPACING, device=maps.device)
    centres, sizes = boxes[:, :2, None], boxes[:, 2:, None]
    scores = locator.scores(maps, grid.float().expand(len(boxes), 2, -1), sizes)
    across, down = ((grid - centres) / (LOCATOR_TOLERANCE * sizes)).square().unbind(1)
    return _miss(scores / LOCATOR_TEMPERATURE, down[:, :, None] + across[:, None])


def _fitting_loss(fitter: BoxFitter, maps: Tensor, boxes: Tensor) -> Tensor:
    shifts, growths = FITTER_CANDIDATES.on(maps.device)
    errors = (shifts / SHIFT_TOLERANCE).square() + (growths / GROWTH_TOLERANCE).square()
    scores = fitter.scores(maps, boxes, shifts, growths)
    return _miss(scores / FITTER_TEMPERATURE, errors[:, None] + errors)


def _miss(logits: Tensor, squared_errors: Tensor) -> Tensor:
    """Minus the log chance that a box drawn from the softmax is near enough to the truth."""
    beliefs = logits.flatten(1).log_softmax(dim=1)
    return -(beliefs - squared_errors.flatten(-2) / 2).logsumexp(dim=1).mean()
