"""The command for the user's own video."""

import math
import re
import sys
from contextlib import ExitStack, closing, redirect_stdout
from pathlib import Path

import click

from trackbench.cli import options
from trackbench.errors import TrackbenchError

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("video", type=click.Path(path_type=Path))
@click.option(
    "--tracker", "spec", default="ant", show_default=True, metavar="SPEC", help=options.SPEC_HELP
)
@click.option("--box", metavar="X,Y,W,H", help="0-based. [default: drag one in a window]")
@click.option("--csv", "table", type=_FILE, help="Write the boxes here. [default: standard output]")
@click.option("--output", type=_FILE, help="Also write a video with the box drawn.")
@options.together(options.seed, options.device)
def track(
    video: Path,
    spec: str,
    box: str | None,
    table: Path | None,
    output: Path | None,
    seed: int,
    device: str,
) -> None:
    """Follow one target through a video file or a folder of images."""
    from trackbench.io.drawing import check_video_name
    from trackbench.io.frames import VideoFile
    from trackbench.loading.registry import create_tracker, own_traceback
    from trackbench.messages import note, progress_bars
    from trackbench.tasks.track import Position, first_box, open_video, positions

    frames = open_video(video, [path for path in (table, output) if path])
    if output:
        check_video_name(output)
    if box is None:
        from trackbench.cli.picker import pick_box

        box = ",".join(map(str, pick_box(frames.read(0))))
        note(f"Tracking --box {box}")
    first = first_box(re.split(r"[,;\s]+", box.strip(" ()[]")), frames.read(0))
    try:
        with redirect_stdout(sys.stderr):
            tracker = create_tracker(spec, seed=seed, device=device)
    except TrackbenchError:
        raise
    except Exception as error:
        raise TrackbenchError(f"{spec} cannot start:\n{own_traceback(error)}") from error
    note(f"{spec} runs on {tracker.device}.")

    length = frames.stated_length if isinstance(frames, VideoFile) else len(frames)
    with ExitStack() as stack:
        if table:
            table.parent.mkdir(parents=True, exist_ok=True)
        file = stack.enter_context(table.open("w", encoding="utf-8")) if table else sys.stdout
        rows = stack.enter_context(closing(positions(frames, tracker, first, output)))
        # On a terminal, the rows themselves show the progress.
        bars = None if file.isatty() else stack.enter_context(progress_bars())
        print(*Position._fields, sep=",", file=file)
        for row in bars.track(rows, length or None, description=video.name) if bars else rows:
            confidence = "" if math.isnan(row.confidence) else f"{row.confidence:.4g}"
            corner_and_size = (f"{value:.2f}" for value in row[1:5])
            print(row.frame, *corner_and_size, confidence, int(row.lost), sep=",", file=file)
