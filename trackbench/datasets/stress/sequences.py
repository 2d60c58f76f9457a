"""Carrying out a stress's change, on a sequence's frames and on its ground truth alike."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from trackbench.datasets.base import Sequence
from trackbench.datasets.stress.base import Change, Clip
from trackbench.datasets.stress.camera import viewed
from trackbench.errors import DataError
from trackbench.io.files import digest
from trackbench.io.frames import Frames
from trackbench.regions import Floats, Mask, Size
from trackbench.tracker import Frame


class Excerpt:
    """A sequence's clip: from its first box, and long enough to hold a second."""

    def __init__(self, sequence: Sequence, length: int) -> None:
        boxed = np.flatnonzero(sequence.can_start)
        if len(boxed) < 2:
            raise DataError(f"{sequence.name} needs two frames with a box to be stressed.")
        self.sequence = sequence
        self.start = int(boxed[0])
        span = slice(self.start, max(self.start + length, boxed[1] + 1) if length else None)
        visible = sequence.can_start[span]
        self.absent = None if sequence.absent is None else sequence.absent[span] & ~visible
        height, width = sequence.read_frame(self.start).shape[:2]
        self.clip = Clip(
            np.where(visible[:, None], sequence.boxes[span], np.nan),
            visible if self.absent is None else visible | self.absent,
            (width, height),
        )

    def kept(self, change: Change) -> NDArray[np.intp]:
        return np.arange(len(self.clip)) if change.kept is None else np.union1d([0], change.kept)

    def changed(self, name: str, change: Change, recipe: str) -> Sequence:
        """The clip under a change. The first frame always stays as it is."""
        source, kept = self.sequence, self.kept(change)
        indices = self.start + kept
        views = np.tile([1.0, 0.0, 0.0], (len(kept), 1))
        if change.views is not None:
            views[1:] = change.views[kept[1:]]
        scales, shifts = views[:, :1], views[:, 1:]
        absent = None if self.absent is None else self.absent[kept]
        if change.hidden is not None:
            hidden = change.hidden[kept] & (kept > 0)
            absent = hidden if absent is None else absent | hidden
        truth = self.clip.boxes[kept] * scales
        truth[:, :2] += shifts + source.origin
        polygons = source.polygons
        if polygons is not None:
            polygons = (polygons[indices] - source.origin) * scales[:, None]
            polygons += shifts[:, None] + source.origin

        def moved(read: Callable[[int], Mask], index: int) -> Mask:
            return _moved_mask(read(int(indices[index])), views[index], self.clip.size)

        def visible(read: Callable[[int], Mask], index: int) -> Mask:
            x, y, pixels = moved(read, index)
            if change.covers and index:
                centres = np.dstack([*np.indices(pixels.shape)[::-1]]) + np.array([x, y]) + 0.5
                pixels = pixels & ~change.covers(centres, int(kept[index]))
            return Mask(x, y, pixels & (absent is None or not absent[index]))

        return replace(
            source,
            name=name,
            # Rounded, so that every machine's sines give the same digest.
            ground_truth=truth.round(4),
            find_frames=lambda: _StressedFrames(self, kept, views, change, recipe),
            frame_attributes={},
            absent=absent,
            polygons=None if polygons is None else polygons.round(4),
            read_mask=source.read_mask and partial(visible, source.read_mask),
            read_ignored=source.read_ignored and partial(moved, source.read_ignored),
            anchors=None,
            frame_size=self.clip.size,
            first_number=source.first_number + self.start,
            tre_starts=(),
            lead_in=np.empty((0, 4)),
            video=source.video or source.name,
        )


class _StressedFrames(Frames):
    def __init__(
        self, excerpt: Excerpt, kept: NDArray[np.intp], views: Floats, change: Change, recipe: str
    ) -> None:
        self._source = excerpt.sequence.frames
        self._start = excerpt.start
        self._kept: list[int] = kept.tolist()
        self._views = views
        self._paint = change.paint
        self._recipe = recipe
        self.rate, self.seeks_slowly = self._source.rate, self._source.seeks_slowly

    def __len__(self) -> int:
        return len(self._kept)

    def fingerprint(self) -> str:
        return digest(f"{self._source.fingerprint()} {self._start} {self._recipe}".encode())

    def read(self, index: int) -> Frame:
        frame = self._source.read(self._start + self._kept[index])
        view = viewed(frame, *self._views[index].tolist())
        if not index or self._paint is None:
            return view
        with DataError.instead_of(Exception, f"The stress {self._recipe} failed"):
            # A reader may hand out a frame that it keeps.
            painted = self._paint(frame.copy() if view is frame else view, self._kept[index])
            is_frame = (painted.shape, painted.dtype) == (frame.shape, frame.dtype)
        if not is_frame:
            raise DataError(f"The stress {self._recipe} changed a frame's shape or type.")
        return np.ascontiguousarray(painted)


def _moved_mask(mask: Mask, view: Floats, size: Size) -> Mask:
    scale, dx, dy = view
    if (scale, dx, dy) == (1, 0, 0) or not mask.pixels.size:
        return mask
    corner = scale * np.array([mask.x, mask.y]) + [dx, dy]
    near = np.floor(corner).clip(0, np.subtract(size, 1)).astype(int)
    far = np.ceil(corner + scale * np.array(mask.pixels.shape[::-1])).clip(near + 1, size)
    matrix = np.column_stack([scale * np.eye(2), corner - near + (scale - 1) / 2])
    extent = (far - near).astype(int).tolist()
    pixels = cv2.warpAffine(mask.pixels.astype(np.uint8), matrix, extent, flags=cv2.INTER_NEAREST)
    return Mask(int(near[0]), int(near[1]), pixels > 0)
