"""The commands that print stored results' scores."""

from typing import Any

import click

from trackbench.cli import options


@click.command()
@options.stored
@options.scores
def score(by: str | None, form: str, **chosen: Any) -> None:
    """Print the scores of stored results, with intervals and ties."""
    from trackbench.cli.printing import fail_on, print_scores, print_verdicts
    from trackbench.tasks.score import gated

    evaluations, verdicts = gated(**chosen)
    print_scores(evaluations, by, form)
    fail_on(print_verdicts(verdicts))


@click.command()
@click.argument("a")
@click.argument("b")
@click.option("--measure", help="A column of the CSV, such as precision_20. [default: the first]")
@options.together(options.datasets, options.sequences, options.protocol)
@options.together(options.data, options.results, options.table_format)
def compare(a: str, b: str, measure: str | None, form: str, **selection: Any) -> None:
    """Say whether tracker A is better than B, worse, or too close to tell, on each dataset."""
    from trackbench.cli.printing import print_comparisons
    from trackbench.evaluation.finding import find_comparisons

    print_comparisons(find_comparisons(options.query(trackers=(a, b), **selection), measure), form)
