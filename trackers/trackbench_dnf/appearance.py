"""What the target looks like: a feature kind and its classifiers, applied to regions of frames."""

from typing import NamedTuple

import numpy as np

from trackbench import Frame
from trackbench_dnf.arrays import Floats, Integers
from trackbench_dnf.classifier import StrongClassifier
from trackbench_dnf.colours import ColourCell
from trackbench_dnf.confidence import ConfidenceScale
from trackbench_dnf.features import KINDS, Quantiser, is_grey, patch_features
from trackbench_dnf.localisation import Peak, against_surround, box_means, find_peak, part_means
from trackbench_dnf.options import DnfOptions
from trackbench_dnf.part_weights import PartWeights
from trackbench_dnf.preselection import preselect
from trackbench_dnf.region import NOISE, Grid, Pose, Region
from trackbench_dnf.samples import PARTS, WHOLE_BOX, Sampler
from trackbench_dnf.thumbnail import Thumbnail

# Against 1 for the parts' strong classifiers together, and 1 for change.
SHAPELESS_VOTE = 0.5  # of the whole box's classifier, and of the colour cell
EDGE_VOTE = 0.13

COPIES = 10  # of the first frame, each a little moved, stretched and turned
COPY_SPREAD = 0.04  # in boxes, log width, log height and radians


class Sighting(NamedTuple):
    """A region as the classifiers see it, and the best box in it."""

    region: Region
    bins: Integers  # dimensions x patches
    maps: Floats  # classifiers x rows x columns, positive on the target
    foreground: Floats  # rows x columns: the whole box's map, with the votes of colour and change
    colour: Floats  # the colour cell's answers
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
    def background(self) -> float:
        return float(self.scores.mean())

    @property
    def lead(self) -> float:
        """The box's score less that of the best box elsewhere in the region."""
        others = self.scores.copy()
        others[self.peak.within(self.region.grid.margin // 2 - 1)] = others.min()
        return self.score - float(others.max())


class Appearance:
    def __init__(
        self, frame: Frame, region: Region, options: DnfOptions, rng: np.random.Generator
    ) -> None:
        """Algorithm 1, initialisation: pre-select the feature kind, and train on it."""
        grid = region.grid
        self._options, self._rng = options, rng
        self._sampler = Sampler(grid, parts=options.parts, rng=rng)
        self._in_colour = not is_grey(region.colours)
        middle = grid.box_at(grid.margin, grid.margin)
        patches = self._sampler.draw(middle)
        quantisers, samples = {}, {}
        for kind in KINDS if options.features == "auto" else [options.features]:
            features = self._features(region, kind)[:, patches]
            quantisers[kind] = Quantiser.fit(features, options.bins)
            samples[kind] = self._sampler.label(quantisers[kind](features))
        self.kind = preselect(samples, options, rng)
        self._quantiser, first = quantisers[self.kind], samples[self.kind]
        self._first_positives = first.subset(np.flatnonzero(first.positive[:, WHOLE_BOX]))
        self.classifier = StrongClassifier(first, options)
        self.colours = ColourCell(region.colours[middle])
        self.thumbnail = Thumbnail(region.colours[middle])
        self._part_weights = PartWeights(
            grid, SHAPELESS_VOTE * self.colours.answers(region.colours)[middle]
        )
        for _ in range(COPIES if options.boosted_cells else 0):
            bins = self._bins(self._copy(frame, region.pose, grid))[:, self._sampler.draw(middle)]
            self.classifier.train_cells(self._sampler.label(bins), rate=1.0)
        sighting = self.look(region)
        self.confidence = ConfidenceScale(sighting.score, sighting.background)

    def look(self, region: Region, change: Floats | None = None) -> Sighting:
        """Classify every patch of the region, and find the peak of the box sum."""
        shape, bins = region.grid.target_shape, self._bins(region)
        maps, colour, scores = self._classify(region, bins)
        foreground, boxes = maps[WHOLE_BOX] + SHAPELESS_VOTE * colour, scores
        if change is not None:
            # Whatever moves or has edges draws the box, but is no proof that it is the target.
            edges = region.edges * (EDGE_VOTE / (region.edges.mean() + NOISE))
            foreground += change + edges
            boxes = boxes + box_means(against_surround(change, *shape) + edges, *shape)
        peak = find_peak(boxes, self._options.motion_prior)
        pose = region.pose_at(*peak)
        return Sighting(region, bins, maps, foreground, colour, change, peak, pose, scores)

    def recognises(self, sighting: Sighting) -> float:
        """These classifiers' confidence in a box that others have found, give or take a patch."""
        scores = self._classify(sighting.region, sighting.bins)[2]
        return self.confidence(float(scores[sighting.peak.within(1)].max()))

    def learn(self, sighting: Sighting) -> None:
        """Update on the sighted box and on the first frame's positives."""
        box, rate = sighting.patches, self._options.learning_rate
        patches = self._sampler.draw(box)
        samples = self._sampler.label(sighting.bins[:, patches])
        scores = sighting.maps[WHOLE_BOX].ravel()[patches]
        samples = samples.without_outliers(scores, self._options.outlier_share)
        first = self._first_positives
        chosen = self._rng.permutation(len(first))
        chosen = chosen[: round(self._options.first_frame_share * len(first))]
        self.classifier.update(samples.joined(first.subset(chosen)))
        self.colours.learn(sighting.region.colours[box], rate)
        self.thumbnail.learn(sighting.region.colours[box], rate)
        self._part_weights.learn((sighting.foreground - sighting.maps[WHOLE_BOX])[box], rate)

    def _classify(self, region: Region, bins: Integers) -> tuple[Floats, Floats, Floats]:
        """Each classifier's map, the colour cell's, and the score of every box."""
        grid, shape = region.grid, region.grid.target_shape
        maps = self.classifier.scores(bins).T.reshape(-1, *grid.shape)
        colour = self.colours.answers(region.colours) * self._options.colour_cell
        likeness = SHAPELESS_VOTE * (maps[WHOLE_BOX] + colour)
        if not self._options.parts:
            return maps, colour, box_means(likeness, *shape)
        scores = box_means(against_surround(likeness, *shape), *shape)
        return maps, colour, scores + part_means(maps[PARTS], self._part_weights.values, grid)

    def _features(self, region: Region, kind: str) -> Floats:
        return patch_features(region, kind, self._options.patch_radius, colour=self._in_colour)

    def _bins(self, region: Region) -> Integers:
        return self._quantiser(self._features(region, self.kind))

    def _copy(self, frame: Frame, pose: Pose, grid: Grid) -> Region:
        x, y, w, h, angle = self._rng.normal(0, COPY_SPREAD, 5)
        pose = pose.moved(np.array([x * pose.w, y * pose.h]))
        return Region(frame, pose.scaled(np.exp(w), np.exp(h)), grid, angle)
