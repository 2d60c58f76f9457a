"""The commands that print stored results' scores."""

from typing import Any

import click

from trackbench.cli import options


@click.command()
@options.stored
@options.scores
def score(
    by: str | None, form: str, floors: tuple[str, ...], baseline: str | None, **selection: Any
) -> None:
    """Print the scores of stored results, with intervals and ties."""
    from trackbench.cli.printing import fail_on, print_scores
    from trackbench.evaluation.finding import find_evaluations
    from trackbench.evaluation.gates import below_floors, drops_from_baseline, parse_floors

    if baseline and selection["trackers"]:
        selection["trackers"] += (baseline,)
    evaluations = find_evaluations(options.query(**selection))
    names = [tracker.name for evaluation in evaluations for tracker in evaluation.trackers]
    problems = below_floors(evaluations, parse_floors(floors, list(dict.fromkeys(names))))
    if baseline:
        problems += drops_from_baseline(evaluations, baseline)
    print_scores(evaluations, by, form)
    fail_on(problems)


@click.command()
@click.argument("a")
@click.argument("b")
@click.option("--measure", help="A column of the CSV, such as precision_20. [default: the first]")
@options.together(options.datasets, options.sequences, options.protocol)
@options.together(options.data, options.results, options.table_format)
def compare(a: str, b: str, measure: str | None, form: str, **selection: Any) -> None:
    """Say whether tracker A is better than B, worse, or too close to tell."""
    from trackbench.cli.printing import print_comparison
    from trackbench.evaluation.finding import compare_stored

    print_comparison(compare_stored(options.query(trackers=(a, b), **selection), measure), form)
