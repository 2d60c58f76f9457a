"""Text files of numbers, one row a frame, as benchmarks ship them and as people save them."""

import io
import math
import re
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np
import orjson

from trackbench import limits
from trackbench.errors import DataError
from trackbench.io.cells import Line, decoded, is_value, opening, split_lines
from trackbench.io.headers import CENTRED, CORNERS, Header, split_header, without_titles
from trackbench.io.names import TABLE_SUFFIXES, in_time_order
from trackbench.regions import Flags, Floats, Size, has_area, overlap

_CODE = re.compile(r"^\d(\.0*)?$", re.MULTILINE)
_SETTING = re.compile(r"""^[ \t]*(\w+)[ \t]*[=:][ \t"']*(\d+\.?\d*)(?![\w.])""", re.MULTILINE)
_MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d?,\d{3}")
_PEEKED_BYTES, _PEEKED_ROWS = 2**14, 10


@dataclass(frozen=True)
class BoxTable:
    path: Path
    rows: Floats
    """Under a header, `x,y,w,h` or four corners, whichever way the file has them."""
    header: Header | None = None
    lines: list[Line] = field(default_factory=list)
    """The line of each row. Empty if the file is nothing but numbers."""

    def has(self, meaning: str) -> bool:
        return self.header is not None and meaning in self.header.columns

    @property
    def is_tracker_output(self) -> bool:
        """Whether it has the header that `track` writes."""
        return all(map(self.has, ("frame", "confidence", "lost")))

    def texts(self, meaning: str) -> list[str]:
        assert self.header
        return [line.cell(self.header.columns[meaning]) for line in self.lines]

    def place(self, row: int) -> str:
        """The file and line of a row, for a message."""
        where = f"line {self.lines[row].number}" if self.lines else f"row {row + 1}"
        return f"{self.path}, {where}"

    def flags(self, raised: tuple[str, ...], lowered: tuple[str, ...]) -> Flags | None:
        """The rows with a yes under any of `raised`, or a no under any of `lowered`."""
        marks = [self._answers(each) > 0 for each in raised if self.has(each)]
        marks += [self._answers(each) == 0 for each in lowered if self.has(each)]
        return np.any(marks, axis=0) if marks else None

    def shown_rows(self) -> Floats:
        """The rows, with NaN in those that a column marks as no box of the target."""
        hidden = self.flags(("absent", "lost", "ignore"), ("present", "valid"))
        return self.rows if hidden is None else np.where(hidden[:, None], np.nan, self.rows)

    def frame_names(self) -> list[str] | None:
        """Each row's image, where a column has one."""
        for meaning in filter(self.has, ("file", "frame")):
            names = [name.replace("\\", "/").rpartition("/")[2] for name in self.texts(meaning)]
            is_numbers = meaning == "frame" and any(name and is_value(name) for name in names)
            if len(set(names)) > 1 and not is_numbers:
                return names
        return None

    def frame_numbers(self) -> list[int] | None:
        meaning = next(filter(self.has, ("frame", "index")), None)
        if meaning is None:
            return None
        numbers = []
        for line, cell in zip(self.lines, self.texts(meaning), strict=True):
            number = line.value_of(cell)
            if not (number >= 0 and number.is_integer()):
                raise line.fault(f"{cell!r} is no frame number.")
            numbers.append(int(number))
        return numbers

    def frame_order(self) -> list[int] | slice:
        """The rows in the order of their frames. Raises `DataError` if a frame has none, or two."""
        if names := self.frame_names():
            by_name = {name: row for row, name in enumerate(names)}
            if len(by_name) < len(names):
                row = next(row for row, name in enumerate(names) if by_name[name] != row)
                raise DataError(f"{self.place(row)}: {names[row]} has another row too.")
            return [by_name[name] for name in in_time_order(names)]
        if numbers := self.frame_numbers():
            order = sorted(range(len(numbers)), key=numbers.__getitem__)
            jumps = np.flatnonzero(np.diff(sorted(numbers)) != 1)
            if jumps.size:
                raise DataError(
                    f"{self.place(order[jumps[0] + 1])}: the frame number does not follow the one "
                    "before. Give every frame one row, with NaN where it has no box."
                )
            return order
        return slice(None)

    def _answers(self, meaning: str) -> Floats:
        return np.array(list(map(Line.answer_of, self.lines, self.texts(meaning))))


