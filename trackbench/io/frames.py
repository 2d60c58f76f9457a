"""Where frames come from: image files or a video."""

import re
import warnings
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import count, islice, pairwise
from pathlib import Path
from typing import cast

import cv2
import numpy as np
from PIL import Image

from trackbench.errors import DataError, TrackbenchError
from trackbench.io import limits
from trackbench.io.files import IMAGE_SUFFIXES as IMAGE_SUFFIXES
from trackbench.io.files import VIDEO_SUFFIXES as VIDEO_SUFFIXES
from trackbench.io.files import digest, list_folder, sampled_digest, spread
from trackbench.tracker import Frame

_FRAME_FOLDERS = ("img", "imgs", "color", "images", "frames")
_BACKWARD_BYTES = 256 * 2**20
_NUMBERED = re.compile(r"(.*?)(\d+)(\D*)")


class Frames(ABC):
    """A sequence's frames, as RGB."""

    rate: float = 30.0

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def read(self, index: int) -> Frame: ...

    def stream(self, start: int = 0) -> Iterator[Frame]:
        return (self.read(index) for index in range(start, len(self)))

    def backwards(self, start: int) -> Iterator[Frame]:
        return (self.read(index) for index in range(start, -1, -1))

    def time_of(self, index: int) -> float:
        """Seconds since the first frame."""
        return index / self.rate

    def part(self, start: int, stop: int) -> "Frames":
        raise NotImplementedError

    def fingerprint(self) -> str:
        """Changes when the frames are replaced, and not when they are moved or copied."""
        samples = (self.read(index).tobytes() for index in spread(len(self), 3))
        return digest(b"%d" % len(self) + b"".join(samples))


class ImageFiles(Frames):
    def __init__(self, paths: list[Path]) -> None:
        self.paths = paths
        self._header_checked = False

    def __len__(self) -> int:
        return len(self.paths)

    def part(self, start: int, stop: int) -> "ImageFiles":
        return ImageFiles(self.paths[start:stop])

    def fingerprint(self) -> str:
        return sampled_digest(self.paths)

    def read(self, index: int) -> Frame:
        path = self.paths[index]
        try:
            if not self._header_checked:
                _check_header(path)
                self._header_checked = True
            # imread cannot open every path that Python can.
            image = cv2.imdecode(np.frombuffer(path.read_bytes(), np.uint8), cv2.IMREAD_COLOR)
        except (OSError, cv2.error):
            image = None
        if image is None:
            raise DataError(f"{path} is damaged, or is not an image that can be read.")
        _check_pixels(path, image.shape[0] * image.shape[1])
        return cast(Frame, cv2.cvtColor(image, cv2.COLOR_BGR2RGB, dst=image))


