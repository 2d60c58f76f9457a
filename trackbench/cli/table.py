"""The command that makes a paper's table."""

from typing import Any

import click

from trackbench.cli import options
from trackbench.cli.show import FILE, naming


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
@click.option("--quote", type=FILE, multiple=True, help="A CSV of scores from other papers.")
@click.option(
    "--baseline",
    metavar="TRACKER",
    help="Make an ablation: a column for each option, and the differences from this one.",
)
@naming
@click.option("--percent", is_flag=True, help="Print 0.691 as 69.1.")
@click.option("--intervals", is_flag=True, help="Add each score's 95% interval.")
@click.option("--caption", help="In place of the first sentence. The marks stay explained.")
@click.option("--label", help="For LaTeX. [default: tab: and the datasets' names]")
@options.table_format
@click.option("--output", type=FILE, help="Write a .tex, .md, .csv or .json file.")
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
