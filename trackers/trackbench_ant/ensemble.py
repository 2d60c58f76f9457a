"""The ensemble as the tracker uses it: refitted to the first frame, and fed by the stem too."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from trackbench_ant.network import Features
from trackbench_ant.stem import STRIDE, coarser, finer
from trackbench_ant.views import bell


class Share(NamedTuple):
    """How many components of one source a classifier sees, and their total length."""

    channels: int
    gain: float


class Source(NamedTuple):
    locator: Share
    fitter: Share
    is_coarse: bool = False


STEM_SOURCES = (
    Source(Share(16, 0.6), Share(16, 1.0)),
    Source(Share(32, 0.8), Share(24, 1.0)),
    Source(Share(80, 1.0), Share(24, 0.7), is_coarse=True),
)
BRANCH_SOURCE = Source(Share(32, 1.0), Share(16, 1.0))
BRANCHES_ALONE = Source(Share(64, 1.5), Share(64, 1.5))
LOCATOR_WHITENING = 0.5
FITTER_WHITENING = 0.5
"""0 leaves the components' variances as they are, and 1 makes them equal."""
FOCUS = 1.0
"""The width, in target sizes, of the area whose variation the components must keep."""


class Maps(NamedTuple):
    """N x cells x cells x channels."""

    coarse: Tensor
    fine: Tensor


class Components:
    """A 1x1 convolution onto the principal components of one source in the first frame."""

    def __init__(self, source: Source, maps: Tensor, target_pixels: float) -> None:
        side = maps.shape[-1]
        stride = STRIDE * (2 if source.is_coarse else 1)
        from_middle = (torch.arange(side, device=maps.device) - (side - 1) / 2) * stride
        nearness = bell(from_middle / (FOCUS * target_pixels))
        weights = torch.outer(nearness, nearness).flatten()
        cells = maps.permute(1, 2, 0).flatten(0, 1).float()
        mean = cells.mean(dim=0)
        covariance = ((cells - mean).T * weights) @ (cells - mean) / weights.sum()
        count = max(source.locator.channels, source.fitter.channels)
        # Training takes no gradient through the directions: it explodes where variances are close.
        directions = torch.linalg.eigh(covariance.detach()).eigenvectors.flip(1)[:, :count]
        variances = (covariance @ directions * directions).sum(dim=0)
        # The floor stops a flat frame's noise from being stretched into a signal.
        variances = variances.clamp(min=0) + 1e-3 * variances[:1] + 1e-6
        self._is_coarse = source.is_coarse
        self._filters = directions.to(maps.dtype)
        self._bias = (-mean @ directions).to(maps.dtype)
        self._locator_gains = _gains(variances, source.locator, LOCATOR_WHITENING).to(maps.dtype)
        self._fitter_gains = _gains(variances, source.fitter, FITTER_WHITENING).to(maps.dtype)

    def __call__(self, maps: Tensor) -> Maps:
        projected = (maps.permute(0, 2, 3, 1) @ self._filters + self._bias).permute(0, 3, 1, 2)
        coarse = projected[:, : len(self._locator_gains)]
        fine = projected[:, : len(self._fitter_gains)]
        coarse, fine = (coarse, finer(fine)) if self._is_coarse else (coarser(coarse), fine)
        return Maps(
            coarse.permute(0, 2, 3, 1) * self._locator_gains,
            fine.permute(0, 2, 3, 1) * self._fitter_gains,
        )


class Ensemble:
    """The trained convolution of the branches, and the stem's stages, each through `Components`."""

    def __init__(self, trained: nn.Module | None, views: Features, target_pixels: float) -> None:
        """The components are those of the first of the views, which is the plain one."""
        self._trained = trained or nn.Identity()
        sources = list(STEM_SOURCES) if views.stem else []
        if views.branches is not None:
            sources.append(BRANCH_SOURCE if views.stem else BRANCHES_ALONE)
        self._components = [
            Components(source, maps[0], target_pixels)
            for source, maps in zip(sources, self._inputs(views), strict=True)
        ]

    def __call__(self, features: Features) -> Maps:
        inputs = zip(self._components, self._inputs(features), strict=True)
        parts = [components(maps) for components, maps in inputs]
        return Maps(
            torch.cat([part.coarse for part in parts], dim=-1),
            torch.cat([part.fine for part in parts], dim=-1),
        )

    def _inputs(self, features: Features) -> list[Tensor]:
        inputs = list(features.stem or ())
        if features.branches is not None:
            inputs.append(self._trained(features.branches))
        return inputs


def _gains(variances: Tensor, share: Share, whitening: float) -> Tensor:
    variances = variances[: share.channels]
    gains = variances ** (-whitening / 2)
    return gains * share.gain / (gains.square() * variances).sum().sqrt()
