"""The ensemble as the tracker uses it: refitted to the first frame, and fed by the stem too."""

from typing import NamedTuple

import torch
from torch import Tensor

from trackbench_ant.network import BRANCH_CHANNELS, ENSEMBLE_CHANNELS, Features
from trackbench_ant.stem import coarser, finer


class Source(NamedTuple):
    """How many components of one source the locator and the fitter see."""

    locator_channels: int
    fitter_channels: int
    is_coarse: bool = False


STEM_SOURCES = (Source(8, 16), Source(32, 24), Source(96, 24, is_coarse=True))
BRANCH_SOURCE = Source(32, 16)
BRANCHES_ALONE = Source(ENSEMBLE_CHANNELS, ENSEMBLE_CHANNELS)
WHITENING = 0.5
"""0 leaves the components' variances as they are, and 1 makes them equal."""


class Maps(NamedTuple):
    """N x cells x cells x channels."""

    coarse: Tensor
    fine: Tensor


class Components(NamedTuple):
    """A 1x1 convolution onto the principal components of one source in the first frame."""

    filters: Tensor
    bias: Tensor
    locator_gains: Tensor
    fitter_gains: Tensor
    is_coarse: bool

    @classmethod
    def of(cls, source: Source, maps: Tensor) -> "Components":
        cells = maps.permute(1, 2, 0).flatten(0, 1).float()
        mean = cells.mean(dim=0)
        covariance = (cells - mean).T @ (cells - mean) / len(cells)
        # MPS has no eigenvectors.
        matrix = covariance.cpu() if covariance.is_mps else covariance
        variances, directions = (part.to(maps.device) for part in torch.linalg.eigh(matrix))
        variances, directions = variances.flip(0), directions.flip(1)[:, : max(source[:2])]
        # The floor stops a flat frame's noise from being stretched into a signal.
        variances = variances.clamp(min=0) + 1e-3 * variances[:1] + 1e-6
        gains = [_gains(variances[:count]) for count in source[:2]]
        tensors = (part.to(maps.dtype) for part in (directions, -mean @ directions, *gains))
        return cls._make([*tensors, source.is_coarse])

    def project(self, maps: Tensor) -> Maps:
        projected = (maps.permute(0, 2, 3, 1) @ self.filters + self.bias).permute(0, 3, 1, 2)
        coarse, fine = (projected[:, : len(g)] for g in (self.locator_gains, self.fitter_gains))
        coarse, fine = (coarse, finer(fine)) if self.is_coarse else (coarser(coarse), fine)
        return Maps(
            coarse.permute(0, 2, 3, 1) * self.locator_gains,
            fine.permute(0, 2, 3, 1) * self.fitter_gains,
        )


def fit_ensemble(views: Features) -> tuple[Components, ...]:
    """The components are those of the first of the views, which is the plain one."""
    sources = list(STEM_SOURCES) if views.stem else []
    if views.combined is not None:
        source, channels = BRANCH_SOURCE if views.stem else BRANCHES_ALONE, views.combined.shape[1]
        # Uncombined branches keep every channel, so the locator learns any combination of them.
        is_uncombined = channels > ENSEMBLE_CHANNELS
        sources.append(source._replace(locator_channels=channels) if is_uncombined else source)
    pairs = zip(sources, _inputs(views), strict=True)
    return tuple(Components.of(source, maps[0]) for source, maps in pairs)


def ensemble_maps(ensemble: tuple[Components, ...], features: Features) -> Maps:
    pairs = zip(ensemble, _inputs(features), strict=True)
    parts = [components.project(maps) for components, maps in pairs]
    return Maps(*(torch.cat(maps, dim=-1) for maps in zip(*parts, strict=True)))


def _inputs(features: Features) -> list[Tensor]:
    return [maps for maps in (*(features.stem or ()), features.combined) if maps is not None]


def _gains(variances: Tensor) -> Tensor:
    """After them, the mean variance of a channel is the same in every source."""
    gains = variances ** (-WHITENING / 2)
    return gains / (BRANCH_CHANNELS * (gains.square() * variances).mean()).sqrt()
