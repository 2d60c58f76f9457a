"""How well DNF's LOST state matches the frames that hide the target.

    python experiments/dnf_occlusions.py --data DATA

hidden_lost is the share of hidden frames reported lost, and visible_lost that of visible frames.
Recovery counts the frames from the end of an occlusion to the first box that overlaps the truth
by more than 0.5; `never` counts the occlusions without one.
"""

import click
import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trackbench import Box, Estimate, Sequence, TrackbenchError, create_tracker, load_dataset
from trackbench.regions import overlap

# First and last image numbers at which about three quarters of the target or more is covered.
# OTB has no such labels: these are model-labelled, from crops around its ground truth.
HIDDEN = {
    "Jogging-1": [(69, 78)],
    "Jogging-2": [(50, 57)],
    "Girl2": [(109, 116), (1389, 1393)],
    "Lemming": [(337, 357)],
    "Liquor": [
        *[(504, 508), (725, 731), (771, 776), (1183, 1184), (1237, 1237), (1287, 1288)],
        *[(1319, 1320), (1354, 1356), (1504, 1505), (1517, 1518), (1607, 1608)],
    ],
    "Coke": [(38, 38), (188, 189), (254, 266)],
}
PARTLY_HIDDEN = 5  # frames on each side of a real occlusion, which count as neither

Flags = NDArray[np.bool_]


def track(spec: str, sequence: Sequence, seed: int) -> tuple[Flags, Flags]:
    """Which frames are reported lost, and which have a box on the target."""
    tracker = create_tracker(spec, seed=seed)
    boxes = sequence.boxes.copy()
    tracker.init(sequence.read_frame(0), Box(*boxes[0]))
    for index in range(1, len(sequence)):
        answer = tracker.update(sequence.read_frame(index))
        boxes[index] = (answer.box if isinstance(answer, Estimate) else answer) or np.nan
    return np.isnan(boxes[:, 0]), overlap(boxes, sequence.boxes) > 0.5


def measure(runs: list[tuple[Flags, Flags, Flags, Flags]]) -> dict[str, float]:
    """Pool runs, each given as its hidden, visible, lost and on-target frames."""
    delays = []
    for hidden, _, _, on_target in runs:
        for back in np.flatnonzero(hidden[:-1] & ~hidden[1:]) + 1:
            delays.append(on_target[back:].argmax() if on_target[back:].any() else np.nan)
    hidden, visible, lost, _ = np.hstack(runs)
    recovery = pd.Series(delays, dtype=float)
    return {
        "hidden_lost": lost[hidden].mean(),
        "visible_lost": lost[visible].mean(),
        "median_recovery": recovery.median(),
        "longest_recovery": recovery.max(),
        "never": recovery.isna().sum(),
    }


def hidden_frames(sequence: Sequence) -> tuple[Flags, Flags]:
    """Which frames are labelled hidden, and which are well clear of those."""
    numbers = sequence.first_number + np.arange(len(sequence))
    gaps = [
        np.maximum(first - numbers, numbers - last) for first, last in HIDDEN.get(sequence.name, [])
    ]
    distance = np.min([np.full(len(numbers), np.inf), *gaps], axis=0)
    return distance <= 0, distance > PARTLY_HIDDEN


def labelled_sequences(data: str | None) -> list[tuple[Sequence, Flags, Flags]]:
    """Each sequence with its hidden and its visible frames."""
    labelled = [
        (each, *hidden_frames(each)) for each in map(load_dataset("otb100", data).load, HIDDEN)
    ]
    vanish = load_dataset("demo")["vanish"]
    return [*labelled, (vanish, ~vanish.annotated, vanish.annotated)]


@click.command(help=__doc__)
@click.option("--tracker", "spec", default="dnf", show_default=True)
@click.option("--data", help="The data root.")
@click.option("--repeats", type=click.IntRange(1), default=3, show_default=True, help="Seeds.")
def main(spec: str, data: str | None, repeats: int) -> None:
    cv2.setNumThreads(1)
    try:
        runs = {
            sequence.name: [(hidden, visible, *track(spec, sequence, s)) for s in range(repeats)]
            for sequence, hidden, visible in labelled_sequences(data)
        }
    except TrackbenchError as error:
        raise click.ClickException(str(error)) from None
    runs["all real"] = [run for name in HIDDEN for run in runs[name]]
    table = pd.DataFrame({name: measure(pooled) for name, pooled in runs.items()}).T
    print(table.to_string(float_format="{:.3g}".format))


if __name__ == "__main__":
    main()
