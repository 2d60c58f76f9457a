"""MOTChallenge's `gt.txt`: frame, id, left, top, width, height, flag, class, visibility."""

from pathlib import Path

import numpy as np

from trackbench.datasets.labels.tracks import Track
from trackbench.io.boxfiles import read_rows


def read_mot(path: Path) -> list[Track]:
    """Each track runs from its first box to its last. A frame between with no row is absent."""
    rows = read_rows(path, widths=(6, 7, 8, 9, 10))
    tracks = []
    for identity in np.unique(rows[:, 1]):
        own = rows[rows[:, 1] == identity]
        numbers, counts = own[:, 0].astype(int), own[:, 6] != 0
        if counts.sum() < 2:
            continue
        first, last = int(numbers[counts].min()), int(numbers[counts].max())
        boxes = np.full((last - first + 1, 4), np.nan)
        boxes[numbers[counts] - first] = own[counts, 2:6]
        absent = ~np.isin(np.arange(first, last + 1), numbers)
        tracks.append(
            Track(f"{identity:.0f}", first - 1, boxes, absent, origin=1, first_number=first)
        )
    return tracks
