"""The commands that say why a tracker fails."""

from typing import Any

import click

from trackbench.cli import options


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
    from trackbench.reporting.content.why import EVENT_COLUMNS
    from trackbench.tasks.why import explain

    findings = explain(options.query(**selection), measure, by, events)
    if form == "csv" and not findings.rows:  # there is no event, and so no table either
        click.echo(",".join(EVENT_COLUMNS))
        form = "table"
    print_as(form, *findings)


@click.command()
@click.option(
    "--tracker", "specs", multiple=True, required=True, metavar="SPEC", help=options.SPEC_HELP
)
@click.option("--dataset", required=True, metavar="NAME", help=options.DATASET_HELP)
@options.sequences
@click.option(
    "--attribute",
    "attributes",
    multiple=True,
    metavar="NAME",
    help="Only this stress, such as occlusion, or occlusion-3 for one level. Repeatable.",
)
@click.option("--frames", default=100, show_default=True, help="In each clip. 0 takes them all.")
@click.option("--name", "names", multiple=True, help="Store each --tracker under this name.")
@options.together(options.data, options.results, options.run_settings, options.table_format)
def stress(
    specs: tuple[str, ...], attributes: tuple[str, ...], frames: int, form: str, **chosen: Any
) -> None:
    """Track short clips with one thing changed at a time, and print what each change costs.

    The stresses are motion_change, camera_motion, illum_change, occlusion and size_change, each
    at three levels. The other commands take the stored runs as --dataset NAME@stress.
    """
    from trackbench.cli.printing import fail_on, print_as
    from trackbench.running.settings import RunSettings, named_trackers
    from trackbench.tasks.stress import run_stresses

    where = {name: chosen.pop(name) for name in ("sequences", "data", "results")}
    query = options.query(datasets=(chosen.pop("dataset"),), **where)
    trackers, settings = named_trackers(specs, list(chosen.pop("names"))), RunSettings(**chosen)
    findings, failures, faults = run_stresses(query, [*attributes], frames, trackers, settings)
    print_as(form, *findings)
    fail_on(faults + failures)
