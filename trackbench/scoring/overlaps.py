"""Overlap with the true region, in the way that the sequence's benchmark measures it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

import numpy as np

from trackbench.datasets import Sequence
from trackbench.regions import EncodedMask, Floats, Mask, Size
from trackbench.regions.boxes import has_area, overlap, shifted, whole_pixels
from trackbench.regions.pixels import boundary_match, filled, mask_overlap, stretched, without
from trackbench.regions.polygons import corners_of, polygon_mask, polygon_overlap

_LARGEST_IMAGE = 16_384, 16_384
"""Stands in where no frame gives the size, so that only the left and the top are cut."""


@dataclass(frozen=True, eq=False)
class MaskErrors:
    """A run's answers against the true regions, pixel by pixel and only when that is needed."""

    sequence: Sequence
    span: slice
    boxes: Floats
    size: Size | None
    masks: Iterable[EncodedMask | None] | None = None
    """In a frame without one, the box is scored as a filled rectangle."""
    polygons: Floats | None = None
    """Rotated regions, which stand in for the boxes."""
    is_fitted: bool = False
    """Each answer is first moved and scaled to fit the true box, so that only its outline errs."""

    @cached_property
    def extents(self) -> Floats:
        """The box around each answer. NaN where it is empty, or the run had crashed."""
        boxes = shifted(self.boxes, -self.sequence.origin)
        for row, mask in enumerate(self.masks or ()):
            if mask:
                boxes[row] = mask.box()
        return shifted(boxes, self.sequence.origin)

    @cached_property
    def overlap(self) -> Floats:
        """J: the intersection over the union. It is 0 where the target is not visible."""
        return (vars(self).get("j_and_f") or self._compared(mask_overlap))[0]

    @cached_property
    def j_and_f(self) -> list[Floats]:
        """That, and how well the boundaries match, which is NaN without the frames' size."""
        size = self.size
        return self._compared(
            mask_overlap, lambda a, b: boundary_match(a, b, size) if size else np.nan
        )

    def _compared(self, *comparisons: Callable[[Mask, Mask], float]) -> list[Floats]:
        sequence, size = self.sequence, self.size or _LARGEST_IMAGE
        boxes = whole_pixels(shifted(self.boxes, -sequence.origin), size)
        values = np.zeros((len(comparisons), len(boxes)))
        indices = range(len(sequence))[self.span]
        for row, (index, mask) in enumerate(zip_longest(indices, self.masks or ())):
            if not sequence.annotated[index]:
                continue
            answer = mask.decoded() if mask else filled(boxes[row])
            if not mask and self.polygons is not None and answer.pixels.size:
                answer = polygon_mask(self.polygons[row] - sequence.origin, size)
            if self.is_fitted:
                answer = stretched(answer, sequence.boxes[index].round())
            answer, truth = answer.inside(size), _true_mask(sequence, index, size).inside(size)
            if sequence.read_ignored and (ignored := sequence.read_ignored(index)).pixels.size:
                answer, truth = without(answer, ignored), without(truth, ignored)
            values[:, row] = [compare(answer, truth) for compare in comparisons]
        return list(values)


def _true_mask(sequence: Sequence, index: int, size: Size) -> Mask:
    if sequence.read_mask and sequence.has_mask_truth:
        return sequence.read_mask(index)
    assert sequence.polygons is not None
    return polygon_mask(sequence.polygons[index] - sequence.origin, size)


def scores_masks(sequence: Sequence, masks: object) -> bool:
    """Whether VOT's measures go by pixels: on true masks, or for masks on rotated regions."""
    return sequence.has_mask_truth or (sequence.polygons is not None and masks is not None)


def region_overlaps(
    boxes: Floats,
    sequence: Sequence,
    span: slice,
    size: Size | None,
    polygons: Floats | None = None,
) -> Floats:
    """One for each frame of `span`. `polygons` are the tracker's, where it gave rotated regions."""
    size = size or _LARGEST_IMAGE
    if sequence.counts_pixels and sequence.has_mask_truth:
        return MaskErrors(sequence, span, boxes, size).overlap
    if sequence.counts_pixels:
        return overlap(whole_pixels(boxes, size), whole_pixels(sequence.ground_truth[span], size))
    if sequence.polygons is None:
        return overlap(boxes, sequence.ground_truth[span])
    found = corners_of(boxes) if polygons is None else polygons
    found = np.where(has_area(boxes)[:, None, None], found, np.nan)
    return polygon_overlap(found, sequence.polygons[span], size)
