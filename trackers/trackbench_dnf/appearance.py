"""What the target looks like: a feature kind and its classifiers, applied to regions of frames."""

from typing import NamedTuple

import numpy as np

from trackbench import Frame
from trackbench_dnf.arrays import Floats, Integers
from trackbench_dnf.classifier import StrongClassifier
from trackbench_dnf.colours import ColourCell
from trackbench_dnf.confidence import ConfidenceScale
from trackbench_dnf.features import KINDS, Quantiser, halve, is_grey, patch_features
from trackbench_dnf.localisation import Peak, box_scores, find_peak
from trackbench_dnf.options import DnfOptions
from trackbench_dnf.preselection import preselect
from trackbench_dnf.region import Grid, Pose
from trackbench_dnf.samples import WHOLE_BOX, Sampler

COLOUR_VOTE = 0.5  # against 1 for the whole box's strong classifier


class Sighting(NamedTuple):
    """A region as the classifiers see it, and the best box in it."""

    image: Floats
    bins: Integers  # dimensions x patches
    scores: Floats  # rows x columns x classifiers: the confidence map, positive on the target
    peak: Peak
    pose: Pose
    background: float  # the mean score of all boxes in the region


class Appearance:
    def __init__(
        self, frame: Frame, pose: Pose, grid: Grid, options: DnfOptions, rng: np.random.Generator
    ) -> None:
        """Algorithm 1, initialisation: pre-select the feature kind, and train on it."""
        self._grid, self._options, self._rng = grid, options, rng
        self._sampler = Sampler(grid, parts=options.parts, rng=rng)
        image = grid.resample(frame, pose)
        self._in_colour = not is_grey(image)
        patches = self._sampler.draw(grid.margin, grid.margin)
        quantisers, samples = {}, {}
        for kind in KINDS if options.features == "auto" else [options.features]:
            features = patch_features(image, kind, options, colour=self._in_colour)[:, patches]
            quantisers[kind] = Quantiser.fit(features, options.bins)
            samples[kind] = self._sampler.label(quantisers[kind](features))
        self.kind = preselect(samples, options, rng)
        self._quantiser, first = quantisers[self.kind], samples[self.kind]
        self._first_positives = first.subset(np.flatnonzero(first.positive[:, WHOLE_BOX]))
        self.classifier = StrongClassifier(first, options)
        self.colours = ColourCell(image, grid.crop(image, grid.margin, grid.margin))
        sighting = self.look(frame, pose, grid)
        self.confidence = ConfidenceScale.from_first_frame(sighting.peak.score, sighting.background)

    def look(self, frame: Frame, pose: Pose, grid: Grid) -> Sighting:
        """Classify every patch of the region around `pose`, and find the peak of the box sum."""
        image = grid.resample(frame, pose)
        features = patch_features(image, self.kind, self._options, colour=self._in_colour)
        bins = self._quantiser(features)
        scores = self.classifier.scores(bins).reshape(*grid.shape, -1)
        if self._options.colour_cell:
            scores[..., WHOLE_BOX] += COLOUR_VOTE * self.colours.answers(halve(image))
        boxes = box_scores(scores, grid)
        peak = find_peak(boxes, self._options.motion_prior)
        found = grid.moved(pose, peak.column, peak.row)
        return Sighting(image, bins, scores, peak, found, float(boxes.mean()))

    def learn(self, sighting: Sighting) -> None:
        """Update on the sighted box and on the first frame's positives."""
        column, row = round(sighting.peak.column), round(sighting.peak.row)
        patches = self._sampler.draw(column, row)
        samples = self._sampler.label(sighting.bins[:, patches])
        scores = sighting.scores[..., WHOLE_BOX].ravel()[patches]
        samples = samples.without_outliers(scores, self._options.outlier_share)
        first = self._first_positives
        chosen = self._rng.permutation(len(first))
        chosen = chosen[: round(self._options.first_frame_share * len(first))]
        self.classifier.update(samples.joined(first.subset(chosen)))
        self.colours.learn(sighting.image, self._grid.crop(sighting.image, column, row))
