"""Reading a dataset as a run would, to list all that is wrong with it."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, cast

import cv2
import numpy as np

from trackbench.datasets import Dataset, Sequence
from trackbench.datasets.folder import OwnFolder
from trackbench.errors import DataError, TrackbenchError
from trackbench.io.drawing import Mark, painted, with_mask
from trackbench.io.files import safe_name, write_file
from trackbench.io.frames import Frames, FrameSpan
from trackbench.io.images import decode_image, encode_image
from trackbench.io.video import VideoFile
from trackbench.messages import counted, progress_bars, silenced
from trackbench.tracker import Box, Frame, checked_box

_PANEL_HEIGHT = 360
_GAP = 6
_COLOUR = "#00E0A0"
_IMAGES_A_TASK = 200
_decode_quickly = partial(decode_image, reduced=True)


@dataclass
class Checked:
    """What one sequence holds. A problem stops it from running, or from being scored rightly."""

    name: str
    summary: str = ""
    problems: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    picture: Path | None = None


class _Decoder:
    """Decodes each file once, on all cores, though the tracks of a video share its files."""

    def __init__(self, pool: ThreadPoolExecutor) -> None:
        self._pool = pool
        self._seen: set[Path] = set()
        self.pending: list[tuple[Checked, Future[list[str]]]] = []

    def add(self, frames: Frames, found: Checked) -> None:
        found.remarks += [each for each in frames.remarks() if each not in found.remarks]
        frames = frames.whole if isinstance(frames, FrameSpan) else frames
        if frames.paths:
            paths = [path for path in frames.paths if path not in self._seen]
            self._seen.update(paths)
            for at in range(0, len(paths), _IMAGES_A_TASK):
                part = paths[at : at + _IMAGES_A_TASK]
                self.pending.append((found, self._pool.submit(_faults, _decode_quickly, part)))
        elif not isinstance(frames, VideoFile):  # it may not be safe to read from two threads
            found.problems += _faults(frames.read, range(len(frames)))
        elif frames.path not in self._seen:
            self._seen.add(frames.path)
            self.pending.append((found, self._pool.submit(frames.faults)))


def _faults(decode: Callable[[Any], object], frames: Iterable[Any]) -> list[str]:
    found = []
    for frame in frames:
        try:
            decode(frame)
        except DataError as error:
            found.append(str(error))
    return found


def check_sequences(dataset: Dataset, names: list[str], pictures: Path) -> list[Checked]:
    """Decode every frame, and draw the first, middle and last label of each sequence.

    Args:
        dataset: The dataset to read.
        names: Those of its sequences to check.
        pictures: The folder for the drawings.

    Returns:
        What was found in each sequence.
    """
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        decoder = _Decoder(pool)
        with progress_bars() as bars:
            in_turn = bars.track(names, description=dataset.name)
            checked = [_checked(dataset, name, pictures, decoder) for name in in_turn]
            for found, faults in bars.track(decoder.pending, description="Decoding"):
                with _collecting(found):
                    found.problems += [e for e in faults.result() if e not in found.problems]
        return checked
    finally:
        pool.shutdown(cancel_futures=True)


def _checked(dataset: Dataset, name: str, pictures: Path, decoder: _Decoder) -> Checked:
    found = Checked(name)
    with _collecting(found):
        sequence = dataset.load(name)
        found.summary = _summary(sequence)
        if not sequence.has_frames:
            found.remarks.append("It has no frames, so it can be scored but not run.")
            return found
        decoder.add(sequence.frames, found)
        _check_boxes(sequence, found)
        if not (sequence.can_be_scored or dataset.rules.withheld):
            found.remarks.append("It has only a first box, so it can be run but not scored.")
        with silenced():
            found.picture = _draw(sequence, pictures / f"{safe_name(name)}.png")
        return found
    if isinstance(dataset, OwnFolder):  # its frames may have problems besides its labels'
        with _collecting(found):
            decoder.add(dataset.clip_of(name).frames, found)
    return found


@contextmanager
def _collecting(found: Checked) -> Iterator[None]:
    try:
        yield
    except TrackbenchError as error:
        if not any(str(error) in problem for problem in found.problems):
            found.problems.append(str(error))


def _summary(sequence: Sequence) -> str:
    parts = [counted(len(sequence), "frame"), f"{sequence.annotated.sum():,} with a box"]
    if sequence.read_mask:
        parts[1] += " and a mask" if sequence.has_mask_truth else ", the first with a mask"
    if sequence.absent is not None:
        parts.append(f"{sequence.absent.sum():,} absent")
    tags = f" [{', '.join(sorted(sequence.attributes))}]" if sequence.attributes else ""
    return ", ".join(parts) + tags


def _check_boxes(sequence: Sequence, found: Checked) -> None:
    if not sequence.can_start.any():
        raise TrackbenchError("It has no box to start from.")
    first = int(sequence.can_start.argmax())
    with _collecting(found), silenced():
        checked_box(sequence.boxes[first], sequence.read_frame(first))
    near, far = sequence.boxes[:, :2], sequence.boxes[:, :2] + sequence.boxes[:, 2:]
    is_out = sequence.annotated & ((near >= sequence.frames.size) | (far <= 0)).any(axis=1)
    if is_out.any():
        found.remarks.append(
            "In {}, from frame {}, the box lies wholly outside the {} x {} pixels.".format(
                counted(int(is_out.sum()), "frame"),
                sequence.first_number + is_out.argmax(),
                *sequence.frames.size,
            )
        )


def _draw(sequence: Sequence, path: Path) -> Path:
    boxed = np.flatnonzero(sequence.can_start)
    panels = [_panel(sequence, index) for index in np.unique(boxed[[0, len(boxed) // 2, -1]])]
    gap = np.full((_PANEL_HEIGHT, _GAP, 3), 255, np.uint8)
    strip = np.hstack([part for panel in panels for part in (panel, gap)][:-1])
    write_file(path, encode_image(strip, ".png"))
    return path


def _panel(sequence: Sequence, index: int) -> Frame:
    """Scaled before it is drawn on, so that lines and text are alike on any video."""
    frame = sequence.read_frame(index)
    if sequence.read_mask:
        frame = with_mask(frame, sequence.read_mask(index), _COLOUR)
    scale = _PANEL_HEIGHT / len(frame)
    size = max(round(frame.shape[1] * scale), 1), _PANEL_HEIGHT
    image = cast(Frame, cv2.resize(frame, size, interpolation=cv2.INTER_AREA))
    mark = Mark(Box(*sequence.boxes[index] * scale), _COLOUR, "")
    caption = f"{sequence.name} #{sequence.first_number + index}"
    return painted(image, [mark], caption)
