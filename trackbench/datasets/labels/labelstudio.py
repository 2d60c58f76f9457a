"""Label Studio's JSON and JSON-MIN exports of video rectangles."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np

from trackbench import limits
from trackbench.datasets.labels.tracks import Labels, Reader, Track, turned
from trackbench.errors import DataError
from trackbench.io.frames import Frames
from trackbench.io.names import VIDEO_SUFFIXES
from trackbench.messages import listed
from trackbench.regions import Floats

_Json = dict[str, Any]
_MALFORMED = (KeyError, TypeError, ValueError, AttributeError, IndexError, OverflowError)
_SUFFIX = "|".join(map(re.escape, VIDEO_SUFFIXES))
_VIDEO = re.compile(rf"(?:[^?]*\?(?:d|filepath)=)?(.+?(?:{_SUFFIX}))(?=$|[?&#])", re.IGNORECASE)
_UPLOAD_PREFIX = re.compile(r"(\bupload/(?:\d+/)?)[0-9a-f]{8}-(?=[^/]+$)")


class _Annotation(NamedTuple):
    rank: tuple[bool, str, int]
    """Whether it is marked as ground truth, when it was made, and its place in that order."""
    values: list[_Json]


def open_label_studio(path: Path, content: Any) -> dict[str, Reader]:
    """A reader for each video in the file's parsed `content`, by the video's address."""
    by_video: dict[str, list[_Annotation]] = {}
    try:
        for place, task in enumerate(content if isinstance(content, list) else [content]):
            if annotations := _annotations(task, place):
                by_video.setdefault(_video_of(path, task), []).extend(annotations)
    except _MALFORMED as error:
        raise DataError(f"{path} is not Label Studio's export of tasks.") from error
    if not by_video:
        raise DataError(f"{path} is not Label Studio's export of video rectangles.")
    return {video: partial(_read, path, each) for video, each in by_video.items()}


def without_upload_prefix(address: str) -> str:
    """Label Studio puts eight random digits before the name of a file that is uploaded to it."""
    return _UPLOAD_PREFIX.sub(r"\1", address)


def _video_of(path: Path, task: _Json) -> str:
    texts = {key: text for key, text in task.get("data", task).items() if isinstance(text, str)}
    found = {key: match[1] for key, text in texts.items() if (match := _VIDEO.match(unquote(text)))}
    results = (result for each in task.get("annotations", []) for result in each["result"])
    drawn_on = {
        found.get(each.get("to_name")) for each in results if "sequence" in each.get("value", {})
    }
    videos = {video for video in found.values() if "/" in video} or set(found.values())
    if len(videos) > 1 and (len(drawn_on) != 1 or None in drawn_on):
        raise DataError(
            f"{path}: task {task.get('id')} has several videos, {listed(sorted(videos))}. "
            "Label each in a task of its own."
        )
    return next(iter(videos & drawn_on or videos), None) or str(task.get("id", ""))


def _annotations(task: _Json, place: int) -> list[_Annotation]:
    """Those that have rectangles. JSON lists a task's oldest first, and JSON-MIN its newest."""
    if "annotations" in task:
        kept = (each for each in task["annotations"] if not each.get("was_cancelled"))
        found = [(each, order, _merged(each["result"])) for order, each in enumerate(kept)]
    else:
        lists = (value for value in task.values() if isinstance(value, list))
        values = [each for items in lists for each in items if isinstance(each, dict)]
        found = [(task, int(task.get("annotation_id") or -place), values)]
    return [
        _Annotation(
            (bool(about.get("ground_truth")), str(about.get("created_at") or ""), order), values
        )
        for about, order, values in found
        if any(each.get("sequence") for each in values)
    ]


def _merged(results: list[_Json]) -> list[_Json]:
    """A region's results share its id."""
    by_id: dict[Any, _Json] = {}
    for count, result in enumerate(results):
        by_id.setdefault(result.get("id", count), {}).update(result.get("value", {}))
    return list(by_id.values())


