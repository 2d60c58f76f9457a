"""RoI pooling as two small matrix products, one for each axis.

A box is a horizontal span and a vertical span. The mean of the bilinearly interpolated map over a
bin is separable, so one matrix an axis serves every pairing of spans. A linear layer on the pooled
bins commutes with the pooling: apply it to the map first, and no candidate's features need exist.
"""

from typing import NamedTuple

import torch
from torch import Tensor


class Pooling(NamedTuple):
    """For boxes ... x Y x X: each of Y vertical spans paired with each of X horizontal ones."""

    rows: Tensor
    """... x (bins x cells) x Y."""
    columns: Tensor
    bins: int

    @classmethod
    def of(cls, centres: Tensor, lengths: Tensor, bins: int, maps: Tensor) -> "Pooling":
        """Spans, ... x 2 x G with x first, in cells of the maps, ... x cells x cells x channels."""
        fractions = torch.linspace(-0.5, 0.5, bins + 1, device=maps.device)
        edges = centres[..., None, :] + lengths[..., None, :] * fractions[:, None]
        cells = torch.arange(maps.shape[-2], device=maps.device)
        reach = (edges[..., None, :] - cells[:, None]).clamp(-1, 1)
        integral = reach * (1 - 0.5 * reach.abs())  # of a cell's triangular weight
        weights = (integral[..., 1:, :, :] - integral[..., :-1, :, :]).flatten(-3, -2)
        # The square root keeps a box's features the same length for any number of bins.
        columns, rows = (weights / (lengths[..., None, :] / bins**0.5)).to(maps.dtype).unbind(-3)
        return cls(rows, columns, bins)

    def scores(self, maps: Tensor, layer: Tensor) -> Tensor:
        """Each box's output from a fully connected layer, (bins x bins) x channels."""
        *batch, cells, _, channels = maps.shape
        votes = layer.to(maps.dtype) @ maps.reshape(-1, channels).transpose(0, 1)
        votes = votes.view(self.bins, self.bins, -1, cells, cells).permute(2, 0, 3, 1, 4)
        votes, rows = votes.reshape(*batch, self.bins * cells, -1), self.rows.transpose(-2, -1)
        if rows.shape[:-2] == votes.shape[:-2]:
            return (rows @ votes @ self.columns).float()
        # Separate boxes share a map, which that product would copy for each of them.
        return ((rows.transpose(-3, -2) @ votes).transpose(-3, -2) @ self.columns).float()

    def gradient(self, maps: Tensor, coefficients: Tensor) -> Tensor:
        """Of the sum of `coefficients` times `scores`, with respect to the layer."""
        cells, channels = maps.shape[-2:]
        votes = self.rows @ coefficients @ self.columns.transpose(-2, -1)
        votes = votes.view(-1, self.bins, cells, self.bins, cells).permute(1, 3, 0, 2, 4)
        return votes.reshape(self.bins**2, -1) @ maps.reshape(-1, channels)
