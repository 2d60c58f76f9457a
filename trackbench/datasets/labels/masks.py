"""True masks: a PNG for each frame as in DAVIS, or a text file for each object as in VOT."""

import re
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from trackbench import limits
from trackbench.datasets.labels.tracks import Labels, Track
from trackbench.errors import DataError
from trackbench.io.boxfiles import read_rows, read_text
from trackbench.io.files import digest
from trackbench.io.frames import Frames
from trackbench.io.images import decode_labels
from trackbench.io.names import NUMBERED
from trackbench.regions import EncodedMask, Mask, Size, has_area, padded, parse_regions

VOID = 255
DECODERS = 3
"""Threads for PNGs, whose decoding takes longer than scoring them."""
MASK_LINE = r"(?m)^m-?\d+,"
IGNORED_PIXELS = "groundtruth__ignore.txt"
_EMPTY = EncodedMask(0, 0, 0, 0, np.zeros(1, np.int64))
_Masks = list[EncodedMask | None]
"""One for each frame, and None where it is unlabelled."""
_MOST_OBJECTS = 64
"""In one mask. More values than this are soft edges or JPEG's noise."""


def objects_in(path: Path) -> tuple[dict[int, EncodedMask], Size]:
    """The mask of each palette index, grey level or colour but 0, and the image's size."""
    values, is_indexed = decode_labels(path)
    size, rows = (values.shape[1], values.shape[0]), np.flatnonzero(values.max(axis=1))
    top, bottom = (int(rows[0]), rows[-1] + 1) if len(rows) else (0, 1)
    flat = (values := values[top:bottom]).ravel()
    # Only where a run begins can a new value appear.
    present = sorted(
        {flat.item(0), *flat[np.flatnonzero(flat[1:] != flat[:-1]) + 1].tolist()} - {0}
    )
    is_soft = len(present) > _MOST_OBJECTS or path.suffix.lower() in (".jpg", ".jpeg")
    if is_soft and not is_indexed:
        if max(present, default=0) > VOID:
            raise DataError(f"{path} has {len(present):,} colours, so it is not a mask.")
        masks = {VOID: EncodedMask.of(values > VOID // 2, y=top)}
    else:
        masks = {value: EncodedMask.of(values == value, y=top) for value in present}
    return masks, size


def read_masks(paths: list[Path], frames: Frames) -> Labels:
    """An object is absent from a mask that lacks it, and unlabelled in a frame with no mask."""
    indices = _frame_indices(paths, frames)
    found: dict[int, dict[int, EncodedMask]] = defaultdict(dict)
    size = frames.size if len(frames) else None
    with ThreadPoolExecutor(DECODERS) as pool:
        decoded = list(pool.map(objects_in, paths))
    for index, path, (objects, own_size) in zip(indices, paths, decoded, strict=True):
        if own_size != (size := size or own_size):
            raise DataError("{} is {} x {}, and the frames {} x {}.".format(path, *own_size, *size))
        for value, mask in objects.items():
            if mask.width:
                found[value][index] = mask
    if len(found) > 1:
        found.pop(VOID, None)

    labels, empty = Labels(), dict.fromkeys(indices, _EMPTY)
    number = NUMBERED.fullmatch(paths[0].stem) if paths else None
    for value, masks in sorted(found.items()):
        first = min(masks)
        rows = list(map((empty | masks).get, range(first, len(frames) or len(paths))))
        track = _track_of(str(value) if value <= VOID else f"{value:06x}", rows, [])
        first_number = first + (int(number[2]) - indices[0] if number else 1)
        labels.tracks.append(
            replace(track, first=first, first_number=first_number, frame_size=size)
        )
    return labels


def read_vot_track(path: Path, length: int) -> Track:
    """One object's masks or boxes, over a whole video of at least `length` frames.

    An empty region marks the target as absent. A code, NaN or a missing line is unlabelled.
    """
    identity, beside = path.stem.partition("_")[2], path.with_name(IGNORED_PIXELS)

    def ignored_in(frames: int) -> _Masks:
        return _mask_lines(read_text(beside), beside, frames) if beside.is_file() else []

    if re.search(MASK_LINE, text := read_text(path)):
        masks = _mask_lines(text, path, length)
        track = _track_of(identity, masks, ignored := ignored_in(len(masks)))
    else:
        rows = padded(read_rows(path, widths=(4, 1)), length)
        boxes = np.where(rows.shape[1] == 4, rows, np.full((len(rows), 4), np.nan))
        track = Track(identity, boxes, absent=~has_area(boxes) & ~np.isnan(boxes[:, 3]))
        ignored = ignored_in(len(boxes))
    read_ignored = partial(_decoded, ignored) if ignored else None
    return replace(track, read_ignored=read_ignored, is_whole_video=True)


def _mask_lines(text: str, path: Path, length: int) -> _Masks:
    """A box among the masks is a full one."""
    masks: _Masks = []
    for row, region in enumerate(parse_regions(text, path), 1):
        if isinstance(region, EncodedMask):
            masks.append(region)
        elif len(region) == 1 or np.isnan(region).any():
            masks.append(None)
        elif (
            len(region) == 4
            and min(region[2:]) >= 0
            and np.abs(region).max() ** 2 <= limits.IMAGE_PIXELS
        ):
            x, y, width, height = map(round, region)
            masks.append(EncodedMask(x, y, width, height, np.array([0, width * height])))
        else:
            raise DataError(f"{path}, row {row}: this is no mask, and no upright box in a frame.")
    return masks + [None] * (length - len(masks))


def _track_of(identity: str, masks: _Masks, ignored: _Masks) -> Track:
    """The pixels that are `ignored` change the scores, so they count in the digest."""
    boxes = np.array([(mask or _EMPTY).box() for mask in masks], float)
    is_labelled = np.array([mask is not None for mask in masks])
    numbers = (np.append(mask[:4], mask.runs) if mask else np.empty(0) for mask in masks + ignored)
    return Track(
        identity,
        boxes,
        absent=is_labelled & ~has_area(boxes),
        read_mask=partial(_decoded, masks),
        masks_digest=digest(b"\n".join(each.astype("<i4").tobytes() for each in numbers)),
    )


def _decoded(masks: _Masks, index: int) -> Mask:
    return (masks[index] or _EMPTY).decoded()


def _frame_indices(paths: list[Path], frames: Frames) -> list[int]:
    by_stem = {path.stem: index for index, path in enumerate(frames.paths)}
    if all(path.stem in by_stem for path in paths):
        return [by_stem[path.stem] for path in paths]
    number = NUMBERED.fullmatch(paths[0].stem)
    is_first_alone = len(paths) == 1 and (number is None or int(number[2]) == 0)
    if len(frames) not in (0, len(paths)) and not is_first_alone:
        raise DataError(
            f"{paths[0].parent} has {len(paths)} masks for {len(frames)} frames. Give every frame "
            "one, or name each as its frame's image is named, or a lone first mask 0.png."
        )
    return list(range(len(paths)))
