"""Decoding a video file with PyAV, so that frame numbers survive seeks and bad packets."""

from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from trackbench import limits
from trackbench.errors import DataError
from trackbench.io.files import sampled_digest, spread
from trackbench.io.frames import Frames, size_change
from trackbench.io.images import SAMPLED_FRAMES, Scale, check_pixels
from trackbench.messages import note
from trackbench.tracker import Frame

_PROBED_FRAMES = 8
_MOST_BAD_READS = 100
_SEEK_BEYOND = 20
"""Frames ahead, from which seeking is likely to beat decoding."""
_MOST_PAUSED = 4
_paused: dict[tuple["VideoFile", int], Iterator[av.VideoFrame]] = {}
"""The decoders that `read` used last, by the index that each gives next. All videos share these
few places, since each decoder holds an open file and many frames of memory."""


class Index:
    """What a video holds, found without decoding it where its time stamps allow."""

    def __init__(self, path: Path) -> None:
        with _opened(path) as (container, stream):
            rate, unit = rate_of(stream), float(stream.time_base or 0)
            claimed = (stream.duration or 0) * unit or _tagged_seconds(stream)
            self.playing_seconds = (container.duration or 0) / av.time_base
            """The length of the whole file, with its sound."""
            # A clip that was trimmed without encoding keeps earlier packets, marked as discarded.
            shown = (each for each in _packets(container, stream) if not each.is_discard)
            packets = [(each.pts, each.is_keyframe) for each in shown if each.size]
        is_key = dict(packets)
        stamps = sorted(stamp for stamp in is_key if stamp is not None)
        if 0 < len(stamps) == len(packets) and _stamps_name_frames(path, stamps, packets[0][0]):
            times = [(stamp - stamps[0]) * unit for stamp in stamps]
        else:
            stamps = []
            with _opened(path) as (container, stream):
                times = [index / rate for index, _ in enumerate(_decoded(container, stream))]
        if not times:
            raise DataError(f"{path} is damaged: no frame of it can be decoded.")
        self.times = times
        """Each frame's time, in seconds since the first."""
        self.stamps = stamps or None
        """The same in the stream's own units, where they tell the frames apart."""
        self.key_frames = [index for index, stamp in enumerate(stamps) if is_key[stamp]]
        """The indices that a seek reaches without decoding any other frame."""
        missing = claimed - times[-1] - 1 / rate
        is_short = missing > max(0.02 * claimed, 2.5 / rate, 2 * np.diff(times).max(initial=0))
        self.missing_seconds = missing if is_short else 0
        """How much shorter it is than it claims."""


class VideoFile(Frames):
    """A video's frames, in any order and for any thread. Reading them in order is quickest."""

    seeks_slowly = True

    def __init__(self, path: Path) -> None:
        self.path = path
        with _opened(path) as (_, stream):
            self.rate = rate_of(stream)
            self._stored_size = stream.width, stream.height
        self._said: set[str] = set()

    @cached_property
    def index(self) -> Index:
        return Index(self.path)

    def __len__(self) -> int:
        return len(self.index.times)

    def read(self, index: int) -> Frame:
        if not 0 <= index < len(self):
            raise DataError(f"{self.path} ends before frame {index + 1}.")
        near = range(index, index - _SEEK_BEYOND if self.index.stamps else -1, -1)
        start = next((each for each in near if (self, each) in _paused), index)
        pictures = _paused.pop((self, start), None) or self._pictures(start, self._say_once)
        frame = self._rgb(next(islice(pictures, index - start, None)))
        _paused[self, index + 1] = pictures
        for oldest in list(_paused)[:-_MOST_PAUSED]:
            _paused.pop(oldest, None)
        return frame

    def stream(self, start: int = 0) -> Iterator[Frame]:
        if start < len(self):
            yield from map(self._rgb, self._pictures(start, self._say_once))

    def time_of(self, index: int) -> float:
        return self.index.times[index]

    def key_frames(self) -> list[int]:
        return self.index.key_frames

    def fingerprint(self) -> str:
        return sampled_digest([self.path])

    def remarks(self) -> list[str]:
        missing = self.index.missing_seconds
        cut = f"{self.path} ends after {len(self):,} frames, {missing:.1f} s sooner than it claims."
        return [cut] if missing else []

    def faults(self) -> list[str]:
        """The first fault of each kind that decoding every frame shows."""
        found: dict[str, str] = {}
        deque(self._pictures(0, found.setdefault), maxlen=0)
        return list(found.values())

    @cached_property
    def _scale(self) -> Scale:
        chosen = set(spread(len(self), SAMPLED_FRAMES))
        pictures = enumerate(self._pictures(0, self._say_once))
        return Scale.fitting(upright_rgb(each, deep=True) for at, each in pictures if at in chosen)

    def _pictures(self, start: int, report: Callable[[str, str], Any]) -> Iterator[av.VideoFrame]:
        """One for each frame from `start`. `report` gets each fault's kind and message."""

        def stand_ins(neighbour: av.VideoFrame, lost: range) -> list[av.VideoFrame]:
            if lost:
                remedy = "A neighbour stands in for each such frame, so the rest keep their numbers"
                report("lost", f"{self.path}: frame {lost[0] + 1} is damaged. {remedy}.")
            return [neighbour] * len(lost)

        position, previous = start, None
        for number, frame in _numbered(self.path, self.index.stamps, start):
            yield from stand_ins(previous or frame, range(position, number))
            if number >= position:
                if (size := (frame.width, frame.height)) != self._stored_size:
                    change = size_change(self._stored_size, size, f"frame {number + 1}")
                    report("size", f"{self.path}: {change}")
                yield frame
                position = number + 1
            previous = frame
        if previous is None:
            raise DataError(f"{self.path} is damaged: no frame of it can be decoded.")
        yield from stand_ins(previous, range(position, len(self)))

    def _say_once(self, kind: str, message: str) -> None:
        if kind not in self._said:
            self._said.add(kind)
            note(message)

    def _rgb(self, frame: av.VideoFrame) -> Frame:
        check_pixels(self.path, frame.width * frame.height)
        if frame.format.name.startswith("gray") and frame.format.components[0].bits > 8:
            return self._scale.applied(upright_rgb(frame, deep=True))
        image = upright_rgb(frame)
        # An RGB video's array is the decoder's own, and a tracker may draw on its frame.
        return image.copy() if frame.format.name == "rgb24" else image


