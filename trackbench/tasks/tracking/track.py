"""Following targets through the user's own video, a frame at a time."""

from array import array
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from trackbench.arguments import Count, Limit, Positive, Seed, check_fields, checked
from trackbench.errors import TrackbenchError, UsageError
from trackbench.io.drawing import painted, video_writer
from trackbench.io.sources import Shot, Source, StartPoint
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
from trackbench.running.workers.job import TrackerSetup
from trackbench.running.workers.server import frame_by_frame
from trackbench.running.workers.supervisor import Worker
from trackbench.tasks.tracking.inputs import first_boxes, open_source
from trackbench.tasks.tracking.outputs import Outputs, Position, marks, write_masks
from trackbench.tracker import Box, Frame, Tracker

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class TrackSettings:
    tracker: Any
    outputs: Outputs = field(default_factory=Outputs)
    start: StartPoint = field(default_factory=StartPoint)
    every_frame: bool = False
    fps: Positive | None = None
    seed: Seed = 0
    device: Device = "auto"
    threads: Count = 1
    timeout: Limit = TrackerSetup.timeout
    memory_limit: Limit | None = None

    def __post_init__(self) -> None:
        check_fields(self)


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
    seed: int = 0,
    device: str = "auto",
    threads: int = 1,
    timeout: float = 300.0,
    memory_limit: float | None = None,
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
    how = seed, device, threads, timeout, memory_limit
    settings = TrackSettings(tracker, outputs, StartPoint.parse(start), every_frame, fps, *how)
    outputs.check(video, tracker)
    rows = positions(open_source(video, fps), boxes, settings)
    table = pd.DataFrame(chain.from_iterable(rows), columns=list(Position._fields))
    return table if is_nested else table.drop(columns="target")


def positions(
    source: Source, boxes: list[Box], settings: TrackSettings
) -> Generator[list[Position], None, None]:
    """A list for each frame, with a position for each target. Only a few frames are held.

    With no `boxes`, the user drags them in the browser.
    """
    for remark in source.remarks():
        note(remark)
    times, first, last = array("d"), 0, 0
    video, masks = settings.outputs.video, settings.outputs.masks
    with ExitStack() as stack:
        reading = source.shots(settings.start, every_frame=settings.every_frame)
        shots = _at_least_one(stack.enter_context(closing(reading)), source)
        if not boxes:
            from trackbench.tasks.label import pick_boxes  # its server is slow to import

            shot = next(shots)
            boxes, shots = pick_boxes(shot.frame), chain([shot], shots)
        # Before a live source is opened, so that the first box meets a fresh frame.
        followers = _followers(settings, boxes, stack)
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
    settings: TrackSettings, boxes: list[Box], stack: ExitStack
) -> list[Callable[[Frame], Row]]:
    """For each target, a function from each frame to its row."""
    given = settings.tracker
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
