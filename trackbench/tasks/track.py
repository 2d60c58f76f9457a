"""Tracking one target through the user's own video, a frame at a time."""

import sys
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing, redirect_stdout
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from trackbench.errors import DataError, TrackbenchError, UsageError
from trackbench.io.drawing import Mark, painted, video_writer
from trackbench.io.frames import IMAGE_SUFFIXES, Frames, VideoFile, decoded_ahead, image_folder
from trackbench.loading.registry import create_tracker, own_traceback
from trackbench.messages import note
from trackbench.protocols.loop import Row, track_frames
from trackbench.scoring.frames import State
from trackbench.tracker import Box, Frame, Tracker, checked_box

if TYPE_CHECKING:
    import pandas as pd


class Position(NamedTuple):
    """Frames count from 1. While the target is lost, the box is the last one known."""

    frame: int
    x: float
    y: float
    w: float
    h: float
    confidence: float
    lost: bool


def track(
    video: str | Path,
    box: Iterable[float],
    tracker: str | Tracker = "ant",
    *,
    output: str | Path | None = None,
    seed: int = 0,
    device: str = "auto",
) -> "pd.DataFrame":
    """Follow the 0-based `x, y, w, h` box through a video file or a folder of images.

    Returns a row for each frame. `output` names a video to write, with the box drawn.
    """
    import pandas as pd

    frames = open_video(Path(video), [Path(output)] if output else [])
    first = first_box(box, frames.read(0))
    if isinstance(tracker, str):
        tracker = create_tracker(tracker, seed=seed, device=device)
    return pd.DataFrame(positions(frames, tracker, first, Path(output) if output else None))


def open_video(path: Path, outputs: list[Path]) -> Frames:
    if not path.exists():
        raise UsageError(f"There is no video or folder {path}.")
    if len({each.resolve() for each in (path, *outputs)}) <= len(outputs):
        raise UsageError("The video and each output need paths of their own.")
    if path.suffix.lower() in IMAGE_SUFFIXES and path.is_file():
        raise UsageError(f"{path} is one image. Name the folder that holds all the frames.")
    if path.is_file():
        return VideoFile(path)
    images = image_folder(path, path.resolve().name)
    if not len(images):
        raise UsageError(f"{path} holds no images.")
    return images


def first_box(values: Iterable[float | str], frame: Frame) -> Box:
    try:
        return checked_box(values, frame)
    except DataError as error:
        raise UsageError(str(error)) from None


def positions(
    frames: Frames, tracker: Tracker, box: Box, output: Path | None
) -> Generator[Position, None, None]:
    """Holds a few frames at a time, however long the video."""
    number = 0
    with ExitStack() as stack:
        append = stack.enter_context(video_writer(output, frames.rate)) if output else None
        stream, shown = tee(stack.enter_context(closing(decoded_ahead(frames.stream()))))
        rows = track_frames(tracker, stream, box)
        for number, frame in enumerate(shown, 1):
            canvas = frame.copy() if append else frame  # a tracker may draw on its frame
            row = _step(rows, number)
            box, lost = Box(*row[1:5]), row.state == State.LOST
            if append:
                mark = Mark(box, "#FF7020", "LOST") if lost else Mark(box, "#00E0A0", "")
                append(painted(canvas, [mark], f"#{number}"))
            yield Position(number, *box, row.confidence, lost)
    if isinstance(frames, VideoFile) and number < 0.98 * frames.stated_length - 2:
        note(f"{frames.path} claims {frames.stated_length} frames, but ends after {number}.")


def _step(rows: Iterator[Row], number: int) -> Row:
    try:
        with redirect_stdout(sys.stderr):  # standard output may be the CSV
            return next(rows)
    except Exception as error:
        cause = str(error) if isinstance(error, TrackbenchError) else own_traceback(error)
        raise TrackbenchError(f"The tracker failed at frame {number}:\n{cause}") from error
