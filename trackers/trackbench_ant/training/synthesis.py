"""What light, a shaking camera, the frame's edge and distance do to a picture."""

import cv2
import numpy as np
from numpy.random import Generator

from trackbench import Frame
from trackbench_ant.training.stills import turn


def recolouring(random: Generator) -> np.ndarray:
    """A matrix that gives a scene other colours, or none, so that a few videos stand for many."""
    colours = np.eye(3)[random.permutation(3)] if random.random() < 0.5 else np.eye(3)
    saturation = 0 if random.random() < 0.12 else random.uniform(0.6, 1.3)
    return np.asarray(random.uniform(0.7, 1.2) * (saturation * colours + (1 - saturation) / 3))


def relit(image: Frame, random: Generator) -> Frame:
    """Another exposure, tint and gamma, with pools of light and shade, and a sensor's noise."""
    tint = random.normal(-0.4, 0.7) + random.normal(0, 0.2, 3)
    gains = np.exp(tint + random.normal(0, 0.3, (4, 4, 1))).astype(np.float32)
    lit = cv2.multiply(image, cv2.resize(gains, image.shape[1::-1]), dtype=cv2.CV_8U)
    curve = 255 * np.linspace(0, 1, 256) ** np.exp(random.normal(0, 0.25))
    noise = random.standard_normal(image.shape, np.float32) * np.float32(random.uniform(0, 4))
    return np.asarray(cv2.add(cv2.LUT(lit, curve.astype(np.uint8)), noise, dtype=cv2.CV_8U))


def shaken(image: Frame, random: Generator) -> Frame:
    """Smeared along a line, as by a camera that moves during the exposure."""
    reach = int(random.integers(2, 13))
    step = (turn(random.uniform(0, 180))[0] * reach).round().astype(int)
    kernel = np.zeros((2 * reach + 1,) * 2, np.float32)
    cv2.line(kernel, (reach - step).tolist(), (reach + step).tolist(), [1.0])
    return np.asarray(cv2.filter2D(image, -1, kernel / kernel.sum()))


def cut_off(image: Frame, box: np.ndarray, random: Generator) -> tuple[Frame, np.ndarray]:
    """With the frame's edge near the box, past which pixels repeat; and where that is."""
    axis, side = random.integers(2), random.choice([-1, 1])
    edge = round(box[axis] + side * box[2 + axis] * random.uniform(-0.5, 0.6))
    places = np.arange(len(image))
    is_past = side * (places - edge) > 0
    image = image.take(np.where(is_past, edge, places), axis=1 - axis, mode="clip")
    return image, np.broadcast_to(np.expand_dims(is_past, axis), image.shape[:2])


def distant(image: Frame, detail: float, random: Generator) -> Frame:
    """With `detail` of its pixels along each side, and compressed."""
    if detail >= 1:
        return image
    side = max(round(len(image) * detail), 8)
    small = cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA)
    quality = int(random.integers(45, 95))
    _, packed = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.resize(np.asarray(cv2.imdecode(packed, 1)), image.shape[1::-1]))
