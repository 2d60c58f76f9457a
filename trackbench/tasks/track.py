"""Following targets through the user's own video, a frame at a time."""

import math
import os
import re
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import chain, count, cycle
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from trackbench.errors import DataError, TrackbenchError, UsageError
from trackbench.io.drawing import Mark, check_video_name, painted, video_writer
from trackbench.io.files import check_output
from trackbench.io.frames import Frames, VideoFile, image_folder
from trackbench.io.live import Camera, Stream
from trackbench.io.names import IMAGE_SUFFIXES
from trackbench.io.sources import Pictures, Recording, Shot, Source, Start
from trackbench.loading.adapters.classes import Adapter, is_builder
from trackbench.loading.registry import name_of, own_traceback
from trackbench.loading.specs import check_device
from trackbench.messages import counted, note
from trackbench.protocols.loop import Row, track_frames
from trackbench.running.guarded import guarded_tracker
from trackbench.running.supervisor import Guards
from trackbench.scoring.frames import State
from trackbench.tasks.arguments import checked
from trackbench.tracker import Box, Frame, Tracker, as_box, checked_box

if TYPE_CHECKING:
    import pandas as pd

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


@dataclass(frozen=True)
class TrackSettings:
    tracker: Any
    output: Path | None = None
    start: Start = field(default_factory=Start)
    every_frame: bool = False
    seed: int = 0
    device: str = "auto"
    guards: Guards = field(default_factory=Guards)


@checked
def track(
    video: Any,
    box: Any,
    tracker: Any = "ant",
    *,
    output: str | Path | None = None,
    start: int | str = 1,
    fps: float | None = None,
    every_frame: bool = False,
    seed: int = 0,
    device: str = "auto",
    timeout: float = 300.0,
    memory_limit: float | None = None,
) -> "pd.DataFrame":
    """Follow a 0-based `x, y, w, h` box, or a list of boxes, and return the rows of `track`'s CSV.

    `video` is a file, a folder of images, a camera's number, a pipe, a URL, or any iterable of RGB
    frames. `tracker` is a spec, a class or a function, which runs in a guarded process; or a
    tracker object, which runs in this one. `output` names a video to write, with the boxes drawn.
    """
    import pandas as pd

    for name, value in {"fps": fps, "timeout": timeout, "memory_limit": memory_limit}.items():
        if value is not None and not 0 < value < math.inf:
            raise UsageError(f"{name} must be above 0, not {value!r}.")
    if not 0 <= seed <= 2**30:
        raise UsageError(f"The seed must be from 0 to {2**30}.")
    given = list(box) if isinstance(box, Iterable) and not isinstance(box, str) else box
    is_nested = isinstance(given, list) and any(map(_is_row, given))
    boxes = first_boxes(given if is_nested else [given])
    guards, path = Guards(timeout, memory_limit), Path(output) if output else None
    settings = TrackSettings(tracker, path, Start.parse(start), every_frame, seed, device, guards)
    check_outputs(video, settings, None)
    rows = positions(open_source(video, fps), boxes, settings)
    table = pd.DataFrame(chain.from_iterable(rows), columns=list(Position._fields))
    return table if is_nested else table.drop(columns="target")


def first_boxes(boxes: Iterable[Any]) -> list[Box]:
    """From four numbers each, or from text such as `1,2,3,4`."""
    try:
        return [
            as_box(re.split(r"[,;\s]+", box.strip(" ()[]")) if isinstance(box, str) else box)
            for box in boxes
        ]
    except DataError as error:
        raise UsageError(str(error)) from None


def check_outputs(video: Any, settings: TrackSettings, table: Path | None) -> None:
    check_device(settings.device)
    outputs = [path for path in (settings.output, table) if path]
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise UsageError("The CSV and the video need paths of their own.")
    named = video if isinstance(video, list | tuple) else [video]
    inputs = [Path(each) for each in named if isinstance(each, str | os.PathLike)]
    if isinstance(settings.tracker, str):  # its code and its weights
        inputs += map(Path, filter(os.path.isfile, re.split(r"[,=:\s]", settings.tracker)))
    for path in outputs:
        check_output(path, filter(os.path.exists, inputs))
    if settings.output:
        check_video_name(settings.output)


def open_source(video: Any, fps: float | None) -> Source:
    """`fps` is for frames that have no times of their own."""
    if isinstance(video, Frames):
        return Recording(video, "The sequence")
    if isinstance(video, Iterable) and not isinstance(video, str | bytes):
        return Pictures(video, fps or Source.rate)
    if not isinstance(video, str | os.PathLike | int):
        raise UsageError(f"{video!r:.100} is not a video, a camera's number or frames.")
    source = _source_at(str(video), is_number=isinstance(video, int), fps=fps)
    if fps and source.rate != fps:
        raise UsageError(f"{source.name} has times of its own: fps is for a folder of images.")
    return source


