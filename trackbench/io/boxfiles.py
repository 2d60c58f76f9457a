"""Text files of numbers, one row a frame, as benchmarks ship them and as people save them."""

import csv
import math
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from trackbench.errors import TrackbenchError
from trackbench.geometry import Flags, Floats
from trackbench.io import limits

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE | re.ASCII)
_NO_VALUE = frozenset({"", "nan", "-nan", "na", "n/a", "#n/a", "none", "null"})
_MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d?,\d{3}")
# A spreadsheet's error cell, such as #DIV/0!, starts no comment.
_COMMENT = re.compile(r"\s*(```|#(?!N/A|[A-Z/0]+[!?]))")
_COLUMN_NAMES = {
    "x": ("x", "x1", "x0", "xmin", "left", "xtl", "bbleft", "bboxx"),
    "y": ("y", "y1", "y0", "ymin", "top", "ytl", "bbtop", "bboxy"),
    "w": ("w", "width", "bbwidth", "bboxw", "bboxwidth"),
    "h": ("h", "height", "bbheight", "bboxh", "bboxheight"),
    "right": ("x2", "xmax", "right", "xbr"),
    "bottom": ("y2", "ymax", "bottom", "ybr"),
    "centre_x": ("cx", "xc", "xcenter", "xcentre", "centerx", "centrex"),
    "centre_y": ("cy", "yc", "ycenter", "ycentre", "centery", "centrey"),
    "frame": ("frame", "frameid", "frameindex", "framenumber", "index"),
    "third_corner": ("x3",),
}
_MEANING = {name: meaning for meaning, names in _COLUMN_NAMES.items() for name in names}


class _Line(NamedTuple):
    number: int
    cells: list[str]


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > limits.BOX_FILE_BYTES:
            raise TrackbenchError(f"{path} is over the limit of {limits.BOX_FILE_BYTES >> 20} MB.")
        text = path.read_bytes().decode("utf-8-sig", errors="replace")
    except OSError as error:
        raise TrackbenchError(f"Cannot read {path}: {error.strerror}.") from error
    if "\0" in text:
        raise TrackbenchError(f"{path}, line 1: this is not UTF-8 text. Save it as UTF-8.")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > limits.BOX_ROWS:
        raise TrackbenchError(f"{path} is over the limit of {limits.BOX_ROWS:,} rows.")
    return text


def read_boxes(path: Path, *, expected: int | None = None) -> Floats:
    """N x 4 boxes. `expected` is the number of frames, where the caller knows it."""
    return read_rows(path, widths=(4,), expected=expected)


def read_rows(path: Path, *, widths: tuple[int, ...], expected: int | None = None) -> Floats:
    """Rows that each hold one of `widths` numbers, padded with NaN to the longest.

    Blank lines are no rows. A row of empty cells is a frame without a box, unless leaving
    such rows out gives the `expected` count: then a spreadsheet added them.
    """
    text = read_text(path)
    plain = _parse_plain(text)
    if plain is not None and plain.shape[1] in widths:
        return plain
    header, lines = _split_header(text)
    filled = [line for line in lines if any(line.cells)]
    if len(filled) == expected:
        lines = filled
    if not filled:
        raise TrackbenchError(f"{path} holds no rows of numbers.")
    header, lines = _without_empty_columns(header, lines)
    _check_decimal_commas(path, lines)
    columns = _named_columns(header) if 4 in widths else {}
    if columns:
        for line in lines:
            if any(line.cells[len(header) :]):
                raise TrackbenchError(
                    f"{path}, line {line.number}: there are more values than the header names."
                )
        return _boxes_by_column(path, lines, columns)
    rows = [_row(path, line, widths) for line in lines]
    table = np.full((len(rows), max(min(widths), *map(len, rows))), np.nan)
    for target, row in zip(table, rows, strict=True):
        target[: len(row)] = row
    return table


