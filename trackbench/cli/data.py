"""The commands that get a dataset ready: fetch, label and check."""

import shlex
from pathlib import Path

import click

from trackbench.cli import options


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


@click.command()
@click.option("--dataset", required=True, metavar="DIR", help="Your own folder of videos.")
@click.option(
    "--frames",
    type=click.IntRange(1, 1000),
    default=10,
    show_default=True,
    help="How many evenly spaced frames of each target to label, after its first.",
)
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="[default: a free one]")
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
def label(dataset: str, frames: int, port: int, no_browser: bool) -> None:
    """Draw a few boxes on your own videos, in the browser. Each is saved at once."""
    from trackbench.labelling.server import labelling_server

    labelling_server(dataset, frames, port).serve(open_browser=not no_browser)
    click.echo(f"Next: trackbench run --tracker ant --tracker dnf --dataset {shlex.quote(dataset)}")


@click.command()
@options.together(options.required_datasets, options.sequences, options.data, options.results)
def check(
    datasets: tuple[str, ...], sequences: tuple[str, ...], data: Path | None, results: Path | None
) -> None:
    """Read a dataset as `run` would, list every problem, and draw its boxes and masks."""
    from trackbench.datasets import require_sequences
    from trackbench.messages import counted, one_line
    from trackbench.results.store import Results
    from trackbench.tasks.check import check_sequences

    has_failed = False
    for spec in datasets:
        place = Results(results).dataset(spec, data, prefer_frames=True)
        dataset, pictures = require_sequences(place.dataset), place.folder / "plots" / "check"
        checked = check_sequences(dataset, dataset.select(sequences), pictures)
        lines = [f"Note: {remark}" for remark in dataset.remarks()]
        for each in checked:
            lines.append(f"{each.name}: {each.summary or 'cannot be read'}")
            lines += [f"  Problem: {problem}" for problem in each.problems]
            lines += [f"  Note: {remark}" for remark in each.remarks]
        problems = sum(len(each.problems) for each in checked)
        lines.append(f"{dataset.describe(len(checked))}: {counted(problems, 'problem')}.")
        if any(each.picture for each in checked):
            lines.append(f"See that the boxes fit in {pictures}")
        click.echo("\n".join(map(one_line, lines)))
        has_failed = has_failed or problems > 0
    if has_failed:
        raise click.exceptions.Exit(1)
