"""What each of DNF's additions is worth, in success AUC on the `tuning` sequences.

    python experiments/dnf_ablation.py --data DATA [CHANGE ...]

A change is NAME=VALUE[,...], for any of `DnfParameters`. Each sequence is tracked twice with each
seed: with a random half of the changes, and with the other half. A regression on the differences
then measures every change on every run, at the cost of testing one. So a change's effect is its
mean with the others made or not. With a single change, this is a paired test against the defaults.
"""

from itertools import compress, islice
from json import loads

import click
import cv2
import numpy as np
from dnf_experiments import TUNING
from splits import OVERLAPS

from trackbench import Box, Sequence, TrackbenchError, load_dataset
from trackbench.regions import overlap
from trackbench_dnf import DnfParameters, DnfTracker
from trackbench_dnf.region import Pose

CHANGES = (
    "steady_light=false",
    "colour_cell=false",
    "centrality=0",
    "augmentations=0",
    "outlier_share=0",
    "motion_prior=0",
    "edge_rate=0",
    "size_rate=0,shape_rate=0",
    "size_return=0",
    "aspect_return=0",
    "prefer_nearby=false",
    "filter_penalty=1e9",
)


def changed(changes: list[str], seed: int) -> DnfTracker:
    settings = (setting.split("=") for change in changes for setting in change.split(","))
    return DnfTracker(DnfParameters(**{name: loads(value) for name, value in settings}), seed=seed)


def success_aucs(
    trackers: list[DnfTracker], sequence: Sequence, length: int | None, looseness: float
) -> np.ndarray:
    """One for each tracker. They share the frames, which are decoded once."""
    frames = islice(sequence.frames.stream(), length)
    first, box = next(frames), Pose.of(Box(*sequence.boxes[0])).scaled(looseness, looseness).box
    for tracker in trackers:
        tracker.init(first, box)
    boxes = np.array([[t.update(frame).box or [np.nan] * 4 for t in trackers] for frame in frames])
    later = slice(1, len(boxes) + 1)
    overlaps = np.array([overlap(run, sequence.boxes[later]) for run in boxes.swapaxes(0, 1)])
    return (overlaps[:, sequence.annotated[later], None] > OVERLAPS).mean(axis=(1, 2))


@click.command(help=__doc__)
@click.argument("changes", nargs=-1)
@click.option("--data", help="The data root.")
@click.option("--frames", "length", type=click.IntRange(2), help="Default: whole sequences.")
@click.option("--repeats", type=click.IntRange(1), default=3, show_default=True, help="Seeds.")
@click.option("--looseness", default=1.0, help="The first box's side over the true one's.")
def main(
    changes: tuple[str, ...], data: str | None, length: int | None, repeats: int, looseness: float
) -> None:
    cv2.setNumThreads(1)
    changes, rng = changes or CHANGES, np.random.default_rng(0)
    designs, differences = [], []
    try:
        for dataset, names in TUNING.items():
            for sequence in map(load_dataset(dataset, data).load, names.split()):
                halves = rng.random((repeats, len(changes))) < 0.5
                trackers = [
                    changed(list(compress(changes, made)), seed)
                    for seed, half in enumerate(halves)
                    for made in (half, ~half)
                ]
                aucs = success_aucs(trackers, sequence, length, looseness)
                designs.append(np.where(halves, 1, -1))
                differences.append(aucs[::2] - aucs[1::2])
    except TrackbenchError as error:
        raise click.ClickException(str(error)) from None

    def effects(sequences: np.ndarray) -> np.ndarray:
        design = np.array(designs)[sequences].reshape(-1, len(changes))
        return np.linalg.lstsq(design, np.array(differences)[sequences].ravel())[0]

    draws = rng.integers(len(designs), size=(2000, len(designs)))
    lows, highs = np.quantile([effects(draw) for draw in draws], [0.025, 0.975], axis=0)
    for row in zip(changes, effects(np.arange(len(designs))), lows, highs, strict=True):
        print("{}: {:+.3f} [{:+.3f}, {:+.3f}]".format(*row))


if __name__ == "__main__":
    main()
