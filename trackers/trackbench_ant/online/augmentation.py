"""A region's picture, and altered copies of it: moved, turned, mirrored, zoomed or blurred."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from trackbench import Frame
from trackbench_ant.localisation.regions import Pair, cut, region_for
from trackbench_ant.parameters import Parameters

_MARGIN_PIXELS = 32
"""The copies are taken from a wider region, so that their corners hold real pixels."""


@dataclass(frozen=True)
class View:
    shift: tuple[float, float] = (0, 0)
    """From the region's middle, in target sizes."""
    degrees: float = 0
    zoom: float = 1
    mirrored: bool = False
    blur: tuple[float, float] = (0, 0)
    """A Gaussian's width along x and y, in region pixels."""
    moved: tuple[float, float] | None = None
    """The target alone changes places with what lies this far off, in target sizes."""


FITTING_VIEWS = (
    View(),
    View(shift=(-0.5, -0.2), moved=(1.0, 0.4)),
    View(shift=(0.45, 0.3), moved=(-0.9, -0.6)),
    View(mirrored=True),
    View(degrees=12, zoom=1.2, shift=(0.12, -0.12)),
    View(degrees=-12, zoom=0.83, shift=(-0.12, 0.12)),
    View(blur=(4.0, 0), shift=(0.06, 0.06)),
    View(blur=(0, 4.0), shift=(-0.06, -0.06)),
)
"""The box still fits the target in these."""
FIRST_FRAME_VIEWS = (*FITTING_VIEWS, View(degrees=45), View(degrees=-45))


def render(
    frame: Frame, centre: Pair, size: Pair, p: Parameters
) -> Iterator[tuple[Frame, np.ndarray]]:
    """Each view's picture, and the target's centre and size in it.

    All but the plain view are of the narrow region, to save time.
    """
    wide = region_for(centre, size, p.region_pixels + 2 * _MARGIN_PIXELS, p)
    source, source_centre, extent = cut(frame, wide), wide.from_frame(centre), size / wide.scale
    for view in FIRST_FRAME_VIEWS if p.augment else [View()]:
        side = p.region_pixels if view == View() else p.narrow_pixels
        # Whole-pixel shifts leave an unturned copy as sharp as the frames that follow.
        position = source_centre - (wide.side - side) / 2 + np.round(view.shift * extent)
        linear = _view_to_source(view, wide.scale)
        affine = np.column_stack([linear, source_centre - linear @ position])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        image = cv2.warpAffine(source, affine, (side, side), None, flags, cv2.BORDER_REPLICATE)
        if any(view.blur):
            image = cv2.GaussianBlur(image, (0, 0), view.blur[0] + 0.1, None, view.blur[1] + 0.1)
        if view.moved:
            step = np.round(view.moved * extent)
            image, position = _exchanged(np.asarray(image), position, extent, step), position + step
        yield np.asarray(image), np.concatenate([position, extent * view.zoom])


def _view_to_source(view: View, scale: Pair) -> Pair:
    """The turn is made in the frame's own proportions, not in the squeezed region's."""
    cos, sin = np.cos(np.radians(view.degrees)), np.sin(np.radians(view.degrees))
    turn = np.array([[cos, -sin], [sin, cos]])
    mirror = np.array([-1 if view.mirrored else 1, 1])
    return np.asarray(turn * (scale * mirror / view.zoom) / scale[:, None])


def _exchanged(image: Frame, centre: Pair, size: Pair, step: Pair) -> Frame:
    """Without this, a still camera's background is learned as a part of the target."""
    result = image
    for place, shift in ((centre, -step), (centre + step, step)):
        x, y = np.square(2 * (np.arange(len(image)) - place[:, None]) / size[:, None])
        ellipse = np.clip((1.4 - x - y[:, None]) / 0.6, 0, 1).astype(np.float32)
        shifted = np.roll(image, shift[::-1].astype(int), axis=(0, 1))
        result = np.asarray(cv2.blendLinear(shifted, result, ellipse, 1 - ellipse))
    return result
