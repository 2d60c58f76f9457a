"""Masks, as pixels and as run lengths."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import orjson
from numpy.typing import NDArray

from trackbench import limits
from trackbench.errors import TrackbenchError
from trackbench.regions.boxes import Flags, Size


class Mask(NamedTuple):
    """The target's pixels, in a patch whose top left corner is the 0-based `x`, `y`."""

    x: int
    y: int
    pixels: Flags

    def inside(self, size: Size) -> "Mask":
        """The part of it that lies in a frame of `size`."""
        (x, y, patch), (width, height) = self, size
        patch = patch[max(-y, 0) : max(height - y, 0), max(-x, 0) : max(width - x, 0)]
        return Mask(max(x, 0), max(y, 0), patch)

    def in_frame(self, size: Size) -> Flags:
        """The same, as an array of the frame's height and width."""
        (x, y, patch), pixels = self.inside(size), np.zeros(size[::-1], bool)
        pixels[y : y + patch.shape[0], x : x + patch.shape[1]] = patch
        return pixels


class EncodedMask(NamedTuple):
    """VOT's form: a patch, and the lengths of its runs of pixels, row by row and zeros first."""

    x: int
    y: int
    width: int
    height: int
    runs: NDArray[np.int64]

    @classmethod
    def checked(cls, numbers: NDArray[np.int64]) -> "EncodedMask":
        """From `x, y, w, h` and the runs. Raises ValueError unless they fit each other."""
        x, y, width, height = numbers[:4].tolist()
        runs = numbers[4:]
        if (numbers[2:] < 0).any() or (np.abs(numbers) > limits.IMAGE_PIXELS).any():
            raise ValueError("a length is out of range")
        if not runs.sum() <= width * height <= limits.IMAGE_PIXELS:
            raise ValueError("the runs do not fit the patch")
        return cls(x, y, width, height, runs)

    @classmethod
    def of(cls, pixels: Flags, x: int = 0, y: int = 0) -> "EncodedMask":
        """In the smallest patch that holds the target. `pixels` begin at `x`, `y` of the frame."""
        pixels = np.ascontiguousarray(pixels, bool)
        left, top, width, height = cv2.boundingRect(pixels.view(np.uint8))
        patch = pixels[top : top + height, left : left + width].ravel()
        changes = np.flatnonzero(patch[1:] != patch[:-1]) + 1
        edges = np.concatenate([[0, 0] if patch[:1].any() else [0], changes, [patch.size]])
        return cls(x + left, y + top, width, height, edges[1:] - edges[:-1])

    def line(self) -> str:
        """As in VOT's text files."""
        numbers = np.concatenate([self[:4], self.runs])
        return f"m{orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].decode()}"

    def decoded(self) -> Mask:
        """As pixels. Those past the last run are background."""
        pixels = np.zeros(self.width * self.height, dtype=bool)
        covered = np.repeat(np.arange(len(self.runs)) & 1 == 1, self.runs)
        pixels[: len(covered)] = covered
        return Mask(self.x, self.y, pixels.reshape(self.height, self.width))

    def box(self) -> list[float]:
        """Around the target's pixels, which need not reach the patch's edges. NaN for none."""
        ends, lengths = self.runs.cumsum()[1::2], self.runs[1::2]
        if not lengths.any():
            return [np.nan] * 4
        tops, lefts = np.divmod((ends - lengths)[lengths > 0], self.width)
        bottoms, rights = np.divmod(ends[lengths > 0] - 1, self.width)
        wraps = (tops != bottoms).any()
        left, right = (0, self.width - 1) if wraps else (lefts.min(), rights.max())
        return [self.x + left, self.y + tops[0], right - left + 1, bottoms[-1] - tops[0] + 1]


class EncodedMasks:
    """A run's masks, one a row, kept as VOT's lines of text until one is asked for.

    A row in which the tracker gave no mask is None, and its line is VOT's code 0.
    """

    def __init__(self, text: bytes) -> None:
        self.text = text
        self._ends = [end.start() for end in re.finditer(b"\n", text)]

    @classmethod
    def of(cls, masks: Iterable[EncodedMask | None]) -> "EncodedMasks":
        return cls(b"".join(map(cls.line_of, masks)))

    @staticmethod
    def line_of(mask: EncodedMask | None) -> bytes:
        """A row's stored line."""
        return f"{mask.line() if mask else 0}\n".encode()

    def first(self, rows: int) -> "EncodedMasks":
        """The first `rows` of them."""
        return EncodedMasks(self.text[: self._start(min(rows, len(self)))])

    def __len__(self) -> int:
        return len(self._ends)

    def __getitem__(self, row: int) -> EncodedMask | None:
        line = self.text[self._start(range(len(self))[row]) : self._ends[row]].strip()
        if line == b"0":
            return None
        try:
            numbers = np.fromstring(line[1:], np.int64, sep=",").reshape(line.count(b",") + 1)
            return EncodedMask.checked(numbers)
        except ValueError as error:
            raise TrackbenchError(
                f"The stored mask in row {row + 1} is damaged. Run or import that sequence again."
            ) from error

    def __iter__(self) -> Iterator[EncodedMask | None]:
        return map(self.__getitem__, range(len(self)))

    def _start(self, row: int) -> int:
        return self._ends[row - 1] + 1 if row else 0


Region = tuple[float, ...] | EncodedMask
"""A frame in VOT's files: a code, a box, four corners, or a mask."""


def checked_region(numbers: tuple[float, ...]) -> Region:
    """Raises ValueError unless they are a box, four corners, NaN, or the code 0, 1 or 2."""
    if len(numbers) in (4, 8) or numbers in ((0,), (1,), (2,)) or np.isnan(numbers).all():
        return numbers
    raise ValueError(f"it has the code {numbers[0]}")


def parse_regions(text: str, path: Path) -> Iterator[Region]:
    """One for each line that is not blank. `path` is for the message about a bad one."""
    for number, line in enumerate(text.split("\n"), 1):
        if not (cells := line.replace(",", " ").split()):
            continue
        try:
            if cells[0].startswith("m"):
                yield EncodedMask.checked(np.array([cells[0][1:], *cells[1:]], np.int64))
            else:
                yield checked_region(tuple(map(float, cells)))
        except (ValueError, OverflowError) as error:
            raise TrackbenchError(
                f"{path}, line {number}: this is no mask, box or code. A mask is m<x>,<y>,<w>,<h> "
                "and then run lengths that add up to w times h or less."
            ) from error
