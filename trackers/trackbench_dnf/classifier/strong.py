"""The strong classifier: the weighted sum of weak classifiers and DNF cells."""

from collections.abc import Mapping

import numpy as np

from trackbench_dnf.arrays import EPSILON, Floats, Integers
from trackbench_dnf.classifier.cells import DnfCells
from trackbench_dnf.classifier.lookup import PairSum
from trackbench_dnf.classifier.samples import PatchSamples
from trackbench_dnf.classifier.weak import WeakClassifiers
from trackbench_dnf.parameters import DnfParameters


class StrongClassifier:
    """Scores patches from -1 (background) to +1. The paper's confidence is (score + 1) / 2."""

    def __init__(self, samples: PatchSamples, parameters: DnfParameters) -> None:
        self._parameters, self._updates = parameters, 0
        self.weak = WeakClassifiers(samples, parameters)
        dimensions, classifiers = self.weak.votes.shape
        self.cells = DnfCells(parameters, dimensions=dimensions, classifiers=classifiers)
        self._compile()
        for _ in range(parameters.first_rounds if parameters.boosted_cells else 1):
            self.train_cells(samples, rate=1.0)

    def scores(self, bins: Integers) -> Floats:
        """Score quantised patches. Returns patches x classifiers."""
        return self._sum(bins[self.weak.dimensions])

    def update(self, samples: PatchSamples, rate: float) -> None:
        """Algorithm 1's update. `rate` is the weight of these patches in boosted cells."""
        self._updates += 1
        interval = self._parameters.weak_interval if self._parameters.boosted_cells else 1
        if self._updates % interval == 0:
            replaced = self.weak.update(samples)
            if replaced is not None:
                self.cells.clear(replaced)
        self.train_cells(samples, rate)

    def train_cells(self, samples: PatchSamples, rate: float) -> None:
        places = self.cells.locate(samples.bins[self.weak.dimensions])
        if self._parameters.boosted_cells:
            self.cells.boost(places, samples, self.scores(samples.bins), rate)
        else:
            self.cells.rebuild(places, samples)
        self._compile()

    def _compile(self) -> None:
        """Fold the weak classifiers into the cells' planes, and normalise by all the votes."""
        cells, (count, bins, classifiers) = self.cells, self.weak.answers.shape
        planes = cells.tables.reshape(-1, bins, bins, classifiers)
        shares = self.weak.tables / (count - 1)  # each weak classifier is in count - 1 cells
        planes += shares[cells.first, :, None]
        planes += shares[cells.second, None, :]
        planes /= cells.votes.sum(axis=0) + self.weak.votes.sum(axis=0) + EPSILON
        self._sum = PairSum(planes, count)


def preselect(
    kinds: Mapping[str, PatchSamples], parameters: DnfParameters, rng: np.random.Generator
) -> str:
    """Pre-selection (section 3.2.1): the kind whose strong classifier, trained on a random half of
    the first frame's patches, makes the least error on the other half."""
    first, samples = next(iter(kinds.items()))
    if len(kinds) == 1:
        return first
    halves = np.array_split(rng.permutation(len(samples)), 2)

    def held_out_error(kind: str) -> float:
        train, test = (kinds[kind].subset(half) for half in halves)
        return float(test.error(StrongClassifier(train, parameters).scores(test.bins)).mean())

    return min(kinds, key=held_out_error)
