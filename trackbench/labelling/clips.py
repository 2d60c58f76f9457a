"""A video on the page: its targets, the frames to ask a label for, and the table of labels."""

import math
from collections.abc import Collection
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from trackbench import limits
from trackbench.datasets.labels import sources
from trackbench.datasets.labels.layout import ClipFiles, clip_in
from trackbench.datasets.labels.pairing import Pairing
from trackbench.datasets.labels.table import PAGE_MARK, frame_indices, is_from_page
from trackbench.errors import DataError, UsageError
from trackbench.io.boxfiles import holds_labels, read_table
from trackbench.io.files import write_file
from trackbench.io.frames import ImageFiles
from trackbench.regions import has_area

_Corner = Annotated[float, Field(ge=-limits.COORDINATE, le=limits.COORDINATE)]
_Side = Annotated[float, Field(ge=1, le=limits.COORDINATE)]
Label = tuple[_Corner, _Corner, _Side, _Side] | Literal["absent", "unsure"]
Targets = dict[int, dict[int, Label]]
"""By the target's number, then by the frame's index."""
_HEADER = "target,frame,x,y,w,h,absent"
_COLUMNS = {"track", "frame", "x", "y", "w", "h", "absent"}
# Every grid passes through this point, so a grid of 20 holds the grid of 10. Ten frames then lie
# in the middle of each tenth: at its end they would lean to late frames, where trackers do worse.
_FIXED_POINT = Fraction(11, 20)


class PageClip(sources.ClipReader):
    """A clip in `dataset`. Each change reads its table afresh, so no other edit is lost."""

    def __init__(self, name: str, files: ClipFiles, dataset: Path) -> None:
        super().__init__(name, files)
        source = files.videos[0].with_suffix("") if files.videos else files.place
        new = (dataset if source == dataset else source.parent) / f"{source.name}.labels.csv"
        self._table = next(filter(is_from_page, files.labels), new)

    def read(self) -> Targets:
        """The labels so far. Raises `DataError` if they are not the page's to change."""
        if is_from_page(self._table):
            return _read_targets(self._table)
        others = [p for p in self.files.labels if holds_labels(p) or sources.holds_boxes(p)]
        if self._table.exists() or others[1:] or any(map(sources.holds_boxes, others)):
            name = (others or [self._table])[0].name
            raise DataError(f"Its labels are in {name}, which is left as it is.")
        # A file with only a first box starts the target, so that its stored runs still hold.
        for path in others:
            track = sources.open_labels(path).popitem()[1](self.frames).tracks[0]
            for row in has_area(track.boxes).nonzero()[0].tolist():
                return {1: {track.first + row: tuple(track.boxes[row])}}
        return {}

    def change(self, target: int, changes: dict[int, Label | None]) -> None:
        """Set a target's labels by frame index, and save them. None removes a label."""
        if not all(0 <= frame < len(self.frames) for frame in changes):
            raise UsageError(f"{self.name} has only {len(self.frames):,} frames.")
        targets = self.read()
        merged = targets.pop(target, {}) | changes
        if labels := {frame: label for frame, label in merged.items() if label}:
            if isinstance(labels[min(labels)], str):
                raise UsageError("A target's first label must be a box.")
            targets[target] = labels
        _write_targets(self._table, targets)


def clips_in(folder: Path) -> list[PageClip]:
    """The folder's videos and folders of images, under the names that `run` gives them."""
    found = Pairing(folder).every_clip() or {folder.name: clip_in(folder)}
    return [PageClip(name, files, folder) for name, files in found.items() if files.frames]


def due_frames(labelled: Collection[int], length: int, count: int) -> list[int]:
    """The frames that a target lacks, if it is to have `count` evenly spaced labels.

    Args:
        labelled: The indices of its labelled frames. The lowest is its start, and is not counted.
        length: The video's number of frames.
        count: Each label that is there already stands for the nearest of this many frames.
    """
    start, *later = sorted(labelled)
    span = length - 1 - start
    count = min(count, span)
    shares = ((_FIXED_POINT + Fraction(step, count)) % 1 or 1 for step in range(count))
    grid = {start + math.ceil(span * share) for share in shares}
    due = sorted(grid.difference(later))
    for frame in later:
        if due and frame not in grid:
            due.remove(min(due, key=lambda each: abs(each - frame)))
    return due


def _read_targets(path: Path) -> Targets:
    """The table's labels. One that was edited so that a rewrite would lose something is refused."""
    table = read_table(path, widths=(4,))
    if not table.header or table.header.columns.keys() != _COLUMNS or table.header.unknown:
        raise DataError(f"{path} is left as it is, since its columns are no longer {_HEADER}.")
    targets: Targets = {}
    frames, _ = frame_indices(table, np.array(table.frame_numbers()), ImageFiles([]), "from 1")
    absent, is_box = table.flags(("absent",), ()), has_area(table.rows)
    assert absent is not None
    for row, cell in enumerate(table.texts("track")):
        target, frame = cell.removesuffix(".0"), int(frames[row])
        if not target.isdecimal() or frame in targets.setdefault(int(target), {}):
            raise DataError(f"{table.place(row)}: a row needs a target's number and its own frame.")
        box = tuple(table.rows[row].tolist())
        targets[int(target)][frame] = "absent" if absent[row] else box if is_box[row] else "unsure"
    return targets


def _write_targets(path: Path, targets: Targets) -> None:
    """Replace the table in one step. Without a target there is no file."""
    rows = [
        f"{target},{frame + 1},{_cells(label)}"
        for target, labels in sorted(targets.items())
        for frame, label in sorted(labels.items())
    ]
    if rows:
        write_file(path, "\n".join([PAGE_MARK, "# first frame: 1", _HEADER, *rows, ""]))
    else:
        path.unlink(missing_ok=True)


def _cells(label: Label) -> str:
    if isinstance(label, str):
        return ",,,,1" if label == "absent" else ",,,,0"
    return ",".join(f"{value:.10g}" for value in (*label, 0))
