"""Small pictures to build training scenes from: real targets, their parts, and made-up objects."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from trackbench import Frame
from trackbench_ant.training.data import Video

TARGET_PIXELS = 72
MARGIN = 1.4
"""The scene that is kept on each side of a target, in its sizes."""
BACKDROP_PIXELS = 420
BACKDROPS_A_VIDEO = 6
KEPT = 6000
"""Stills in memory, of about 0.15 MB each."""
_CANVAS = 128


class Still(NamedTuple):
    pixels: Frame
    outline: np.ndarray
    """K x 2 points. However they are turned, the target's box is the one around them."""
    mask: Frame | None = None
    """The object's own pixels, as 255, where they are known."""
    visibility: float = 1.0


class Library:
    """Reads the videos' frames, and keeps a bounded number of them, made small."""

    def __init__(self, videos: list[Video]) -> None:
        self.videos = videos
        self._scenes = list({video.scene: video for video in videos}.values())
        self.still = lru_cache(KEPT)(_still)
        self._backdrop = lru_cache(KEPT // 10)(_backdrop)

    def backdrop(self, random: Generator) -> Frame:
        video = self._scenes[random.integers(len(self._scenes))]
        index = random.integers(BACKDROPS_A_VIDEO) * len(video.sequence) // BACKDROPS_A_VIDEO
        return self._backdrop(video, int(index))

    def texture(self, random: Generator) -> Frame:
        """A canvas of some scene, with a few patches of flat colour."""
        scene = self.backdrop(random)
        side = random.integers(min(scene.shape[:2]) // 12, min(scene.shape[:2]) // 2) + 1
        y, x = (random.integers(length - side + 1) for length in scene.shape[:2])
        canvas = cv2.resize(scene[y : y + side, x : x + side], (_CANVAS, _CANVAS))
        painted = canvas.copy()
        for _ in range(random.integers(5)):
            colour = random.uniform(0, 255) + random.normal(0, random.choice([10, 70]), 3)
            cv2.fillPoly(painted, [_blob(random).astype(np.int32)], colour.tolist())
        share = random.uniform(0.3, 0.9)
        return np.asarray(cv2.addWeighted(painted, share, canvas, 1 - share, 0))


def made_up(texture: Frame, random: Generator, count: int) -> list[Still]:
    """An object of a few blobs, which may move a little against each other between the stills."""
    blobs = [_blob(random, spread=0), *(_blob(random) for _ in range(random.integers(4)))]
    looseness, stills = random.choice([0, 5]), []
    for _ in range(count):
        polygons = [(blob + random.normal(0, looseness, 2)).clip(2, _CANVAS - 3) for blob in blobs]
        mask = np.zeros((_CANVAS, _CANVAS), np.uint8)
        for polygon in polygons:
            cv2.fillPoly(mask, [polygon.round().astype(np.int32)], [255])
        stills.append(Still(texture, np.concatenate(polygons), mask))
    return stills


def repainted(still: Still, texture: Frame) -> Still:
    """Its silhouette in another texture, so that a few objects stand for many."""
    low, high = still.outline.min(axis=0), still.outline.max(axis=0)
    affine = np.column_stack([np.diag((high - low + 1) / _CANVAS), low])
    pixels = cv2.warpAffine(texture, affine, still.pixels.shape[1::-1], None, 1, cv2.BORDER_REFLECT)
    return still._replace(pixels=np.asarray(pixels))


def part_of(still: Still, random: Generator) -> Still:
    """A target is often a part of an object, as a face is."""
    low, high = still.outline.min(axis=0), still.outline.max(axis=0)
    size = np.sqrt((high - low).prod()) * random.uniform(0.3, 0.6) * random.uniform(0.8, 1.25, 2)
    point = still.outline[random.integers(len(still.outline))]
    centre = point + random.uniform(0.25, 0.8) * ((low + high) / 2 - point)
    return still._replace(outline=rounded_box(centre, np.maximum(size, 1)))


def rounded_box(centre: np.ndarray, size: np.ndarray) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return np.asarray(centre + size / 2 * np.sign(circle) * np.abs(circle) ** 0.75)


def turn(degrees: float) -> np.ndarray:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin], [sin, cos]])


def _blob(random: Generator, spread: float = 16) -> np.ndarray:
    size = random.uniform(12, 60, 2) + (0 if spread else 25)
    corners = random.choice([4, 6, 16])
    angles = (np.arange(corners) + 0.5) * 2 * np.pi / corners
    radii = random.normal(0.5, random.uniform(0, 0.08), (corners, 1))
    points = size * radii * np.column_stack([np.cos(angles), np.sin(angles)])
    return np.asarray(
        _CANVAS / 2 + random.normal(0, spread, 2) + points @ turn(random.normal(0, 30))
    )


def _still(video: Video, index: int) -> Still:
    frame, box = video.sequence.read_frame(index), video.sequence.boxes[index]
    centre, size = box[:2] + box[2:] / 2, box[2:]
    mean, limits = np.sqrt(size.prod()), np.array(frame.shape[1::-1])
    reach = (0.5 + MARGIN) * np.sqrt(size * np.maximum(size, mean))
    low = (centre - reach).clip(0, limits - 1).astype(int)
    high = np.maximum((centre + reach).clip(0, limits).astype(int), low + 1)
    shape = np.ceil((high - low) * min(TARGET_PIXELS / mean, 1)).astype(int)

    def cut(image: Frame) -> Frame:
        crop = image[low[1] : high[1], low[0] : high[0]]
        return np.asarray(cv2.resize(crop, shape.tolist(), interpolation=cv2.INTER_AREA))

    outline, mask = rounded_box(centre, size), None
    if video.sequence.read_mask:
        x, y, pixels = video.sequence.read_mask(index)
        patch = pixels.astype(np.uint8) * 255
        contours, _ = cv2.findContours(patch, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        outline = cv2.convexHull(np.vstack(contours)).reshape(-1, 2) + np.array([x, y]) + 0.5
        placing = np.array([[1.0, 0, x], [0, 1, y]])
        mask = cut(np.asarray(cv2.warpAffine(patch, placing, limits.tolist(), flags=0)))
    visibility = 0.6 if video.having("occlusion")[index] else 1.0
    return Still(cut(frame), (outline - low) * shape / (high - low) - 0.5, mask, visibility)


def _backdrop(video: Video, index: int) -> Frame:
    frame = video.sequence.read_frame(index)
    scale = BACKDROP_PIXELS / np.sqrt(frame.shape[0] * frame.shape[1])
    return np.asarray(cv2.resize(frame, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))
