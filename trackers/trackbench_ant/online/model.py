"""What ANT learns of one target. After the first frame it never waits for the device."""

from typing import NamedTuple

import numpy as np

from trackbench import Frame
from trackbench_ant.localisation.candidates import SearchResult
from trackbench_ant.localisation.regions import Pair, cut, region_for
from trackbench_ant.online.augmentation import FITTING_VIEWS, render
from trackbench_ant.online.ensemble import Ensemble, fit_ensemble
from trackbench_ant.online.memory import SampleMemory
from trackbench_ant.runtime.steps import Array, Steps


class TargetLayers(NamedTuple):
    """All that a search must know of one target."""

    ensemble: Ensemble
    classifier: tuple[Array, ...]
    refinement: Array | None
    references: tuple[tuple[Array, Array], ...]
    """For each head, its `Reference` from the first frame."""


class TargetModel:
    def __init__(self, steps: Steps, frame: Frame, centre: Pair, size: Pair, seed: int) -> None:
        """Learn the target from its first frame."""
        self._steps, self._has_news, p = steps, False, steps.parameters
        self._sampler = self._softmax = None
        if p.learning == "sgd" or p.candidates == "random":  # Only the paper's ways need torch.
            from trackbench_ant.online import sampling, softmax

            self._sampler = sampling.BoxSampler(seed, steps.device)

        views, windows = [], []
        for index, (image, place) in enumerate(render(frame, centre, size, p)):
            activations, box = steps.activations(image), steps.send(place[None])
            if index == 0:
                ensemble, references = self._describe(activations, box)
            maps, window, origin = steps.run("encode", activations, ensemble, box)
            views.append((maps, box))
            windows.append((window, box - origin))
        self._memory = SampleMemory(views, steps.send, p, seed)

        if self._sampler and p.learning == "sgd":
            trained = steps.computations.extractor.ensemble
            self._softmax = softmax.SoftmaxClassifier(trained, self._memory, self._sampler)
            classifier = tuple(map(steps.send, self._softmax.weights))
        else:
            classifier = tuple(steps.run("fit_classifier", self._memory.first_samples()))
        refinement = None
        if p.fit_box:
            self._windows = SampleMemory(windows[: len(FITTING_VIEWS)], steps.send, p, seed)
            (refinement,) = steps.run("fit_refinement", self._windows.first_samples())
        self._target = TargetLayers(ensemble, classifier, refinement, references)

    def search(self, frame: Frame, centre: Pair, size: Pair, side: int) -> SearchResult:
        """Find the best box of this size in a region of `side` pixels."""
        steps, region = self._steps, region_for(centre, size, side, self._steps.parameters)
        corners = region.from_frame(np.array([(0, 0), frame.shape[1::-1]]))
        geometry, draws = steps.send(np.vstack([size / region.scale, corners])), None
        if self._sampler and steps.parameters.candidates == "random":
            draws = steps.send(self._sampler.candidates())
        activations = steps.activations(cut(frame, region))
        numbers, maps, window, origin = steps.run(
            "search", activations, self._target, geometry, draws
        )
        return SearchResult(numbers, maps, window, origin, region)

    def add_sample(self, result: SearchResult, centre: Pair, size: Pair) -> None:
        """Keep a sample, with the target's box in the frame's pixels."""
        region = result.region
        box = self._steps.send(np.hstack([region.from_frame(centre), size / region.scale])[None])
        self._memory.add(result.maps, box)
        if self._target.refinement is not None:
            self._windows.add(result.window, box - result.window_origin)
        self._has_news = True

    def update(self) -> bool:
        """Whether there was anything new to learn."""
        if not self._has_news:
            return False
        steps, (ensemble, classifier, refinement, references) = self._steps, self._target
        if self._softmax:
            self._softmax.update()
            classifier = tuple(map(steps.send, self._softmax.weights))
        else:
            classifier = tuple(steps.run("fit_classifier", self._memory.samples(), *classifier))
        if refinement is not None:
            (refinement,) = steps.run("fit_refinement", self._windows.samples(), refinement)
        self._target = TargetLayers(ensemble, classifier, refinement, references)
        self._has_news = False
        return True

    def _describe(
        self, activations: tuple[Array, ...], box: Array
    ) -> tuple[Ensemble, tuple[tuple[Array, Array], ...]]:
        """ONNX has no eigenvectors and solves no equations, so the host does both."""
        steps = self._steps
        found = steps.run("describe", activations, box)
        sources = [maps for maps in found if maps.ndim == 4]
        references = []
        for start in range(len(sources), len(found), 3):
            cells, gram, wanted = found[start : start + 3]
            solution = np.linalg.solve(steps.fetch(gram), steps.fetch(wanted))
            references.append((cells, steps.send(solution)))
        return fit_ensemble(sources, steps), tuple(references)
