"""What each of DNF's additions is worth: the defaults against one change at a time.

    python experiments/dnf_ablation.py --data DATA [--frames 60] [CHANGE ...]

Every variant tracks the first frames of each `tuning` sequence, with one seed, and each sequence
is decoded once. The score is the mean overlap, with 0 for a frame without a box.
"""

from itertools import islice

import click
import cv2
import numpy as np
from dnf_experiments import TUNING
from splits import against, with_interval

from trackbench import Box, Frame, Sequence, TrackbenchError, create_tracker, load_dataset
from trackbench.geometry import overlap
from trackbench.scoring.statistics import Score

CHANGES = (
    "parts=false,scale=false",
    "boosted_cells=false",
    "scale=false",
    "motion=false",
    "colour_cell=false",
    "keep_recent=false",
    "prefer_nearby=false",
    "motion_prior=0",
    "outlier_share=0",
)


def mean_overlap(spec: str, sequence: Sequence, frames: list[Frame]) -> float:
    tracker, truth = create_tracker(spec), sequence.boxes[1 : len(frames)]
    tracker.init(frames[0], Box(*sequence.boxes[0]))
    boxes = np.array([tracker.update(frame).box or [np.nan] * 4 for frame in frames[1:]])
    return float(np.nan_to_num(overlap(boxes, truth))[sequence.annotated[1 : len(frames)]].mean())


@click.command(help=__doc__)
@click.argument("changes", nargs=-1)
@click.option("--data", help="The data root.")
@click.option("--frames", "length", type=click.IntRange(2), default=60, show_default=True)
def main(changes: tuple[str, ...], data: str | None, length: int) -> None:
    cv2.setNumThreads(1)
    specs = ["dnf", *(f"dnf,{change}" for change in changes or CHANGES)]
    rows, videos = [], []
    try:
        for dataset, names in TUNING.items():
            for sequence in map(load_dataset(dataset, data).load, names.split()):
                frames = list(islice(sequence.frames.stream(), length))
                rows.append([mean_overlap(spec, sequence, frames) for spec in specs])
                videos.append(f"{dataset}/{sequence.video or sequence.name}")
    except TrackbenchError as error:
        raise click.ClickException(str(error)) from None
    by_video = np.unique(videos, return_inverse=True)[1]
    defaults, *others = (Score.mean_of(row[:, None], videos=by_video) for row in np.array(rows).T)
    print(f"dnf: {with_interval(defaults)}")
    for spec, score in zip(specs[1:], others, strict=True):
        print(f"{spec}: {against(score, defaults)}")


if __name__ == "__main__":
    main()
