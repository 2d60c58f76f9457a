"""Stresses that change the scene: its light, and an object that passes before the target."""

from functools import cached_property
from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from trackbench.datasets.demo import photograph
from trackbench.datasets.stress.base import Change, Clip, Stress
from trackbench.regions import Floats, corners_of
from trackbench.tracker import Frame

_WARM = np.array([0.0, -0.45, -1.0])
"""From daylight towards a sodium lamp, in the logarithms of red, green and blue."""
_TEXTURES = ("brick", "grass", "gravel")
_TINTS = ((1.25, 0.8, 0.6), (0.7, 1.05, 0.5), (1.05, 1.0, 0.9))
_SQUARENESS = 4
"""The occluder's outline is a superellipse of this power."""
_OVERSIZE = np.array([1.6, 1.45])
"""Its width and height over the target's, enough to hide the corners."""
_MIDDLE = 0.4
"""When in a cycle it is right in front."""
_APPROACH = 0.18
"""The share of a cycle from touching the target to covering it."""
_ENTRY = 0.1
"""And from the edge of the frame to touching it."""


class _Light(NamedTuple):
    darkest: float
    """What is left of a pixel's value."""
    flicker: float
    """The most that one frame loses besides."""
    cast: float


def _relight(clip: Clip, light: _Light, rng: np.random.Generator) -> Change:
    turns = 2 * np.pi * clip.cycles
    dusk = ((1 - np.cos(turns)) / 2) ** 0.7
    dips = rng.random(len(clip)) ** 2 * np.minimum(np.arange(len(clip)) / 10, 1)
    warmth = rng.choice([-1, 1]) * light.cast * np.sin(turns)[:, None]
    colour = np.exp(np.where(warmth > 0, warmth * _WARM, -warmth * _WARM[::-1]))
    gains = (light.darkest**dusk * (1 - light.flicker * dips))[:, None] * colour

    def paint(frame: Frame, index: int) -> Frame:
        return cast(Frame, cv2.transform(frame, np.diag(gains[index]), frame))

    return Change(paint=paint)


class _Cover(NamedTuple):
    height: float
    """The share of the target's height that it reaches."""
    stay: float
    """The share of a cycle for which it is right in front."""


class _Occluder:
    def __init__(self, sides: Floats, rng: np.random.Generator) -> None:
        self.width, self.height = np.ceil(sides).astype(int).tolist()
        self._kind = int(rng.integers(len(_TEXTURES)))
        self._crop = rng.integers(0, 300, 2)

    def draw(self, frame: Frame, left: int, top: int) -> Frame:
        region = frame[max(top, 0) :, max(left, 0) :]
        region = region[: max(self.height + min(top, 0), 0), : max(self.width + min(left, 0), 0)]
        if region.size:
            rows, columns = max(-top, 0), max(-left, 0)
            part = np.s_[rows : rows + region.shape[0], columns : columns + region.shape[1]]
            colours, clearness = self._layers
            region[:] = cv2.add(cv2.multiply(region, clearness[part], scale=1 / 255), colours[part])
        return frame

    def depth(self, points: Floats) -> Floats:
        """Roughly, the pixels from the outline inwards. `points` count from its top left corner."""
        radii = np.array([self.width, self.height]) / 2
        radius = np.linalg.norm(points / radii - 1, _SQUARENESS, axis=-1)
        return np.asarray((1 - radius) * radii.min())

    @cached_property
    def _layers(self) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
        """Its colours, already weighed by its opacity, and how much of the frame shows through."""
        depth = self.depth(np.mgrid[: self.height, : self.width][::-1].transpose(1, 2, 0) + 0.5)
        x, y = self._crop
        patch = photograph(_TEXTURES[self._kind])[y : y + 160, x : x + 160]
        texture = cv2.resize(patch, (self.width, self.height), interpolation=cv2.INTER_AREA)
        shading = 0.6 + 0.5 * np.sqrt(depth.clip(0) / max(depth.max(), 1))
        opacity = depth.clip(0, 1)[..., None]
        colours = ((texture * shading)[..., None] * _TINTS[self._kind]).clip(0, 255) * opacity
        return colours.astype(np.uint8), (255 * (1 - opacity)).astype(np.uint8).repeat(3, axis=2)


def _occlude(clip: Clip, cover: _Cover, rng: np.random.Generator) -> Change:
    """It comes in at one side of the frame, slows as it passes the target, and leaves."""
    time = clip.cycles % 1 - _MIDDLE
    sides = clip.filled[np.abs(time) <= max(0.1, np.abs(time).min()), 2:].max(axis=0)
    occluder = _Occluder(np.minimum(sides, clip.size) * _OVERSIZE + 6, rng)
    x, y, width, height = clip.path.T
    direction = rng.choice([-1, 1])
    side = direction * np.sign(time)
    leeway = 0.1 * width
    touching = (width + occluder.width) / 2
    outside = np.maximum(np.where(side > 0, clip.size[0] - x, x) + occluder.width / 2, touching)
    stops = np.cumsum([0, cover.stay / 2, _APPROACH, _ENTRY])
    away = [
        np.interp(abs(now), stops, (0, *distances))
        for now, *distances in zip(time, leeway, touching, outside + 1, strict=True)
    ]
    top = y - occluder.height / 2 if cover.height == 1 else y + (0.5 - cover.height) * height
    corners = np.column_stack([x + side * away - occluder.width / 2, top]).round().astype(int)
    return Change(
        paint=lambda frame, index: occluder.draw(frame, *corners[index].tolist()),
        hidden=occluder.depth(corners_of(clip.boxes) - corners[:, None]).min(axis=1) >= 1.5,
        covers=lambda points, index: occluder.depth(points - corners[index]) >= 0.5,
    )


ILLUM_CHANGE = Stress(
    "illum_change",
    _relight,
    (_Light(0.75, 0.08, 0.15), _Light(0.42, 0.25, 0.4), _Light(0.15, 0.6, 1.0)),
    title="failing light",
    description="The light dims, flickers, and turns warm and cool.",
    level_descriptions=("dims to 75%", "dims to 42%", "dims to 15%"),
)
OCCLUSION = Stress(
    "occlusion",
    _occlude,
    (_Cover(0.25, 0.02), _Cover(0.6, 0.08), _Cover(1, 0.18)),
    description="A textured object passes in front of the target.",
    level_descriptions=("covers 25%", "covers 60%", "covers all of it"),
)
