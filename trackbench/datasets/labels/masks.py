"""Masks as DAVIS has them: a PNG a frame, in which 0 is the background."""

from pathlib import Path

import numpy as np
from PIL import Image

from trackbench.datasets.labels.tracks import Track
from trackbench.geometry import Mask, has_area


def read_masks(paths: list[Path]) -> list[Track]:
    masks = map(_mask, paths)
    boxes = np.array([[x, y, *pixels.shape[::-1]] for x, y, pixels in masks], dtype=float)
    absent = ~has_area(boxes)
    boxes[absent] = np.nan
    return [Track("1", 0, boxes, absent, first_number=0, read_mask=lambda i: _mask(paths[i]))]


def _mask(path: Path) -> Mask:
    with Image.open(path) as image:
        pixels = np.asarray(image.convert("L")) > 0
    rows, columns = np.flatnonzero(pixels.any(axis=1)), np.flatnonzero(pixels.any(axis=0))
    if not rows.size:
        return Mask(0, 0, pixels[:0, :0])
    patch = pixels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    return Mask(int(columns[0]), int(rows[0]), patch)
