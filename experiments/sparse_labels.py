"""How near the frames that `label` asks for come to labels on every frame.

python experiments/sparse_labels.py RESULTS --data ANNOTATIONS

RESULTS is a results folder into which trackers were imported for OTB100.
"""

import argparse
from itertools import combinations
from pathlib import Path

import numpy as np

import trackbench
from trackbench.io.boxfiles import read_boxes
from trackbench.labelling.clips import due_frames
from trackbench.regions import overlap

VIDEOS = 20
THRESHOLDS = np.linspace(0, 1, 21)


def success_by_frame(results: Path, data: Path) -> list[np.ndarray]:
    """For each sequence, trackers x frames. A row's mean is the success AUC."""
    trackers = sorted(path.parent for path in results.glob("otb100/*/Bolt.txt"))
    found = []
    for sequence in trackbench.load_dataset("otb100", data):
        runs = (read_boxes(folder / f"{sequence.name}.txt") for folder in trackers)
        overlaps = np.array([overlap(boxes, sequence.ground_truth) for boxes in runs])
        found.append((overlaps[:, sequence.annotated, None] > THRESHOLDS).mean(axis=2))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--data", type=Path, required=True)
    arguments = parser.parse_args()
    success = success_by_frame(arguments.results, arguments.data)
    dense = np.array([each[:, 1:].mean(axis=1) for each in success])
    pairs = np.array(list(combinations(range(dense.shape[1]), 2))).T
    random = np.random.default_rng(0)
    draws = np.array([random.choice(len(dense), VIDEOS, replace=False) for _ in range(1000)])

    def differences(scores: np.ndarray) -> np.ndarray:
        return (scores[:, pairs[0]] - scores[:, pairs[1]])[draws]

    print(f"{dense.shape[1]} trackers, {len(draws)} draws of {VIDEOS} of {len(dense)} targets")
    print("labels, bias of a score, RMS error of a difference, its interval against the dense one")
    for count in (3, 5, 10, 20):
        chosen = (each[:, due_frames([0], each.shape[1], count)] for each in success)
        sparse = np.array([each.mean(axis=1) for each in chosen])
        error = np.sqrt(np.mean(differences(sparse - dense).mean(axis=1) ** 2))
        width = differences(sparse).std(axis=1).mean() / differences(dense).std(axis=1).mean()
        print(f"{count}, {np.mean(sparse - dense):+.3f}, {error:.3f}, {width:.2f}")


if __name__ == "__main__":
    main()
