"""The commands that draw stored results."""

from pathlib import Path
from typing import Any

import click

from trackbench.cli import options

_appearance = options.together(
    click.option("--width", metavar="LENGTH", help="The printed size, such as 3.3in or 8.4cm."),
    options.naming,
    click.option(
        "--style", multiple=True, metavar="NAME|FILE", help="A matplotlib style. Repeatable."
    ),
)


@click.command()
@options.stored
@click.option(
    "--figure",
    "figures",
    multiple=True,
    metavar="NAME",
    help="Only this one: success, precision, speed, radar, success_OCC... Repeatable.",
)
@click.option(
    "--timelines/--no-timelines",
    default=None,
    help="A figure for each sequence. [default: for up to 10 sequences]",
)
@_appearance
@click.option("--height", metavar="LENGTH", help="[default: in proportion]")
@click.option("--bands/--no-bands", default=True, help="The 95% intervals. [default: bands]")
@click.option("--title", help="In place of the usual one. It may be empty.")
@click.option(
    "--output",
    type=Path,
    metavar="PATH",
    help="A folder; or one figure's .pdf, .png, .svg or .jpg, or its curves' .csv.",
)
def plot(
    figures: tuple[str, ...], timelines: bool | None, output: Path | None, **chosen: Any
) -> None:
    """Draw stored results, as PNG and PDF. With --sequence, only its timeline."""
    from trackbench.tasks.plot import write_plots

    for line in write_plots(_query(chosen), [*figures], output, timelines, **chosen):
        click.echo(line)


@click.command()
@click.argument("sequences", metavar="SEQUENCE...", nargs=-1, required=True)
@options.together(options.datasets, options.trackers, options.protocol)
@click.option(
    "--frame",
    "frames",
    multiple=True,
    metavar="[SEQUENCE:]NUMBER",
    help="A frame's number in the dataset. Repeatable. [default: where a tracker lost the target]",
)
@click.option("--count", default=5, help="Frames to pick. [default: 5]")
@click.option("--run", default=1, help="Which of the protocol's starts.")
@click.option("--repeat", default=1, help="Which of the seeds.")
@click.option(
    "--zoom/--no-zoom", default=None, help="A magnified inset. [default: for small targets]"
)
@_appearance
@click.option("--video", is_flag=True, help="Write a video in place of the strip.")
@click.option(
    "--output", type=options.FILE, help="A .png, .pdf, .jpg or .svg strip; an .mp4 or .avi video."
)
@options.together(options.data, options.results)
def show(video: bool, output: Path | None, **chosen: Any) -> None:
    """Draw each tracker's box or mask on a sequence's frames: a strip for each, or a video."""
    from trackbench.tasks.plot import look_of
    from trackbench.tasks.show import find_strips, write_strips

    moments = [chosen.pop(name) for name in ("frames", "count", "run", "repeat")]
    found, strips = find_strips(_query(chosen), *moments)
    click.echo(write_strips(found, strips, look_of(found, **chosen), output, video))


@click.command()
@options.stored
@click.option("--output", type=options.FILE, help="[default: report.html in the results folder]")
def report(datasets: tuple[str, ...], **chosen: Any) -> None:
    """Write one HTML file that holds everything and opens offline."""
    from trackbench.tasks import report as task

    click.echo(task.report(datasets, **chosen))


def _query(chosen: dict[str, Any]) -> Any:
    """Take the options that select results out of `chosen`."""
    from trackbench.evaluation.finding import Query

    names = "datasets", "trackers", "sequences", "protocol", "data", "results"
    return Query(**{name: chosen.pop(name) for name in names})
