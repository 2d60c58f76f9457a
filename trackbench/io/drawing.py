"""Drawing labelled boxes and masks on frames, and writing the frames as a video."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, cast

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from trackbench.errors import TrackbenchError, UsageError
from trackbench.io.fonts import default_font, fallback_fonts
from trackbench.regions import Floats, Mask
from trackbench.tracker import Box, Frame

_H264 = "libx264", "yuv420p", {"crf": "20", "preset": "veryfast", "tune": "zerolatency"}
_JPEG = "mjpeg", "yuvj420p", {"qmin": "3", "qmax": "3"}
_CODECS = {".mp4": _H264, ".mov": _H264, ".mkv": _H264, ".avi": _JPEG}
_MASK_OPACITY = 90
"""Of 255, inside a mask's outline."""
_font = cache(ImageFont.truetype)
_BT601 = 6
"""FFmpeg's number for the matrix that it converts RGB by. Unless told, players guess by size."""


class Mark(NamedTuple):
    """What to draw for one target, in 0-based pixels. A box of NaN is not drawn."""

    box: Box
    colour: str
    text: str
    mask: Mask | None = None


def painted(frame: Frame, marks: Iterable[Mark], caption: str) -> Frame:
    """A copy of an RGB frame with each mark's mask, box and text, and a caption in a corner."""
    marks = list(marks)
    for mark in marks:
        if mark.mask is not None:
            frame = with_mask(frame, mark.mask, mark.colour)
    image = Image.fromarray(frame)
    pen = ImageDraw.Draw(image)
    thickness = max(2, image.width // 400)
    size = max(11, image.width // 55)

    boxed = [each for each in marks if np.isfinite(each.box).all() and min(each.box[2:]) > 0]
    taken, texts = [each.box for each in boxed], [(4.0, 2.0, caption, "yellow")]
    for (x, y, w, h), colour, text, _ in boxed:
        corners = np.clip([x, y, x + w, y + h], -size, max(image.size) + size).tolist()
        pen.rectangle(corners, outline=colour, width=thickness)
        if text:
            texts.append((corners[0], corners[1] - size - 3, text, colour))
    for x, y, text, colour in texts:
        font = _font([default_font(), *fallback_fonts(text)][-1], size)
        wanted = Box(x, y, font.getlength(text) + 1, size + 3)
        taken.append(_clear_of(taken, wanted, image.height))
        pen.text(taken[-1][:2], text, colour, font, stroke_width=1, stroke_fill="black")
    return cast(Frame, np.asarray(image))


def _clear_of(taken: list[Box], label: Box, height: int) -> Box:
    """The label moved up or down to the nearest place that covers least of the boxes `taken`."""
    tops = np.arange(max(height - label.h, 0) + 1)
    covered = np.zeros(len(tops))
    for x, y, w, h in taken:
        across = max(min(x + w, label.x + label.w) - max(x, label.x), 0)
        down = (np.minimum(y + h, tops + label.h) - np.maximum(y, tops)).clip(0)
        covered += across * down / (w * h)
    return label._replace(y=float(tops[np.lexsort((abs(tops - label.y), covered))[0]]))


def with_mask(frame: Frame, mask: Mask, colour: str) -> Frame:
    """A copy of an RGB frame with a mask tinted and outlined. What lies outside is cut off."""
    image = Image.fromarray(frame)
    if mask.pixels.any():
        pixels = mask.pixels.astype(np.uint8)
        side = 2 * max(1, image.width // 600) + 1
        inside = cv2.erode(pixels, np.ones((side, side), np.uint8), borderValue=0)
        opacity = np.where(inside, _MASK_OPACITY, 255 * pixels).astype(np.uint8)
        image.paste(colour, (int(mask.x), int(mask.y)), Image.fromarray(opacity))
    return cast(Frame, np.asarray(image))


def outlines(mask: Mask) -> list[Floats]:
    """A mask's borders and those of its holes, each as N x 2 points, for vector drawings."""
    if not mask.pixels.any():
        return []
    pixels = mask.pixels.astype(np.uint8)
    contours, _ = cv2.findContours(pixels, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return [contour[:, 0] + np.array([mask.x, mask.y]) + 0.5 for contour in contours]


def check_video_name(path: Path) -> None:
    if path.suffix.lower() not in _CODECS:
        raise UsageError(f"{path}: a video's name must end in one of {', '.join(_CODECS)}.")


@contextmanager
def video_writer(path: Path, rate: float) -> Iterator[Callable[..., None]]:
    """Yield `append(frame, seconds=None)`. A frame without a time follows the last at `rate`.

    An interrupted video still plays, and one that cannot be written whole is an error.
    """
    import av  # slow to import, and plots need none of it

    check_video_name(path)
    codec, pixel_format, options = _CODECS[path.suffix.lower()]
    usual_rate = Fraction(rate).limit_denominator(1001)
    # AVI has no time stamps, only a rate.
    tick = 1 / usual_rate if path.suffix.lower() == ".avi" else Fraction(1, 90_000)
    stamp, first_seconds = -1, 0.0

    def mux(picture: av.VideoFrame | None) -> None:
        for packet in stream.encode(picture):
            packet.duration = round(1 / usual_rate / packet.time_base)
            container.mux(packet)

    def append(frame: Frame, seconds: float | None = None) -> None:
        nonlocal stamp, first_seconds
        # Browsers play only halved chroma, which needs even sides.
        pixels = np.pad(frame, [(0, side % 2) for side in frame.shape[:2]] + [(0, 0)], "edge")
        if stamp < 0:
            stream.height, stream.width = pixels.shape[:2]
            stamp, first_seconds = 0, seconds or 0.0
        elif seconds is None:
            stamp += round(1 / usual_rate / tick)
        else:
            stamp = max(round((seconds - first_seconds) / tick), stamp + math.ceil(0.001 / tick))
        picture = av.VideoFrame.from_ndarray(pixels, format="rgb24")
        picture.pts, picture.time_base = stamp, tick
        mux(picture)

    with TrackbenchError.instead_of((av.FFmpegError, OSError), f"Cannot write the video {path}"):
        path.parent.mkdir(parents=True, exist_ok=True)
        with av.open(str(path.absolute()), "w") as container:
            stream: Any = container.add_stream(codec, usual_rate, options)
            stream.pix_fmt, stream.codec_context.colorspace = pixel_format, _BT601
            stream.codec_context.time_base = stream.time_base = tick
            yield append  # neither codec holds frames back, so an interruption loses none
            mux(None)
