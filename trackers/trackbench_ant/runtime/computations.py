"""What each step of tracking computes, from tensors to a list of tensors."""

from functools import partial

import torch
from torch import Tensor

from trackbench_ant.localisation.search import online_maps, search
from trackbench_ant.network.branches import Extractor, placed
from trackbench_ant.network.files import ModelFiles
from trackbench_ant.network.stem import Activations, load_stem
from trackbench_ant.network.weight_files import load_weights
from trackbench_ant.online import classifier, refinement
from trackbench_ant.online.ensemble import Ensemble
from trackbench_ant.online.least_squares import fitted
from trackbench_ant.parameters import Parameters
from trackbench_ant.runtime.devices import Compute

_CPU = Compute(torch.device("cpu"))


class Computations:
    def __init__(self, files: ModelFiles, p: Parameters, compute: Compute = _CPU) -> None:
        (network, factorisation), record = load_weights(files.weights)
        self._p, self.trained_on = p, record.sequences
        self.stem = placed(load_stem(files.stem, record.stem).factorised(factorisation), compute)
        self.extractor = Extractor(network, compute, p)
        self.search = partial(search, self.extractor, p)
        self.fit_classifier = partial(fitted, classifier.problem, p)
        self.fit_refinement = partial(fitted, refinement.problem, p)

    def describe(self, activations: Activations, box: Tensor) -> list[Tensor]:
        """Of the first frame: the maps that the ensemble reads, then each head's `regression`."""
        features = self.extractor(activations)
        heads = zip(self.extractor.heads.values(), features.for_heads, strict=True)
        regressions = (head.regression(maps, box) for head, maps in heads)
        return [*features.sources(), *(part for each in regressions for part in each)]

    def encode(self, activations: Activations, ensemble: Ensemble, box: Tensor) -> list[Tensor]:
        """A picture's maps for the classifier, and its window for box refinement."""
        maps, fine_maps = online_maps(ensemble, self.extractor(activations), self._p)
        return [maps, *refinement.FineWindow.around(box, fine_maps, self._p)]

    def quantised_stem(self) -> bytes:
        from trackbench_ant.runtime.quantised import quantised_stem  # Its imports are slow.

        return quantised_stem(self.stem)
