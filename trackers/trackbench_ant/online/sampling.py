"""Random boxes around a target. A box here is a centre and a size: x, y, w, h."""

import torch
from torch import Tensor

from trackbench_ant.runtime.devices import Compute

POSITIVE_OVERLAP = 0.7
POSITIVES = 32
NEGATIVES = 96
CANDIDATES = 256


class BoxSampler:
    """Its numbers come from the host, so that one seed gives the same boxes on every device."""

    def __init__(self, seed: int, device: torch.device | str) -> None:
        self.generator = torch.Generator().manual_seed(seed)
        self._compute = Compute(torch.device(device))

    def around(
        self, boxes: Tensor, count: int, *, shift: float, scale: float, aspect: float = 0
    ) -> Tensor:
        """N x count x 4, with Gaussian shifts in target sizes and Gaussian log sizes."""
        noise = torch.randn(len(boxes), count, 4, generator=self.generator).clamp_(-2, 2)
        noise = self._compute.send(noise)
        centres, sizes = boxes[:, None, :2], boxes[:, None, 2:]
        growth, stretch = scale * noise[..., 2], aspect * noise[..., 3]
        factors = torch.stack([growth + stretch, growth - stretch], dim=-1).exp()
        return torch.cat([centres + shift * sizes * noise[..., :2], sizes * factors], dim=-1)

    def candidates(self) -> Tensor:
        """The paper's, around a box of size 1 at the origin: 256 x 4 x 1."""
        unit_box = self._compute.send([[0, 0, 1, 1]])
        return self.around(unit_box, CANDIDATES, shift=0.3, scale=0.025)[0, :, :, None]

    def positives(self, boxes: Tensor, count: int = POSITIVES) -> Tensor:
        drawn = self.around(boxes, 3 * count, shift=0.06, scale=0.07, aspect=0.03)
        return _first(drawn, overlap(drawn, boxes[:, None]) >= POSITIVE_OVERLAP, count)

    def negatives(self, boxes: Tensor, count: int, most_overlap: float) -> Tensor:
        """Half are near misses of any size. The rest are of the target's size, further off."""
        near = self.around(boxes, 4 * count, shift=0.3, scale=0.35, aspect=0.15)
        far = self.around(boxes, 4 * count, shift=0.8, scale=0.1)
        halves = [
            _first(drawn, overlap(drawn, boxes[:, None]) <= most_overlap, count // 2)
            for drawn in (near, far)
        ]
        return torch.cat(halves, dim=1)


def overlap(first: Tensor, second: Tensor) -> Tensor:
    low = torch.maximum(first[..., :2] - first[..., 2:] / 2, second[..., :2] - second[..., 2:] / 2)
    high = torch.minimum(first[..., :2] + first[..., 2:] / 2, second[..., :2] + second[..., 2:] / 2)
    common = _area((high - low).clamp(min=0))
    return common / (_area(first[..., 2:]) + _area(second[..., 2:]) - common)


def _area(sizes: Tensor) -> Tensor:
    return sizes[..., 0] * sizes[..., 1]


def _first(boxes: Tensor, accepted: Tensor, count: int) -> Tensor:
    """Rejection sampling with a fixed shape. Callers draw several times what they need."""
    order = torch.argsort(accepted.byte(), dim=1, descending=True, stable=True)
    return boxes.take_along_dim(order[:, :count, None], dim=1)
