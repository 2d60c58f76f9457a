"""The strong classifier: the weighted sum of weak classifiers and DNF cells."""

from trackbench_dnf.arrays import Floats, Integers
from trackbench_dnf.cells import DnfCells
from trackbench_dnf.lookup import PairSum
from trackbench_dnf.options import DnfOptions
from trackbench_dnf.samples import Samples
from trackbench_dnf.weak import WeakClassifiers

FIRST_ROUNDS = 4  # of boosting the cells on the first frame
WEAK_INTERVAL = 4  # boosted cells take this many updates to settle around new weak classifiers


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
            self.train_cells(samples, rate=1.0)

    def places(self, bins: Integers) -> Integers:
        """The bin of each cell that each patch falls in."""
        return self.cells.locate(bins[self.weak.dimensions])

    def scores(self, bins: Integers) -> Floats:
        """Score quantised patches. Returns patches x classifiers."""
        return self._sum(bins[self.weak.dimensions])

    def update(self, samples: Samples) -> None:
        self._updates += 1
        if not self._options.boosted_cells or self._updates % WEAK_INTERVAL == 0:
            replaced = self.weak.update(samples)
            if replaced is not None:
                self.cells.clear(replaced)
        self.train_cells(samples, self._options.learning_rate)

    def train_cells(self, samples: Samples, rate: float) -> None:
        places = self.places(samples.bins)
        if self._options.boosted_cells:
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
        planes /= cells.votes.sum(axis=0) + self.weak.votes.sum(axis=0) + 1e-6
        self._sum = PairSum(planes, count)
