"""The commands that run trackers on datasets."""

from pathlib import Path
from typing import Any

import click

from trackbench.cli import options


@click.command()
@click.option(
    "--tracker", "specs", multiple=True, required=True, metavar="SPEC", help=options.SPEC_HELP
)
@click.option(
    "--dataset",
    "datasets",
    multiple=True,
    required=True,
    metavar="NAME",
    help=f"{options.DATASET_HELP} Repeatable.",
)
@options.sequences
@click.option("--name", "names", multiple=True, help="Store each --tracker under this name.")
@click.option(
    "--grid",
    multiple=True,
    metavar="OPTION=A,B",
    help="Run each tracker with each of these values. Repeat it for every combination.",
)
@options.together(options.data, options.results, options.run_settings, options.scores)
@click.option(
    "--debug", is_flag=True, help="Run in this process, unguarded, so that breakpoint() works."
)
def run(
    specs: tuple[str, ...],
    datasets: tuple[str, ...],
    sequences: tuple[str, ...],
    names: tuple[str, ...],
    grid: tuple[str, ...],
    data: Path | None,
    results: Path | None,
    by: str | None,
    form: str,
    floors: tuple[str, ...],
    baseline: str | None,
    max_drop: float | None,
    **settings: Any,
) -> None:
    """Track, store the boxes, and print the scores.

    The same command again finishes what is missing or failed, and repeats nothing else.
    """
    from trackbench.cli.printing import fail_on, print_scores, print_verdicts
    from trackbench.evaluation.gates import Gates
    from trackbench.results.store import Results
    from trackbench.running.settings import RunSettings, named_trackers
    from trackbench.tasks.run import benchmark, places_of

    chosen = RunSettings(**settings)
    trackers = named_trackers(specs, list(names), grid)
    gates = Gates.parse(floors, baseline, max_drop, list(trackers))
    places = places_of(Results(results), list(datasets), data, list(sequences))
    with benchmark(places, trackers, chosen, gates) as done:
        print_scores(done.evaluations, by, form)
    fail_on([*done.faults, *done.failures, *print_verdicts(done.verdicts)])


@click.command()
@click.option("--tracker", "spec", required=True, metavar="SPEC", help=options.SPEC_HELP)
@click.option("--dataset", required=True, metavar="NAME", help=options.DATASET_HELP)
@options.sequences
@click.option(
    "--search",
    "searches",
    multiple=True,
    metavar="OPTION[=LOW:HIGH|=A,B]",
    help="An option to search. Repeatable. [default: those with a declared range, or else all that "
    "the spec leaves free]",
)
@click.option("--trials", type=click.IntRange(1), default=30, show_default=True)
@click.option(
    "--holdout",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.5,
    show_default=True,
    help="The share of the videos that is kept for the test.",
)
@click.option("--test-dataset", metavar="NAME", help="Tune on all of --dataset, and test on this.")
@options.together(options.data, options.results, options.run_settings)
def tune(**choices: Any) -> None:
    """Search a tracker's options, and measure the gain on other sequences."""
    from trackbench.cli.printing import print_comparisons
    from trackbench.tasks.tune import tune

    spec, comparison = tune(**choices)
    if comparison is None:
        click.echo("No trial beat the untuned options, so the held-out sequences were not run.")
    else:
        click.echo("On the held-out sequences, which the search never saw:")
        print_comparisons([comparison], "table")
    click.echo(f"Best spec: {spec}")
