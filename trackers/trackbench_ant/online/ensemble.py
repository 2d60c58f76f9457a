"""The ensemble as the tracker uses it: refitted to the first frame, and fed by the stem too."""

from typing import NamedTuple

import torch
from torch import Tensor

from trackbench_ant.network.branches import BRANCH_CHANNELS, ENSEMBLE_CHANNELS, Features
from trackbench_ant.network.resampling import coarser, finer
from trackbench_ant.parameters import Parameters


class Components(NamedTuple):
    """A 1x1 convolution onto the principal components of one source in the first frame."""

    filters: Tensor
    bias: Tensor


Ensemble = tuple[tuple[Components, ...], ...]
"""For each source, the components that the classifier sees, and those of box refinement."""


def fit_ensemble(first: Features, p: Parameters) -> Ensemble:
    """From the first frame's plain view, which must be the first in the batch."""
    counts = list(zip(p.classifier_channels, p.refinement_channels, strict=True))
    if not first.stem:
        counts = [(ENSEMBLE_CHANNELS, ENSEMBLE_CHANNELS)]
    # Uncombined branches keep every channel, so the classifier learns any combination of them.
    if first.combined is not None and first.combined.shape[3] > ENSEMBLE_CHANNELS:
        counts[-1] = first.combined.shape[3], counts[-1][1]
    pairs = zip(_sources(first), counts, strict=False)
    return tuple(_components(maps[0], count, p.whitening) for maps, count in pairs)


def ensemble_maps(ensemble: Ensemble, features: Features) -> tuple[Tensor, Tensor]:
    """The classifier's coarse maps, and box refinement's fine ones."""
    sources, coarse, fine = _sources(features), [], []
    for components, maps in zip(ensemble, sources, strict=True):
        for_coarse, for_fine = (maps @ filters + bias for filters, bias in components)
        is_fine = maps.shape[1] == sources[0].shape[1]
        coarse.append(coarser(for_coarse) if is_fine else for_coarse)
        fine.append(for_fine if is_fine else finer(for_fine))
    return torch.cat(coarse, dim=3), torch.cat(fine, dim=3)


def _sources(features: Features) -> list[Tensor]:
    return [maps for maps in (*(features.stem or ()), features.combined) if maps is not None]


def _components(maps: Tensor, counts: tuple[int, int], whitening: float) -> tuple[Components, ...]:
    cells = maps.flatten(0, 1).float()
    mean = cells.mean(dim=0)
    covariance = (cells - mean).T @ (cells - mean) / len(cells)
    matrix = covariance.cpu() if covariance.is_mps else covariance  # MPS has no eigenvectors.
    parts = torch.linalg.eigh(matrix.double())  # In float32, many dead channels can give NaN.
    variances, directions = (part.float().to(maps.device).flip(-1) for part in parts)
    # The floor stops a flat frame's noise from being stretched into a signal.
    variances = variances.clamp(min=0) + 1e-3 * variances[:1] + 1e-6

    def leading(count: int) -> Components:
        gains = variances[:count] ** (-whitening / 2)
        # The mean variance of a channel is then the same in every source.
        gains = gains / (BRANCH_CHANNELS * (gains.square() * variances[:count]).mean()).sqrt()
        filters = (directions[:, :count] * gains).contiguous()
        return Components(filters.to(maps.dtype), (-mean @ filters).to(maps.dtype))

    return tuple(map(leading, counts))
