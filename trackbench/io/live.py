"""Frames that arrive in their own time: from a camera, a pipe or a stream's URL."""

import errno
import math
import re
import threading
import time
from abc import abstractmethod
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from itertools import count
from typing import cast

import av
import cv2

from trackbench import limits
from trackbench.errors import DataError
from trackbench.io.sources import Shot, Source, StartPoint
from trackbench.io.video import rate_of, upright_rgb
from trackbench.tracker import Frame

CATCH_UP = 1.25
"""A stream's clock runs this fast, so that what piled up while the tracker started drains away."""
_SILENCE_SECONDS = 30.0
_WAITING_FRAMES = 4
_POLL_SECONDS = 0.005


class _Live(Source):
    """A thread reads ahead. While the tracker is behind, only the newest frame is kept."""

    is_live = True
    has_backlog = True
    """Whether frames may arrive before their time, as a recording's do through a pipe."""
    _has_stamps = True

    def shots(self, start: StartPoint, *, every_frame: bool) -> Generator[Shot, None, None]:
        self._waiting: deque[Shot] = deque()
        self._changed = threading.Condition()
        self._has_ended = self._is_closed = False
        self._fault: BaseException | None = None
        self._clock: tuple[float, float] | None = None
        reader = threading.Thread(target=self._read, args=(start,), daemon=True)
        reader.start()
        try:
            while shot := self._next():
                yield shot
                # The clock starts once the tracker has learnt its target.
                if self._clock is None and self.is_live and not every_frame:
                    self._clock = time.monotonic(), self._due(shot)
        finally:
            self._is_closed = True
            reader.join(1)  # a silent source may hold it for longer
        if self._fault:
            raise self._fault

    @abstractmethod
    def _all_shots(self) -> Generator[Shot, None, None]: ...

    def _due(self, shot: Shot) -> float:
        """When a frame is to be tracked, by the source's own clock."""
        return shot.seconds if self._has_stamps else shot.number / self.rate

    def _read(self, start: StartPoint) -> None:
        try:
            with closing(self._all_shots()) as shots:
                for shot in shots:
                    if self._is_closed:
                        return
                    if start.admits(shot.number, shot.seconds):
                        self._offer(shot)
        except BaseException as error:
            self._fault = error
        finally:
            with self._changed:
                self._has_ended = True
                self._changed.notify_all()

    def _offer(self, shot: Shot) -> None:
        with self._changed:
            self._waiting.append(shot)
            self._changed.notify_all()
            while self._drop_late() >= _WAITING_FRAMES and not self._is_closed:
                self._changed.wait(_POLL_SECONDS)

    def _next(self) -> Shot | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._has_ended)
            shot = self._waiting.popleft() if self._drop_late() else None
            self._changed.notify_all()
            return shot

    def _drop_late(self) -> int:
        """Drop each frame whose successor is here and due. Returns how many are left."""
        if self._clock:
            began, first = self._clock
            now = first + CATCH_UP * (time.monotonic() - began) if self.has_backlog else math.inf
            while len(self._waiting) > 1 and self._due(self._waiting[1]) <= now:
                self._waiting.popleft()
        return len(self._waiting)


class Camera(_Live):
    has_backlog = False

    def __init__(self, device: int | str) -> None:
        self.name = f"Camera {device}"
        self._device = device

    def _all_shots(self) -> Generator[Shot, None, None]:
        capture = cv2.VideoCapture(self._device)
        try:
            if not capture.isOpened():
                raise DataError(f"{self.name} cannot be opened. Is it there, and free?")
            stated = capture.get(cv2.CAP_PROP_FPS)
            self.rate = stated if stated > 0 else self.rate
            began = None
            for number in count(1):
                has_image, image = capture.read()
                if not has_image:
                    raise DataError(f"{self.name} stopped after frame {number - 1}.")
                now = time.monotonic()
                began = began or now
                yield Shot(number, now - began, cast(Frame, cv2.cvtColor(image, cv2.COLOR_BGR2RGB)))
        finally:
            capture.release()


class Stream(_Live):
    """A pipe or a URL, in any format that FFmpeg can read without seeking."""

    def __init__(self, address: str, name: str, *, is_remote: bool) -> None:
        self.name = re.sub(r"(?<=://)[^/]*@|(?<=.)\?.*", "", name)  # without passwords and tokens
        self._address = address
        self._timeout = _SILENCE_SECONDS if is_remote else None

    def _all_shots(self) -> Generator[Shot, None, None]:
        number, seconds, offset = 0, -math.inf, 0.0
        try:
            for number, frame in enumerate(self._decoded(), 1):
                stamp = frame.time if self._has_stamps else time.monotonic()
                if stamp is not None and stamp + offset > seconds and number > 1:
                    seconds = stamp + offset
                else:  # the first frame, one without a time, or a stream that began again
                    seconds = max(seconds + 1 / self.rate, 0.0)
                    offset = offset if stamp is None else seconds - stamp
                yield Shot(number, seconds, upright_rgb(frame))
        except (av.FFmpegError, OSError) as error:
            silence = f"it sent nothing for {_SILENCE_SECONDS:g} s"
            cause = silence if isinstance(error, av.ExitError) else error.strerror
            what = f"broke off after frame {number}" if number else "cannot be read"
            raise DataError(f"{self.name} {what}: {cause}.") from None
        if not number:
            raise DataError(
                f"{self.name} gave no frames. It needs a format that can be read without seeking, "
                "such as MPEG-TS, Matroska or MJPEG: most MP4 files cannot."
            )

    def _decoded(self) -> Iterator[av.VideoFrame]:
        # By default FFmpeg listens for 5 s before it gives the first frame.
        options = {"analyzeduration": "500000", "max_pixels": str(limits.IMAGE_PIXELS)}
        with av.open(
            self._address, options=options, timeout=self._timeout, metadata_errors="ignore"
        ) as container:
            stream = container.streams.best("video")
            if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
                raise DataError(f"{self.name} holds no video.")
            self.rate = rate_of(stream)
            has_length = (container.size or 0) > 0
            self.is_live = not (container.duration and has_length)  # a whole file is not
            self._has_stamps = container.format.name != "mpjpeg"  # as IP cameras send
            try:
                for packet in container.demux(stream):
                    # A lost packet, or a stream that was joined between key frames.
                    with suppress(av.InvalidDataError):
                        yield from stream.decode(packet)
            except OSError as error:
                # This is what FFmpeg calls the end of an HTTP stream that stated no length.
                if error.errno != errno.EIO or has_length:
                    raise
                yield from stream.decode(None)
