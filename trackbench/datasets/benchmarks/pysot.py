"""pysot's JSON file of a benchmark: an object for each sequence, with its boxes in `gt_rect`."""

import json
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from trackbench.errors import TrackbenchError
from trackbench.io.boxfiles import read_text
from trackbench.io.frames import FRAME_FOLDERS, ImageFiles, frame_folders
from trackbench.regions import Flags

_MALFORMED = (ValueError, TypeError, AttributeError, RecursionError)


class Entry:
    """One sequence's object in the file `source`."""

    def __init__(self, source: Path, fields: dict[str, Any]) -> None:
        regions = fields.pop("gt_rect")
        widths = set(map(len, regions))
        if not (widths & {4, 8} and widths <= {0, 1, 4, 8}):
            raise ValueError("a row of gt_rect has 4 or 8 numbers")
        width = max(widths)
        if len(widths) > 1:  # a lone 0 or NaN stands for an absent target
            regions = [(row if len(row) > 1 else []) for row in regions]
            regions = [row + [np.nan] * (width - len(row)) for row in regions]
        self.source, self.rows = source, np.array(regions, float)
        self.images = "\n".join(fields.pop("img_names", []))
        """A path a line, from the file's folder. One string takes far less memory than a list."""
        self.attributes = list(map(str, fields.pop("attr", None) or []))
        self.flags: dict[str, Flags] = {
            key: np.array(values) > 0
            for key, values in fields.items()
            if isinstance(values, list) and all(isinstance(each, int | float) for each in values)
        }
        self.absent = self.flags.get("absent")
        if self.absent is not None and len(self.absent) != len(regions):
            raise ValueError("absent and gt_rect differ in length")

    def tags(self, names: Iterable[str], length: int) -> dict[str, Flags]:
        """VOT's attributes of each frame. A list leaves out its trailing zeros."""
        given = {name: self.flags[name][:length] for name in names if name in self.flags}
        return {name: np.pad(flags, (0, length - len(flags))) for name, flags in given.items()}

    def frames(self, length: int) -> ImageFiles:
        """Where the file says, with or without a `color/` or like subfolder. None if not there."""
        names = self.images.splitlines()[-length:]
        if not names:
            return ImageFiles([])
        first = self.source.parent / names[0]
        video = first.parents[1] if first.parent.name.lower() in FRAME_FOLDERS else first.parent
        folders = [first.parent, *frame_folders(video)] if video.is_dir() else []
        folder = next((each for each in folders if (each / first.name).is_file()), None)
        return ImageFiles([folder / name.rpartition("/")[2] for name in names] if folder else [])


def read_json(path: Path) -> dict[str, Entry]:
    status = path.stat()
    return _read_json(path, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=2)
def _read_json(path: Path, *version: int) -> dict[str, Entry]:
    def as_entry(fields: dict[str, Any]) -> Any:
        return Entry(path, fields) if "gt_rect" in fields else fields

    with TrackbenchError.instead_of(_MALFORMED, f"{path} is not one of pysot's dataset files"):
        entries: dict[str, Entry] = json.loads(read_text(path), object_hook=as_entry)
        if not all(isinstance(entry, Entry) for entry in entries.values()):
            raise ValueError("each sequence needs a gt_rect")
    # In pysot's `absent`, 1 marks a visible target, and in some copies 0. Most frames show it.
    marks = {entry: entry.absent for entry in entries.values() if entry.absent is not None}
    visible = 2 * sum(map(np.sum, marks.values())) > sum(map(len, marks.values()))
    for entry, flags in marks.items():
        entry.absent = flags != visible
    return entries
