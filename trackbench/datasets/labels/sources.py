"""Choosing among a clip's frames and label files, and reading the one chosen."""

import json
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import takewhile
from pathlib import Path
from typing import Any, TypeVar
from unicodedata import normalize

import numpy as np

from trackbench import limits
from trackbench.datasets.labels import table
from trackbench.datasets.labels.cvat import open_cvat
from trackbench.datasets.labels.labelstudio import open_label_studio, without_upload_prefix
from trackbench.datasets.labels.layout import BOX_FILE_NAME, TOOL_SUFFIXES, ClipFiles
from trackbench.datasets.labels.masks import MASK_LINE, read_masks, read_vot_track
from trackbench.datasets.labels.mot import is_mot, read_mot
from trackbench.datasets.labels.tracks import Labels, Reader, Track
from trackbench.errors import DataError
from trackbench.io.boxfiles import holds_labels, peek
from trackbench.io.cells import decoded, opening
from trackbench.io.frames import Frames, ImageFiles, gapless, images_in
from trackbench.io.names import VIDEO_SUFFIXES
from trackbench.messages import counted, listed

_Key = TypeVar("_Key")
_Opener = Callable[[Path], dict[str, Reader]]
_EXPORT_MARKS = r'<annotations\b|"(framesCount|videorectangle|sequence|annotations)"'
_ANTI_UAV_MARKS = r'"(gt_rect|exist)"'
_UNLIKELY, _OTHER, _TRACKED, _BOXES, _MASKS, _TOOL, _NAMED, _PAGE = range(8)


def open_labels(path: Path) -> dict[str, Reader]:
    """A reader for each video that the file names. One that names none is under ""."""
    if path.is_dir():
        return {"": partial(read_masks, images_in(path))}
    if path.suffix.lower() == ".xml":
        return open_cvat(path)
    if _has_marks(path, MASK_LINE):
        return {"": lambda frames: Labels([read_vot_track(path, len(frames))])}
    if path.suffix.lower() != ".json":
        return {"": partial(read_mot, path)} if is_mot(path) else table.open_table(path)
    with DataError.instead_of((ValueError, RecursionError), f"{path} is not JSON that can be read"):
        content = json.loads(decoded(path))
    if isinstance(content, dict) and content.keys() & {"gt_rect", "exist"}:
        return {"": lambda _: _read_anti_uav(path, content)}
    return open_label_studio(path, content)


def _read_anti_uav(path: Path, content: dict[str, Any]) -> Labels:
    """Anti-UAV's JSON has a box under `gt_rect` and a flag under `exist` for every frame.

    As in the benchmark's toolkit, a frame where the target exists but has no box is unlabelled.
    """
    try:
        boxes = np.array([row or [0] * 4 for row in content["gt_rect"]], dtype=float)
        absent = np.array(content["exist"], dtype=float) == 0 if "exist" in content else None
        if boxes.shape[1:] != (4,) or (np.abs(boxes) > limits.COORDINATE).any():
            raise ValueError
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise DataError(
            f"{path}: each frame needs [x, y, w, h] or [] under gt_rect, and 0 or 1 under exist."
        ) from error
    if absent is not None:
        if absent.shape != (len(boxes),):
            raise DataError(f"{path} has {absent.size} flags under exist for {len(boxes)} boxes.")
        boxes[absent] = np.nan
    return Labels([Track("1", boxes, absent=absent, is_whole_video=True)])


def names_videos(path: Path) -> bool:
    """Whether the file is a tool's export, or a table with a column of videos."""
    if path.suffix.lower() in TOOL_SUFFIXES:
        return _has_marks(path, _EXPORT_MARKS)
    return peek(path).has("video")


def holds_boxes(path: Path) -> bool:
    """Whether it may be a clip's ground truth. One row is a first box, or a clip's attributes."""
    if path.suffix.lower() in TOOL_SUFFIXES:
        return _has_marks(path, f"{_EXPORT_MARKS}|{_ANTI_UAV_MARKS}")
    if path.is_dir() or _has_marks(path, MASK_LINE):
        return True
    return holds_labels(path) and len(peek(path).lines) != 1


