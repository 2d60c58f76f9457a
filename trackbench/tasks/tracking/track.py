"""Following targets through the user's own video, a frame at a time."""

import os
import re
import sys
from array import array
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from trackbench.arguments import Count, Limit, Positive, Seed, checked
from trackbench.errors import DataError, TrackbenchError, UsageError
from trackbench.io.drawing import painted, video_writer
from trackbench.io.frames import Frames, image_folder
from trackbench.io.live import Camera, Stream
from trackbench.io.names import IMAGE_SUFFIXES
from trackbench.io.sources import Pictures, Recording, Shot, Source, StartPoint
from trackbench.io.video import VideoFile
from trackbench.loading.adapter import Adapter
from trackbench.loading.portable.apis import Data
from trackbench.loading.portable.builders import is_builder
from trackbench.loading.portable.host import Host
from trackbench.loading.portable.tracebacks import failure_text
from trackbench.loading.specs import Device
from trackbench.messages import counted, note
from trackbench.protocols.loop import Row
from trackbench.regions import Floats
from trackbench.running.sending import Entrant
from trackbench.running.settings import RunSettings
from trackbench.running.workers.job import TrackerSetup
from trackbench.running.workers.server import frame_by_frame
from trackbench.running.workers.supervisor import Worker
from trackbench.tasks.tracking.outputs import Outputs, Position, marks, write_masks
from trackbench.tracker import Box, Frame, Tracker, as_box, checked_box

if TYPE_CHECKING:
    import pandas as pd


@checked
def track(
    video: Any,
    box: Any,
    tracker: Any = "ant",
    *,
    output: str | Path | None = None,
    masks: str | Path | None = None,
    start: int | str = 1,
    fps: float | None = None,
    every_frame: bool = False,
    seed: Seed = 0,
    device: Device = "auto",
    threads: Count = 1,
    timeout: Limit = RunSettings.timeout,
    memory_limit: Limit | None = None,
) -> "pd.DataFrame":
    """Follow a 0-based `x, y, w, h` box, or a list of boxes, and return the rows of `track`'s CSV.

    `video` is a file, a folder of images, a camera's number, a pipe, a URL, or any iterable of RGB
    frames. `tracker` is a spec, a class or a function, which runs in a guarded process; or a
    tracker object, which runs in this one. `output` names a video to write, with the boxes drawn,
    and `masks` a new folder for a palette PNG of each frame.
    """
    import pandas as pd

    given = list(box) if isinstance(box, Iterable) and not isinstance(box, str) else box
    is_nested = isinstance(given, list) and any(map(_is_row, given))
    boxes = first_boxes(given if is_nested else [given])
    outputs = Outputs(None, Path(output) if output else None, Path(masks) if masks else None)
    outputs.check(video, tracker)
    settings = RunSettings(
        seed=seed, device=device, threads=threads, timeout=timeout, memory_limit=memory_limit
    )
    rows = positions(open_source(video, fps), boxes, tracker, outputs, start, every_frame, settings)
    table = pd.DataFrame(chain.from_iterable(rows), columns=list(Position._fields))
    return table if is_nested else table.drop(columns="target")


def first_boxes(boxes: Iterable[Any], frame: Frame | None = None) -> list[Box]:
    """From four numbers each, or from text such as `1,2,3,4`. They must fit any `frame` given."""
    values = (re.split(r"[,;\s]+", b.strip(" ()[]")) if isinstance(b, str) else b for b in boxes)
    try:
        return [as_box(box) if frame is None else checked_box(box, frame) for box in values]
    except DataError as error:
        raise UsageError(str(error)) from None


