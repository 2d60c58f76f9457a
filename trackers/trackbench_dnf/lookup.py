"""Sums a function on every pair of dimensions, for many patches and classifiers at once.

This is where a frame's time would go. Dimensions are joined in couples, so that one look-up in
the table of two couples gives the sum of four cells, as a byte for each classifier.
"""

import numpy as np

from trackbench_dnf.arrays import Floats, Integers

LARGEST_ENTRY = 127 // 4


class PairSum:
    def __init__(self, planes: Floats, dimensions: int) -> None:
        """`planes` is pairs x bins x bins x classifiers, in the order of `np.triu_indices`."""
        bins, classifiers = planes.shape[2:]
        self._bins = bins
        self._step = (np.abs(planes).max(axis=0).max(axis=(0, 1)) + 1e-6) / LARGEST_ENTRY
        couples = (dimensions + 1) // 2
        width = 1 << (classifiers - 1).bit_length()  # `take` has fast paths for powers of two
        pairs = np.zeros((2 * couples, 2 * couples, bins, bins, width), np.int8)
        pairs[..., :classifiers][np.triu_indices(dimensions, 1)] = np.rint(planes / self._step)
        self._left, self._right = np.triu_indices(couples)
        a, b, c, d = 2 * self._left, 2 * self._left + 1, 2 * self._right, 2 * self._right + 1
        abc = pairs[a, c][:, :, None] + pairs[b, c][:, None]
        abd = pairs[a, d][:, :, None] + pairs[b, d][:, None]
        abcd = abc[:, :, :, :, None] + abd[:, :, :, None]
        self._tables = abcd.reshape(len(a), bins**4, width)

    def __call__(self, bins: Integers) -> Floats:
        """From dimensions x patches to patches x classifiers."""
        codes = bins[::2].astype(np.intp) * self._bins
        codes[: len(bins) // 2] += bins[1::2]
        rows = codes * self._bins**2
        total = np.zeros((bins.shape[1], self._tables.shape[2]), np.int16)
        for table, left, right in zip(self._tables, self._left, self._right, strict=True):
            total += table.take(rows[left] + codes[right], axis=0)
        sums = total[:, : len(self._step)].astype(np.float32)
        sums *= self._step
        return sums
