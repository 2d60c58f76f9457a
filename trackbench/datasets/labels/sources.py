"""Choosing among a clip's frames and label files, and reading the one chosen."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from unicodedata import normalize

from trackbench.datasets.labels.cvat import open_cvat
from trackbench.datasets.labels.labelstudio import open_label_studio
from trackbench.datasets.labels.layout import BOX_FILE_NAME, TOOL_SUFFIXES, Clip
from trackbench.datasets.labels.masks import read_masks
from trackbench.datasets.labels.mot import is_mot, read_mot
from trackbench.datasets.labels.table import open_table
from trackbench.datasets.labels.tracks import Labels, Reader
from trackbench.errors import DataError
from trackbench.io.boxfiles import holds_labels, is_tracker_output
from trackbench.io.cells import decoded
from trackbench.io.frames import Frames, ImageFiles, VideoFile, gapless, images_in
from trackbench.io.names import VIDEO_SUFFIXES
from trackbench.messages import listed

_TOOL_MARKS = re.compile(r'<annotations\b|"(framesCount|videorectangle|sequence|annotations)"')
_UNLIKELY, _OTHER, _TRACKED, _BOXES, _MASKS, _TOOL, _NAMED = range(7)
_TARGET_NUMBER = re.compile(r"(.+)[-_. ](\d{1,2})")


def open_labels(path: Path) -> dict[str, Reader]:
    """A reader for each video that the file names. One that names none is under ""."""
    if path.is_dir():
        return {"": partial(read_masks, images_in(path))}
    if path.suffix.lower() == ".xml":
        return open_cvat(path)
    if path.suffix.lower() == ".json":
        return open_label_studio(path)
    return {"": lambda _: read_mot(path)} if is_mot(path) else open_table(path)


def is_from_a_tool(path: Path) -> bool:
    with suppress(DataError):
        if path.suffix.lower() in TOOL_SUFFIXES:
            return _TOOL_MARKS.search(decoded(path, 2**16)) is not None
    return False


def video_key(name: str) -> str:
    """What stays of a video's name when a tool has stored it."""
    path = Path(name.replace("\\", "/"))
    stem = path.stem if path.suffix.lower() in (*VIDEO_SUFFIXES, ".zip") else path.name
    return re.sub(r"[^\w-]|_", "", normalize("NFC", stem).casefold())


def reader_for(name: str, clip: Clip, path: Path, readers: dict[str, Reader]) -> Reader:
    if len(readers) == 1:
        return next(iter(readers.values()))
    keys = {video_key(each) for each in (name, *(path.name for path in clip.frames))}
    own = [reader for video, reader in readers.items() if video_key(video) in keys]
    if len(own) != 1:
        raise DataError(f"{path} has labels for {listed(list(readers))}: which is {name}?")
    return own[0]


def chosen_frames(name: str, clip: Clip, remarks: list[str]) -> Frames:
    if not clip.frames:
        return ImageFiles([])
    chosen = clip.frames[0]
    if chosen.is_file() and len(clip.frames) > 1:
        named = [path for path in clip.frames if path.stem == name]
        if len(named) != 1:
            videos = listed([path.name for path in clip.frames])
            raise DataError(f"{name} has more than one video: {videos}. Keep one there.")
        chosen = named[0]
    if others := [str(path) for path in clip.frames if path != chosen]:
        remarks.append(f"{name} has frames in {listed(others)} too. Those in {chosen} are used.")
    return VideoFile(chosen) if chosen.is_file() else gapless(images_in(chosen), name)


def chosen_labels(name: str, clip: Clip, remarks: list[str]) -> list[Path]:
    """One file, or one for each target, such as `groundtruth.1.txt` and `groundtruth.2.txt`."""
    ranks = {path: _rank(name, clip, path) for path in clip.labels}
    best = max(ranks.values(), default=0)
    chosen = [path for path, rank in ranks.items() if rank == best]
    parts = [_TARGET_NUMBER.fullmatch(path.stem) for path in chosen]
    are_targets = all(parts) and len({part[1] for part in parts if part}) == 1
    if len(chosen) != 1 and not (are_targets and best == _NAMED):
        found = listed([path.name for path in chosen]) or "none"
        raise DataError(
            f"{name} needs exactly one box file, such as groundtruth.txt; found {found}."
        )
    if others := [path.name for path, rank in ranks.items() if _OTHER < rank < best]:
        remarks.append(f"{name} has boxes in {listed(others)} too. {chosen[0]} is used.")
    if best == _TRACKED:
        remarks.append(f"{name} is scored against {chosen[0]}, which a tracker's boxes fill.")
    return chosen


def joined(paths: list[Path], parts: list[Labels]) -> Labels:
    """The labels of a file for each target, named by the files' numbers."""
    if len(parts) == 1:
        return parts[0]
    labels = Labels(remarks=[remark for part in parts for remark in part.remarks])
    for path, part in zip(paths, parts, strict=True):
        number = re.split(r"[-_. ]", path.stem)[-1]
        for track in part.tracks:
            identity = number if len(part.tracks) == 1 else f"{number}-{track.identity}"
            labels.tracks.append(replace(track, identity=identity))
    return labels


def _rank(name: str, clip: Clip, path: Path) -> int:
    """How surely the file is the clip's ground truth. What `track` wrote displaces no labels."""
    if path.is_dir():
        return _MASKS
    stems = (name, *(each.stem for each in clip.frames if each.is_file()))
    is_named = bool(BOX_FILE_NAME.search(path.stem)) or path.stem.lower() in map(str.lower, stems)
    if path.suffix.lower() in TOOL_SUFFIXES:
        return _TOOL if is_from_a_tool(path) else _OTHER if is_named else _UNLIKELY
    if is_tracker_output(path):
        return _TRACKED
    return _NAMED if is_named else _BOXES if holds_labels(path) else _OTHER
