"""The command for the user's own video."""

import sys
from collections.abc import Iterable
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path
from typing import Any

import click

from trackbench.cli import options


@click.command()
@click.argument("video")
@click.option(
    "--tracker", "spec", default="ant", show_default=True, metavar="SPEC", help=options.SPEC_HELP
)
@click.option(
    "--box",
    "boxes",
    multiple=True,
    metavar="X,Y,W,H",
    help="0-based. Repeat it for several targets. [default: drag them in the browser]",
)
@click.option(
    "--start",
    default="1",
    metavar="FRAME",
    help="Where the boxes are: a frame's number from 1, or a time such as 2.5s or 1:30.",
)
@click.option(
    "--csv", "table", type=options.FILE, help="Write the boxes here. [default: standard output]"
)
@click.option("--output", type=options.FILE, help="Also write a video with the answers drawn.")
@click.option(
    "--masks",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Also write each frame's masks as a palette PNG, into a new folder.",
)
@click.option("--fps", type=float, help="The rate of a folder of images. [default: 30]")
@click.option("--every-frame", is_flag=True, help="Drop no frames of a live source.")
@options.together(options.seed, options.device, options.threads, options.guards)
def track(
    video: str, spec: str, boxes: tuple[str, ...], start: str, every_frame: bool, **chosen: Any
) -> None:
    """Follow targets through a video, images, a camera or a stream.

    VIDEO is a file, a folder of images, a camera's number, a pipe (- for standard input) or a URL.
    """
    from trackbench.messages import progress_bars
    from trackbench.running.settings import RunSettings
    from trackbench.tasks.tracking.outputs import Outputs, written_table
    from trackbench.tasks.tracking.track import first_boxes, open_source, positions

    outputs = Outputs(chosen.pop("table"), chosen.pop("output"), chosen.pop("masks"))
    outputs.check(video, spec)
    source, settings = open_source(video, chosen.pop("fps")), RunSettings.of(chosen)
    found = positions(source, first_boxes(boxes), spec, outputs, start, every_frame, settings)
    with closing(found), ExitStack() as stack:
        # An earlier CSV is kept until there is something to put in its place.
        first = next(found)
        file = stack.enter_context(written_table(outputs.table)) if outputs.table else sys.stdout
        columns = first[0]._fields[: None if len(first) > 1 else -1]
        print(",".join(columns), file=file)
        frames: Iterable[Any] = chain([first], found)
        if not file.isatty():  # on a terminal, the rows themselves show the progress
            bars = stack.enter_context(progress_bars())
            frames = bars.track(frames, source.length, first[0].frame - 1, description=source.name)
        try:
            for targets in frames:
                lines = (position.as_csv(len(columns)) for position in targets)
                print(*lines, sep="\n", file=file, flush=True)
        except KeyboardInterrupt:
            if not source.is_live:
                raise
