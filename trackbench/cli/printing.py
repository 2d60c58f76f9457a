"""Printing scores in the chosen format, and ending with the right status."""

import click

from trackbench.errors import TrackbenchError
from trackbench.evaluation.comparison import Comparison
from trackbench.evaluation.evaluation import Evaluation
from trackbench.evaluation.gates import Verdict
from trackbench.messages import counted, note
from trackbench.reporting.framerows import frame_table
from trackbench.reporting.markup import as_latex, as_markdown, print_table
from trackbench.reporting.rows import Row, as_csv, as_json, comparison_row
from trackbench.reporting.tables import Table, comparison_table, ranking_table, score_tables
from trackbench.tasks.score import rows_of

_FOR_PROGRAMS = {"csv": as_csv, "json": as_json}


def print_scores(evaluations: list[Evaluation], by: str | None, form: str) -> None:
    if form in _FOR_PROGRAMS:
        notes = [remark for evaluation in evaluations for remark in evaluation.notes]
        print_rows(rows_of(evaluations, by), notes, form)
    elif by == "frame":
        print_tables([t for e in evaluations for t in (ranking_table(e), frame_table(e))], form)
    else:
        print_tables([table for each in evaluations for table in score_tables(each, by)], form)


def print_rows(rows: list[Row], notes: list[str], form: str) -> None:
    click.echo(_FOR_PROGRAMS[form](rows), nl=False)
    for remark in notes:
        note(remark)


def print_comparisons(comparisons: list[Comparison], form: str) -> None:
    if form in _FOR_PROGRAMS:
        click.echo(_FOR_PROGRAMS[form]([comparison_row(each) for each in comparisons]), nl=False)
    else:
        print_tables([comparison_table(each) for each in comparisons], form)


def print_tables(tables: list[Table], form: str = "table") -> None:
    for index, table in enumerate(tables):
        if index:
            click.echo()
        if form == "table":
            print_table(table)
        else:
            click.echo({"markdown": as_markdown, "latex": as_latex}[form](table), nl=False)


def fail_on(problems: list[str]) -> None:
    if problems:
        heading = [f"{len(problems)} problems:"] * (len(problems) > 1)
        raise TrackbenchError("\n\n".join([*heading, *problems]))


def print_verdicts(verdicts: list[Verdict]) -> list[str]:
    """Gives the problem to end on, if a gate failed."""
    for verdict in verdicts:
        note(str(verdict))
    failed = sum(not verdict.passed for verdict in verdicts)
    return [f"{failed} of {counted(len(verdicts), 'gate')} failed."] if failed else []
