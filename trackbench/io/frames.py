"""A sequence's frames, and those that are image files."""

import re
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from itertools import islice
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trackbench.errors import DataError
from trackbench.io.files import digest, entry_names, sampled_digest, spread
from trackbench.io.images import SAMPLED_FRAMES, Scale, decode_image, read_header
from trackbench.io.names import NUMBERED, first_break, in_time_order, stem_of
from trackbench.messages import counted, listed
from trackbench.regions import Size
from trackbench.tracker import Frame

FRAME_FOLDERS = ("img", "img1", "imgs", "color", "images", "frames")
_BACKWARD_BYTES = 256 * 2**20
_DIGIT = re.compile("[0-9]")


class Frames(ABC):
    """A sequence's frames, as RGB."""

    rate: float = 30.0
    seeks_slowly = False
    paths: list[Path] = []  # noqa: RUF012
    """Each frame's file, where they are image files."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def read(self, index: int) -> Frame: ...

    def stream(self, start: int = 0) -> Iterator[Frame]:
        return (self.read(index) for index in range(start, len(self)))

    def backwards(self, start: int) -> Iterator[Frame]:
        """From `start` to the first frame. Where seeking is slow, blocks are decoded forwards."""
        block = max(_BACKWARD_BYTES // (3 * prod(self.size)), 1) if self.seeks_slowly else 1
        for end in range(start + 1, 0, -block):
            yield from reversed([self.read(index) for index in range(max(end - block, 0), end)])

    @cached_property
    def size(self) -> Size:
        """The first frame's width and height."""
        height, width = next(self.stream()).shape[:2]
        return width, height

    def time_of(self, index: int) -> float:
        """Seconds since the first frame."""
        return index / self.rate

    def key_frames(self) -> list[int]:
        """The indices that are much quicker to reach than the rest, if any are."""
        return []

    def part(self, start: int, stop: int) -> "Frames":
        span = range(len(self))[start:stop]
        return self if len(span) == len(self) else FrameSpan(self, span)

    def fingerprint(self) -> str:
        """Changes when the frames are replaced, and not when they are moved or copied."""
        samples = (self.read(index).tobytes() for index in spread(len(self), 3))
        return digest(b"%d" % len(self) + b"".join(samples))

    def remarks(self) -> list[str]:
        """Oddities that show without decoding. A frame over the size limit raises `DataError`."""
        return []


class FrameSpan(Frames):
    def __init__(self, whole: Frames, span: range) -> None:
        self.whole, self.span = whole, span
        self.rate, self.seeks_slowly = whole.rate, whole.seeks_slowly

    def __len__(self) -> int:
        return len(self.span)

    def read(self, index: int) -> Frame:
        return self.whole.read(self.span[index])

    def stream(self, start: int = 0) -> Iterator[Frame]:
        return islice(self.whole.stream(self.span.start + start), len(self.span[start:]))

    def time_of(self, index: int) -> float:
        return self.whole.time_of(self.span[index]) - self.whole.time_of(self.span[0])

    def fingerprint(self) -> str:
        return digest(f"{self.whole.fingerprint()} {self.span.start} {len(self)}".encode())

    def remarks(self) -> list[str]:
        return self.whole.remarks()


class ImageFiles(Frames):
    def __init__(self, paths: list[Path]) -> None:
        self.paths = paths

    def __len__(self) -> int:
        return len(self.paths)

    def read(self, index: int) -> Frame:
        image = decode_image(self.paths[index])
        return image if image.dtype == np.uint8 else self._scale.applied(image)

    def part(self, start: int, stop: int) -> "ImageFiles":
        return ImageFiles(self.paths[start:stop])

    def fingerprint(self) -> str:
        return sampled_digest(self.paths)

    def remarks(self) -> list[str]:
        headers = [(path, header) for path in self.paths if (header := read_header(path))]
        found = []
        if other := next((each for each in headers if each[1].size != headers[0][1].size), None):
            found.append(size_change(headers[0][1].size, other[1].size, other[0].name))
        if turned := [path.name for path, header in headers if header.is_turned]:
            found.append(
                f"EXIF turns or mirrors {counted(len(turned), 'frame')}, from {turned[0]}. "
                "Boxes must belong to the frames as a viewer shows them."
            )
        series = {re.sub(r"[\d.,]+|(?<![a-z])[ap]m\b", "", p.stem.lower()): p for p in self.paths}
        if len(series) > 1:
            examples = listed([path.name for path in series.values()], 3)
            found.append(f"The frames are named in more than one way, such as {examples}.")
        return found

    @cached_property
    def _scale(self) -> Scale:
        return Scale.fitting(self._deep_samples())

    def _deep_samples(self) -> Iterator[NDArray[Any]]:
        for index in spread(len(self), SAMPLED_FRAMES):
            with suppress(DataError):  # a damaged image is reported when it is read
                if (image := decode_image(self.paths[index])).dtype != np.uint8:
                    yield image


def image_paths(folder: Path) -> list[Path]:
    """The numbered images in the folder, or else in its `img`, `color` or like subfolder."""
    return next(filter(None, map(images_in, frame_folders(folder))), [])


def frame_folders(folder: Path) -> list[Path]:
    """Where a sequence's images may lie, the likeliest first."""
    named = (folder / name for name in entry_names(folder) if name.lower() in FRAME_FOLDERS)
    return [*(path for path in named if path.is_dir()), folder]


def images_in(folder: Path) -> list[Path]:
    """In time order, and without unnumbered ones where any has a number."""
    images = [name for name in entry_names(folder) if stem_of(name) != name]
    numbered = [name for name in images if _DIGIT.search(stem_of(name))] or images
    return [folder / name for name in in_time_order(numbered)]


def image_folder(folder: str | Path, sequence: str) -> ImageFiles:
    """The frames in a folder of images. A gap in their numbers raises `DataError`.

    Args:
        folder: It holds the images, or has them in a subfolder such as `img` or `color`.
        sequence: The sequence's name, for messages.

    Returns:
        The frames in time order; none if there is no such folder.
    """
    return gapless(image_paths(Path(folder)), sequence)


def gapless(paths: list[Path], sequence: str) -> ImageFiles:
    """The images as frames. Raises `DataError` if a number is missing or repeated."""
    if found := first_break([path.name for path in paths]):
        index, missing = found
        pair = f"{paths[index].name} and {paths[index + 1].name} in {paths[0].parent}"
        if missing is None:
            raise DataError(f"{sequence}: {pair} share a number. Keep one of them there.")
        raise DataError(
            f"{sequence}: frame {missing} is missing between {pair}. Restore it, or if there never "
            "was one, number the images without a gap."
        )
    return ImageFiles(paths)


def image_numbers(frames: Frames) -> list[int]:
    """The number in each image's name; none unless every frame is an image with its own."""
    numbers = [int(match[2]) for path in frames.paths if (match := NUMBERED.fullmatch(path.stem))]
    return numbers if len(set(numbers)) == len(frames.paths) else []


def numbered_images(folder: Path, sequence: str, first: int, length: int) -> ImageFiles:
    """Images number `first` onwards, whatever others lie beside them. None if there are none."""
    paths = image_paths(folder)
    by_number = {int(m[2]): path for path in paths if (m := NUMBERED.fullmatch(path.stem))}
    numbers = range(first, first + length) if paths else range(0)
    missing = [number for number in numbers if number not in by_number]
    if missing:
        raise DataError(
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


def size_change(before: Size, after: Size, where: str) -> str:
    """The note for frames that change their size at `where`."""
    return "The frames change size at {}, from {} x {} to {} x {}.".format(where, *before, *after)
