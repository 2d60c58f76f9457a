"""What `track` follows a target through: numbered frames with their times, read once."""

import os
import re
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Generator, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
from PIL import Image

from trackbench.errors import DataError, UsageError
from trackbench.io.frames import Frames, ImageFiles, decoded_ahead
from trackbench.io.images import check_pixels
from trackbench.tracker import Frame


class Shot(NamedTuple):
    number: int
    """From 1."""
    seconds: float
    """Since frame 1."""
    frame: Frame


class StartPoint(NamedTuple):
    """The first frame to track is the first that is this far in."""

    number: int = 1
    seconds: float = 0.0

    @classmethod
    def parse(cls, start: int | str) -> "StartPoint":
        text = str(start).strip()
        if text.isdecimal() and int(text) > 0:
            return cls(number=int(text))
        if re.fullmatch(r"\d*\.?\d+s|(\d+:){1,2}\d+(\.\d+)?", text):
            parts = reversed(text.removesuffix("s").split(":"))
            return cls(seconds=sum(float(part) * 60**place for place, part in enumerate(parts)))
        raise UsageError(f"The start is a frame number from 1, or a time (2.5s, 1:30), not {text}.")

    def admits(self, number: int, seconds: float) -> bool:
        return number >= self.number and seconds >= self.seconds - 1e-6


class Source(ABC):
    name: str
    rate: float = 30.0
    length: int | None = None
    remarks: Iterable[str] = ()
    is_live: bool = False
    """It does not wait for the tracker, so frames may be dropped."""

    @abstractmethod
    def shots(self, start: StartPoint, *, every_frame: bool) -> Generator[Shot, None, None]: ...


class Recording(Source):
    """A video file, or a folder of images."""

    def __init__(self, frames: Frames, name: str) -> None:
        self.name, self.rate, self.length = name, frames.rate, len(frames)
        self._frames, self.remarks = frames, frames.remarks()

    def shots(self, start: StartPoint, *, every_frame: bool) -> Generator[Shot, None, None]:
        indices, time_of = range(len(self._frames)), self._frames.time_of
        first = bisect_left(indices, True, key=lambda i: start.admits(i + 1, time_of(i)))
        with closing(decoded_ahead(self._frames.stream(first))) as frames:
            for index, frame in enumerate(frames, first):
                yield Shot(index + 1, time_of(index), frame)


class Pictures(Source):
    """Arrays, PIL images or image files' paths. Each is taken only when it is needed."""

    name = "The iterable of frames"

    def __init__(self, pictures: Iterable[Any], rate: float) -> None:
        self._pictures = pictures
        self.rate = rate

    def shots(self, start: StartPoint, *, every_frame: bool) -> Generator[Shot, None, None]:
        for index, picture in enumerate(self._pictures):
            if start.admits(index + 1, index / self.rate):
                yield Shot(index + 1, index / self.rate, _as_frame(picture, index + 1))


def _as_frame(picture: Any, number: int) -> Frame:
    if isinstance(picture, str | os.PathLike):
        return ImageFiles([Path(picture)]).read(0)
    if isinstance(picture, Image.Image) and picture.mode not in ("I", "I;16", "F"):
        picture = picture.convert("RGB")
    pixels = np.atleast_3d(picture) if np.ndim(picture) == 2 else np.asarray(picture)
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] not in (1, 3, 4):
        raise DataError(
            f"Frame {number} is {pixels.dtype} of shape {pixels.shape}. "
            "A frame is uint8, and height x width x 3 (RGB) or height x width."
        )
    check_pixels(f"Frame {number}", pixels.shape[0] * pixels.shape[1])
    channels = [0, 1, 2] if pixels.shape[2] > 1 else [0, 0, 0]
    return cast(Frame, pixels.take(channels, axis=2))  # a copy: the caller may reuse its buffer
