"""A table for the terminal, in Markdown or in LaTeX. Names stay text in each."""

import re
import unicodedata
from collections.abc import Iterable

from rich.cells import cell_len
from rich.console import Console

from trackbench.messages import one_line
from trackbench.reporting.tables import Table

_GAP = "  "
_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\N{NO-BREAK SPACE}": "~",
    "\N{EN DASH}": "--",
    "†": r"$\dagger$",
    "‡": r"$\ddagger$",
    "§": r"\S{}",
    # pdfLaTeX stops at these.
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "Δ": r"$\Delta$",
    "≈": r"$\approx$",
    "λ": r"$\lambda$",
    **{c: rf"$\{unicodedata.name(c).split()[-1].lower()}$" for c in "αβγδεζηθικμνξπρστυφχψω"},
}


def print_table(table: Table) -> None:
    """Too wide for the terminal, it folds its headings and goes on below. No cell is cut."""
    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    columns = [list(map(one_line, cells)) for cells in zip(table.header, *table.rows, strict=True)]
    whole_width = sum(max(map(cell_len, cells)) + len(_GAP) for cells in columns) - len(_GAP)
    is_folded = console.is_terminal and whole_width > console.width
    if is_folded:
        columns = [[*_folded(heading, cells), *cells] for heading, *cells in columns]
    padded = [_padded(cells, index < table.text_columns) for index, cells in enumerate(columns)]
    names = padded[: table.text_columns]
    blocks = [list(names)]
    for column in padded[table.text_columns :]:
        width = sum(cell_len(cells[0]) + len(_GAP) for cells in blocks[-1]) + cell_len(column[0])
        if is_folded and width > console.width and len(blocks[-1]) > len(names):
            blocks.append(list(names))
        blocks[-1].append(column)

    console.print(one_line(table.title), style="bold")
    for index, block in enumerate(blocks if table.rows else []):
        lines = [_GAP.join(cells) for cells in zip(*block, strict=True)]
        header, rows = lines[: 1 + is_folded], lines[1 + is_folded :]
        console.print("\n" * (index > 0) + "\n".join(filter(str.strip, header)), style="bold")
        console.print("-" * cell_len(header[-1]), *(row.rstrip() for row in rows), sep="\n")
    for note in table.notes:
        console.print(one_line(note))


def _folded(heading: str, cells: list[str]) -> tuple[str, str]:
    """In two lines, where that makes its column narrower."""
    words, least = heading.split(" "), max(map(cell_len, cells), default=0)
    folds = [(" ".join(words[:n]), " ".join(words[n:])) for n in range(len(words))]
    return min(folds, key=lambda lines: max(least, *map(cell_len, lines)))


def _padded(cells: list[str], is_text: bool) -> list[str]:
    width = max(map(cell_len, cells))
    spaces = [" " * (width - cell_len(cell)) for cell in cells]
    return [c + s if is_text else s + c for c, s in zip(cells, spaces, strict=True)]


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_<>&$|~]|(?<=\])[(\[]", r"\\\g<0>", one_line(text))


def markdown_grid(rows: list[list[str]], text_columns: int) -> str:
    """From a header and rows that are Markdown already."""
    rule = ["---" if index < text_columns else "---:" for index in range(len(rows[0]))]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (rows[0], rule, *rows[1:]))


def as_markdown(table: Table) -> str:
    rows = [list(map(markdown_text, row)) for row in (table.header, *table.rows)]
    paragraphs = [
        f"**{markdown_text(table.title)}**",
        markdown_grid(rows, table.text_columns),
        " ".join(map(markdown_text, table.notes)),
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def latex_text(text: str) -> str:
    escaped = "".join(_LATEX.get(character, character) for character in one_line(text))
    # After `\\`, a bracket or a star would be read as its argument.
    return f"{{}}{escaped}" if escaped.startswith(("[", "*")) else escaped


def latex_row(cells: Iterable[str]) -> str:
    return rf"{' & '.join(cells)} \\"


def latex_float(head: list[str], alignment: str, lines: list[str], *, wide: bool) -> str:
    """Needs booktabs, and graphicx where the table must shrink to fit."""
    kind = "table*" if wide else "table"
    body = [
        r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
        *head,
        r"\smallskip",
        rf"\sbox0{{\begin{{tabular}}{{{alignment}}}",
        *(f"  {line}" for line in (r"\toprule", *lines, r"\bottomrule")),
        r"\end{tabular}}",
        r"\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi",
    ]
    return "\n  ".join([rf"\begin{{{kind}}}[t]", *body]) + f"\n\\end{{{kind}}}\n"


def as_latex(table: Table) -> str:
    header, *rows = (latex_row(map(latex_text, row)) for row in (table.header, *table.rows))
    caption = latex_text(" ".join([f"{table.title}.", *table.notes]))
    alignment = ("l" * table.text_columns).ljust(len(table.header), "r")
    lines = [header, r"\midrule", *rows]
    return latex_float([rf"\caption{{{caption}}}"], alignment, lines, wide=True)
