"""The ensemble as the tracker uses it: refitted to the first frame, and fed by the stem too."""

import numpy as np

from trackbench_ant.parameters import BRANCH_CHANNELS, ENSEMBLE_CHANNELS
from trackbench_ant.runtime.steps import Array, Steps

Components = tuple[Array, Array]
"""The filters and bias that project one source onto its principal components in the first frame."""
Ensemble = tuple[tuple[Components, ...], ...]
"""For each source, the components that the classifier sees, and those of box refinement."""


def fit_ensemble(sources: list[Array], steps: Steps) -> Ensemble:
    """From the first frame's maps: the stem's three stages, the branches, or all four."""
    p = steps.parameters
    counts = list(zip(p.classifier_channels, p.refinement_channels, strict=True))
    if len(sources) == 1:
        counts = [(ENSEMBLE_CHANNELS, ENSEMBLE_CHANNELS)]
    # Uncombined branches keep every channel, so the classifier learns any combination of them.
    if p.online_ensemble and p.branches == "all":
        counts[-1] = sources[-1].shape[3], counts[-1][1]
    return tuple(_components(*pair, steps) for pair in zip(sources, counts, strict=False))


def _components(maps: Array, counts: tuple[int, int], steps: Steps) -> tuple[Components, ...]:
    cells = steps.fetch(maps).reshape(-1, maps.shape[3])
    variances, directions = (x[..., ::-1] for x in np.linalg.eigh(np.cov(cells.T, bias=True)))
    # The floor stops a flat frame's noise from being stretched into a signal.
    variances = variances.clip(0) + 1e-3 * variances[0] + 1e-6

    def leading(count: int) -> Components:
        gains = variances[:count] ** (-steps.parameters.whitening / 2)
        # The mean variance of a channel is then the same in every source.
        gains /= np.sqrt(BRANCH_CHANNELS * np.mean(gains**2 * variances[:count]))
        filters = np.ascontiguousarray(directions[:, :count] * gains)
        return steps.send(filters), steps.send(-cells.mean(axis=0) @ filters)

    return tuple(map(leading, counts))
