"""The commands that read other toolkits' results, and write ours for them."""

from pathlib import Path
from typing import Any

import click

from trackbench.cli import options


@click.command("import")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@options.dataset
@click.option(
    "--tracker",
    metavar="NAME",
    help="The result's name; where PATH holds several trackers, the one to import.",
)
@options.together(options.data, options.results)
@click.option("--overwrite", is_flag=True, help="Replace all results of the same name.")
def import_(path: Path, dataset: str, tracker: str | None, overwrite: bool, **where: Any) -> None:
    """Read published results from a folder or a zip, and print their scores.

    They may be OTB's .mat files, VOT's files, DAVIS's PNGs, or text from got10k, pysot,
    pytracking or PROST.
    """
    from trackbench.cli.printing import fail_on, print_scores
    from trackbench.datasets import require_sequences
    from trackbench.evaluation.finding import evaluate
    from trackbench.exchange.importing import FreshResults, import_results
    from trackbench.results.store import Results
    from trackbench.tasks.scorefile import write_scores

    place = FreshResults(Results(where["results"]).dataset(dataset, where["data"]))
    require_sequences(place.dataset)
    summary = import_results(path, place, tracker, overwrite=overwrite)
    if summary.trackers and not place.dataset.rules.withheld:
        scored = write_scores(place)
        is_just_these = all(
            each.dataset is place.dataset and set(each.entrants) == set(summary.trackers)
            for each in scored
        )
        if not (scored and is_just_these):
            scored = evaluate(place, summary.trackers, [], None)
        print_scores(scored, None, "table")
    fail_on(summary.problems)


@click.command()
@click.argument("target", metavar="DIR", type=options.FOLDER)
@options.dataset
@click.option(
    "--format",
    "layout",
    type=click.Choice(["got10k", "pysot", "pytracking", "otb", "vot", "davis"]),
    default="got10k",
    show_default=True,
)
@options.together(options.trackers, options.data, options.results)
@click.option("--overwrite", is_flag=True, help="Replace files that are in the way.")
def export(dataset: str, data: Path | None, results: Path | None, **chosen: Any) -> None:
    """Write stored results in another toolkit's layout."""
    from trackbench.exchange import exporting
    from trackbench.results.store import Results

    for path in exporting.export(Results(results).dataset(dataset, data), **chosen):
        click.echo(path)
