"""Rows as CSV, JSON and a DataFrame, and the paper's table that offers every form."""

import csv
import io
import json
import math
from typing import TYPE_CHECKING, Any

from trackbench.reporting.content.rows import Row, columns_of
from trackbench.reporting.render.latex import as_latex
from trackbench.reporting.render.markdown import as_markdown
from trackbench.reporting.table import Table

if TYPE_CHECKING:
    import pandas as pd


def as_csv(rows: list[Row]) -> str:
    """Numbers have six decimals, and a missing one is empty."""
    columns = columns_of(rows)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_csv_cell, columns))
    writer.writerows([_csv_cell(row.get(column)) for column in columns] for row in rows)
    return text.getvalue()


def as_json(rows: list[Row]) -> str:
    """Numbers have six decimals, and a missing one is null."""
    columns = columns_of(rows)
    plain = [{column: _json_value(row.get(column)) for column in columns} for row in rows]
    return json.dumps(plain, indent=1) + "\n"


def as_data_frame(rows: list[Row]) -> "pd.DataFrame":
    """A missing number is NaN."""
    import pandas as pd  # the commands start faster without it

    return pd.DataFrame(rows, columns=columns_of(rows))


class PaperTable:
    """`latex`, `markdown`, `csv` and `json` are its text, and `frame` has its numbers."""

    def __init__(self, table: Table, rows: list[Row]) -> None:
        self.table, self.rows = table, rows
        self.latex, self.markdown = as_latex(table), as_markdown(table)
        self.csv, self.json = as_csv(rows), as_json(rows)

    @property
    def frame(self) -> "pd.DataFrame":
        return as_data_frame(self.rows)

    def __repr__(self) -> str:
        return self.markdown

    _repr_markdown_ = __repr__


def _json_value(value: Any) -> Any:
    if isinstance(value, float):
        return round(value, 6) if math.isfinite(value) else None
    return value


def _csv_cell(value: Any) -> Any:
    if isinstance(value, float):
        return f"{value:.6f}" if math.isfinite(value) else ""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"  # or a spreadsheet would run it as a formula
    return value
