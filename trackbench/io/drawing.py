"""Drawing labelled boxes on frames, and writing the frames as a video."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from trackbench.errors import TrackbenchError, UsageError
from trackbench.tracker import Box, Frame

_H264 = "libx264", "yuv420p", {"crf": "20", "preset": "veryfast", "tune": "zerolatency"}
_JPEG = "mjpeg", "yuvj420p", {"qmin": "3", "qmax": "3"}
_CODECS = {".mp4": _H264, ".mov": _H264, ".mkv": _H264, ".avi": _JPEG}
_BT601 = 6
"""FFmpeg's number for the matrix that it converts RGB by. Unless told, players guess by size."""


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


def check_video_name(path: Path) -> None:
    if path.suffix.lower() not in _CODECS:
        raise UsageError(f"{path}: a video's name must end in one of {', '.join(_CODECS)}.")


@contextmanager
def video_writer(path: Path, rate: float) -> Iterator[Callable[..., None]]:
    """Yield `append(frame, seconds=None)`. A frame without a time follows the last at `rate`.

    An interrupted video still plays, and one that cannot be written whole is an error.
    """
    check_video_name(path)
    video = _Video(path, rate)
    try:
        yield video.append
    except BaseException:
        with suppress(TrackbenchError):  # the first fault is the one to report
            video.close()
        raise
    video.close()


class _Video:
    def __init__(self, path: Path, rate: float) -> None:
        self._path = path
        self._rate = Fraction(rate).limit_denominator(1001)
        # AVI has no time stamps, only a rate.
        self._tick = 1 / self._rate if path.suffix.lower() == ".avi" else Fraction(1, 90_000)
        self._stream: Any = None
        self._first_seconds = 0.0
        self._stamp = -1

    def append(self, frame: Frame, seconds: float | None = None) -> None:
        import av

        with self._reporting():
            if self._stream is None:
                self._open(frame)
                self._first_seconds, self._stamp = seconds or 0.0, 0
            elif seconds is None:
                self._stamp += round(1 / self._rate / self._tick)
            else:
                stamp = round((seconds - self._first_seconds) / self._tick)
                self._stamp = max(stamp, self._stamp + math.ceil(0.001 / self._tick))
            pixels = np.pad(frame, [(0, side % 2) for side in frame.shape[:2]] + [(0, 0)], "edge")
            picture = av.VideoFrame.from_ndarray(pixels, format="rgb24")
            picture.pts, picture.time_base = self._stamp, self._tick
            self._mux(picture)

    def close(self) -> None:
        if self._stream is not None:
            with self._reporting(), self._stream.container:
                self._mux(None)

    def _open(self, frame: Frame) -> None:
        import av

        self._path.parent.mkdir(parents=True, exist_ok=True)
        codec, pixel_format, options = _CODECS[self._path.suffix.lower()]
        container = av.open(str(self._path.absolute()), "w")
        stream: Any = container.add_stream(codec, self._rate, options)
        # Browsers play only halved chroma, which needs even sides.
        stream.height, stream.width = (side + side % 2 for side in frame.shape[:2])
        stream.pix_fmt = pixel_format
        stream.codec_context.time_base = stream.time_base = self._tick
        stream.codec_context.colorspace = _BT601
        self._stream = stream

    def _mux(self, picture: Any) -> None:
        for packet in self._stream.encode(picture):
            packet.duration = round(1 / self._rate / packet.time_base)
            self._stream.container.mux(packet)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        import av

        try:
            yield
        except (av.FFmpegError, OSError) as error:
            cause = error.strerror or error
            raise TrackbenchError(f"Cannot write the video {self._path}: {cause}.") from error


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    from matplotlib import get_data_path  # it ships a font with accents and Greek

    return ImageFont.truetype(Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), size)
