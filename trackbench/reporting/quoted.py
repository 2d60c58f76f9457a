"""Scores that the user copied from other papers, or from a benchmark's server."""

import csv
import io
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from trackbench.errors import DataError
from trackbench.io.cells import Line, decoded, is_number, is_value

_ABOUT = ("tracker", "source", "cite")
_LONG_FORM = ("dataset", "measure", "value")
_BLANKS = ("-", "--", "\N{EN DASH}", "\N{EM DASH}")
_EXAMPLE = "tracker,source,otb100:success_auc"


class Figure(NamedTuple):
    dataset: str
    measure: str
    value: float
    is_percent: bool
    """It was written with the sign."""
    where: str


@dataclass
class Quote:
    tracker: str
    source: str
    cite: str
    figures: list[Figure] = field(default_factory=list)


def read_quotes(path: Path) -> list[Quote]:
    """A column for each `dataset:measure`, or the three columns dataset, measure and value."""
    header, *lines = _lines(path)
    titles = _titles(path, header)
    quotes: dict[tuple[str, ...], Quote] = {}
    for line in lines:
        where = f"{path}, line {line.number}"
        if any(cell for n, cell in enumerate(line.cells) if n not in titles.values()):
            raise DataError(f"{where}: it has more cells than the header has names.")
        cells = {title: line.cell(index) for title, index in titles.items()}
        tracker, source, cite = (cells.pop(title, "") for title in _ABOUT)
        if line.cell(0).startswith(("#", "```")) or tracker.startswith("#"):
            continue
        if not tracker:
            raise DataError(f"{where}: the tracker has no name.")
        if not re.fullmatch(r"[\w:./+,-]*", cite):
            raise DataError(f"{where}: {cite!r} is not a BibTeX key.")
        if "value" in cells:
            cells = {f"{cells['dataset']}:{cells['measure']}": cells["value"]}
        quote = quotes.setdefault((tracker, source, cite), Quote(tracker, source, cite))
        quote.figures += filter(None, (_figure(where, *pair) for pair in cells.items()))
    if not any(quote.figures for quote in quotes.values()):
        raise DataError(f"{path}, line {header.number}: no score follows the header.")
    return list(quotes.values())


def _lines(path: Path) -> list[Line]:
    """From the header on. Its separator serves every line, as a source may hold the others."""
    text = decoded(path)
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            lines = [Line(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        except csv.Error as error:
            raise DataError(f"{path}, line {reader.line_num}: {error}.") from error
        for index, line in enumerate(lines):
            if len(line.cells) > 1 and "tracker" in map(str.casefold, line.cells):
                return [each for each in lines[index:] if any(each.cells)]
    raise DataError(f"{path}, line 1: the header must name its columns, as in {_EXAMPLE}.")


def _titles(path: Path, header: Line) -> dict[str, int]:
    titles = [title.casefold() for title in header.cells]
    is_long = set(_LONG_FORM) <= set(titles)
    for title in filter(None, titles):
        if titles.count(title) > 1:
            raise DataError(f"{path}, line {header.number}: {title!r} heads two columns.")
        if title not in _ABOUT and not (title in _LONG_FORM if is_long else ":" in title):
            raise DataError(
                f"{path}, line {header.number}: the column {title!r} is not known. "
                f"Write {', '.join(_ABOUT)} and DATASET:MEASURE, as in {_EXAMPLE}."
            )
    return {title: index for index, title in enumerate(titles) if title}


def _figure(where: str, title: str, cell: str) -> Figure | None:
    digits = cell.removesuffix("%").strip()
    if is_number(digits):
        dataset, _, measure = map(str.strip, title.rpartition(":"))
        return Figure(dataset, measure, float(digits.replace(",", ".")), "%" in cell, where)
    if is_value(cell) or cell in _BLANKS:
        return None
    raise DataError(f"{where}: {cell[:40]!r} is not a number.")
