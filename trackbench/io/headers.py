"""Finding a table's header, and what a box file's column names mean."""

import csv
import io
import re
import tomllib
from collections.abc import Callable, Collection, Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from trackbench.errors import DataError
from trackbench.io.cells import Line, decoded, is_number, is_value, is_words, is_yes_or_no
from trackbench.messages import listed

POLYGON = ("x", "y", "right", "bottom", "x3", "y3", "x4", "y4")
CORNERS = ("x", "y", "right", "bottom")
SIZED = ("x", "y", "w", "h")
CENTRED = ("centre_x", "centre_y", "w", "h")
_FORMS = (POLYGON, CORNERS, SIZED, CENTRED)

_SPELLINGS = tomllib.loads(Path(__file__).with_name("columns.toml").read_text(encoding="utf-8"))
_MEANING = {name: meaning for meaning, names in _SPELLINGS.items() for name in names.split()}
_FILLERS = frozenset({"bbox", "box", "bb", "bounding", "gt", "px", "pixel", "pixels", "pos", "is"})
_CENTRE = re.compile("cent(er|re|roid)|middle", re.IGNORECASE)
_OTHER_UNITS = re.compile(r"%|percent|pct|norm|relative|fraction|\b(rel|[cm]?m)\b", re.IGNORECASE)


class Header(NamedTuple):
    form: tuple[str, ...]
    """The meanings that make up a region."""
    columns: dict[str, int]
    width: int
    unknown: list[str]


def find_header(lines: list[Line], count_known: Callable[[Line], int]) -> Line | None:
    """The line that names the most known columns, or None if no line names any.

    On a tie a comment comes last, and otherwise the first line wins.
    """
    header = max(lines, key=lambda line: (count_known(line), not line.is_comment), default=None)
    return header if header and count_known(header) else None


def rows_below(header: Line, lines: list[Line]) -> list[Line]:
    """The lines after `header`, without comments and without repeats of the header."""
    below = (line for line in lines if line.number > header.number)
    return [line for line in below if not line.is_comment and line.cells != header.cells]


def read_columns(path: Path, names: Collection[str]) -> tuple[Line | None, list[Line]]:
    """Read a table whose cells may hold any text. The header's separator serves every line.

    Args:
        path: A file with commas, semicolons, tabs or bars between its cells.
        names: Lower-case column names, of which the header has at least one.

    Returns:
        The header and the rows below it that are not blank, or `None, []` without a header.
    """
    text = decoded(path)
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        except csv.Error as error:
            raise DataError(f"{path}, line {reader.line_num}: {error}.") from error
        lines = [Line(path, n, row, row[0].startswith(("#", "```"))) for n, row in rows if any(row)]
        if header := find_header(lines, lambda line: count_named(line, names)):
            return header, rows_below(header, lines)
    return None, []


def count_named(line: Line, names: Collection[str]) -> int:
    """How many of the lower-case `names` the line has. A line of one cell is a title."""
    return len({cell.casefold() for cell in line.cells} & set(names)) if len(line.cells) > 1 else 0


def split_header(lines: list[Line]) -> tuple[Header | None, list[Line]]:
    """A box file's header, if it has one, and its rows without titles or comments.

    A header is understood or refused, never ignored.
    """
    leading = takewhile(lambda e: e.is_comment or not any(e.cells) or is_words(e.cells), lines)
    titles = [line for line in leading if any(line.cells)]
    named = {line.number: each for line in titles if (each := _understood(line))}
    found = find_header(titles, lambda e: len(named[e.number].columns) if e.number in named else 0)
    if found:
        header = named[found.number]
        # A row that starts with a file's name looks like words too.
        *_, last = takewhile(lambda e: e.number <= found.number or not _is_row(header, e), titles)
        return header, rows_below(found, rows_below(last, lines))
    rows = rows_below(titles[-1], lines) if titles else [e for e in lines if not e.is_comment]
    if first_row := next((line for line in rows if any(line.cells)), None):
        for line in titles:
            _refuse_if_header(line, first_row)
    return None, rows


