"""MOTChallenge's `gt.txt`: frame, id, left, top, width, height, flag, class, visibility."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from trackbench.datasets.labels.table import frame_indices
from trackbench.datasets.labels.tracks import Labels, Track, checked_length
from trackbench.errors import DataError
from trackbench.io import boxfiles
from trackbench.io.cells import is_value
from trackbench.io.frames import Frames, image_numbers
from trackbench.messages import counted
from trackbench.regions import has_area

_CLASSES = Path(__file__).with_name("mot_classes.txt")
_FRAME, _ID, _BOX, _FLAG, _CLASS, _VISIBILITY = 0, 1, slice(2, 6), 6, 7, 8


def is_mot(path: Path) -> bool:
    """Whether the rows are MOT's. Rows of under nine numbers need a file or folder called gt."""
    start = boxfiles.peek(path)
    cells = next((list(filter(None, line.cells)) for line in start.lines if any(line.cells)), [])
    if start.header or not all(map(is_value, cells)):
        return False
    if len(cells) > _FLAG and abs(start.lines[0].value_of(cells[_FLAG])) > 1:
        return False
    if len(cells) == 8:
        return path.parent.name.lower() == "gt"
    return len(cells) in (9, 10) or (len(cells) in (6, 7) and path.stem.lower() == "gt")


def read_mot(path: Path, frames: Frames) -> Labels:
    """Each track runs from its first box to its last. A frame between with no row is absent."""
    table = _read_rows(path)
    rows = table.rows
    # CVAT names its classes there. It counts pixels from 0, and calls any occlusion invisible.
    class_file = path.with_name("labels.txt")
    is_cvat = class_file != path and class_file.is_file()
    lines = boxfiles.read_text(class_file if is_cvat else _CLASSES).splitlines()
    classes = [line.strip() for line in lines if line.strip()]
    has_classes = rows.shape[1] in (8, 9)  # in ten columns, the last three are a 3D position
    column = dict(enumerate(rows.T))
    counts = has_area(rows[:, _BOX]) & (column.get(_FLAG, 1) != 0)
    hidden = np.zeros(len(rows), dtype=bool)
    if rows.shape[1] == 9 and not is_cvat and (column[_VISIBILITY] > 0).any():
        hidden = column[_VISIBILITY] == 0
    numbers = column[_FRAME].astype(int)
    indices, base = frame_indices(table, numbers, frames, _rule(path, frames, is_cvat=is_cvat))
    rate = boxfiles.read_settings(path.parent.parent / "seqinfo.ini").get("framerate")

    labels, ignored = Labels(), 0
    order = np.argsort(column[_ID], kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(column[_ID][order])) + 1):
        places, shown = indices[own], counts[own] & ~hidden[own]
        if column[_ID][own[0]] < 0 or not shown.any():
            ignored += 1
            continue
        first, last = int(places[shown].min()), int(places[shown].max())
        boxes = np.full((checked_length(path, last - first + 1), 4), np.nan)
        boxes[places[shown] - first] = rows[own[shown], _BOX]
        kind = column[_CLASS][own[0]] if has_classes else 0
        labels.tracks.append(
            Track(
                f"{column[_ID][own[0]]:.0f}",
                boxes,
                first=first,
                absent=~np.isin(np.arange(first, last + 1), places[~hidden[own]]),
                attributes=frozenset([classes[int(kind) - 1]] if 1 <= kind <= len(classes) else []),
                origin=0 if is_cvat or base == 0 else 1,
                first_number=int(numbers[own[shown]].min()),
                rate=rate,
            )
        )
    if ignored:
        labels.remarks.append(
            f"{path}: left out {counted(ignored, 'track')} flagged to be ignored, never visible "
            "or without an id."
        )
    return labels


def _rule(path: Path, frames: Frames, *, is_cvat: bool) -> Literal["images", "from 1"] | None:
    """How the file's layout counts frames. Other tools write the same rows, and count from 0."""
    # CVAT gives a row its image's name where that is a number, and otherwise counts from 1.
    if is_cvat and frames.paths and not frames.paths[0].stem.isdecimal():
        return "from 1"
    if is_cvat and frames.paths and frames.paths[0].parent.name == "img1":
        return "images"
    is_in_layout = is_cvat or path.as_posix().lower().endswith("/gt/gt.txt")
    return "from 1" if is_in_layout and image_numbers(frames)[:1] != [0] else None


def _read_rows(path: Path) -> boxfiles.BoxTable:
    table = boxfiles.read_table(path, widths=(9, 10, 6, 7, 8))
    filled = np.flatnonzero(~np.isnan(table.rows).all(axis=1))
    rows = table.rows[filled]
    keys = rows[:, [_FRAME, _ID]]
    wrong = np.flatnonzero((keys != np.round(keys)).any(axis=1) | (keys[:, 0] < 0))
    if wrong.size or not filled.size:
        raise DataError(
            f"{table.place(filled[wrong[0]] if wrong.size else 0)}: a row in MOT's format starts "
            "with a frame number and an id. Any other table needs a header that names its columns."
        )
    is_repeat = keys[:, 1] >= 0
    is_repeat[np.unique(keys, axis=0, return_index=True)[1]] = False
    if is_repeat.any():
        row = int(is_repeat.argmax())
        raise DataError(
            f"{table.place(filled[row])}: track {keys[row, 1]:.0f} has a second box in frame "
            f"{keys[row, 0]:.0f}."
        )
    boxfiles.check_not_fractions(rows[:, _BOX], path)
    return replace(table, rows=rows, lines=[table.lines[row] for row in filled if table.lines])
