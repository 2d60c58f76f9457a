"""A user's own folder: each sequence is images or a video, with a box file."""

import re
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from trackbench.datasets.base import Dataset, Rules, Sequence
from trackbench.errors import TrackbenchError
from trackbench.io.boxfiles import read_boxes
from trackbench.io.files import list_folder
from trackbench.io.frames import VIDEO_SUFFIXES, VideoFile, image_folder, image_paths

_TEXT_SUFFIXES = (".txt", ".csv", ".tsv")
_BOX_FILE_NAME = re.compile(r"ground.?truth|box|annotation|label|(^|[\W_])gt($|[\W_])", re.I)
_NOTES = re.compile(r"readme|licen[cs]e|notes?$|list$", re.I)


class _Source(NamedTuple):
    frames: Path
    """A video, or a folder of images."""
    box_files: list[Path]


class OwnFolder(Dataset):
    title = "Your own folder"
    instructions = (
        "Give each sequence a subfolder with its images or video and a groundtruth.txt of x,y,w,h "
        "rows, or put clip.mp4 beside clip.txt."
    )
    # With sparse labels, the given box would be a large part of the score.
    rules = Rules(first_frame="skip")

    def __init__(self, name: str, folder: Path) -> None:
        super().__init__(name, folder.parent)
        self.folder = folder
        self.spec = str(folder)

    def find_names(self) -> list[str]:
        return list(self._sources)

    def load(self, name: str) -> Sequence:
        if name not in self._sources:
            raise TrackbenchError(f"{name} is not in {self.folder}.")
        frames, box_files = self._sources[name]
        if len(box_files) != 1:
            found = ", ".join(path.name for path in box_files) or "none"
            raise TrackbenchError(
                f"{name} needs exactly one box file, such as groundtruth.txt; found {found}."
            )
        if frames.is_file():
            video = VideoFile(frames)
            sequence = Sequence(
                name, read_boxes(box_files[0], expected=video.stated_length), lambda: video
            )
        else:
            rows = read_boxes(box_files[0], expected=len(image_paths(frames)))
            sequence = Sequence(name, rows, partial(image_folder, frames, name))
        if not sequence.annotated.any():
            raise TrackbenchError(f"{name}: no row of {box_files[0]} is a box to start from.")
        if sequence.annotated.sum() < 2:
            raise TrackbenchError(
                f"{name}: {box_files[0]} has only the box to start from, so nothing can be scored."
            )
        return sequence

    @cached_property
    def _sources(self) -> dict[str, _Source]:
        entries = list_folder(self.folder)
        texts_by_stem: dict[str, list[Path]] = {}
        for path in _texts(entries):
            stem = re.sub(r"[-_.](gt|groundtruth|boxes)$", "", path.stem.lower())
            texts_by_stem.setdefault(stem, []).append(path)
        sources = {}
        for entry in entries:
            if _is_video(entry):
                name, source = entry.stem, _Source(entry, [])
            elif inside := _source_in(entry):
                name, source = entry.name, inside
            else:
                continue
            if name in sources:
                raise TrackbenchError(f"{self.folder} holds two sequences named {name}.")
            beside = texts_by_stem.get(name.lower(), [])
            sources[name] = _Source(source.frames, source.box_files or beside)
        if any(source.box_files for source in sources.values()):
            return sources
        itself = _source_in(self.folder)
        return {self.folder.name: itself} if itself and itself.box_files else {}


def _is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES and path.is_file()


def _texts(entries: list[Path]) -> list[Path]:
    return [p for p in entries if p.suffix.lower() in _TEXT_SUFFIXES and not _NOTES.match(p.stem)]


def _source_in(folder: Path) -> _Source | None:
    entries = list_folder(folder)
    texts = _texts(entries)
    named = [path for path in texts if _BOX_FILE_NAME.search(path.stem)]
    videos = [path for path in entries if _is_video(path)]
    images = image_paths(folder)
    if len(videos) == 1 and len(images) <= 1:  # one image beside a video is its thumbnail
        return _Source(videos[0], named or texts)
    return _Source(folder, named or texts) if images or named else None
