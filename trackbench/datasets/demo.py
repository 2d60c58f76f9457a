"""Short generated sequences: a cut-out of one scikit-image photograph moves over another."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, cast

import cv2
import numpy as np

from trackbench.datasets.base import Dataset, Sequence
from trackbench.datasets.benchmarks.base import attributes_of
from trackbench.io.frames import Frames
from trackbench.regions import Flags, Floats, overlap
from trackbench.tracker import Frame

_WIDTH, _HEIGHT = 320, 240
_LENGTH = 50
_TIME = np.linspace(0.0, 1.0, _LENGTH)
_STILL = np.zeros(_LENGTH)

# The photograph, and the x, y, w, h of the part that is cut out.
_CUT_OUTS = {
    "face": ("astronaut", 160, 40, 130, 160),
    "helmet": ("astronaut", 280, 345, 200, 165),
    "cup": ("coffee", 165, 15, 255, 290),
    "cat": ("chelsea", 110, 50, 270, 240),
}


@dataclass(frozen=True, eq=False)
class _Scene(Frames):
    attribute: str
    target: str
    background: str
    centre: tuple[Floats, Floats]
    sides: tuple[int, int] = (48, 56)
    zoom: Floats | float = 1.0
    camera: tuple[Floats, Floats] = (_STILL, _STILL)
    light: Floats | float = 1.0
    pole: tuple[int, int, int, int] | None = None
    hidden: range = range(0)

    @cached_property
    def boxes(self) -> Floats:
        """Whole pixels, so that the ground truth is exactly what is drawn."""
        size = np.outer(self.zoom + _STILL, self.sides).round()
        centre = np.column_stack(self.centre) - np.column_stack(self.camera).round()
        return np.hstack([(centre - size / 2).round(), size])

    def __len__(self) -> int:
        return _LENGTH

    def read(self, index: int) -> Frame:
        backdrop = photograph(self.background)
        left = (backdrop.shape[1] - _WIDTH) // 2 + round(self.camera[0][index])
        top = (backdrop.shape[0] - _HEIGHT) // 2 + round(self.camera[1][index])
        frame = backdrop[top : top + _HEIGHT, left : left + _WIDTH].copy()
        if index not in self.hidden:
            source, x, y, w, h = _CUT_OUTS[self.target]
            cut_out = photograph(source)[y : y + h, x : x + w]
            x, y, w, h = self.boxes[index].astype(int).tolist()
            frame[y : y + h, x : x + w] = cv2.resize(cut_out, (w, h), interpolation=cv2.INTER_AREA)
        if self.pole:
            x, y, w, h = self.pole
            frame[y : y + h, x : x + w] = photograph("brick")[:h, :w, None]
        noise = np.random.default_rng(index).integers(-3, 4, frame.shape)
        lit = frame * (self.light + _STILL)[index] + noise
        return cast(Frame, lit.clip(0, 255).astype(np.uint8))


def _wave(turns: float) -> Floats:
    return np.sin(2 * np.pi * turns * _TIME)


_SCENES = {
    "swerve": _Scene(
        "motion_change", "face", "rocket", (160 + 80 * _wave(0.8), 120 + 35 * _wave(1.5))
    ),
    "pan": _Scene(
        "camera_motion",
        "cup",
        "rocket",
        (130 + 60 * _TIME, 120 + _STILL),
        camera=(40 * _wave(1.0), 16 * _wave(2.0)),
    ),
    "dusk": _Scene(
        "illum_change",
        "helmet",
        "chelsea",
        (100 + 120 * _TIME, 110 + 20 * _wave(0.5)),
        sides=(58, 48),
        light=1 - 0.55 * _wave(0.5),
    ),
    "pole": _Scene(
        "occlusion", "cat", "rocket", (90 + 140 * _TIME, 130 + _STILL), pole=(150, 0, 18, _HEIGHT)
    ),
    "approach": _Scene(
        "size_change", "face", "coffee", (130 + 50 * _TIME, 120 + _STILL), zoom=0.8 + 0.7 * _TIME
    ),
    "vanish": _Scene(
        "occlusion",
        "cup",
        "rocket",
        (np.where(_TIME < 0.45, 70, 190) + 50 * _TIME, np.where(_TIME < 0.45, 80.0, 150.0)),
        hidden=range(18, 28),
    ),
}


class Demo(Dataset):
    title = "Synthetic sequences with exact ground truth, built in"
    attribute_names = attributes_of("vot")
    synthetic = True
    total = len(_SCENES)

    def find_names(self) -> list[str]:
        return list(_SCENES)

    def load(self, name: str) -> Sequence:
        scene = _SCENES[name]
        absent = np.isin(np.arange(_LENGTH), scene.hidden)
        affected: Flags = absent if scene.hidden else np.ones(_LENGTH, dtype=bool)
        if scene.pole:
            affected = overlap(scene.boxes, np.tile(np.array(scene.pole, float), (_LENGTH, 1))) > 0
        return Sequence(
            name,
            np.where(absent[:, None], np.nan, scene.boxes),
            lambda: scene,
            attributes=frozenset({scene.attribute}),
            frame_attributes={
                key: affected & (key == scene.attribute) for key in self.attribute_names
            },
            absent=absent,
            frame_size=(_WIDTH, _HEIGHT),
        )


@cache
def photograph(name: str) -> Any:
    """One of scikit-image's sample images."""
    from skimage import data  # slow to import, and scoring needs no frames

    return getattr(data, name)()
