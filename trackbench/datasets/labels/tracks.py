"""One target's labels in one video, whichever tool made them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from trackbench import limits
from trackbench.datasets.base import Sequence, no_frames
from trackbench.errors import DataError
from trackbench.io.frames import Frames
from trackbench.regions import Floats, corners_of, equal_area_boxes, has_area


@dataclass(frozen=True, eq=False)
class Track(Sequence):
    """A sequence as its label file has it: named by the target's id, and without frames yet."""

    first: int = 0
    """The index in the video of the frame that the first row belongs to."""
    is_whole_video: bool = False
    """Whether the video must have exactly one frame a row."""

    @property
    def can_be_run(self) -> bool:
        """Whether it has a box, and is more than a lone shape that is absent ever after."""
        boxed = np.flatnonzero(has_area(self.ground_truth))
        if len(boxed) != 1 or self.is_whole_video or self.read_mask:
            return len(boxed) > 0
        is_absent = np.zeros(len(self), bool) if self.absent is None else self.absent
        return not is_absent[boxed[0] + 1 :].all()

    def as_sequence(
        self, name: str, video: str, find_frames: Callable[[], Frames] = no_frames
    ) -> Sequence:
        """The track as the sequence `name`. `find_frames` gives the frames of all of `video`."""

        def own_frames() -> Frames:
            frames, stop = find_frames(), self.first + len(self)
            if self.is_whole_video or not len(frames):
                return frames
            if stop > len(frames):
                raise DataError(
                    f"{name} has labels for {stop:,} frames, but {video} has only {len(frames):,}."
                )
            return frames.part(self.first, stop)

        object_id = "" if name == video else self.name
        return replace(self, name=name, video=video, find_frames=own_frames, object_id=object_id)


@dataclass
class Labels:
    """What a file says of one video."""

    tracks: list[Track] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    frames: Frames | None = None
    """The video's own frames, where the folder holds other videos' too."""


Reader = Callable[[Frames], Labels]
"""Fits one video's labels to its frames, of which there are none where it has only labels."""


def checked_length(path: Path, length: float) -> int:
    if not length <= limits.BOX_ROWS:
        raise DataError(f"{path} is over the limit of {limits.BOX_ROWS:,} frames.")
    return int(length)


def regions_from(rows: Floats) -> tuple[Floats, Floats]:
    """Upright boxes and N x 4 x 2 corners, from rows of four or eight numbers."""
    boxes = rows[:, :4].copy()
    polygons = corners_of(boxes)
    if rows.shape[1] == 8:
        rotated = ~np.isnan(rows[:, 7])
        polygons[rotated] = rows[rotated].reshape(-1, 4, 2)
        boxes[rotated] = equal_area_boxes(polygons[rotated])
    return boxes, polygons


def turned(boxes: Floats, degrees: Floats, pivots: Floats) -> tuple[Floats, Floats | None]:
    """Turn boxes clockwise on the screen, each about its pivot.

    Returns:
        Upright boxes of the same area, and the N x 4 x 2 corners, or None if no box is turned.
    """
    if not np.nansum(degrees % 360):
        return boxes, None
    x, y = np.moveaxis(corners_of(boxes) - pivots[:, None], 2, 0)
    cos, sin = np.cos(np.radians(degrees))[:, None], np.sin(np.radians(degrees))[:, None]
    corners = np.stack([x * cos - y * sin, x * sin + y * cos], axis=2) + pivots[:, None]
    return equal_area_boxes(corners), corners
