"""A table for the terminal, in Markdown or in LaTeX. Names stay text in each."""

import re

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
}


def print_table(table: Table) -> None:
    """A table too wide for the terminal goes on below, so that no cell is broken or cut."""
    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    columns = [list(map(one_line, cells)) for cells in zip(table.header, *table.rows, strict=True)]
    padded = [_padded(cells, index < table.text_columns) for index, cells in enumerate(columns)]
    names = padded[: table.text_columns]
    blocks = [list(names)]
    for column in padded[table.text_columns :]:
        width = sum(cell_len(cells[0]) + len(_GAP) for cells in blocks[-1]) + cell_len(column[0])
        if console.is_terminal and width > console.width and len(blocks[-1]) > len(names):
            blocks.append(list(names))
        blocks[-1].append(column)

    console.print(one_line(table.title), style="bold")
    for index, block in enumerate(blocks if table.rows else []):
        header, *rows = (_GAP.join(cells) for cells in zip(*block, strict=True))
        console.print("\n" * (index > 0) + header, style="bold")
        console.print("-" * cell_len(header), *(row.rstrip() for row in rows), sep="\n")
    for note in table.notes:
        console.print(one_line(note))


def _padded(cells: list[str], is_text: bool) -> list[str]:
    width = max(map(cell_len, cells))
    spaces = [" " * (width - cell_len(cell)) for cell in cells]
    return [c + s if is_text else s + c for c, s in zip(cells, spaces, strict=True)]


def as_markdown(table: Table) -> str:
    def text(cell: str) -> str:
        return re.sub(r"[\\`*_<>&$|~]|(?<=\])[(\[]", r"\\\g<0>", one_line(cell))

    def line(cells: list[str]) -> str:
        return f"| {' | '.join(cells)} |"

    rule = ["---" if index < table.text_columns else "---:" for index in range(len(table.header))]
    grid = [line(list(map(text, row))) for row in (table.header, *table.rows)]
    grid.insert(1, line(rule))
    paragraphs = [f"**{text(table.title)}**", "\n".join(grid), " ".join(map(text, table.notes))]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def as_latex(table: Table) -> str:
    """Needs the booktabs package."""

    def text(cell: str) -> str:
        escaped = "".join(_LATEX.get(character, character) for character in one_line(cell))
        # After `\\`, a bracket or a star would be read as its argument.
        return f"{{}}{escaped}" if escaped.startswith(("[", "*")) else escaped

    def line(cells: list[str]) -> str:
        return f"    {' & '.join(map(text, cells))} \\\\"

    alignment = ("l" * table.text_columns).ljust(len(table.header), "r")
    lines = [
        r"\begin{table*}",
        r"  \centering\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"  \caption{{{text(' '.join([f'{table.title}.', *table.notes]))}}}",
        rf"  \begin{{tabular}}{{{alignment}}}",
        r"    \toprule",
        line(table.header),
        r"    \midrule",
        *map(line, table.rows),
        r"    \bottomrule",
        r"  \end{tabular}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"