def without_titles(lines: list[Line]) -> list[Line]:
    """The rows of a file that has no header: one of flags, or of a number a frame."""
    lines = [line for line in lines if not line.is_comment]
    for index, line in enumerate(lines):
        if any(line.cells) and (not is_words(line.cells) or is_yes_or_no(line.cells[0])):
            return lines[index:]
    return []


def _is_row(header: Header, line: Line) -> bool:
    """As `0001.png,,,,` is, and a line of units is not."""
    has_room = len(line.cells) > max(header.columns[each] for each in header.form)
    is_empty = all(is_value(line.cell(header.columns[each])) for each in header.form)
    return not line.is_comment and (any(map(is_number, line.cells)) or (has_room and is_empty))


def _words(cell: str) -> list[str]:
    if _OTHER_UNITS.search(cell):
        return ["in other units"]
    plain = re.sub(r"\(.*\)|\[.*\]|^.*:", "", cell)
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).lower())
    return [re.sub("^bbox", "", word) for word in words if word not in _FILLERS]


def _understood(line: Line) -> Header | None:
    names = [_words(cell) for cell in line.cells]
    readings = [_meanings(names)]
    if _form_of(readings[0]) is None:
        readings = list(_readings_with_more_words(line, names))
    if len(readings) > 1:
        raise line.fault("the header names more than one box.")
    if not readings or (form := _form_of(meanings := readings[0])) is None:
        return None
    if form == SIZED and "centre_x" not in meanings and _CENTRE.search(line.cells[0]):
        return None
    for meaning in (*form, "frame"):
        same = [cell for cell, each in zip(line.cells, meanings, strict=True) if each == meaning]
        if len(same) > 1:
            raise line.fault(f"{listed(same)} name the same column.")
    columns = {each: index for index, each in reversed(list(enumerate(meanings))) if each}
    unknown = [cell for cell, each in zip(line.cells, meanings, strict=True) if cell and not each]
    return Header(form, columns, len(line.cells), unknown)


def _form_of(meanings: list[str | None]) -> tuple[str, ...] | None:
    return next((form for form in _FORMS if set(form) <= set(meanings)), None)


def _readings_with_more_words(line: Line, names: list[list[str]]) -> Iterator[list[str | None]]:
    """All of a box's columns may share a first word (`car_x1`), or a sentence may lead to them."""
    plain = _meanings(names)
    for prefix in dict.fromkeys(words[0] for words in names if len(words) > 1):
        own = _meanings([words[1:] if words[:1] == [prefix] else [] for words in names])
        if _form_of(own):
            others = (None if each in own else each for each in plain)
            yield [each or other for each, other in zip(own, others, strict=True)]
    if names and " " in line.cells[0] and _form_of(led := _meanings([names[0][-1:], *names[1:]])):
        yield led


def _meanings(names: list[list[str]]) -> list[str | None]:
    joined = ["".join(words) for words in names]
    if {"x0", "y0", "x1", "y1"} <= set(joined):
        joined = [re.sub(r"^([xy])(\d)$", lambda m: f"{m[1]}{int(m[2]) + 1}", n) for n in joined]
    return [_MEANING.get(name) for name in joined]


def _refuse_if_header(line: Line, first_row: Line) -> None:
    """A title is told from a header by its number of cells, and a comment by its words."""
    names = [cell for cell in line.cells if cell]
    meanings = _meanings([_words(name) for name in names])
    parts = sum(any(each in form for form in _FORMS) for each in meanings)
    has_units = sum(_OTHER_UNITS.search(name) is not None for name in names) > 1
    is_title = line.is_comment or (line.is_spaced and not first_row.is_spaced)
    width = sum(map(bool, first_row.cells))
    if width >= 4 and (parts > 1 or has_units or (len(names) == width and not is_title)):
        unknown = [repr(name) for name, each in zip(names, meanings, strict=True) if not each]
        cause = f"unknown columns {listed(unknown, 8)}" if unknown else "a part of it is missing"
        raise line.fault(
            f"the header names no box in pixels: {cause}. "
            "Name the columns x,y,w,h, or x1,y1,x2,y2 for corners, or cx,cy,w,h for centres."
        )
