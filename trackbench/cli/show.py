"""The commands that draw stored results."""

from pathlib import Path
from typing import Any

import click

from trackbench.cli import options
from trackbench.cli.report import report as report
from trackbench.errors import TrackbenchError, UsageError

_FILE = click.Path(dir_okay=False, path_type=Path)
_PICTURES = (".png", ".pdf", ".jpg", ".svg")


@click.command()
@options.stored
@click.option("--no-timelines", is_flag=True, help="Leave out the figure for each sequence.")
def plot(no_timelines: bool, **selection: Any) -> None:
    """Draw stored results, as PNG and PDF. With --sequence, only its timeline."""
    from trackbench.evaluation.finding import find_evaluations
    from trackbench.messages import counted, note
    from trackbench.reporting.plotfiles import plots_folder, write_plots

    for evaluation in find_evaluations(options.query(**selection)):
        overall = no_timelines or not selection["sequences"]
        paths = write_plots(evaluation, overall=overall, timelines=not no_timelines)
        for remark in evaluation.notes * overall:
            note(remark)
        where = paths[0] if len(paths) == 1 else plots_folder(evaluation)
        click.echo(f"{evaluation.title}: {counted(len(paths), 'figure')} in {where}")


@click.command()
@click.argument("sequence")
@options.together(options.datasets, options.trackers, options.protocol)
@click.option(
    "--frame",
    "numbers",
    type=int,
    multiple=True,
    help="A frame's number in the dataset. Repeatable. [default: where a tracker lost the target]",
)
@click.option("--count", type=click.IntRange(1, 60), default=5, help="Frames to pick. [default: 5]")
@click.option("--video", is_flag=True, help="Write a video in place of the strip.")
@click.option(
    "--output", type=_FILE, help="A .png, .pdf, .jpg or .svg strip; an .mp4 or .avi video."
)
@options.together(options.data, options.results)
def show(
    sequence: str,
    numbers: tuple[int, ...],
    count: int,
    video: bool,
    output: Path | None,
    **selection: Any,
) -> None:
    """Draw each tracker's box on a sequence's frames: a strip, or a video."""
    from trackbench.evaluation.finding import find_one_evaluation
    from trackbench.io.files import safe_name
    from trackbench.reporting.pictures import strip_figure, write_video
    from trackbench.reporting.plotfiles import plots_folder
    from trackbench.reporting.style import drawing, save, styles_for
    from trackbench.reporting.traces import telling_frames, traces_of

    evaluation = find_one_evaluation(options.query(sequences=(sequence,), **selection))
    name = evaluation.sequences[0]
    found = evaluation.results.with_frames(name)
    if found is None:
        raise TrackbenchError(f"{evaluation.dataset.folder} lacks {name}'s frames. Pass --data.")
    traces = traces_of(evaluation, found)
    styles = styles_for(evaluation.results.root, (trace.tracker for trace in traces))
    default = plots_folder(evaluation) / "frames" / f"{safe_name(name)}.{'mp4' if video else 'png'}"
    output = output or default
    if video or output.suffix.lower() not in _PICTURES:
        write_video(found, traces, styles, output)
    else:
        first, last = found.first_number, found.first_number + len(found) - 1
        if not all(first <= number <= last for number in numbers):
            raise UsageError(f"{name} has frames {first} to {last}.")
        indices = [number - first for number in numbers] or telling_frames(traces, count)
        with drawing():
            save(strip_figure(found, traces, styles, indices), output)
    click.echo(output)
