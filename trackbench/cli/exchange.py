"""The commands that bring results and data in, and send results out."""

from pathlib import Path
from typing import Any

import click

from trackbench.cli import options
from trackbench.errors import TrackbenchError


@click.command("import")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--dataset", required=True, metavar="NAME", help=options.DATASET_HELP)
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
    from trackbench.results.selection import stored_runs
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
            scored = evaluate(place, stored_runs(place, summary.trackers), [], None)
        print_scores(scored, None, "table")
    fail_on(summary.problems)


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--dataset", required=True, metavar="NAME", help=options.DATASET_HELP)
@click.option(
    "--format",
    "layout",
    type=click.Choice(["got10k", "pysot", "pytracking", "otb", "vot", "davis"]),
    default="got10k",
    show_default=True,
)
@options.together(options.trackers, options.data, options.results)
@click.option("--overwrite", is_flag=True, help="Replace files that are in the way.")
def export(
    folder: Path, layout: str, trackers: tuple[str, ...], overwrite: bool, **where: Any
) -> None:
    """Write stored results in another toolkit's layout."""
    from trackbench.datasets import require_sequences
    from trackbench.exchange import exporting
    from trackbench.results.selection import resolve_tracker
    from trackbench.results.store import Results

    place = Results(where["results"]).dataset(where["dataset"], where["data"])
    everyone = place.trackers()
    if not everyone:
        raise TrackbenchError(
            f"{place.folder} holds no results. Use `trackbench run` first, or pass --results."
        )
    require_sequences(place.dataset)
    chosen = [resolve_tracker(spelling, everyone) for spelling in trackers] or everyone
    for path in exporting.export(place, chosen, layout, folder, overwrite=overwrite):
        click.echo(path)


@click.command()
@click.argument("dataset")
@options.sequences
@click.option(
    "--from",
    "sources",
    multiple=True,
    metavar="URL_OR_PATH",
    help="A mirror, an archive, or a folder of archives, in place of the known addresses.",
)
@options.data
def fetch(
    dataset: str, sequences: tuple[str, ...], sources: tuple[str, ...], data: Path | None
) -> None:
    """Download OTB or a VOT edition. For other benchmarks, say how to get them."""
    from trackbench.datasets import open_dataset
    from trackbench.fetching.fetch import fetch_dataset

    found = open_dataset(dataset, data)
    if found.synthetic:
        click.echo(f"{found.name} is built in: there is nothing to fetch.")
        return
    found = fetch_dataset(found, list(sequences), sources)
    click.echo(f"{found.describe(len(found))} is in {found.folder}")
