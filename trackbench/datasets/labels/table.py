"""A user's own table: a row for every frame, or rows that name their frames."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from trackbench.datasets.labels.tracks import Labels, Reader, Track, checked_length, regions_from
from trackbench.errors import DataError
from trackbench.io import boxfiles
from trackbench.io.boxfiles import BoxTable, peek, read_table
from trackbench.io.cells import Line, opening
from trackbench.io.frames import Frames, image_numbers
from trackbench.io.headers import SIZED, Header
from trackbench.io.names import in_time_order, stem_of
from trackbench.messages import listed
from trackbench.regions import Floats, Indices, has_area

PAGE_MARK = "# Written by trackbench label"
_WIDTHS = (4, 8)
_STATED = re.compile(r'^\W*first[ _]frame[ \t:=,;"]+(\d{1,9})\b', re.IGNORECASE | re.MULTILINE)


def is_from_page(path: Path) -> bool:
    """Whether `trackbench label` wrote the file. Its targets each have the whole video."""
    return PAGE_MARK in opening(path, 256)


def open_table(path: Path) -> dict[str, Reader]:
    """A reader for each video that a column names, or else one for any."""
    if not peek(path).has("video"):
        return {"": lambda frames: _read(_whole_table(path, frames), frames)}
    table = read_table(path, widths=_WIDTHS)
    groups = _groups(table.texts("video"))
    return {video: partial(_read, _part(table, rows)) for video, rows in groups.items() if video}


def _whole_table(path: Path, frames: Frames) -> BoxTable:
    """Read the table. Counting a video's frames is slow, so that is done only where needed."""
    start = peek(path)
    if start.header is None and start.lines and sum(map(bool, start.lines[0].cells)) == 5:
        table = read_table(path, widths=(5,))
        numbers = table.rows[:, 0]
        # Unless the first column rises like frame numbers, the five may be a box and a score.
        if (np.diff(numbers) > 0).all() and 0 <= numbers[0] < numbers[-1] <= len(frames):
            places = [line.number for line in table.lines] or range(1, len(numbers) + 1)
            lines = [Line(path, place, [f"{n}"]) for place, n in zip(places, numbers, strict=True)]
            named = Header(SIZED, {"frame": 0}, 5, [])
            return BoxTable(path, table.rows[:, 1:], named, lines)
    table = read_table(path, widths=_WIDTHS)
    is_full = all(any(line.cells) for line in table.lines)
    return table if is_full else read_table(path, widths=_WIDTHS, expected=len(frames))


def _read(table: BoxTable, frames: Frames) -> Labels:
    labels, keep_ids = Labels(), is_from_page(table.path)
    if table.header and table.header.unknown:
        labels.remarks.append(f"{table.path}: no use is made of {listed(table.header.unknown)}.")
    targets = _targets(table, keep_ids=keep_ids)
    is_alone = len(targets) == 1 or keep_ids
    indices, first_number = _frame_indices(table, frames, len(targets))
    for identity, rows in targets.items():
        own = _part(table, rows) if len(targets) > 1 else table
        track = replace(_track(own, frames), name=identity, first_number=first_number)
        if indices is not None:
            track = _placed(own, track, indices[rows], len(frames), is_alone=is_alone)
        elif len(frames) and np.flatnonzero(has_area(track.ground_truth)).tolist() == [0]:
            first = replace(track, ground_truth=track.ground_truth[:1], absent=None, polygons=None)
            track = _placed(own, first, np.zeros(1, int), len(frames), is_alone=True)
        labels.tracks.append(track)
    return labels


def _targets(table: BoxTable, *, keep_ids: bool) -> dict[str, list[int]]:
    """The rows of each target. An id that differs in every row is only a row number."""
    ids = table.texts("track") if table.has("track") else []
    groups = _groups([each.removesuffix(".0") for each in ids])
    are_targets = groups and (keep_ids or 1 < len(groups) < len(table.rows))
    return groups if are_targets else {"1": list(range(len(table.rows)))}


def _track(table: BoxTable, frames: Frames) -> Track:
    """A track of the rows in their order, before they are placed by frame."""
    boxes, polygons = _regions(table)
    if table.header is None and table.rows.shape[1] == 4:
        size = frames.size if boxfiles.may_be_corners(boxes) and len(frames) else None
        boxfiles.check_pixel_boxes(boxes, table.path, size=size)
    boxfiles.check_not_fractions(boxes, table.path)
    # That a tracker lost the target doesn't show that it left.
    gone = ("absent",) if table.is_tracker_output else ("absent", "lost")
    absent = table.flags(gone, ("present",))
    classes = Counter(filter(None, table.texts("class") if table.has("class") else []))
    tags = frozenset(name for name, _ in classes.most_common(1))
    return Track("", boxes, attributes=tags, absent=absent, polygons=polygons, is_whole_video=True)


