"""The commands that print stored results: rankings, comparisons, a paper's table and causes."""

from typing import Any

import click

from trackbench.cli import options


@click.command()
@options.stored
@options.scores
def score(by: str | None, form: str, **chosen: Any) -> None:
    """Print the scores of stored results, with intervals and ties."""
    from trackbench.cli.printing import fail_on, print_scores
    from trackbench.tasks.score import gated

    evaluations, verdicts = gated(**chosen)
    print_scores(evaluations, by, form)
    fail_on([], verdicts)


@click.command()
@click.argument("a")
@click.argument("b")
@click.option("--measure", help="A column of the CSV, such as precision_20. [default: the first]")
@options.together(options.datasets, options.sequences, options.protocol)
@options.together(options.data, options.results, options.table_format)
def compare(a: str, b: str, measure: str | None, form: str, **selection: Any) -> None:
    """Say whether tracker A is better than B, worse, or too close to tell, on each dataset."""
    from trackbench.cli.printing import print_comparisons
    from trackbench.evaluation.finding import Query, find_comparisons

    print_comparisons(find_comparisons(Query(trackers=(a, b), **selection), measure), form)


@click.command()
@options.datasets
@click.option(
    "--measure",
    "measures",
    multiple=True,
    metavar="[DATASET:]NAME",
    help="A column of `score`'s CSV. Repeatable. [default: each benchmark's own]",
)
@options.together(options.trackers, options.sequences)
@click.option("--protocol", "protocols", multiple=True, metavar="NAME", help="Repeatable.")
@click.option(
    "--quote", type=options.FILE, multiple=True, help="A CSV of scores from other papers."
)
@click.option(
    "--baseline",
    metavar="TRACKER",
    help="Make an ablation: a column for each option, and the differences from this one.",
)
@options.naming
@click.option("--percent", is_flag=True, help="Print 0.691 as 69.1.")
@click.option("--intervals", is_flag=True, help="Add each score's 95% interval.")
@click.option("--caption", help="In place of the first sentence. The marks stay explained.")
@click.option("--label", help="For LaTeX. [default: tab: and the datasets' names]")
@options.table_format
@click.option("--output", type=options.FILE, help="Write a .tex, .md, .csv or .json file.")
@options.together(options.data, options.results)
def table(form: str, **chosen: Any) -> None:
    """Make a paper's table: trackers by benchmarks, or an ablation."""
    from trackbench.cli.printing import print_as
    from trackbench.tasks import table as task

    output = chosen["output"]
    if output and form not in ("table", task.FORMS.get(output.suffix.lower())):
        raise click.UsageError(f"{output} is not a name for {form}.")
    made = task.table(**chosen)
    if output:
        click.echo(output)
    else:
        print_as(form, [made.table], made.rows)


@click.command()
@options.stored
@click.option("--measure", help="Such as success_auc, ao or j. [default: the benchmark's]")
@click.option(
    "--by",
    type=click.Choice(["sequence", "event"]),
    help="Add each sequence's parts, or give the events alone.",
)
@click.option("--events", default=5, show_default=True, help="How many to list for each tracker.")
@options.table_format
def why(measure: str | None, by: str | None, events: int, form: str, **selection: Any) -> None:
    """Divide what stored results lack of a perfect score among its causes.

    For two trackers, say which cause makes the difference.
    """
    from trackbench.cli.printing import print_as
    from trackbench.evaluation.finding import Query
    from trackbench.reporting.content.why import EVENT_COLUMNS
    from trackbench.tasks.why import explain

    findings = explain(Query(**selection), measure, by, events)
    if form == "csv" and not findings.rows:  # there is no event, and so no table either
        click.echo(",".join(EVENT_COLUMNS))
        form = "table"
    print_as(form, *findings)
