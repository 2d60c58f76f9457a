"""One target's labels in one video, whichever tool made them."""

from collections.abc import Callable
from dataclasses import dataclass

from trackbench.datasets.base import Sequence
from trackbench.geometry import Flags, Floats, Mask, Size
from trackbench.io.frames import Frames


@dataclass(frozen=True)
class Track:
    identity: str
    first: int
    """The index in the video of the frame that the first row belongs to."""
    boxes: Floats
    absent: Flags | None = None
    tags: frozenset[str] = frozenset()
    origin: int = 0
    first_number: int = 1
    """The tool's own number for the frame of the first row."""
    frame_size: Size | None = None
    """Of the frames that were labelled, where the tool states it."""
    rate: float | None = None
    polygons: Floats | None = None
    read_mask: Callable[[int], Mask] | None = None

    def as_sequence(self, name: str, video: str, find_frames: Callable[[], Frames]) -> Sequence:
        """`find_frames` gives the whole video."""
        return Sequence(
            name,
            self.boxes,
            lambda: find_frames().part(self.first, self.first + len(self.boxes)),
            origin=self.origin,
            attributes=self.tags,
            absent=self.absent,
            polygons=self.polygons,
            read_mask=self.read_mask,
            rate=self.rate,
            frame_size=self.frame_size,
            first_number=self.first_number,
            video=video,
        )
