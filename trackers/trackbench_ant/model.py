"""What ANT learns of one target's look. It lives on the device and never waits for it."""

import numpy as np

from trackbench import Frame
from trackbench_ant.ensemble import fit_ensemble
from trackbench_ant.fitter import Window
from trackbench_ant.memory import Capacity, Memory
from trackbench_ant.regions import Pair, Region
from trackbench_ant.sampling import BoxSampler
from trackbench_ant.search import Look, Scene, Target, classifier_maps
from trackbench_ant.softmax import SoftmaxClassifier
from trackbench_ant.steps import Steps
from trackbench_ant.views import FIRST_FRAME_VIEWS, FITTING_VIEWS

LOOK_ALIKES = 3
FITTER_EVERY = 2
"""The fitter takes part in every second update."""


class TargetModel:
    def __init__(self, steps: Steps, frame: Frame, centre: Pair, size: Pair, seed: int) -> None:
        """Learn the target from its first frame."""
        self._steps, self._compute = steps, steps.camera.compute
        self._sampler = BoxSampler(seed, self._compute)
        self._updates, self._has_news = 0, False
        extractor, options = steps.extractor, steps.options
        views = FIRST_FRAME_VIEWS if options.augment else FIRST_FRAME_VIEWS[:1]
        images, boxes = steps.camera.render(frame, centre, size, views)
        features = extractor(extractor.stem(images))
        ensemble = fit_ensemble(features)
        maps, fine_maps = classifier_maps(ensemble, features, options)

        capacity = Capacity(options.recent_frames, options.older_frames)
        is_sgd = options.learning == "sgd"
        with_others = capacity._replace(others=LOOK_ALIKES * (options.recovery and not is_sgd))
        self._memory = Memory(maps, boxes, with_others, seed)
        self._softmax = None
        if is_sgd:
            self._softmax = SoftmaxClassifier(extractor.ensemble, self._memory, self._sampler)
        classifier = self._softmax.weights if self._softmax else (steps.locator.fit(self._memory),)
        fitter_layer = None
        if options.fit_box:
            fitting = boxes[: len(FITTING_VIEWS)]
            window = Window.around(fitting, fine_maps, options.target_pixels)
            self._windows = Memory(window.maps, window.holding(fitting), capacity, seed)
            fitter_layer = steps.fitter.fit(self._windows)
        heads = zip(extractor.heads.values(), features.for_heads, strict=True)
        references = tuple(head.reference(maps[:1], boxes[:1]) for head, maps in heads)
        self._target = Target(ensemble, classifier, fitter_layer, references)

    def look(self, frame: Frame, region: Region, size: Pair, prior: float) -> Look:
        """Search a region. `prior`, from 0 to 1, is how much its middle is favoured."""
        steps, compute = self._steps, self._compute
        frame_corners = region.from_frame(np.array([(0, 0), frame.shape[1::-1]], dtype=float))
        numbers = compute.send(np.concatenate([size / region.scale, *frame_corners, [prior]]))
        scene = Scene(numbers[:2], numbers[2:4], numbers[4:6], numbers[6:])
        draws = self._sampler.candidates() if steps.options.candidates == "random" else None
        activations = steps.stem(region.cut(frame, compute.device))
        return steps.search(activations, self._target, scene, draws)

    def remember(self, look: Look, centre: Pair, size: Pair) -> None:
        """Keep a sample, with the target's box in its region's pixels."""
        box = self._compute.send(np.concatenate([centre, size])[None])
        self._memory.add(look.maps, box)
        if look.window:
            self._windows.add(look.window.maps, look.window.holding(box))
        self._has_news = True

    def reject(self, look: Look) -> None:
        """Keep a look-alike, to tell the target from."""
        self._memory.add_other(look.maps, look.numbers[:1])

    def update(self) -> bool:
        """Whether there was anything new to learn."""
        if not self._has_news:
            return False
        steps, target = self._steps, self._target
        if self._softmax:
            self._softmax.update()
            target = target._replace(classifier=self._softmax.weights)
        else:
            layer = steps.locator.improve(target.classifier[0], self._memory)
            target = target._replace(classifier=(layer,))
        if target.fitter is not None and self._updates % FITTER_EVERY == 0:
            target = target._replace(fitter=steps.fitter.improve(target.fitter, self._windows))
        self._target, self._updates, self._has_news = target, self._updates + 1, False
        return True