@checked
def open_source(video: Any, fps: Positive | None) -> Source:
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
    source: Source,
    boxes: list[Box],
    tracker: Any,
    outputs: Outputs,
    start: int | str,
    every_frame: bool,
    settings: RunSettings,
) -> Generator[list[Position], None, None]:
    """A list for each frame, with a position for each target. Only a few frames are held.

    With no `boxes`, the user drags them in the browser.
    """
    for remark in source.remarks:
        note(remark)
    times, first, last = array("d"), 0, 0
    video, masks = outputs.video, outputs.masks
    with ExitStack() as stack:
        reading = source.shots(StartPoint.parse(start), every_frame=every_frame)
        shots = _at_least_one(stack.enter_context(closing(reading)), source)
        if not boxes:
            from trackbench.labelling.server import pick_boxes  # its server is slow to import

            shot = next(shots)
            boxes, shots = pick_boxes(shot.frame), chain([shot], shots)
        # Before a live source is opened, so that the first box meets a fresh frame.
        followers = _followers(tracker, settings, boxes, stack)
        try:
            for shot in shots:
                if not times:
                    first_boxes(boxes, shot.frame)
                    append = video and stack.enter_context(video_writer(video, source.rate))
                    first = shot.number
                rows, last = _rows(followers, shot), shot.number
                times.append(sum(row.seconds for row in rows))
                yield [Position.of(row, shot, target) for target, row in enumerate(rows, 1)]
                if masks:
                    write_masks(masks, shot, rows)
                if append:
                    append(painted(shot.frame, marks(rows), f"#{shot.number}"), shot.seconds)
        except KeyboardInterrupt:
            if not (source.is_live and times):  # it is the only way to end a camera
                raise
    if dropped := last - first + 1 - len(times):
        note(f"{counted(dropped, 'frame')} dropped to keep up. --every-frame drops none.")
    note(_speed(np.array(times)))


def _speed(times: Floats) -> str:
    """As `run` counts it: the tracker's own time, with the start in the fps alone."""
    pace = f"{counted(len(times), 'frame')} at {len(times) / times.sum():.1f} fps"
    if len(times) == 1:
        return f"{pace}."
    most, worst = 1000 * np.quantile(times[1:], [0.95, 1])
    return f"{pace}. Latency: {most:.1f} ms or less in 95% of frames, and {worst:.1f} ms at worst."


def _followers(
    given: Any, settings: RunSettings, boxes: list[Box], stack: ExitStack
) -> list[Callable[[Frame], Row]]:
    """For each target, a function from each frame to its row."""
    if not (isinstance(given, str) or is_builder(given)):
        if len(boxes) > 1:
            raise UsageError("A tracker object follows one box. For several, pass a spec or class.")
        tracker = given if isinstance(given, Tracker) else Adapter(Host(lambda: given, Data()))
        return [frame_by_frame(tracker, boxes[0])]
    entrant = Entrant.of(given)
    how = settings.seed, settings.device, settings.threads, settings.timeout, settings.memory_limit
    setup = TrackerSetup(entrant.spec, entrant, *how)
    workers = [stack.enter_context(closing(Worker())) for _ in boxes]
    for worker, box in zip(workers, boxes, strict=True):
        description = worker.host(setup, box)
    made, convention = description.provenance, description.convention
    redirected = ", to which trackbench has redirected its calls for CUDA"
    remarks = (redirected if made.cuda_on_cpu else "") + (convention and f", with {convention}")
    note(f"{setup.name} runs on {made.device}{remarks}.")
    return [worker.follow for worker in workers]


def _rows(followers: list[Callable[[Frame], Row]], shot: Shot) -> list[Row]:
    try:
        return [follow(shot.frame) for follow in followers]
    except (Exception, SystemExit) as error:
        cause = failure_text(error)
        raise TrackbenchError(f"The tracker failed at frame {shot.number}:\n{cause}") from error


def _at_least_one(shots: Iterator[Shot], source: Source) -> Iterator[Shot]:
    shot = next(shots, None)
    if shot is None:
        length = f" It has {counted(source.length, 'frame')}." if source.length else ""
        raise UsageError(f"{source.name} has no frame to start on.{length}")
    yield shot
    yield from shots


def _is_row(value: Any) -> bool:
    """A 0-dimensional array or tensor is a number."""
    is_list = isinstance(value, Iterable) and not isinstance(value, str)
    return is_list and getattr(value, "ndim", 1) > 0