def read_flags(path: Path) -> Flags:
    """Whether each number is positive, be they one a line or all on one line."""
    flags = [
        _value(path, line.number, cell) > 0
        for line in _split_header(read_text(path))[1]
        for cell in line.cells
        if cell
    ]
    return np.array(flags, dtype=bool)


def holds_labels(path: Path) -> bool:
    """Whether a file begins as a table of boxes does, and is not the CSV that `track` writes."""
    if not path.is_file() or path.suffix.lower() not in (".txt", ".csv", ".tsv"):
        return False
    with path.open("rb") as file:
        header, lines = _split_header(file.read(8192).decode("ascii", "ignore").replace("\0", ""))
    if {"frame", "confidence", "lost"} <= set(header):
        return False
    return bool(_named_columns(header)) or any(
        len(cells) >= 4 and all(map(_is_value, cells)) for _, cells in lines
    )


def format_rows(rows: Floats, separator: str = ",") -> str:
    """The shortest text that reads back to exactly these numbers."""
    line = separator.join(["%r"] * rows.shape[1]) + "\n"
    text = (line * len(rows)) % tuple(rows.ravel().tolist())
    return text.replace(f".0{separator}", separator).replace(".0\n", "\n")


def _parse_plain(text: str) -> Floats | None:
    """The table, if the text is nothing but rows of numbers between commas or between spaces."""
    if not text.strip():
        return None
    try:
        separator = "," if "," in text else None
        table = np.loadtxt(text.split("\n"), delimiter=separator, ndmin=2, comments=None)
    except ValueError:
        return None
    return None if (np.abs(table) > limits.COORDINATE).any() else table


def _cells(line: str) -> list[str]:
    for separator in ";\t,":
        if separator in line:
            # A line of any length would overflow the csv module's field limit.
            cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))
            if separator == "," or sum(bool(cell.strip()) for cell in cells) != 1:
                cells = [cell.strip().removesuffix(",") for cell in cells]
                break
    else:
        return [cell.strip('"') for cell in line.split()]
    spaced = [part for cell in cells for part in cell.split() or [""]]
    return spaced if all(map(_is_value, spaced)) else cells


def _is_value(cell: str) -> bool:
    return cell.lower() in _NO_VALUE or _NUMBER.fullmatch(cell) is not None


def _is_words(cells: list[str]) -> bool:
    """Whether a line is a title or header. A row with one mistyped number is neither."""
    numbers = sum(_NUMBER.fullmatch(cell) is not None for cell in cells)
    words = sum(not _is_value(cell) for cell in cells)
    return words > 0 and (numbers == 0 or (numbers <= min(words, 2) and not _is_value(cells[0])))


def _split_header(text: str) -> tuple[list[str], list[_Line]]:
    """The last line of words above the first numbers, and the lines below it."""
    header: list[str] = []
    lines: list[_Line] = []
    started = False
    for number, line in enumerate(text.replace("\N{MINUS SIGN}", "-").split("\n"), 1):
        if not line.strip():
            continue
        cells = _cells(line.strip(" []()"))
        is_comment = _COMMENT.match(line) is not None
        if not started and (is_comment or _is_words(cells)):
            header, lines = _cells(line.lstrip("# ")), []
        elif not is_comment and not (cells == header and any(cells)):
            lines.append(_Line(number, cells))
            started = started or any(cells)
    return header, lines


def _without_empty_columns(header: list[str], lines: list[_Line]) -> tuple[list[str], list[_Line]]:
    used = {index for line in lines for index, cell in enumerate(line.cells) if cell}

    def kept(cells: list[str]) -> list[str]:
        return [cell for index, cell in enumerate(cells) if index in used]

    if len(used) == max(used) + 1:
        return header, lines
    # A header that is too short to reach the last column was written without the empty ones.
    header = kept(header) if len(header) > max(used) else header
    return header, [_Line(number, kept(cells)) for number, cells in lines]


