"""CVAT's XML for video, version 1.1: a task's, a job's or a whole project's export."""

import math
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

import numpy as np
from defusedxml import DefusedXmlException, ElementTree

from trackbench import limits
from trackbench.datasets.labels.tracks import Labels, Reader, Track, checked_length, turned
from trackbench.errors import DataError
from trackbench.io.cells import decoded
from trackbench.io.frames import Frames, ImageFiles, gapless, image_numbers
from trackbench.messages import counted
from trackbench.regions import Indices, Size

_SHAPES = ("box", "polygon", "ellipse", "mask")
_EXPORTED_FRAME = re.compile(r"frame_\d{6,}")


class _Task:
    """One video's tracks. Calling it fits them to the frames."""

    offset = 0
    """A project numbers its frames on from one task to the next, within a subset."""
    images: Path | None = None
    """Where a project's export puts the frames of all the subset's tasks."""

    def __init__(self, path: Path, meta: Element, root: Element, tracks: list[Element]) -> None:
        self.path, self.tracks = path, tracks
        start = _whole(path, meta.findtext("start_frame") or "0", "<start_frame>")
        size = _whole(path, meta.findtext("size") or "0", "<size>")
        found = re.search(r"step\s*=\s*0*([1-9]\d{0,8})", meta.findtext("frame_filter") or "")
        step = int(found[1]) if found else 1
        self.numbers = range(start, start + step * size, step)
        """The task's frames, counted in the video from 0. Empty if not stated."""
        self.frame_size: Size | None = None
        for stated in meta.findall("original_size") + root.findall("meta/original_size"):
            width, height = (_whole(path, stated.findtext(tag), tag) for tag in ("width", "height"))
            self.frame_size = width, height

    def __call__(self, frames: Frames) -> Labels:
        frames, numbers = self._numbered(frames)
        if len(frames) and self.frame_size not in (None, frames.size):
            sizes = "{} x {}, but these are {} x {}".format(*self.frame_size or (), *frames.size)
            raise DataError(f"{self.path} labels frames of {sizes}.")
        tracks = (
            self._track(each.get("id", str(n)), each, numbers) for n, each in enumerate(self.tracks)
        )
        labels = Labels(list(filter(None, tracks)), frames=frames)
        lone = [track for track in self.tracks if len(track.findall("*[@outside='0']")) == 1]
        if lone and not labels.tracks:
            raise DataError(
                f"{self.path} has only lone shapes, which don't say that they show one object. "
                "In CVAT, merge them into a track, or draw in Track mode."
            )
        if left_out := len(self.tracks) - len(labels.tracks):
            labels.remarks.append(
                f"{self.path}: left out {counted(left_out, 'track')} of points, lines or cuboids, "
                "or shown in one frame or none."
            )
        return labels

    def _numbered(self, frames: Frames) -> tuple[Frames, Indices | None]:
        """The task's frames and their numbers in the video, or None for the whole video's."""
        paths, own = frames.paths, image_numbers(frames)
        is_shared = bool(paths) and paths[0].parent == self.images
        if own and all(_EXPORTED_FRAME.fullmatch(path.stem) for path in paths):
            # CVAT names a video's frames by their numbers, and leaves out the deleted ones.
            numbered = zip((number - self.offset for number in own), paths, strict=True)
            ours = {number: path for number, path in numbered if number in self.numbers}
            if ours and (is_shared or len(ours) == len(paths)):
                return ImageFiles(list(ours.values())), np.array(list(ours))
        if is_shared and len(paths) > len(self.numbers):
            raise DataError(
                f"{self.path} doesn't say which images in {self.images} belong to which task. "
                "Export each task on its own."
            )
        if own and len(own) < own[-1] - own[0] + 1 == len(self.numbers):
            return frames, np.array([self.numbers[number - own[0]] for number in own])
        gapless(paths, self.path.name)
        return frames, np.array(self.numbers) if 0 < len(frames) == len(self.numbers) else None

    def _track(self, identity: str, element: Element, numbers: Indices | None) -> Track | None:
        """From its first box to the task's end.

        CVAT writes a shape for every frame that shows the target. So a frame without one was
        deleted and is unlabelled, unless it follows an `outside` shape.
        """
        what = f"a frame of track {identity}"
        shapes = {
            _whole(self.path, shape.get("frame"), what) - self.offset: shape
            for shape in element
            if shape.tag in _SHAPES
        }
        keys = np.array(sorted(shapes), dtype=int)
        is_outside = np.array([shapes[key].get("outside") in ("1", "true") for key in keys], bool)
        shown = keys[~is_outside]
        rows_shown = [_region(self.path, identity, shapes[key]) for key in shown]
        if len(shown) < 2:
            return None
        if [shape.get("keyframe") for shape in shapes.values()].count("0") == len(shapes) - 1:
            shown = shown[:1]  # only the first box was drawn, and CVAT repeats it
        if numbers is None:
            last = max(keys[-1] if not self.numbers else self.numbers[-1], shown[-1])
            numbers = np.arange(checked_length(self.path, last + 1))
        if (missing := np.setdiff1d(shown, numbers)).size:
            raise DataError(
                f"{self.path}: track {identity} has a box in frame {missing[0] + self.offset}, "
                "which is missing from the frames."
            )
        first = int(np.searchsorted(numbers, shown[0]))
        numbers = numbers[first:]
        rows = np.full((len(numbers), 5), np.nan)
        rows[np.searchsorted(numbers, shown)] = rows_shown[: len(shown)]
        absent = is_outside[np.searchsorted(keys, numbers, side="right") - 1]
        absent &= (numbers - shown[0]) % self.numbers.step == 0  # nobody saw the skipped frames
        boxes, polygons = turned(rows[:, :4], rows[:, 4], rows[:, :2] + rows[:, 2:4] / 2)
        tags = frozenset(filter(None, [element.get("label")]))
        track = Track(identity, boxes, attributes=tags, absent=absent, polygons=polygons)
        return replace(track, first=first, first_number=int(shown[0]))


