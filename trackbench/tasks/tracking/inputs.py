"""What `track` is given: first boxes, and a video of any kind."""

import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from trackbench.errors import DataError, UsageError
from trackbench.io.frames import Frames, image_folder
from trackbench.io.live import Camera, Stream
from trackbench.io.names import IMAGE_SUFFIXES
from trackbench.io.sources import Pictures, Recording, Source
from trackbench.io.video import VideoFile
from trackbench.tracker import Box, Frame, as_box, checked_box


def first_boxes(boxes: Iterable[Any], frame: Frame | None = None) -> list[Box]:
    """From four numbers each, or from text such as `1,2,3,4`. They must fit any `frame` given."""
    values = (re.split(r"[,;\s]+", b.strip(" ()[]")) if isinstance(b, str) else b for b in boxes)
    try:
        return [as_box(box) if frame is None else checked_box(box, frame) for box in values]
    except DataError as error:
        raise UsageError(str(error)) from None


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
