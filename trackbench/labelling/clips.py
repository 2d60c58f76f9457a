"""A video on the page: its frames, its targets, and where their labels are kept."""

from pathlib import Path

from trackbench.datasets.labels import sources
from trackbench.datasets.labels.layout import ClipFiles, clip_in
from trackbench.datasets.labels.pairing import Pairing
from trackbench.datasets.labels.table import is_from_page
from trackbench.errors import DataError, UsageError
from trackbench.io.boxfiles import holds_labels
from trackbench.labelling.table import Label, Targets, read_targets, write_targets
from trackbench.regions import has_area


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
            return read_targets(self._table)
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
        write_targets(self._table, targets)


def clips_in(folder: Path) -> list[PageClip]:
    """The folder's videos and folders of images, under the names that `run` gives them."""
    found = Pairing(folder).every_clip() or {folder.name: clip_in(folder)}
    return [PageClip(name, files, folder) for name, files in found.items() if files.frames]