def open_cvat(path: Path) -> dict[str, Reader]:
    """A reader for each video that has tracks in the file, by the video's name."""
    with DataError.instead_of((ParseError, DefusedXmlException), f"{path} is not XML"):
        root = ElementTree.fromstring(decoded(path).strip())
    if root.tag != "annotations":
        raise DataError(f"{path} is not CVAT's XML: it starts with <{root.tag}>.")
    tracks = root.findall("track")
    if not tracks:
        raise DataError(f'{path} has no tracks. Draw tracks, and export "CVAT for video 1.1".')
    metas = root.findall("meta/project/tasks/task")
    if not metas:
        meta = next(iter(root.findall("meta/task") + root.findall("meta/job")), Element("task"))
        source = meta.findtext("source") or root.findtext("meta/source") or meta.findtext("name")
        return {source or "": _Task(path, meta, root, tracks)}
    readers: dict[str, Reader] = {}
    offsets: Counter[str] = Counter()
    uses = Counter(meta.findtext("source") for meta in metas)
    for meta in metas:
        own = [track for track in tracks if track.get("task_id") == meta.findtext("id")]
        task, subset = _Task(path, meta, root, own), meta.findtext("subset") or "default"
        task.offset, task.images = offsets[subset], path.parent / "images" / subset
        offsets[subset] += task.numbers.stop
        source, name = meta.findtext("source"), meta.findtext("name")
        video = "/".join(filter(None, [name, source])) if not source or uses[source] > 1 else source
        if own and readers.setdefault(video, task) is not task:
            raise DataError(f"{path} has two tasks for {video}. Export the one that you want.")
    return readers


def exported_images(readers: dict[str, Reader]) -> dict[str, Path]:
    """For each video of a CVAT project, the folder that an export with images has its frames in."""
    tasks = {video: reader for video, reader in readers.items() if isinstance(reader, _Task)}
    return {video: task.images for video, task in tasks.items() if task.images}


def _region(path: Path, identity: str, shape: Element) -> list[float]:
    """`x, y, w, h` and the degrees that it is turned by, about its centre."""

    def numbers(*texts: str | None) -> list[float]:
        try:
            values = [float(text or "") for text in texts]
        except ValueError:
            values = [math.nan]
        if not all(abs(value) <= limits.COORDINATE for value in values):
            raise DataError(
                f"{path}: the {shape.tag} of track {identity} in frame {shape.get('frame')} "
                "lacks a number, or has a wrong one."
            )
        return values

    if shape.tag == "box":
        x, y, right, bottom = numbers(*map(shape.get, ("xtl", "ytl", "xbr", "ybr")))
    elif shape.tag == "ellipse":
        cx, cy, rx, ry = numbers(*map(shape.get, ("cx", "cy", "rx", "ry")))
        x, y, right, bottom = cx - rx, cy - ry, cx + rx, cy + ry
    elif shape.tag == "mask":
        x, y, w, h = numbers(*map(shape.get, ("left", "top", "width", "height")))
        right, bottom = x + w, y + h
    else:
        points = [point.partition(",") for point in shape.get("points", "").split(";")]
        xs, ys = numbers(*(each[0] for each in points)), numbers(*(each[2] for each in points))
        x, y, right, bottom = min(xs), min(ys), max(xs), max(ys)
    return [x, y, right - x, bottom - y, *numbers(shape.get("rotation", "0"))]


def _whole(path: Path, text: str | None, what: str) -> int:
    if not re.fullmatch(r"\s*\d{1,9}\s*", text or ""):
        raise DataError(f"{path}: {what} is {text!r:.40}, not a whole number.")
    return int(text or "")
