"""What ANT learns of one target. It lives on the device and never waits for it."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import torch

from trackbench import Frame
from trackbench_ant.localisation.regions import Pair, region_for
from trackbench_ant.localisation.search import SearchResult, TargetLayers, online_maps
from trackbench_ant.network.stem import find_stem
from trackbench_ant.network.weight_files import SHIPPED
from trackbench_ant.online.augmentation import FITTING_VIEWS, cut, render
from trackbench_ant.online.ensemble import fit_ensemble
from trackbench_ant.online.memory import SampleMemory, padded
from trackbench_ant.online.refinement import FineWindow
from trackbench_ant.online.sampling import BoxSampler
from trackbench_ant.online.softmax import SoftmaxClassifier
from trackbench_ant.parameters import Parameters
from trackbench_ant.runtime.devices import Compute
from trackbench_ant.runtime.steps import Steps


class TargetModel:
    def __init__(self, steps: Steps, frame: Frame, centre: Pair, size: Pair, seed: int) -> None:
        """Learn the target from its first frame."""
        self._steps, self._compute = steps, steps.compute
        self._sampler = BoxSampler(seed, self._compute)
        self._has_news = False
        extractor, p = steps.extractor, steps.parameters
        images, places = zip(*render(frame, centre, size, p), strict=True)
        boxes, first = self._compute.send(np.stack(places)), extractor(steps.activations(images[0]))
        ensemble = fit_ensemble(first, p)
        others = [steps.encode(steps.activations(image), ensemble) for image in images[1:]]
        both = zip(online_maps(ensemble, first, p), *others, strict=True)
        maps, fine_maps = (
            torch.cat([padded(view, kind[0].shape[1]) for view in kind]) for kind in both
        )

        self._memory, self._softmax = SampleMemory(maps, boxes, p, seed), None
        if p.learning == "sgd":
            self._softmax = SoftmaxClassifier(extractor.ensemble, self._memory, self._sampler)
        layers = self._softmax.weights if self._softmax else (steps.classifier.fit(self._memory),)
        refinement_layer = None
        if p.fit_box:
            fitting = boxes[: len(FITTING_VIEWS)]
            window = FineWindow.around(fitting, fine_maps[: len(fitting)], p)
            self._windows = SampleMemory(window.maps, window.holding(fitting), p, seed)
            refinement_layer = steps.refinement.fit(self._windows)
        heads = zip(extractor.heads.values(), first.for_heads, strict=True)
        references = tuple(head.reference(maps, boxes[:1]) for head, maps in heads)
        self._target = TargetLayers(ensemble, layers, refinement_layer, references)

    def search(self, frame: Frame, centre: Pair, size: Pair, side: int) -> SearchResult:
        """Find the best box of this size in a region of `side` pixels."""
        steps, region = self._steps, region_for(centre, size, side, self._steps.parameters)
        corners = region.from_frame(np.array([(0, 0), frame.shape[1::-1]]))
        geometry = self._compute.send(np.vstack([size / region.scale, corners]))
        draws = self._sampler.candidates() if steps.parameters.candidates == "random" else None
        activations = steps.activations(cut(frame, region))
        numbers, maps, *window = steps.search(activations, self._target, geometry, draws)
        return SearchResult(numbers, maps, FineWindow(*window), region)

    def add_sample(self, result: SearchResult, centre: Pair, size: Pair) -> None:
        """Keep a sample, with the target's box in the frame's pixels."""
        region = result.region
        box = self._compute.send(np.hstack([region.from_frame(centre), size / region.scale])[None])
        self._memory.add(result.maps, box)
        if self._target.refinement is not None:
            self._windows.add(result.window.maps, result.window.holding(box))
        self._has_news = True

    def update(self) -> bool:
        """Whether there was anything new to learn."""
        if not self._has_news:
            return False
        steps, target = self._steps, self._target
        if self._softmax:
            self._softmax.update()
            target = target._replace(classifier=self._softmax.weights)
        else:
            layer = steps.classifier.improve(target.classifier[0], self._memory)
            target = target._replace(classifier=(layer,))
        if target.refinement is not None:
            layer = steps.refinement.improve(target.refinement, self._windows)
            target = target._replace(refinement=layer)
        self._target, self._has_news = target, False
        return True


def ready_steps(p: Parameters, device: str) -> Steps:
    """Trackers with the same parameters share them, until a file or the thread count changes."""
    files = p.weights or SHIPPED / f"{p.recipe}.safetensors", find_stem(p.stem)
    versions = tuple(file.stat().st_mtime_ns if file.is_file() else 0 for file in files)
    compute = Compute.choose(device, p.precision)
    return _warmed_up(*files, p, compute, (*versions, torch.get_num_threads()))


@lru_cache(maxsize=4)
def _warmed_up(weights: Path, stem: Path, p: Parameters, compute: Compute, _: object) -> Steps:
    """A made-up target is tracked here, so that no frame waits for a graph to load."""
    steps = Steps(weights, stem, p, compute)
    if compute.quantised or compute.device.type == "cuda":
        blank, pair = np.zeros((32, 32, 3), np.uint8), np.full(2, 16.0)
        model = TargetModel(steps, blank, pair, pair, seed=0)
        for side in (p.region_pixels, p.narrow_pixels):
            model.add_sample(model.search(blank, pair, pair, side), pair, pair)
        model.update()
    return steps
