"""Drawing labelled boxes on frames, and writing the frames as a video."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple, cast

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from trackbench.errors import TrackbenchError, UsageError
from trackbench.tracker import Box, Frame

_CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}


class Mark(NamedTuple):
    box: Box
    colour: str
    text: str


def painted(frame: Frame, marks: Iterable[Mark], caption: str) -> Frame:
    image = Image.fromarray(frame)
    pen = ImageDraw.Draw(image)
    thickness = max(2, image.width // 400)
    size = max(11, image.width // 55)
    write = partial(pen.text, font=_font(size), stroke_width=1, stroke_fill="black")
    for (x, y, w, h), colour, text in marks:
        if w > 0 and h > 0 and np.isfinite([x, y, w, h]).all():
            corners = np.clip([x, y, x + w, y + h], -size, max(image.size) + size).tolist()
            pen.rectangle(corners, outline=colour, width=thickness)
            write((corners[0], max(corners[1] - size - 3, 0)), text, colour)
    write((4, 2), caption, "yellow")
    return cast(Frame, np.asarray(image))


def codec_for(path: Path) -> int:
    if path.suffix.lower() not in _CODECS:
        raise UsageError(f"{path}: a video's name must end in one of {', '.join(_CODECS)}.")
    return cv2.VideoWriter.fourcc(*_CODECS[path.suffix.lower()])


@contextmanager
def video_writer(path: Path, rate: float) -> Iterator[Callable[[Frame], None]]:
    """Yield a function that appends one frame. An interrupted video still plays."""
    codec = codec_for(path)
    writer = cv2.VideoWriter()
    size = None

    def append(frame: Frame) -> None:
        nonlocal size
        if size is None:
            size = frame.shape[1], frame.shape[0]
            path.parent.mkdir(parents=True, exist_ok=True)
            if not writer.open(str(path.absolute()), cv2.CAP_FFMPEG, codec, round(rate, 2), size):
                raise TrackbenchError(f"Cannot write the video {path}.")
        # The writer would silently drop a frame of another size.
        writer.write(cv2.cvtColor(cv2.resize(frame, size), cv2.COLOR_RGB2BGR))

    try:
        yield append
    finally:
        writer.release()


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    from matplotlib import get_data_path  # it ships a font with accents and Greek

    return ImageFont.truetype(Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), size)