def _read(path: Path, annotations: list[_Annotation], frames: Frames) -> Labels:
    if not len(frames):
        raise DataError(f"{path} gives boxes in percent, so it needs the video beside it.")
    labels = Labels()
    if len(annotations) > 1:
        labels.remarks.append(
            f"{path} has {len(annotations)} annotations of this video. The one marked as ground "
            "truth is used, or else the newest."
        )
    chosen = max(annotations, key=lambda each: each.rank).values
    regions = [value for value in chosen if value.get("sequence")]
    of_clip = [value for value in chosen if "sequence" not in value]
    for count, region in enumerate(regions, 1):
        try:
            lists = (each.get(key) for each in (region, *of_clip) for key in ("labels", "choices"))
            tags = {str(tag) for names in lists for tag in names or []}
            labels.tracks.append(_track(str(count), region, frozenset(tags), frames))
        except _MALFORMED as error:
            cause = f"a key frame has no {error}" if isinstance(error, KeyError) else error
            raise DataError(f"{path}, region {count}: {cause}.") from error
    return labels


def _track(identity: str, region: _Json, tags: frozenset[str], frames: Frames) -> Track:
    """From its first key frame to the video's end. After a disabled one, the target is absent."""
    points = sorted(region["sequence"], key=lambda point: float(point["frame"]))
    keys = np.array([point["frame"] for point in points], dtype=float)
    values = np.array(
        [[p["x"], p["y"], p["width"], p["height"], p.get("rotation") or 0] for p in points], float
    )
    if not (np.abs(values) <= limits.COORDINATE).all():
        raise ValueError("a key frame lacks a number, or has a wrong one")
    values[:, :4] *= np.tile(frames.size, 2) / 100
    keys += keys[0] == 0  # a script's predictions may count from 0
    places = _places(region, points[-1], frames)
    if keys[-1] > max(places[-1], float(region.get("framesCount") or 0)) + 2:
        raise ValueError(f"frame {keys[-1]:.0f} lies past the end of the video")
    first = min(int(np.searchsorted(places, keys[0])), len(places) - 1)
    places = places[first:]
    before = np.maximum(np.searchsorted(keys, places, side="right") - 1, 0)
    is_enabled = np.array([bool(point.get("enabled", True)) for point in points])
    absent = ~is_enabled[before] & (places >= keys[before] + 1)

    # Until the next frame, a disabled key frame stays where it is.
    times = np.where(is_enabled[before], places, keys[before])
    values[:, 4] = np.unwrap(values[:, 4], period=360)  # turn the shorter way round
    rows = np.column_stack([np.interp(times, keys, column) for column in values.T])
    rows = np.where(absent[:, None], np.nan, rows.round(6))
    if len(keys) == 1:
        rows[1:] = np.nan  # only the first box was drawn
    # A box that was dragged up or to the left has a negative side.
    boxes = np.hstack([rows[:, :2] + np.minimum(rows[:, 2:4], 0), np.abs(rows[:, 2:4])])
    boxes, polygons = turned(boxes, rows[:, 4], rows[:, :2])
    track = Track(identity, boxes, attributes=tags, absent=absent, polygons=polygons)
    return replace(track, first=first, first_number=first + 1)


def _places(region: _Json, point: _Json, frames: Frames) -> Floats:
    """Each of the video's frames on Label Studio's own count.

    That runs from 1 at the project's `frameRate`, which is 24 unless set, whatever the video's.
    Its `framesCount` and `duration` cover the whole file, whose sound may outlast the picture.
    """
    from trackbench.io.video import VideoFile  # PyAV is slow to import

    counted = np.arange(1.0, len(frames) + 1)
    count, duration = (float(region.get(key) or 0) for key in ("framesCount", "duration"))
    is_same_count = abs(count - len(frames)) <= 1
    if not isinstance(frames, VideoFile):
        if count and not is_same_count:
            raise ValueError(
                f"it counts {count:.0f} frames, but there are {len(frames)} images, which have no "
                "times to place it by. Put the video in their place"
            )
        return counted
    times, playing = np.array(frames.index.times), frames.index.playing_seconds
    length = times[-1] + 1 / frames.rate
    if is_same_count and abs((duration or length) - length) * frames.rate <= 2:
        rate = frames.rate
    elif seconds := float(point.get("time") or 0):
        rate = float(point["frame"]) / seconds
    else:
        rate = count / (duration or max(length, playing)) or frames.rate
    nearest = min(abs(count - rate * each) for each in (length, playing))
    if count and nearest > 2 + 0.05 * count:
        raise ValueError(
            f"it was drawn on {count / rate:.1f} s of video, but this one lasts {length:.1f} s"
        )
    places = 1 + rate * times
    return counted if np.abs(places - counted).max() < 0.5 else places.round(3)