class VideoFile(Frames):
    """Reads forwards only, since seeking in a compressed video is not frame-exact."""

    def __init__(self, path: Path) -> None:
        self.path = path
        capture = self._open()
        self.rate = capture.get(cv2.CAP_PROP_FPS) or self.rate
        self.stated_length = max(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)
        """What the container claims. `len` decodes the video and counts."""
        self._reader: Iterator[Frame] = iter(())
        self._next_index = -1

    @cached_property
    def _length(self) -> int:
        capture = self._open()
        return next(index for index in count() if not capture.grab())

    def __len__(self) -> int:
        return self._length

    def fingerprint(self) -> str:
        return sampled_digest([self.path])

    def read(self, index: int) -> Frame:
        if not 0 <= self._next_index <= index:
            self._reader, self._next_index = self.stream(index), index
        frame = next(islice(self._reader, index - self._next_index, None), None)
        self._next_index = index + 1
        if frame is None:
            raise DataError(f"{self.path} ends before frame {index + 1}.")
        return frame

    def stream(self, start: int = 0) -> Iterator[Frame]:
        capture = self._open()
        for _ in range(start):
            capture.grab()
        while True:
            decoded, image = capture.read()
            if not decoded:
                return
            yield cast(Frame, cv2.cvtColor(image, cv2.COLOR_BGR2RGB))

    def backwards(self, start: int) -> Iterator[Frame]:
        """A block at a time, each decoded forwards."""
        block = max(_BACKWARD_BYTES // self.read(0).nbytes, 1)
        for end in range(start + 1, 0, -block):
            first = max(end - block, 0)
            yield from reversed([self.read(index) for index in range(first, end)])

    def _open(self) -> cv2.VideoCapture:
        capture = cv2.VideoCapture(str(self.path.absolute()), cv2.CAP_FFMPEG)
        if not capture.isOpened():
            raise DataError(f"{self.path} is damaged, or is not a video that can be read.")
        width, height = (
            capture.get(cv2.CAP_PROP_FRAME_WIDTH),
            capture.get(cv2.CAP_PROP_FRAME_HEIGHT),
        )
        _check_pixels(self.path, width * height)
        return capture


def image_paths(folder: Path) -> list[Path]:
    """The numbered images in the folder, or else in its `img`, `color` or like subfolder."""
    entries = list_folder(folder)
    subfolders = [path for path in entries if path.name.lower() in _FRAME_FOLDERS]
    for listing in (*map(list_folder, subfolders), entries):
        images = [path for path in listing if path.suffix.lower() in IMAGE_SUFFIXES]
        if images:
            return [path for path in images if _NUMBERED.fullmatch(path.stem)] or images
    return []


def image_folder(folder: Path, sequence: str) -> ImageFiles:
    """All the folder's images, which must be numbered without a gap."""
    paths = image_paths(folder)
    parts = [_NUMBERED.fullmatch(path.stem) for path in paths]
    steps = {
        index: int(after[2]) - int(before[2])
        for index, (before, after) in enumerate(pairwise(parts))
        if before and after and before[1].lower() == after[1].lower()
    }
    stride = min(steps.values(), default=1)
    # Steps that share no stride are time stamps, in which a gap cannot be seen.
    if stride == 0 or all(step % stride == 0 for step in steps.values()):
        for index, step in steps.items():
            if step == 0 or step != stride != 0:
                pair = f"{paths[index].name} and {paths[index + 1].name} in {paths[0].parent}"
                fault = f"a frame is missing between {pair}" if step else f"{pair} share a number"
                raise TrackbenchError(f"{sequence}: {fault}.")
    return ImageFiles(paths)


def numbered_images(folder: Path, sequence: str, first: int, length: int) -> ImageFiles:
    """Images number `first` onwards, whatever others lie beside them. None if there are none."""
    paths = image_paths(folder)
    by_number = {int(m[2]): path for path in paths if (m := _NUMBERED.fullmatch(path.stem))}
    numbers = range(first, first + length) if paths else range(0)
    missing = [number for number in numbers if number not in by_number]
    if missing:
        raise TrackbenchError(
            f"{sequence}: {paths[0].parent} lacks {len(missing)} of frames {first} to "
            f"{numbers[-1]}, starting with frame {missing[0]}."
        )
    return ImageFiles([by_number[number] for number in numbers])


def decoded_ahead(frames: Iterator[Frame], depth: int = 4) -> Generator[Frame, None, None]:
    """The same frames, decoded by a thread while the caller works on the earlier ones."""
    with ThreadPoolExecutor(1) as decoder:
        waiting = deque(decoder.submit(next, frames, None) for _ in range(depth))
        while (frame := waiting.popleft().result()) is not None:
            waiting.append(decoder.submit(next, frames, None))
            yield frame


def _check_header(path: Path) -> None:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            _check_pixels(path, image.width * image.height)
    except Image.DecompressionBombError:
        _check_pixels(path, float("inf"))
    except (OSError, ValueError):
        return  # OpenCV reads some files that Pillow does not, and it has the last word


def _check_pixels(path: Path, pixels: float) -> None:
    if pixels > limits.IMAGE_PIXELS:
        raise DataError(
            f"{path} is over the limit of {limits.IMAGE_PIXELS // 10**6} megapixels a frame."
        )
