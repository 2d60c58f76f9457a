"""Made-up examples of each attribute, for the branches that real frames leave short."""

from dataclasses import replace

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from trackbench_ant.devices import Compute
from trackbench_ant.views import View, bell


def altered_view(view: View, attribute: str, random: Generator) -> View:
    """The part of an attribute that changes geometry or sharpness."""
    if attribute == "motion_change":
        return replace(view, degrees=random.normal(0, 25), shear=random.normal(0, 0.15))
    if attribute == "camera_motion":
        along, across = random.uniform(1, 6), random.uniform(0.3, 1.5)
        blur = (along, across) if random.random() < 0.5 else (across, along)
        return replace(view, blur=blur, degrees=random.normal(0, 6))
    if attribute == "size_change":
        width, height = np.exp(random.uniform(-0.3, 0.3) + random.normal(0, 0.1, 2))
        softness = random.uniform(0.3, 2)
        return replace(view, zoom=(width, height), blur=(softness, softness))
    return view


def altered_pixels(image: Tensor, box: Tensor, attribute: str, random: Generator) -> Tensor:
    """The part of an attribute that repaints a 3 x S x S image."""
    if attribute == "illum_change":
        return _relit(image, box, random)
    if attribute == "occlusion":
        return _occluded(image, box, random)
    return image


def recoloured(images: Tensor, random: Generator) -> Tensor:
    """The same scene in other colours, so that a few videos stand for many."""
    chance = random.random()
    if chance < 0.12:
        return images.mean(dim=1, keepdim=True).expand_as(images)
    if chance < 0.6:
        return torch.stack([images[:, channel] for channel in random.permutation(3)], dim=1)
    return images


def _relit(image: Tensor, box: Tensor, random: Generator) -> Tensor:
    """Another exposure, tint and gamma, with a pool of light or shade near the target."""
    send = Compute(image.device).send
    tint = send(np.exp(random.normal(0, 0.45) + random.normal(0, 0.12, 3))).view(3, 1, 1)
    x, y = _from_point(image, box, send(random.normal(0, 0.6, 2)))
    pool = torch.outer(bell(y / random.uniform(0.3, 1.5)), bell(x / random.uniform(0.3, 1.5)))
    lit = image / 255 * tint * torch.exp(random.normal(0, 0.6) * pool)
    return 255 * lit.clamp(0, 1) ** float(np.exp(random.normal(0, 0.25)))


def _occluded(image: Tensor, box: Tensor, random: Generator) -> Tensor:
    """Another part of the scene, over one side of the target."""
    bearing = random.uniform(0, 2 * np.pi)
    offset = random.uniform(0.3, 0.6) * np.array([np.cos(bearing), np.sin(bearing)])
    x, y = _from_point(image, box, Compute(image.device).send(offset))
    width, height = random.uniform(0.25, 0.7, 2)
    covered = (x / width) ** 4 + (y[:, None] / height) ** 4 < 1
    side = image.shape[-1]
    elsewhere = image.roll(random.integers(side // 3, 2 * side // 3, 2).tolist(), dims=(1, 2))
    return torch.where(covered, elsewhere, image)


def _from_point(image: Tensor, box: Tensor, offset: Tensor) -> tuple[Tensor, Tensor]:
    """Each column's and row's distance, in target sizes, from a point near the target."""
    pixels = torch.arange(image.shape[-1], device=image.device)
    x, y = (pixels - box[:2, None]) / box[2:, None] - offset[:, None]
    return x, y
