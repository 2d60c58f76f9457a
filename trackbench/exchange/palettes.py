"""DAVIS's result files: a PNG a frame, in which each object has its palette index."""

import io
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from trackbench.datasets import Sequence
from trackbench.datasets.labels.masks import DECODERS, VOID, objects_in
from trackbench.errors import TrackbenchError
from trackbench.io.frames import image_paths
from trackbench.io.names import NUMBERED
from trackbench.regions import EncodedMask, Mask, Region, Size
from trackbench.scoring.frames import State

# PASCAL VOC's colours: an index deals its bits to red, green and blue in turn, highest first.
_PALETTE = bytes(
    sum((index >> (3 * place + channel) & 1) << (7 - place) for place in range(3))
    for index in range(256)
    for channel in range(3)
)


def frame_names(sequence: Sequence) -> list[str]:
    """The name of each frame's mask: that of its image, or else its number."""
    if sequence.frames.paths:
        return [path.stem for path in sequence.frames.paths]
    return [f"{sequence.first_number + index:05d}" for index in range(len(sequence))]


def palette_index(sequence: Sequence) -> int | None:
    """The object's, if it has an id that can be one."""
    is_index = sequence.object_id.isdecimal() and 0 < int(sequence.object_id) < VOID
    return int(sequence.object_id) if is_index else None


def masks_in(folder: Path, sequence: Sequence, index: int | None) -> Iterator[Region]:
    """For each frame, the pixels of this palette index, or with None all but the background.

    Only the start and the frames without a label may lack a file.
    """
    paths: dict[str | int, Path] = {path.stem: path for path in image_paths(folder)}
    paths |= {int(m[2]): p for p in list(paths.values()) if (m := NUMBERED.fullmatch(p.stem))}
    names = frame_names(sequence)

    def region(row: int) -> Region:
        if path := paths.get(names[row]) or paths.get(sequence.first_number + row):
            return _mask_in(path, sequence.frame_size, index)
        if row and sequence.labelled[row]:
            raise TrackbenchError(
                f"{folder} has no mask for frame {names[row]} of {sequence.name}."
            )
        return (State.SKIPPED,)

    with ThreadPoolExecutor(DECODERS) as pool:
        yield from pool.map(region, range(len(names)))


def _mask_in(path: Path, true_size: Size | None, index: int | None) -> EncodedMask:
    objects, size = objects_in(path)
    if size != (true_size or size):
        sizes = "{} x {}, and the true masks are {} x {}".format(*size, *true_size or size)
        raise TrackbenchError(f"{path} is {sizes}.")
    if index is not None and index not in objects and objects and min(objects) >= VOID:
        raise TrackbenchError(
            f"{path} does not say which of the video's objects it shows. Save each object under "
            "its palette index, or its masks in a folder that is named after its sequence."
        )
    chosen = [mask for value, mask in objects.items() if index in (None, value)]
    if len(chosen) == 1:
        return chosen[0]
    return EncodedMask.of(_painted({n: m.decoded() for n, m in enumerate(chosen, 1)}, size) > 0)


def as_png(masks: dict[int, Mask], size: Size) -> bytes:
    """A palette image of masks by their indices. Where two overlap, the smaller is on top."""
    image, saved = Image.fromarray(_painted(masks, size)), io.BytesIO()
    image.putpalette(_PALETTE)
    image.save(saved, "PNG")
    return saved.getvalue()


def _painted(masks: dict[int, Mask], size: Size) -> NDArray[np.uint8]:
    indices = np.zeros(size[::-1], np.uint8)
    for index in sorted(masks, key=lambda index: -np.count_nonzero(masks[index].pixels)):
        indices[masks[index].in_frame(size)] = index
    return indices