def _regions(table: BoxTable) -> tuple[Floats, Floats | None]:
    """Upright boxes, and four corners each where any is rotated."""
    rows = table.shown_rows()
    if rows.shape[1] == 4:
        return rows, None
    boxes, polygons = regions_from(rows)
    sides = np.roll(polygons, -1, axis=1) - polygons
    after = np.roll(sides, -1, axis=1)
    turns = sides[..., 0] * after[..., 1] - sides[..., 1] * after[..., 0]
    crossed = np.flatnonzero((turns > 0).any(axis=1) & (turns < 0).any(axis=1))
    if crossed.size:
        raise DataError(
            f"{table.place(crossed[0])}: eight numbers are a region's four corners, in order "
            "round it, and these are not. Any other table needs a header that names its columns."
        )
    return boxes, polygons if (np.abs(sides).min(axis=2) > 0).any() else None


def _frame_indices(table: BoxTable, frames: Frames, targets: int) -> tuple[Indices | None, int]:
    """Each row's frame, unless the rows just follow each other, and the first frame's number."""
    if names := table.frame_names():
        return _indices_by_name(table, names, frames), 1
    numbers = table.frame_numbers()
    if numbers is None:
        if targets > 1:
            raise DataError(f"{table.path} has several ids, so it needs a frame column.")
        return None, 1
    own = image_numbers(frames)
    rule: Literal["images", "from 1"] | None = None
    if table.is_tracker_output or (not own and min(numbers) == 1):
        rule = "from 1"
    elif own != list(range(len(frames))):  # beside images numbered from 0, rows may be from 1
        rule = "images"
    return frame_indices(table, np.array(numbers), frames, rule)


def frame_indices(
    table: BoxTable, numbers: Indices, frames: Frames, rule: Literal["images", "from 1"] | None
) -> tuple[Indices, int]:
    """Place a table's rows among the frames.

    Args:
        table: Its file may state the count, in a line such as `# first frame: 0`.
        numbers: Each row's frame number.
        frames: The clip's frames, which may be none.
        rule: What the format says: that the numbers are the images' own, or count from 1.

    Returns:
        Each row's index among the frames, and the number of the first frame.
    """
    low, high, length = int(numbers.min()), int(numbers.max()), len(frames)
    stated = _STATED.search(opening(table.path, 2**14))
    fitting = [first for first in (0, 1) if first <= low and high < first + length]
    own = {number: index for index, number in enumerate(image_numbers(frames))}
    if stated:
        first = int(stated[1])
    elif own.keys() >= set(numbers.tolist()) and (rule == "images" or not fitting):
        return np.array([own[number] for number in numbers.tolist()]), next(iter(own))
    elif high - low + 1 == length:
        first = low
    elif len(fitting) < 2 or rule == "from 1":
        first = fitting[-1] if fitting else min(low, 1)
    else:
        raise DataError(
            f"{table.path}: nothing shows whether its frames count from 0 or from 1. Start the "
            "file with the line `# first frame: 0` (as for DarkLabel) or `# first frame: 1`."
        )
    if low < first or 0 < length <= high - first:
        wrong = low if low < first else high
        raise DataError(
            f"{table.place(int(np.argmax(numbers == wrong)))}: there is no frame {wrong}. "
            f"The frames are {first} to {first + (length or high) - 1}."
        )
    return numbers - first, first


def _indices_by_name(table: BoxTable, names: list[str], frames: Frames) -> Indices:
    if frames.paths:
        known = [path.name for path in frames.paths]
    elif len(frames) in (0, len(set(names))):
        known = in_time_order(sorted(set(names)))
    else:
        raise DataError(f"{table.path} names images, but the frames are a video's. Number them.")
    by_stem = {stem_of(name).casefold(): index for index, name in enumerate(known)}
    for row, name in enumerate(names):
        if stem_of(name).casefold() not in by_stem:
            raise DataError(f"{table.place(row)}: no frame is called {name!r}.")
    return np.array([by_stem[stem_of(name).casefold()] for name in names])


def _placed(
    table: BoxTable, track: Track, indices: Indices, length: int, *, is_alone: bool
) -> Track:
    """A lone target has the whole video. One of several runs from its first box to its last row."""
    order = np.argsort(indices, kind="stable")
    repeats = order[1:][np.diff(indices[order]) == 0]
    if repeats.size:
        raise DataError(
            f"{table.place(int(repeats.min()))}: this frame has a box already. "
            "Give several targets an id column."
        )
    boxed = indices[has_area(track.ground_truth)]
    first = 0 if is_alone or not boxed.size else int(boxed.min())
    stop = checked_length(table.path, max(length if is_alone else 0, indices.max() + 1))

    def spread_out(rows: NDArray[Any], blank: float) -> NDArray[Any]:
        every = np.full((stop, *rows.shape[1:]), blank, dtype=rows.dtype)
        every[indices] = rows
        return every[first:]

    return replace(
        track,
        first=first,
        first_number=track.first_number + first,
        ground_truth=spread_out(track.ground_truth, np.nan),
        absent=None if track.absent is None else spread_out(track.absent, False),
        polygons=None if track.polygons is None else spread_out(track.polygons, np.nan),
        is_whole_video=is_alone,
    )


def _groups(keys: list[str]) -> dict[str, list[int]]:
    groups = defaultdict(list)
    for row, key in enumerate(keys):
        groups[key].append(row)
    return groups


def _part(table: BoxTable, rows: list[int]) -> BoxTable:
    return replace(table, rows=table.rows[rows], lines=[table.lines[row] for row in rows])
