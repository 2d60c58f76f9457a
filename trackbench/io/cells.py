"""From a text file to lines of cells, whatever its encoding and separator."""

import csv
import json
import math
import re
from pathlib import Path
from typing import NamedTuple

from trackbench import limits
from trackbench.errors import DataError

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE | re.ASCII)
_NO_VALUE = frozenset({"", "nan", "-nan", "na", "n/a", "#n/a", "none", "null"})
_YES = frozenset({"true", "yes", "y", "t", "wahr", "vrai"})
_NO = frozenset({"false", "no", "n", "f", "falsch", "faux"})
# A spreadsheet's error cell, such as #DIV/0!, starts no comment.
_COMMENT = re.compile(r"\s*(```|#(?!N/A|[A-Z/0]+[!?]))")


class Line(NamedTuple):
    path: Path
    number: int
    cells: list[str]
    is_comment: bool = False
    is_spaced: bool = False
    """Whether it has no separator but spaces."""

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""

    def fault(self, cause: str) -> DataError:
        return DataError(f"{self.path}, line {self.number}: {cause}")

    def value_of(self, cell: str) -> float:
        if not is_value(cell):
            raise self.fault(f"{cell[:40]!r} is not a number.")
        value = math.nan if cell.lower() in _NO_VALUE else float(cell.replace(",", "."))
        if abs(value) > limits.COORDINATE:
            raise self.fault(f"{cell[:40]} is too large for a pixel.")
        return value

    def answer_of(self, cell: str) -> float:
        """A flag's number. It may be written as a word."""
        return float(cell.lower() in _YES) if is_yes_or_no(cell) else self.value_of(cell)


def decoded(path: Path, most_bytes: int | None = None) -> str:
    """The file's text, which may be in UTF-8, UTF-16 or UTF-32."""
    with DataError.instead_of(OSError, f"Cannot read {path}"):
        if not most_bytes and path.stat().st_size > limits.BOX_FILE_BYTES:
            raise DataError(f"{path} is over the limit of {limits.BOX_FILE_BYTES >> 20} MB.")
        with path.open("rb") as file:
            data = file.read(most_bytes)
    # A guess among code pages would misread short UTF-8 texts.
    text = data.decode(json.detect_encoding(data), errors="replace")
    if "\0" in text:
        raise DataError(f"{path}, line 1: this is not text. Save it as UTF-8.")
    text = text.removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def opening(path: Path, most_bytes: int) -> str:
    """The start of the file's text, to tell its kind by. Empty if it is no file of text."""
    try:
        return decoded(path, most_bytes) if path.is_file() else ""
    except DataError:
        return ""


def split_lines(path: Path, text: str) -> list[Line]:
    """The lines of a file's `text` that are not blank."""
    lines = []
    for number, line in enumerate(text.replace("\N{MINUS SIGN}", "-").split("\n"), 1):
        if _COMMENT.match(line):
            lines.append(Line(path, number, _cells(line.lstrip("# ")), is_comment=True))
        elif line.strip():
            is_spaced = not ("," in line or ";" in line or "\t" in line)
            lines.append(Line(path, number, _cells(_unbracketed(line)), is_spaced=is_spaced))
    return lines


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_value(cell: str) -> bool:
    """A number, or one of the ways to write that there is none."""
    return cell.lower() in _NO_VALUE or is_number(cell)


def is_words(cells: list[str]) -> bool:
    """Whether a line is a title or header. A row with one mistyped number is neither."""
    numbers = sum(map(is_number, cells))
    words = sum(not is_value(cell) for cell in cells)
    return words > 0 and (numbers == 0 or (numbers <= min(words, 2) and not is_value(cells[0])))


def is_yes_or_no(cell: str) -> bool:
    return cell.lower() in _YES | _NO


def _unbracketed(line: str) -> str:
    """`[1, 2, 3, 4],` loses its brackets, and `x (px),w (px)` keeps them."""
    line = line.strip(" ")
    return line.rstrip(",").strip(" []()") if line.startswith(("[", "(")) else line


def _cells(line: str) -> list[str]:
    for separator in ";\t,":
        if separator in line:
            # A line of any length would overflow the csv module's field limit.
            cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))
            if separator == "," or not _is_comma_separated(line, cells):
                cells = [cell.strip().rstrip(",;") for cell in cells]
                break
    else:
        return [cell.strip('"') for cell in line.split()]
    spaced = [part for cell in cells for part in cell.split() or [""]]
    return spaced if all(map(is_value, spaced)) else cells


def _is_comma_separated(line: str, cells: list[str]) -> bool:
    """Whether the semicolons or tabs that gave these cells are just padding, or part of a text."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    is_numbers = len(filled) > 1 and all(map(is_value, filled))
    return len(filled) < 4 and line.count(",") >= len(filled) and not is_numbers
