"""A table for a paper, and its forms: LaTeX, Markdown, CSV and the terminal's."""

import re
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from trackbench.reporting.markup import (
    latex_float,
    latex_row,
    latex_text,
    markdown_grid,
    markdown_text,
)
from trackbench.reporting.rows import Row, as_csv
from trackbench.reporting.tables import Table

if TYPE_CHECKING:
    import pandas as pd

TIED, QUOTED, TRAINED, CRASHED, DIFFERS = "≈", "†", "‡", "§", "*"
NOTHING = "\N{EN DASH}"

_LATEX_MARKS = {TIED: r"\approx", QUOTED: r"\dagger", TRAINED: r"\ddagger", CRASHED: r"\S"}
_PLACES = "The best is in bold, and the second is underlined."
_LETTERS_IN_A_COLUMN = 60
"""At footnote size, in one column of two. The gap between cells counts as two."""


class Cell(NamedTuple):
    text: str
    place: int = 0
    """1 for the best, and 2 for the second."""
    marks: str = ""
    after: str = ""
    """An interval, which takes no emphasis."""
    cite: str = ""


class Line(NamedTuple):
    cells: list[Cell]
    is_highlighted: bool = False
    block: int = 0
    """A rule parts the blocks."""


@dataclass(frozen=True, repr=False)
class PaperTable:
    """`latex`, `markdown` and `csv` are its text, and `frame` its numbers."""

    caption: str
    notes: list[str]
    label: str
    groups: list[str]
    """Over each column of scores, its benchmark."""
    header: list[str]
    lines: list[Line]
    records: list[Row]

    @property
    def csv(self) -> str:
        return as_csv(self.records)

    @property
    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.records)

    @property
    def markdown(self) -> str:
        rows = [list(map(markdown_text, self._flat_header))]
        for line in self.lines:
            cells = [_markdown_cell(cell) for cell in line.cells]
            if line.is_highlighted:
                cells[0] = f"***{cells[0]}***"
            rows.append(cells)
        grid = markdown_grid(rows, self._text_columns)
        return f"{grid}\n\n{markdown_text(self._whole_caption)}\n"

    @property
    def latex(self) -> str:
        """A highlighted row is shaded where colortbl is loaded."""
        first = self._text_columns
        over, rules, start = [""] * first, [], first + 1
        for group, members in groupby(self.groups):
            count = len(list(members))
            over.append(rf"\multicolumn{{{count}}}{{c}}{{{latex_text(group)}}}")
            rules.append(rf"\cmidrule(lr){{{start}-{start + count - 1}}}")
            start += count
        lines = [latex_row(over), " ".join(rules), latex_row(map(latex_text, self.header))]
        for _, block in groupby(self.lines, key=lambda line: line.block):
            lines += [r"\midrule", *(self._latex_line(line) for line in block)]
        head = [
            *[r"\providecommand{\rowcolor}[2][]{}"] * any(n.is_highlighted for n in self.lines),
            rf"\caption{{{latex_text(self._whole_caption)}}}",
            rf"\label{{{self.label}}}",
        ]
        alignment = ("l" * first).ljust(len(self.header), "c")
        return latex_float(head, alignment, lines, wide=self._letters > _LETTERS_IN_A_COLUMN)

    @property
    def plain(self) -> Table:
        """For a terminal, where superscripts stand for bold and underline."""
        rows = [[_plain_cell(cell) for cell in line.cells] for line in self.lines]
        for row, line in zip(rows, self.lines, strict=True):
            row[0] = "> " * line.is_highlighted + row[0]
        for index in range(self._text_columns, len(self.header)):  # digits stay under digits
            width = max(len(row[index]) for row in rows)
            for row in rows:
                row[index] = row[index].ljust(width)
        notes = ["¹ The best. ² The second."] * self._has_places + self.notes
        return Table(self.caption, self._flat_header, rows, notes, self._text_columns)

    def __repr__(self) -> str:
        return self.markdown

    def _repr_markdown_(self) -> str:
        return self.markdown

    @property
    def _text_columns(self) -> int:
        return len(self.header) - len(self.groups)

    @property
    def _flat_header(self) -> list[str]:
        groups = [""] * self._text_columns + self.groups
        return [
            f"{group} {title}".strip() for group, title in zip(groups, self.header, strict=True)
        ]

    @property
    def _has_places(self) -> bool:
        return any(cell.place for line in self.lines for cell in line.cells)

    @property
    def _whole_caption(self) -> str:
        return " ".join([self.caption, *[_PLACES] * self._has_places, *self.notes])

    @property
    def _letters(self) -> int:
        rows = [self.header, *([_plain_cell(cell) for cell in line.cells] for line in self.lines)]
        widths = [2 + max(map(len, column)) for column in zip(*rows, strict=True)]
        under = dict.fromkeys(self.groups, 0)
        for group, width in zip(self.groups, widths[self._text_columns :], strict=True):
            under[group] += width
        spans = (max(width, len(group) + 2) for group, width in under.items())
        return sum(widths[: self._text_columns]) + sum(spans)

    def _latex_line(self, line: Line) -> str:
        cells = [_latex_cell(cell, n >= self._text_columns) for n, cell in enumerate(line.cells)]
        if line.is_highlighted:
            cells[0] = rf"\rowcolor[gray]{{0.9}}\textbf{{{cells[0]}}}"
        return latex_row(cells)


def _plain_cell(cell: Cell) -> str:
    return f"{cell.text}{('', '¹', '²')[cell.place]}{cell.marks} {cell.after}".rstrip()


def _markdown_cell(cell: Cell) -> str:
    text = ("{}", "**{}**", "<ins>{}</ins>")[cell.place].format(markdown_text(cell.text))
    return f"{text} {markdown_text(cell.marks + ' ' + cell.after).strip()}".rstrip()


def _latex_cell(cell: Cell, is_number: bool) -> str:
    def signed(text: str) -> str:
        return re.sub(r"([-+])(?=\d)", r"$\1$", latex_text(text))

    text = signed(cell.text) if is_number else latex_text(cell.text)
    text = ("{}", r"\textbf{{{}}}", r"\underline{{{}}}")[cell.place].format(text)
    if cell.marks:
        marks = f"$^{{{' '.join(_LATEX_MARKS.get(mark, mark) for mark in cell.marks)}}}$"
        # A mark that takes no width leaves the digits in line.
        text += rf"\rlap{{{marks}}}" if is_number and len(cell.marks) == 1 else marks
    if cell.after:
        text += rf"\enspace{{\scriptsize{signed(cell.after)}}}"
    return text + rf"~\cite{{{cell.cite}}}" * bool(cell.cite)
