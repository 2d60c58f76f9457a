"""A table for the terminal, in Markdown or in LaTeX. Names stay text in each."""

import re

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from trackbench.messages import one_line
from trackbench.reporting.tables import Table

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
    console = Console(markup=False, emoji=False, highlight=False)
    grid = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for index, title in enumerate(table.header):
        is_text = index < table.text_columns
        grid.add_column(Text(one_line(title)), justify="left" if is_text else "right")
    for row in table.rows:
        grid.add_row(*(Text(one_line(cell)) for cell in row))
    # A narrow terminal may break a cell between its words, but never cut a number short.
    needs = console.measure(grid, options=console.options.update_width(10**5))
    if not console.is_terminal or needs.minimum > console.width:
        console.width = needs.maximum
    console.print(one_line(table.title), style="bold", soft_wrap=True)
    if table.rows:
        console.print(grid)
    for note in table.notes:
        console.print(one_line(note), soft_wrap=True)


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