def _value(path: Path, line_number: int, cell: str) -> float:
    if not _is_value(cell):
        raise TrackbenchError(f"{path}, line {line_number}: {cell[:40]!r} is not a number.")
    value = math.nan if cell.lower() in _NO_VALUE else float(cell.replace(",", "."))
    if abs(value) > limits.COORDINATE:
        raise TrackbenchError(f"{path}, line {line_number}: {cell[:40]} is too large for a pixel.")
    return value


def _check_decimal_commas(path: Path, lines: list[_Line]) -> None:
    with_comma = [
        (line.number, cell)
        for line in lines
        for cell in line.cells
        if "," in cell and _is_value(cell)
    ]
    if with_comma and all(_MAYBE_THOUSANDS.fullmatch(cell) for _, cell in with_comma):
        number, cell = with_comma[0]
        raise TrackbenchError(
            f"{path}, line {number}: the comma in {cell} may mark decimals or thousands. "
            "Write decimals with a point, and thousands with no mark."
        )


def _row(path: Path, line: _Line, widths: tuple[int, ...]) -> list[float]:
    cells = list(line.cells)
    while cells and not cells[-1]:
        cells.pop()
    row = [_value(path, line.number, cell) for cell in cells]
    if all(map(math.isnan, row)):
        return []
    if len(row) not in widths or "" in cells:
        wanted = " or ".join(map(str, widths))
        raise TrackbenchError(
            f"{path}, line {line.number}: expected {wanted} numbers, "
            f"found {sum(map(bool, cells))}. A box is x,y,w,h; "
            "a file with more columns needs a header line that names these four."
        )
    return row


def _named_columns(header: list[str]) -> dict[str, int]:
    """Where the header puts each part of a box; empty unless it names a whole one."""
    names = [re.sub(r"\(.*\)|[\W_]", "", cell.lower()) for cell in header]
    if {"x0", "y0", "x1", "y1"} <= set(names):
        names = [{"x1": "x2", "y1": "y2"}.get(name, name) for name in names]
    columns = {_MEANING[name]: index for index, name in enumerate(names) if name in _MEANING}
    forms = (
        {"x", "y", "w", "h"},
        {"x", "y", "right", "bottom"},
        {"centre_x", "centre_y", "w", "h"},
    )
    is_box = "third_corner" not in columns and any(form <= columns.keys() for form in forms)
    return columns if is_box else {}


def _boxes_by_column(path: Path, lines: list[_Line], columns: dict[str, int]) -> Floats:
    def column(meaning: str) -> Floats:
        at = columns[meaning]
        return np.array([_value(path, n, c[at] if at < len(c) else "") for n, c in lines])

    # A frame column may hold file names, which say nothing about gaps.
    if "frame" in columns and all(map(_is_value, lines[0].cells[columns["frame"] :][:1])):
        jumps = np.flatnonzero(np.abs(np.diff(column("frame")) - 1) > 0)
        if jumps.size:
            raise TrackbenchError(
                f"{path}, line {lines[jumps[0] + 1].number}: the frame number does not follow "
                "the one above. Give every frame a row, with NaN where it has no box."
            )
    if {"x", "y", "right", "bottom"} <= columns.keys():
        x, y = column("x"), column("y")
        boxes = np.column_stack([x, y, column("right") - x, column("bottom") - y])
    elif {"x", "y", "w", "h"} <= columns.keys():
        boxes = np.column_stack([column(meaning) for meaning in "xywh"])
    else:
        w, h = column("w"), column("h")
        boxes = np.column_stack([column("centre_x") - w / 2, column("centre_y") - h / 2, w, h])
    partial = np.flatnonzero(np.isnan(boxes).any(axis=1) & ~np.isnan(boxes).all(axis=1))
    if partial.size:
        raise TrackbenchError(f"{path}, line {lines[partial[0]].number}: the box lacks a number.")
    return boxes
