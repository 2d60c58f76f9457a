"""What the target looks like: a feature kind, pre-selected, and the classifiers trained on it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trackbench import Frame
from trackbench_dnf.arrays import Floats, Integers
from trackbench_dnf.classifier import StrongClassifier
from trackbench_dnf.features import KINDS, Quantiser, is_grey, patch_features
from trackbench_dnf.options import DnfOptions
from trackbench_dnf.region import Grid, Pose
from trackbench_dnf.samples import WHOLE_BOX, Sampler, Samples


class Observation(NamedTuple):
    """A region's patches, as the classifiers see them."""

    bins: Integers  # dimensions x patches
    scores: Floats  # rows x columns x classifiers


@dataclass(frozen=True)
class _Trial:
    """The first frame's patches, described by one feature kind."""

    quantiser: Quantiser
    samples: Samples


def held_out_error(samples: Samples, order: Integers, options: DnfOptions) -> float:
    """Train weak classifiers and cells on the first half of `order`, and test on the other."""
    train, test = (samples.subset(half) for half in np.array_split(order, 2))
    return float(test.error(StrongClassifier(train, options).scores(test.bins)).mean())


class Appearance:
    def __init__(
        self, frame: Frame, pose: Pose, grid: Grid, options: DnfOptions, rng: np.random.Generator
    ) -> None:
        """Algorithm 1, initialisation: pre-select the feature kind, and train on it."""
        self._options, self._rng = options, rng
        self._sampler = Sampler(grid, parts=options.parts, rng=rng)
        image = grid.resample(frame, pose)
        self._colour = not is_grey(image)
        patches = self._sampler.draw(grid.margin, grid.margin)
        kinds = list(KINDS) if options.features == "auto" else [options.features]
        trials = {kind: self._describe(image, kind, patches) for kind in kinds}
        self.kind = self._preselect(trials)
        self._quantiser, samples = trials[self.kind].quantiser, trials[self.kind].samples
        self.classifier = StrongClassifier(samples, options)
        self._first_positives = samples.subset(np.flatnonzero(samples.positive[:, WHOLE_BOX]))

    def observe(self, frame: Frame, pose: Pose, grid: Grid) -> Observation:
        """Classify every patch of the region around `pose`."""
        image = grid.resample(frame, pose)
        bins = self._quantiser(patch_features(image, self.kind, self._options, colour=self._colour))
        return Observation(bins, self.classifier.scores(bins).reshape(*grid.shape, -1))

    def learn(self, seen: Observation, column: int, row: int) -> None:
        """Update on the box whose top left patch lies here, and on the first frame's positives."""
        patches = self._sampler.draw(column, row)
        samples = self._sampler.label(seen.bins[:, patches])
        if self._options.outlier_elimination:
            scores = seen.scores.reshape(-1, seen.scores.shape[2])
            samples = samples.without_outliers(scores[patches])
        first = self._first_positives
        chosen = self._rng.permutation(len(first))
        chosen = chosen[: round(self._options.first_frame_share * len(first))]
        self.classifier.update(samples.joined(first.subset(chosen)))

    def _describe(self, image: Floats, kind: str, patches: Integers) -> _Trial:
        features = patch_features(image, kind, self._options, colour=self._colour)[:, patches]
        quantiser = Quantiser.fit(features, self._options.bins)
        return _Trial(quantiser, self._sampler.label(quantiser(features)))

    def _preselect(self, trials: dict[str, _Trial]) -> str:
        """Section 3.2.1: the kind with the least error on patches that it was not trained on."""
        kind, trial = next(iter(trials.items()))
        if len(trials) == 1:
            return kind
        order = self._rng.permutation(len(trial.samples))
        return min(trials, key=lambda k: held_out_error(trials[k].samples, order, self._options))