def read_text(path: Path) -> str:
    text = decoded(path)
    if text.count("\n") > limits.BOX_ROWS:
        raise DataError(f"{path} is over the limit of {limits.BOX_ROWS:,} rows.")
    return text


def read_boxes(path: str | Path, *, expected: int | None = None) -> Floats:
    """Read a text file with one box for each frame.

    Args:
        path: The file. It may have any usual separator, and a header that names its columns.
        expected: The number of frames, if known. It tells blank rows from frames without a box.

    Returns:
        N x 4 `x, y, w, h`, as the file counts pixels, with NaN for a frame without a box.
    """
    return read_rows(Path(path), widths=(4,), expected=expected)


def read_rows(path: Path, *, widths: tuple[int, ...], expected: int | None = None) -> Floats:
    """A row for every frame, in the frames' order. Each holds one of `widths` numbers."""
    table = read_table(path, widths=widths, expected=expected)
    return table.shown_rows()[table.frame_order()]


def read_table(path: Path, *, widths: tuple[int, ...], expected: int | None = None) -> BoxTable:
    """The file's rows as they stand, padded with NaN to the longest.

    Blank lines are no rows. A row of empty cells is a frame without a box, unless leaving
    such rows out gives the `expected` count: then a spreadsheet added them.
    """
    text = read_text(path)
    plain = _parse_plain(text)
    if plain is None and 1 in widths:
        plain = _parse_plain(_with_codes_padded(text))
    if plain is not None and plain.shape[1] in widths:
        return BoxTable(path, plain)
    lines = split_lines(path, text)
    header, lines = split_header(lines) if 4 in widths else (None, without_titles(lines))
    filled = [line for line in lines if any(line.cells)]
    if not filled:
        raise DataError(f"{path} holds no rows of numbers.")
    if len(filled) == expected or (header and {"frame", "index", "file"} & header.columns.keys()):
        lines = filled
    _check_decimal_commas(lines)
    if header is None or header.width <= max(_used_columns(lines)):
        lines = _without_empty_columns(lines)
    if header is None:
        rows = [_row(line, widths) for line in lines]
        table = np.full((len(rows), max(min(widths), *map(len, rows))), np.nan)
        for target, row in zip(table, rows, strict=True):
            target[: len(row)] = row
        return BoxTable(path, table, None, lines)
    if len(header.form) not in widths:
        raise DataError(f"{path} has four corners a row, where a box is x,y,w,h.")
    return BoxTable(path, _regions_by_column(lines, header), header, lines)


def read_flags(path: Path) -> Flags:
    """Whether each number is positive, be they one a line or all on one line."""
    text = read_text(path)
    marks = np.frombuffer(text.strip().encode(), np.uint8)
    digits, between = marks[::2], marks[1::2]
    if ((digits >= ord("0")) & (digits <= ord("9"))).all() and not between.tobytes().strip(b", \n"):
        return digits > ord("0")
    lines = without_titles(split_lines(path, text))
    return np.array([line.answer_of(cell) for line in lines for cell in line.cells if cell]) > 0


def check_no_line_passed_over(path: Path, values: int) -> None:
    """Refuse a title or an empty line in a file that may end before its sequence does.

    It could be a frame's damaged value, and leaving it out would move all the later ones.
    """
    text = read_text(path).rstrip()
    lines = text.split("\n")
    if len(lines) <= values:
        return
    kept = {line.number for line in without_titles(split_lines(path, text)) if any(line.cells)}
    for number, line in enumerate(lines[: max(kept, default=0)], 1):
        if number not in kept and not line.startswith("# "):
            raise DataError(
                f"{path}, line {number}: {line[:40]!r} is no value, and the file is shorter than "
                "its sequence. Write the frame's value there, or remove the line."
            )


