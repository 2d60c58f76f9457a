"""Fits the weights of DNF's confidence, by logistic regression on its cues.

    python experiments/dnf_confidence.py --data DATA

It tracks each `tuning` sequence, and the `otb` ones under the hardest occlusion. A
frame is positive if the target is in view and the followed box is on it. Runs weigh equally. OTB
gives a box while its target is hidden, so dnf_occlusions.py's labels say when that is, and those
few frames weigh more. The weights steer the runs that they are fitted on, so a second fit differs
a little from the first.
"""

from collections.abc import Iterator
from itertools import islice

import click
import cv2
import numpy as np
from dnf_experiments import TUNING
from dnf_occlusions import hidden_frames
from scipy.optimize import minimize
from scipy.special import log_expit
from splits import GROUPS

from trackbench import Box, Sequence, TrackbenchError, load_dataset
from trackbench.regions import overlap
from trackbench.scoring.frames import OFF_TARGET
from trackbench_dnf import DnfTracker
from trackbench_dnf.redetection.confidence import WEIGHTS, Cues

HIDDEN_WEIGHT = 10


def sequences(data: str | None) -> Iterator[Sequence]:
    for dataset, names in TUNING.items():
        yield from map(load_dataset(dataset, data).load, names.split())
    stressed = load_dataset("otb100@stress", data)
    for name in GROUPS["otb"]["otb100"].split():
        yield stressed.load(f"{name}@occlusion-3")


def signed_cues(sequence: Sequence, length: int | None) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's cues, negated in the negative frames, and its weight."""
    tracker, frames = DnfTracker(), islice(sequence.frames.stream(), length)
    tracker.init(next(frames), Box(*sequence.boxes[0]))
    cues, boxes = [], []
    for frame in frames:
        tracker.update(frame)
        cues.append(tracker.confidence_model.cues)
        boxes.append(tracker.short_term.pose.box)
    later = slice(1, len(boxes) + 1)
    on_target = overlap(np.array(boxes), sequence.boxes[later]) > OFF_TARGET
    hidden, visible = (flags[later] for flags in hidden_frames(sequence))
    signs = np.where(on_target & sequence.annotated[later] & visible, 1, -1)
    return signs[:, None] * cues, (visible + HIDDEN_WEIGHT * hidden) / len(cues)


@click.command(help=__doc__)
@click.option("--data", help="The data root.")
@click.option("--frames", "length", type=click.IntRange(2), help="Default: whole sequences.")
def main(data: str | None, length: int | None) -> None:
    cv2.setNumThreads(1)
    try:
        runs = [signed_cues(sequence, length) for sequence in sequences(data)]
    except TrackbenchError as error:
        raise click.ClickException(str(error)) from None

    def log_loss(weights: np.ndarray) -> float:
        return -float(np.mean([log_expit(cues @ weights) @ shares for cues, shares in runs]))

    fit = minimize(log_loss, np.zeros(len(WEIGHTS)))
    print(f"In use: {WEIGHTS}, log loss {log_loss(np.array(WEIGHTS)):.3f}")
    print(f"Fitted: {Cues(*fit.x.round(1).tolist())}, log loss {fit.fun:.3f}")


if __name__ == "__main__":
    main()
