"""What `track` writes: a CSV, a video and masks, none of which may replace the user's work."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np

from trackbench.errors import TrackbenchError, UsageError
from trackbench.exchange.palettes import as_png
from trackbench.io.drawing import Mark, check_video_name
from trackbench.io.files import check_output, file_digest, list_folder, write_file
from trackbench.io.sources import Shot
from trackbench.protocols.base import size_of
from trackbench.protocols.loop import Row
from trackbench.regions import whole_pixels
from trackbench.regions.pixels import filled
from trackbench.running.machine import cache_folder
from trackbench.scoring.frames import State
from trackbench.tracker import Box

_COLOURS = ("#00E0A0", "#40A0FF", "#FFE040", "#F080F0", "#FFFFFF")
_LOST_COLOUR = "#FF7020"


class Position(NamedTuple):
    """Frames and targets count from 1. While a target is lost, its box is the last one known."""

    frame: int
    x: float
    y: float
    w: float
    h: float
    confidence: float
    lost: bool
    time: float
    target: int

    @classmethod
    def of(cls, row: Row, shot: Shot, target: int) -> "Position":
        box, is_lost = (row.x, row.y, row.w, row.h), row.state == State.LOST
        return cls(shot.number, *box, row.confidence, is_lost, shot.seconds, target)

    def as_csv(self, columns: int) -> str:
        box = [f"{value:.2f}" for value in (self.x, self.y, self.w, self.h)]
        confidence = "" if np.isnan(self.confidence) else f"{self.confidence:.4g}"
        cells = [self.frame, *box, confidence, int(self.lost), f"{self.time:.4f}", self.target]
        return ",".join(map(str, cells[:columns]))


class Outputs(NamedTuple):
    table: Path | None = None
    video: Path | None = None
    masks: Path | None = None
    """A folder."""

    def check(self, video: Any, tracker: Any) -> None:
        """Raise a `UsageError` if writing these would harm an input or anyone's labels."""
        outputs = [path for path in self if path]
        if len({path.resolve() for path in outputs}) < len(outputs):
            raise UsageError("The CSV, the video and the masks need paths of their own.")
        named = video if isinstance(video, list | tuple) else [video]
        inputs = [Path(each) for each in named if isinstance(each, str | os.PathLike)]
        if isinstance(tracker, str):  # its code and its weights
            inputs += map(Path, filter(os.path.isfile, re.split(r"[,=:\s]", tracker)))
        for path in outputs:
            check_output(path, filter(os.path.exists, inputs))
        table, masks = self.table, self.masks
        if table and table.is_file() and table.stat().st_size and not _receipt(table).exists():
            raise UsageError(
                f"{table} is not as `track` wrote it, so it may hold your corrections. Give the "
                "output another name, or delete that file."
            )
        if masks and (masks.is_file() or list_folder(masks)):
            raise UsageError(f"The masks need a new or an empty folder, which {masks} is not.")
        if self.video:
            check_video_name(self.video)


@contextmanager
def written_table(path: Path) -> Iterator[TextIO]:
    """The CSV, open for writing. It gets a receipt, by which a later `track` may replace it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        try:
            yield file
        finally:
            file.flush()
            with suppress(OSError, TrackbenchError):
                if path.is_file():
                    write_file(_receipt(path), "")


def _receipt(table: Path) -> Path:
    return cache_folder() / "tracked" / file_digest(table)


def marks(rows: list[Row]) -> Iterator[Mark]:
    """What to draw on a frame, from each target's row."""
    for number, (row, colour) in enumerate(zip(rows, cycle(_COLOURS)), 1):
        box, label = Box(row.x, row.y, row.w, row.h), str(number) if len(rows) > 1 else ""
        if row.state == State.LOST:
            yield Mark(box, _LOST_COLOUR, f"{label} LOST".strip())
        else:
            yield Mark(box, colour, label, row.mask.decoded() if row.mask else None)


def write_masks(folder: Path, shot: Shot, rows: list[Row]) -> None:
    """A palette PNG under the frame's number. A box without a mask is filled."""
    size = size_of(shot.frame)
    boxes = whole_pixels(np.array([(row.x, row.y, row.w, row.h) for row in rows]), size)
    masks = {
        index + 1: row.mask.decoded() if row.mask else filled(boxes[index])
        for index, row in enumerate(rows)
        if row.state != State.LOST
    }
    write_file(folder / f"{shot.number:05d}.png", as_png(masks, size))