def read_settings(path: Path) -> dict[str, float]:
    """The positive numbers among `key=value` lines, by lower-case key; none without the file."""
    pairs = _SETTING.findall(read_text(path)) if path.is_file() else []
    return {key.lower(): float(value) for key, value in pairs if float(value)}


def peek(path: Path) -> BoxTable:
    """A table's header and first lines, without their numbers. It has none if it cannot be read."""
    with suppress(DataError):
        return BoxTable(path, np.empty((0, 4)), *split_header(_first_lines(path)))
    return BoxTable(path, np.empty((0, 4)))


def holds_labels(path: Path) -> bool:
    """Whether a file begins as a table of boxes does, and is not `track`'s."""
    if path.suffix.lower() not in TABLE_SUFFIXES:
        return False
    if (start := peek(path)).header:
        return not start.is_tracker_output
    return any(len(row.cells) >= 4 and all(map(is_value, row.cells)) for row in _first_lines(path))


def may_be_corners(boxes: Floats) -> bool:
    """Whether every row's last two numbers exceed its first two, as a far corner's would."""
    x, y, w, h = boxes.T
    is_box = has_area(boxes)
    return bool(is_box.any() and ((w > x) & (h > y))[is_box].all())


def check_pixel_boxes(
    boxes: Floats, path: Path, *, first: Floats | None = None, size: Size | None = None
) -> None:
    """Refuse `x,y,w,h` rows that only make sense as fractions or as corners.

    `first` is the box that the first row should be, and `size` the frames'. Both are optional.
    """
    check_not_fractions(boxes, path)
    if may_be_corners(boxes) and (cause := _sign_of_corners(boxes, first, size)):
        raise DataError(
            f"{path}: these look like corners, not x,y,w,h: {cause}. "
            "Add the header line x1,y1,x2,y2 if they are, or x,y,w,h if they are not."
        )


def check_not_fractions(boxes: Floats, path: Path) -> None:
    is_box, narrowest = has_area(boxes), np.minimum(boxes[:, 2], boxes[:, 3])
    if (is_box & (narrowest < 1)).any() and np.abs(boxes[is_box]).max() < 2:
        raise DataError(
            f"{path}: these look like fractions of the frame, from 0 to 1. "
            "Multiply them by the frame's width and height to give pixels."
        )


def format_rows(rows: Floats, separator: str = ",") -> str:
    """The shortest text that reads back to exactly these numbers."""
    if not rows.size:
        return ""
    # A JSON writer finds the shortest digits several times as fast as `repr`.
    is_whole = bool((rows == rows.round()).all() and np.abs(rows).max() <= limits.COORDINATE)
    numbers = np.ascontiguousarray(rows, int if is_whole else float)
    nested = orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY).decode()
    text = nested[2:-2].replace("],[", "\n") + "\n"
    if not is_whole:
        text = text.replace("null", "nan").replace(".0,", ",").replace(".0\n", "\n")
    return text.replace(",", separator)


def _first_lines(path: Path) -> list[Line]:
    """Any titles and header, and a few rows."""
    text = opening(path, _PEEKED_BYTES)
    numbered = re.finditer(r"^[-\d].*\d.*", text, re.MULTILINE)
    last = next(islice(numbered, _PEEKED_ROWS, None), None)
    return split_lines(path, text[: last.end()] if last else text)


