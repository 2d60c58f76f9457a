"""What the target looks like: a feature kind and its classifiers, applied to regions of frames."""

from copy import deepcopy
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from trackbench_dnf.arrays import EPSILON, Floats, Integers, Spectrum, mean, share
from trackbench_dnf.classifier.colour_cell import ColourCell
from trackbench_dnf.classifier.correlation import CorrelationFilter, balancing_gains, spectrum_of
from trackbench_dnf.classifier.features import KINDS, Quantiser, is_grey, patch_features
from trackbench_dnf.classifier.samples import PARTS, WHOLE_BOX, PatchSampler
from trackbench_dnf.classifier.strong import StrongClassifier, preselect
from trackbench_dnf.exposure import LitFrame
from trackbench_dnf.localisation.peak import Peak, against_surround, box_means, part_means
from trackbench_dnf.localisation.scale_filter import ScaleFilter
from trackbench_dnf.parameters import DnfParameters
from trackbench_dnf.region import PATCH_STEP, PatchRegion, Pose, central_weights


class Detection(NamedTuple):
    """A region as the classifiers see it, and the best box in it."""

    region: PatchRegion
    planes: Floats  # the features, as dimensions x rows x columns of about equal variance
    spectrum: Spectrum  # of the planes
    bins: Integers  # dimensions x patches
    maps: Floats  # classifiers x rows x columns, positive on the target
    foreground: Floats  # rows x columns: the whole box's map, with the votes of colour and change
    change: Floats | None  # from 0, where a patch moved with the background, towards 1
    peak: Peak
    pose: Pose
    scores: Floats  # of the box at each of its places

    @property
    def score(self) -> float:
        return float(self.scores[round(self.peak.row), round(self.peak.column)])

    @property
    def patches(self) -> tuple[slice, slice]:
        """Those in the box."""
        return self.region.grid.box_at(*self.peak)

    @property
    def lead(self) -> float:
        """The box's score less that of the best box elsewhere in the region."""
        others = self.scores.copy()
        others[self.peak.within(self.region.grid.margin // 2 - 1)] = others.min()
        return self.score - float(others.max())


@dataclass
class ScoreScale:
    """Puts a box's score on a scale from 0, the usual background, to 1, the usual target.

    Raw scores depend on how well the target can be told from its scene, so no fixed threshold
    on them suits two videos.
    """

    target: float
    background: float
    rate: float  # of their running means
    frames: int = 1

    def __call__(self, score: float) -> float:
        contrast = self.target - self.background
        # With no contrast, as on flat frames, nothing can show that the target is gone.
        return (score - self.background) / contrast if contrast > EPSILON else 1.0

    def follow(self, target: float, background: float) -> None:
        """Take in a frame's scores."""
        self.frames += 1
        rate = max(self.rate, 1 / self.frames)
        self.target += rate * (target - self.target)
        self.background += rate * (background - self.background)


class AppearanceModel:
    def __init__(self, frame: LitFrame, region: PatchRegion, parameters: DnfParameters, seed: int):
        """Algorithm 1, initialisation: pre-select the feature kind, and train on it."""
        grid, rng = region.grid, np.random.default_rng(seed)
        self._parameters, self._rng = parameters, rng
        self._sampler = PatchSampler(grid, parameters, rng)
        self._in_colour = not is_grey(region.colours)
        middle = grid.box_at(grid.margin, grid.margin)
        patches = self._sampler.draw(middle)
        quantisers, kinds = {}, {}
        for kind in KINDS if parameters.features == "auto" else [parameters.features]:
            features = self._features(region, kind)[:, patches]
            quantisers[kind] = Quantiser(features, parameters.bins)
            kinds[kind] = self._sampler.label(quantisers[kind](features))
        self.kind = preselect(kinds, parameters, rng)
        self._quantiser, first = quantisers[self.kind], kinds[self.kind]
        self._first_positives = first.subset(np.flatnonzero(first.positive[:, WHOLE_BOX]))
        self.classifier = StrongClassifier(first, parameters)
        self.colours = ColourCell(region.colours[middle], parameters.centrality)
        self._part_weights = central_weights(grid.rows, grid.columns, parameters.centrality)
        for _ in range(parameters.augmentations if parameters.boosted_cells else 0):
            x, y, w, h, angle = rng.normal(0, parameters.augmentation_spread, 5)
            pose = region.pose.moved(np.array([x * region.pose.w, y * region.pose.h]))
            altered = PatchRegion(frame, pose.scaled(np.exp(w), np.exp(h)), grid, angle)
            bins = self._quantiser(self._features(altered, self.kind))
            samples = self._sampler.label(bins[:, self._sampler.draw(middle)])
            self.classifier.train_cells(samples, rate=1.0)
        features = self._features(region, self.kind)
        self._gains = balancing_gains(features)
        planes = (features * self._gains).reshape(-1, *grid.shape)
        self.filter = CorrelationFilter(spectrum_of(planes, grid), grid, parameters)
        self.scale_filter = ScaleFilter(planes, grid, parameters.scale_step)
        detection = self.detect(region)
        self.relative = ScoreScale(detection.score, mean(detection.scores), parameters.forgetting)

    def copy(self) -> Self:
        """Classifiers that learn apart from these."""
        shared = self._parameters, self._rng, self._sampler, self._quantiser, self._first_positives
        return deepcopy(self, {id(each): each for each in shared})

    def detect(self, region: PatchRegion, change: Floats | None = None) -> Detection:
        """Classify every patch of the region, and find the peak of the box sum."""
        features, shape = self._features(region, self.kind), region.grid.target_shape
        planes = (features * self._gains).reshape(-1, *region.grid.shape)
        spectrum, bins = spectrum_of(planes, region.grid), self._quantiser(features)
        maps, colour, scores = self._classify(region, spectrum, bins)
        vote = self._parameters.vote
        foreground, boxes = maps[WHOLE_BOX] + vote * colour, scores
        if change is not None:  # whatever moves draws the box, but need not be the target
            foreground += change
            boxes = boxes + vote * box_means(against_surround(change, *shape), *shape)
        peak = Peak.of(boxes, self._parameters.motion_prior)
        pose = region.pose.moved(region.step * np.subtract(peak, region.grid.margin) * PATCH_STEP)
        return Detection(
            region, planes, spectrum, bins, maps, foreground, change, peak, pose, scores
        )

    def review(self, detection: Detection) -> float:
        """The relative score of a box that others have found, or of the best one beside it."""
        *_, scores = self._classify(detection.region, detection.spectrum, detection.bins)
        return self.relative(float(scores[detection.peak.within(1)].max()))

    def learn(self, detection: Detection, weight: float) -> None:
        """Update on the detected box and on the first frame's positives. `weight` is up to 1."""
        box, rate = detection.patches, weight * self._parameters.learning_rate
        rate *= share(self.relative(detection.score))  # a poor match may be an occluder
        patches = self._sampler.draw(box)
        samples = self._sampler.label(detection.bins[:, patches])
        scores = detection.maps[WHOLE_BOX].ravel()[patches]
        samples = samples.without_outliers(scores, self._parameters.outlier_share)
        first = self._first_positives
        chosen = self._rng.permutation(len(first))
        chosen = chosen[: round(self._parameters.first_frame_share * len(first))]
        self.classifier.update(samples.joined(first.subset(chosen)), rate)
        self.filter.learn(detection.spectrum, detection.peak, rate)
        self.colours.learn(detection.region.colours[box], rate)

    def _classify(
        self, region: PatchRegion, spectrum: Spectrum, bins: Integers
    ) -> tuple[Floats, Floats, Floats]:
        """Each classifier's map, the colour cell's, and the score of every box."""
        grid, shape = region.grid, region.grid.target_shape
        maps = self.classifier.scores(bins).T.reshape(-1, *grid.shape)
        has_colour = self._parameters.colour_cell
        colour = self.colours.answers(region.colours) if has_colour else np.zeros_like(maps[0])
        likeness = maps[WHOLE_BOX] + colour
        if not self._parameters.parts:
            return maps, colour, box_means(likeness, *shape)
        whole = box_means(against_surround(likeness, *shape), *shape)
        parts = part_means(maps[PARTS], self._part_weights, grid)
        return maps, colour, parts + self._parameters.vote * (whole + self.filter.scores(spectrum))

    def _features(self, region: PatchRegion, kind: str) -> Floats:
        return patch_features(region, kind, self._parameters.patch_radius, colour=self._in_colour)
