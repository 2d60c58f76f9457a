"""The strong classifier: the weighted sum of weak classifiers and DNF cells."""

import numpy as np

from trackbench_dnf.arrays import Floats, Integers
from trackbench_dnf.cells import DnfCells
from trackbench_dnf.options import DnfOptions
from trackbench_dnf.samples import Samples
from trackbench_dnf.weak import WeakClassifiers

FIRST_ROUNDS = 10  # of boosting the cells on the first frame
FIRST_RATE = 1.0
WEAK_INTERVAL = 3  # boosted cells take this many updates to settle around new weak classifiers
CELLS_PER_BYTE = 4  # table entries are small enough for this many to be summed in 8 bits


class StrongClassifier:
    """Scores patches from -1 (background) to +1. The paper's confidence is (score + 1) / 2."""

    def __init__(self, samples: Samples, options: DnfOptions) -> None:
        self._options, self._updates = options, 0
        self.weak = WeakClassifiers(samples, count=options.weak_classifiers, bins=options.bins)
        self.cells = DnfCells(
            dimensions=len(self.weak.dimensions),
            bins=options.bins,
            classifiers=samples.positive.shape[1],
            margin=options.margin,
        )
        self._compile()
        for _ in range(FIRST_ROUNDS if options.boosted_cells else 1):
            self._train_cells(samples, FIRST_RATE)

    def places(self, bins: Integers) -> Integers:
        """The bin of each cell that each patch falls in."""
        return self.cells.locate(bins[self.weak.dimensions])

    def scores(self, bins: Integers) -> Floats:
        """Score quantised patches. Returns patches x classifiers."""
        return self._look_up(self.places(bins))

    def update(self, samples: Samples) -> None:
        self._updates += 1
        if not self._options.boosted_cells or self._updates % WEAK_INTERVAL == 0:
            replaced = self.weak.update(samples)
            if replaced is not None:
                self.cells.clear(replaced)
        self._train_cells(samples, self._options.learning_rate)

    def _train_cells(self, samples: Samples, rate: float) -> None:
        places = self.places(samples.bins)
        if self._options.boosted_cells:
            self.cells.boost(places, samples, self._look_up(places), rate)
        else:
            self.cells.rebuild(places, samples)
        self._compile()

    def _compile(self) -> None:
        """Fold votes and weak classifiers into one table of bytes, with a row for each bin."""
        cells, (count, bins, classifiers) = self.cells, self.weak.answers.shape
        table = cells.tables.reshape(-1, bins, bins, classifiers)
        shares = self.weak.tables / (count - 1)  # each is in count - 1 cells
        table += shares[cells.first, :, None]
        table += shares[cells.second, None, :]
        table = table.reshape(-1, classifiers)
        step = (np.abs(table).max(axis=0) + 1e-6) / (127 // CELLS_PER_BYTE)
        width = 1 << (classifiers - 1).bit_length()  # `take` has fast paths for powers of two
        self._table = np.zeros((len(table), width), np.int8)
        self._table[:, :classifiers] = np.rint(table / step)
        self._unit = step / (cells.votes.sum(axis=0) + self.weak.votes.sum(axis=0) + 1e-6)

    def _look_up(self, places: Integers) -> Floats:
        total = np.zeros((places.shape[1], self._table.shape[1]), np.int16)
        for start in range(0, len(places), CELLS_PER_BYTE):
            group = places[start : start + CELLS_PER_BYTE].astype(np.intp)
            total += self._table.take(group, axis=0).sum(axis=0, dtype=np.int8)
        scores: Floats = total[:, : len(self._unit)] * self._unit
        return scores
