"""Drawing stored boxes on their frames."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from matplotlib.figure import Figure

from trackbench.arguments import Count, Folder, Names, as_list, checked
from trackbench.errors import TrackbenchError, UsageError
from trackbench.evaluation.evaluation import Evaluation
from trackbench.evaluation.finding import Query, find_one_evaluation
from trackbench.io.files import safe_name
from trackbench.reporting.content.traces import TracedRun
from trackbench.reporting.render.figures.canvas import PICTURES, save
from trackbench.reporting.render.figures.pictures import Strip, strip_figure, write_video
from trackbench.reporting.render.figures.style import Look
from trackbench.tasks.choices import Length, guard, plots_folder
from trackbench.tasks.plot import Sheets, look_of

_MOST_FRAMES = 120


@checked
def show(
    sequences: Names,
    dataset: Folder = None,
    *,
    trackers: Names = (),
    protocol: str | None = None,
    frames: int | str | Iterable[int | str] = (),
    count: int = 5,
    run: int = 1,
    repeat: int = 1,
    zoom: bool | None = None,
    width: Length = None,
    highlight: Names = (),
    rename: Mapping[str, str] | None = None,
    style: Sheets = (),
    output: Folder = None,
    data: Folder = None,
    results: Folder = None,
) -> Figure:
    """A matplotlib figure of each tracker's answer on some frames, with a row for each sequence.

    The arguments are the options of `trackbench show`. Each of `frames` is a number in the dataset,
    or SEQUENCE:NUMBER. Nothing is written without `output`, which names a picture or a video.
    """
    query = Query(dataset, trackers, sequences, protocol, data, results)
    found, strips = find_strips(query, as_list(frames), count, run, repeat)
    look = look_of(found, width, highlight, rename, style, zoom=zoom)
    if output:
        write_strips(found, strips, look, Path(output), video=False)
    with look.drawing():
        return strip_figure(strips, look)


@checked
def find_strips(
    query: Query, frames: Iterable[int | str], count: Count, run: Count, repeat: Count
) -> tuple[list[Evaluation], list[Strip]]:
    """Each sequence is looked up alone, so they may differ in dataset and in trackers."""
    if not query.sequences:
        raise UsageError("There is nothing to show: name a sequence.")
    found = [find_one_evaluation(replace(query, sequences=name)) for name in query.sequences]
    strips = []
    for evaluation, numbers in zip(found, _frame_numbers(frames, found), strict=True):
        if (sequence := evaluation.results.with_frames(name := evaluation.sequences[0])) is None:
            folder = evaluation.dataset.folder
            raise TrackbenchError(f"{folder} lacks {name}'s frames. Pass --data.")
        first, last = sequence.first_number, sequence.first_number + len(sequence) - 1
        if not all(first <= number <= last for number in numbers):
            raise UsageError(f"{name} has frames {first} to {last}.")
        traced = TracedRun.of(evaluation, sequence, run - 1, repeat - 1)
        strips.append((traced, [n - first for n in numbers] or traced.telling_frames(count)))
    if sum(len(indices) for _, indices in strips) > _MOST_FRAMES:
        raise UsageError(f"A figure holds at most {_MOST_FRAMES} frames. Write a video.")
    return found, strips


def write_strips(
    found: list[Evaluation], strips: list[Strip], look: Look, path: Path | None, video: bool
) -> Path:
    """Write a picture or a video, by default among the plots, and give its path."""
    name = safe_name("+".join(each.sequences[0] for each in found))
    path = path or plots_folder(found[0]) / "frames" / f"{name}.{'mp4' if video else 'png'}"
    guard([path], found, *look.files)
    if path.suffix.lower() in PICTURES and not video:
        with look.drawing():
            save(strip_figure(strips, look), path)
    elif len(strips) > 1:
        raise UsageError(f"Several sequences make a picture ({', '.join(PICTURES)}), not a video.")
    else:
        write_video(strips[0][0], look, path)
    return path


def _frame_numbers(frames: Iterable[int | str], evaluations: list[Evaluation]) -> list[list[int]]:
    """For each evaluation's one sequence."""
    numbers: list[list[int]] = [[] for _ in evaluations]
    for frame in frames:
        name, _, number = str(frame).rpartition(":")
        owners = [
            mine
            for mine, each in zip(numbers, evaluations, strict=True)
            if not name or each.dataset.match(name) in each.sequences
        ]
        if not (owners and number.strip().isdecimal()):
            raise UsageError(f"{frame!r} is not a frame's number, or a shown SEQUENCE:NUMBER.")
        for mine in owners:
            mine.append(int(number))
    return numbers
