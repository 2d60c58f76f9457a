"""Printing scores in the chosen format, and ending with the right status."""

from collections.abc import Callable, Collection, Iterable
from pathlib import Path

import click

from trackbench.errors import TrackbenchError
from trackbench.evaluation.comparison import Comparison
from trackbench.evaluation.evaluation import Evaluation
from trackbench.evaluation.gates import Verdict
from trackbench.messages import counted, note
from trackbench.reporting.content import scores
from trackbench.reporting.content.events import partings_table
from trackbench.reporting.content.rows import Row, comparison_row, score_rows
from trackbench.reporting.render.latex import as_latex
from trackbench.reporting.render.markdown import as_markdown
from trackbench.reporting.render.terminal import print_table
from trackbench.reporting.render.text import as_csv, as_json
from trackbench.reporting.table import Note, Table

_BREAKDOWNS = {
    "sequence": scores.sequence_table,
    "attribute": scores.attribute_table,
    "frame": scores.frame_table,
}


def print_as(
    form: str,
    tables: Iterable[Table | None],
    rows: Iterable[Row],
    notes: Iterable[Note] = (),
    figures: Iterable[Path] = (),
) -> None:
    """The tables, or for CSV and JSON the rows and their notes; and then where the figures are."""
    if form in ("csv", "json"):
        click.echo((as_csv if form == "csv" else as_json)(list(rows)), nl=False)
        for remark in notes:
            note(remark.text)
    else:
        for index, table in enumerate([each for each in tables if each]):
            if index:
                click.echo()
            if form == "table":
                print_table(table)
            else:
                click.echo((as_latex if form == "latex" else as_markdown)(table), nl=False)
    for path in figures:
        note(f"The figure is {path}")


def print_scores(evaluations: list[Evaluation], by: str | None, form: str) -> None:
    makers: list[Callable[[Evaluation], Table | None]]
    makers = [scores.ranking_table, *([_BREAKDOWNS[by]] if by else []), partings_table]
    tables = (make(each) for each in evaluations for make in makers)
    rows = (row for each in evaluations for row in score_rows(each, by))
    print_as(form, tables, rows, [remark for e in evaluations for remark in scores.caveats(e)])


def print_comparisons(comparisons: list[Comparison], form: str) -> None:
    print_as(form, map(scores.comparison_table, comparisons), map(comparison_row, comparisons))


def fail_on(problems: list[str], verdicts: Collection[Verdict] = ()) -> None:
    """Print what the gates say, and raise if there is a problem or a gate failed."""
    for verdict in verdicts:
        note(str(verdict))
    if failed := sum(not verdict.passed for verdict in verdicts):
        problems = [*problems, f"{failed} of {counted(len(verdicts), 'gate')} failed."]
    if problems:
        heading = [f"{len(problems)} problems:"] if len(problems) > 1 else []
        raise TrackbenchError("\n\n".join([*heading, *problems]))