def without_suffix(video: str) -> str:
    """A video's name or path without its type."""
    stem, dot, suffix = video.rpartition(".")
    return stem if dot + suffix.lower() in (*VIDEO_SUFFIXES, ".zip") else video


def video_key(video: str) -> str:
    """What stays of a video's file name when a tool has stored it."""
    name = without_suffix(re.split(r"[/\\]", video)[-1])
    return re.sub(r"[^\w-]|_", "", normalize("NFC", name).casefold())


def likeness(video: str, clip: ClipFiles) -> tuple[int, bool]:
    """How many last names of the video's address are the clip's, and if its file's is exact."""
    found = []
    for spelling in (video, without_upload_prefix(video)):
        parts = re.split(r"[/\\]", spelling)[::-1]
        for path in (clip.place, *clip.videos):
            same = (
                video_key(a) == video_key(b) for a, b in zip(parts, path.parts[::-1], strict=False)
            )
            is_exact = path.name in (parts[0], without_suffix(parts[0]))
            found.append((sum(takewhile(bool, same)), is_exact))
    return max(found)


def best(scores: Mapping[_Key, Any]) -> list[_Key]:
    """The keys that share the highest score."""
    highest = max(scores.values(), default=None)
    return [key for key, score in scores.items() if score == highest]


class ClipReader:
    """Reads a clip's frames and labels when first asked. Either may raise `DataError`.

    Args:
        name: The clip's name, which its sequences' names begin with.
        files: What may be its frames and labels.
        opener: `open_labels`, with a cache where clips share a file.
    """

    def __init__(self, name: str, files: ClipFiles, opener: _Opener = open_labels) -> None:
        self.name, self.files, self._open = name, files, opener
        self.remarks: list[str] = []

    @cached_property
    def sequence_names(self) -> list[str]:
        """A clip that cannot be read is one sequence, and loading that gives the cause."""
        try:
            return list(self.tracks)
        except DataError:
            return [self.name]

    @cached_property
    def frames(self) -> Frames:
        """There may be none. Images may have gaps only where the labels say which one they mean."""
        name, clip = self.name, self.files
        found = clip.frames or clip.other_images
        if not found:
            return ImageFiles([])
        chosen = found[0]
        if len(found) > 1 and not clip.frames:
            folders = listed([path.name for path in found])
            raise DataError(f"{name} has images in {folders}. Rename the frames' folder to img.")
        if len(found) > 1 and chosen.is_file():
            named = [path for path in found if path.stem == name]
            if len(named) != 1:
                videos = listed([path.name for path in found])
                raise DataError(f"{name} has more than one video: {videos}. Keep one there.")
            chosen = named[0]
        if others := listed([str(p) for p in clip.frames + clip.other_images if p != chosen]):
            self.remarks.append(f"{name} has frames in {others} too. Those in {chosen} are used.")
        if chosen.is_file():
            from trackbench.io.video import VideoFile  # PyAV is slow to import

            return VideoFile(chosen)
        with suppress(DataError):  # `tracks` reports it
            if any(p.suffix.lower() == ".xml" or peek(p).frame_names() for p in self._label_files):
                return ImageFiles(images_in(chosen))
        return gapless(images_in(chosen), name)

    @cached_property
    def tracks(self) -> dict[str, Track]:
        """By their sequences' names. A video's only track takes its name, and others add an id."""
        name, path = self.name, self._label_files[0]
        tracks = [track for each in self._label_files for track in self._tracks_in(each)]
        usable = [track for track in tracks if track.can_be_run]
        if not usable:
            causes = " ".join(dict.fromkeys(self.remarks))
            raise DataError(f"{name}: {path} has no box to start from and follow. {causes}".strip())
        if len(usable) < len(tracks):
            short = counted(len(tracks) - len(usable), "track")
            self.remarks.append(f"{path}: left out {short} shown in one frame or none.")
        if table.is_from_page(path):  # its targets keep their names as others come and go
            return {name if each.name == "1" else f"{name}-{each.name}": each for each in usable}
        if len({track.name for track in usable}) < len(usable):
            raise DataError(f"{path} has two tracks with one id.")
        return {f"{name}-{each.name}" if len(tracks) > 1 else name: each for each in usable}

    @cached_property
    def _label_files(self) -> list[Path]:
        """One, or one for each target, such as `groundtruth.1.txt` and `groundtruth.2.txt`."""
        name, clip = self.name, self.files
        if clip.fault:
            raise DataError(clip.fault)
        ranks = {path: _rank(clip, path) for path in clip.labels}
        chosen, highest = best(ranks), max(ranks.values(), default=0)
        parts = list(map(_target_in_name, chosen))
        are_targets = all(parts) and len({part[1] for part in parts if part}) == 1
        if len(chosen) != 1 and not (are_targets and highest == _NAMED):
            found = listed([os.path.relpath(path, clip.place.parent) for path in chosen]) or "none"
            raise DataError(
                f"{name} needs exactly one box file, such as groundtruth.txt; found {found}."
            )
        if others := [path.name for path, rank in ranks.items() if _OTHER < rank < highest]:
            self.remarks.append(f"{name} has boxes in {listed(others)} too. {chosen[0]} is used.")
        if highest == _TRACKED:
            self.remarks.append(f"{name} is scored against a tracker's boxes, in {chosen[0]}.")
        return chosen

    def _tracks_in(self, path: Path) -> list[Track]:
        """Where each target has a file, its id is the number in the file's name."""
        readers, video = self._open(path), self.files.labels[path]
        own = [video] if video else best({each: likeness(each, self.files) for each in readers})
        if len(own) != 1:
            raise DataError(
                f"{path} has labels for {listed(own)}, and any could be {self.name}. "
                "Give the video the name and folder that the file has for it."
            )
        try:
            frames, fault = self.frames, ""
        except DataError as error:  # labels alone can still score stored runs
            frames, fault = ImageFiles([]), str(error)
        try:
            labels = readers[own[0]](frames)
        except DataError as error:
            raise DataError(f"{fault} {error}".strip()) from error
        self.remarks += labels.remarks
        if labels.frames:
            self.frames = labels.frames
        if len(self._label_files) == 1 or not (match := _target_in_name(path)):
            return labels.tracks
        if len(labels.tracks) == 1:
            return [replace(labels.tracks[0], name=match[2])]
        return [replace(track, name=f"{match[2]}-{track.name}") for track in labels.tracks]


def _target_in_name(path: Path) -> re.Match[str] | None:
    """The name that a clip's files share, and a target's number. VOT's masks may have any id."""
    if _has_marks(path, MASK_LINE) and (match := re.fullmatch("(groundtruth)_(.+)", path.stem)):
        return match
    return re.fullmatch(r"(.+)[-_. ](\d{1,2})", path.stem)


def _rank(clip: ClipFiles, path: Path) -> int:
    """How surely the file is the clip's ground truth. What `track` wrote displaces no labels."""
    if path.is_dir():
        return _MASKS
    if table.is_from_page(path):
        return _PAGE
    stems = (clip.place.name, *(each.stem for each in clip.videos))
    is_named = bool(BOX_FILE_NAME.search(path.stem)) or path.stem.lower() in map(str.lower, stems)
    if path.suffix.lower() in TOOL_SUFFIXES:
        return _TOOL if holds_boxes(path) else _OTHER if is_named else _UNLIKELY
    if peek(path).is_tracker_output:
        return _TRACKED
    return _NAMED if is_named else _BOXES if holds_labels(path) else _OTHER


def _has_marks(path: Path, marks: str) -> bool:
    return re.search(marks, opening(path, 2**16)) is not None