@contextmanager
def _opened(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    damaged = f"{path} is damaged, or is not a video that can be read."
    try:
        container = av.open(str(path.absolute()), metadata_errors="ignore")
    except (av.FFmpegError, OSError) as error:
        raise DataError(damaged) from error
    with container:
        stream = container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            raise DataError(damaged)
        check_pixels(path, stream.width * stream.height)
        stream.codec_context.options = {"max_pixels": str(2 * limits.IMAGE_PIXELS)}
        yield container, stream


def rate_of(stream: av.VideoStream) -> float:
    return float(stream.average_rate or stream.guessed_rate or 30)


def upright_rgb(frame: av.VideoFrame, *, deep: bool = False) -> NDArray[Any]:
    """Turned as a player shows it. `deep` keeps the values of grey video over 8 bits."""
    if deep:
        image = np.dstack([frame.to_ndarray(format="gray16le")] * 3)
    else:
        image = frame.to_ndarray(format="rgb24")
    return np.ascontiguousarray(np.rot90(image, round(frame.rotation / 90)))


def _stamps_name_frames(path: Path, stamps: list[int], first: int | None) -> bool:
    """Whether each stamp is one frame: not if interlaced, or if begun between key frames."""
    with _opened(path) as (container, stream), closing(_decoded(container, stream)) as frames:
        if container.format.name in ("avi", "asf") and stream.codec_context.has_b_frames:
            return False  # their stamps are in decoding order
        found = [frame and frame.pts for frame in islice(frames, _PROBED_FRAMES)]
        starts_whole = container.format.name.startswith(("mov", "matroska"))
    is_damaged = None in found or (starts_whole and first not in found)
    return is_damaged or found == stamps[:_PROBED_FRAMES]


def _numbered(
    path: Path, stamps: list[int] | None, start: int
) -> Iterator[tuple[int, av.VideoFrame]]:
    """Each frame that decodes, with its index, from `start` or before it."""
    if stamps is None:
        with _opened(path) as (container, stream):
            frames = enumerate(_decoded(container, stream))
            yield from ((number, frame) for number, frame in frames if frame is not None)
        return
    for seeks in (True, False) if start else (False,):
        with _opened(path) as (container, stream):
            try:
                if seeks:
                    container.seek(stamps[start], stream=stream)
            except av.FFmpegError:
                continue
            has_begun = not seeks
            for frame in _decoded(container, stream, stamps[start - 1] if start else None):
                if frame is None or frame.pts is None:
                    continue
                number = bisect_left(stamps, frame.pts)
                # Some containers land between key frames, or too late.
                if not has_begun and number > start:
                    break
                has_begun = has_begun or bool(frame.key_frame)
                if has_begun and stamps[number : number + 1] == [frame.pts]:
                    yield number, frame
            if has_begun:
                return


def _packets(container: InputContainer, stream: av.VideoStream) -> Iterator["av.Packet[Any]"]:
    for _ in range(_MOST_BAD_READS):
        try:
            yield from container.demux(stream)
        except av.FFmpegError:
            continue
        return


def _decoded(
    container: InputContainer, stream: av.VideoStream, needed_from: int | None = None
) -> Generator[av.VideoFrame | None, None, None]:
    """None for a packet that the decoder refuses, once there has been a key frame.

    H.264 frames before the stamp `needed_from` are left out if no other is built on them.
    """
    has_key, codec = False, stream.codec_context
    for packet in _packets(container, stream):
        if needed_from is not None and codec.name == "h264":
            is_early = packet.pts is not None and packet.pts < needed_from
            codec.skip_frame = "NONREF" if is_early else "DEFAULT"
        has_key = has_key or packet.is_keyframe
        try:
            yield from stream.decode(packet)
        except av.FFmpegError:
            if has_key and packet.size and not packet.is_discard:
                yield None


def _tagged_seconds(stream: av.VideoStream) -> float:
    """Matroska states a stream's duration as text."""
    try:
        hours, minutes, seconds = map(float, stream.metadata.get("DURATION", "").split(":"))
    except ValueError:
        return 0.0
    start = float((stream.start_time or 0) * (stream.time_base or 0))
    return (hours * 60 + minutes) * 60 + seconds - start