def _sign_of_corners(boxes: Floats, first: Floats | None, size: Size | None) -> str | None:
    if first is not None and has_area(boxes[:1])[0]:
        as_corners = np.hstack([boxes[:1, :2], boxes[:1, 2:] - boxes[:1, :2]])
        given, turned = (overlap(row, np.array([first]))[0] for row in (boxes[:1], as_corners))
        if max(given, turned) > 0.7:
            return "only so is the first row the true first box" if turned > given + 0.1 else None
    boxes = boxes[has_area(boxes)]
    near, far = boxes[:, :2], boxes[:, 2:]
    if size is not None:
        limit = 1.05 * np.array(size)
        if (far <= limit).all() and (near + far > limit).any(axis=1).mean() > 0.5:
            return f"most would reach outside the frame of {size[0]} x {size[1]}"
    steps, growth = np.abs(np.diff(near, axis=0)), np.abs(np.diff(far - near, axis=0))
    if len(boxes) > 4 and np.ptp(near, axis=0).max() >= 8 and growth.sum() < 0.4 * steps.sum():
        return "their sizes would grow and shrink in step with their places"
    return None


def _parse_plain(text: str) -> Floats | None:
    """The table, if the text is nothing but rows of numbers between commas or between spaces."""
    if not text.strip():
        return None
    try:
        separator = "," if "," in text else None
        # Whole numbers parse faster as such.
        kind = float if any(mark in text for mark in ".eEnN") else np.int64
        table = np.loadtxt(io.StringIO(text), kind, None, separator, ndmin=2).astype(float)
    except ValueError:
        return None
    return None if (np.abs(table) > limits.COORDINATE).any() else table


def _with_codes_padded(text: str) -> str:
    """VOT's files have lines of one code among their rows."""
    row = re.search(r"^.*,.*", text, re.MULTILINE)
    return _CODE.sub(r"\g<0>" + ",nan" * row[0].count(","), text) if row else text


def _check_decimal_commas(lines: list[Line]) -> None:
    found = [(line, c) for line in lines for c in line.cells if "," in c and is_value(c)]
    if found and all(_MAYBE_THOUSANDS.fullmatch(cell) for _, cell in found):
        line, cell = found[0]
        raise line.fault(
            f"the comma in {cell} may mark decimals or thousands. "
            "Write decimals with a point, and thousands with no mark."
        )


def _used_columns(lines: list[Line]) -> set[int]:
    return {index for line in lines for index, cell in enumerate(line.cells) if cell}


def _without_empty_columns(lines: list[Line]) -> list[Line]:
    used = _used_columns(lines)
    if len(used) == max(used) + 1:
        return lines
    return [
        line._replace(cells=[cell for index, cell in enumerate(line.cells) if index in used])
        for line in lines
    ]


def _row(line: Line, widths: tuple[int, ...]) -> list[float]:
    cells = list(line.cells)
    while cells and not cells[-1]:
        cells.pop()
    row = [line.value_of(cell) for cell in cells]
    if all(map(math.isnan, row)):
        return []
    if "" in cells and sum(map(bool, cells)) in widths:
        raise line.fault(f"cell {cells.index('') + 1} is empty.")
    if len(row) not in widths or "" in cells:
        wanted = " or ".join(map(str, widths[:2]))
        raise line.fault(
            f"expected {wanted} numbers, found {sum(map(bool, cells))}. A box is x,y,w,h; "
            "a file with more columns needs a header line that names these four."
        )
    return row


def _regions_by_column(lines: list[Line], header: Header) -> Floats:
    places = [header.columns[meaning] for meaning in header.form]
    rows = np.empty((len(lines), len(places)))
    for row, line in zip(rows, lines, strict=True):
        if any(line.cells[header.width :]):
            raise line.fault("there are more values than the header names.")
        row[:] = [line.value_of(line.cell(place)) for place in places]
    partial = np.isnan(rows).any(axis=1) & ~np.isnan(rows).all(axis=1)
    if partial.any():
        raise lines[partial.argmax()].fault("the box lacks a number.")
    if header.form == CORNERS:
        rows[:, 2:] -= rows[:, :2]
        if (crossed := (rows[:, 2:] < 0).any(axis=1)).any():
            raise lines[crossed.argmax()].fault("the second corner lies before the first.")
    elif header.form == CENTRED:
        rows[:, :2] -= rows[:, 2:] / 2
    return rows