def _source_at(text: str, *, is_number: bool, fps: float | None) -> Source:
    path = Path(text)
    if re.match(r"[a-z][a-z0-9+]+://", text, re.IGNORECASE):
        return Stream(text, text, is_remote=True)
    if text.isdecimal() and len(text) < 5 and (is_number or not path.exists()):
        return Camera(int(text))
    if text == "-":
        if sys.stdin.isatty():
            raise UsageError("- reads a video from standard input, and nothing is piped to it.")
        return Stream("fd:", "Standard input", is_remote=False)
    if path.is_fifo():
        return Stream(f"file:{path}", text, is_remote=False)
    if path.is_char_device():
        return Camera(text)
    if not path.exists():
        raise UsageError(f"There is no video or folder {path}.")
    if path.is_file():
        if path.suffix.lower() in IMAGE_SUFFIXES:
            raise UsageError(f"{path} is one image. Name the folder that holds all the frames.")
        return Recording(VideoFile(path), text)
    images = image_folder(path, path.resolve().name)
    if not len(images):
        raise UsageError(f"{path} holds no images.")
    images.rate = fps or images.rate
    return Recording(images, text)


def positions(
    source: Source, boxes: list[Box] | Callable[[Frame], list[Box]], settings: TrackSettings
) -> Generator[list[Position], None, None]:
    """A list for each frame, with a position for each target. Only a few frames are held."""
    for remark in source.remarks():
        note(remark)
    tracked, first, last = 0, 0, 0
    with ExitStack() as stack:
        reading = source.shots(settings.start, every_frame=settings.every_frame)
        shots = _at_least_one(stack.enter_context(closing(reading)), source)
        if callable(boxes):
            shot = next(shots)
            boxes, shots = boxes(shot.frame), chain([shot], shots)
        # Before a live source is opened, so that the first box meets a fresh frame.
        trackers = _trackers(settings, len(boxes), stack)
        try:
            for shot in shots:
                if not tracked:
                    targets = [_Target(*pair, shot) for pair in zip(trackers, boxes, strict=True)]
                    output, first = settings.output, shot.number
                    append = output and stack.enter_context(video_writer(output, source.rate))
                found = [target.follow(shot, number) for number, target in enumerate(targets, 1)]
                tracked, last = tracked + 1, shot.number
                yield found
                if append:
                    append(painted(shot.frame, _marks(found), f"#{shot.number}"), shot.seconds)
        except KeyboardInterrupt:
            if not (source.is_live and tracked):  # it is the only way to end a camera
                raise
    if dropped := last - first + 1 - tracked:
        note(f"{counted(dropped, 'frame')} dropped to keep up. --every-frame drops none.")


class _Target:
    """Feeds the tracking loop one frame at a time."""

    def __init__(self, tracker: Tracker, box: Box, first: Shot) -> None:
        try:
            checked_box(box, first.frame)
        except DataError as error:
            raise UsageError(str(error)) from None
        self._frame = first.frame
        # A tracker may draw on its frame.
        self._rows: Iterator[Row] = track_frames(
            tracker, (self._frame.copy() for _ in count()), box
        )

    def follow(self, shot: Shot, target: int) -> Position:
        self._frame = shot.frame
        try:
            row = next(self._rows)
        except (Exception, SystemExit) as error:
            cause = str(error) if isinstance(error, TrackbenchError) else own_traceback(error)
            raise TrackbenchError(f"The tracker failed at frame {shot.number}:\n{cause}") from error
        is_lost = row.state == State.LOST
        return Position(shot.number, *row[1:5], row.confidence, is_lost, shot.seconds, target)


def _trackers(settings: TrackSettings, number: int, stack: ExitStack) -> list[Tracker]:
    given = settings.tracker
    if isinstance(given, str) or is_builder(given):
        how: dict[str, Any] = {"seed": settings.seed, "device": settings.device}
        guarded = (guarded_tracker(given, **how, guards=settings.guards) for _ in range(number))
        trackers: list[Tracker] = list(map(stack.enter_context, guarded))
        name, built = given if isinstance(given, str) else name_of(given), trackers[0]
        note(f"{name} runs on {built.device}{built.convention and f', with {built.convention}'}.")
        return trackers
    if number > 1:
        raise UsageError("A tracker object follows one box. For several, pass its spec or class.")
    return [given if isinstance(given, Tracker) else Adapter(given)]


def _at_least_one(shots: Iterator[Shot], source: Source) -> Iterator[Shot]:
    shot = next(shots, None)
    if shot is None:
        length = f" It has {counted(source.length, 'frame')}." if source.length else ""
        raise UsageError(f"{source.name} has no frame to start on.{length}")
    yield shot
    yield from shots


def _marks(found: list[Position]) -> Iterator[Mark]:
    for position, colour in zip(found, cycle(_COLOURS)):
        words = [str(position.target)] * (len(found) > 1) + ["LOST"] * position.lost
        yield Mark(Box(*position[1:5]), _LOST_COLOUR if position.lost else colour, " ".join(words))


def _is_row(value: Any) -> bool:
    """A 0-dimensional array or tensor is a number."""
    is_list = isinstance(value, Iterable) and not isinstance(value, str)
    return is_list and getattr(value, "ndim", 1) > 0
