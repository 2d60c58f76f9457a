"""What making a stressed frame costs, as a multiple of decoding it. CPU time, on one thread.

python benchmarks/stress_frames.py DATA otb100/Crossing otb100/Coke uav123_10fps/boat5
"""

import os
import sys
import time

import cv2

from trackbench import Sequence
from trackbench.datasets import open_dataset
from trackbench.datasets.stress.dataset import UNSTRESSED, StressedSet
from trackbench.running.workers.supervisor import _KEEP_FREED_MEMORY

ROUNDS = 5


def cpu_seconds(sequence: Sequence, start: int, indices: list[int]) -> float:
    began = time.process_time()
    for index in indices:
        sequence.frames.read(start + index)
    return time.process_time() - began


def main(data: str, *targets: str) -> None:
    cv2.setNumThreads(1)
    for target in targets:
        name, _, clip = target.rpartition("/")
        dataset = open_dataset(f"{name}@stress", data)
        assert isinstance(dataset, StressedSet)
        source, control = dataset.base.load(clip), dataset.load(UNSTRESSED.of(clip))
        start = control.first_number - source.first_number
        print(f"{target}, {control.frame_size}: decoding, and making over decoding")
        for condition in (each for each in dataset.conditions if each.level == 3):
            stressed = dataset.load(condition.of(clip))
            frames, sources = (
                list(range(len(stressed))),
                dataset.clip_frames(stressed.name).tolist(),
            )
            rounds = [
                (cpu_seconds(source, start, sources), cpu_seconds(stressed, 0, frames))
                for _ in range(ROUNDS)
            ]
            decoding, both = map(min, zip(*rounds, strict=True))
            each = 1000 * decoding / len(frames)
            print(f"  {condition!s:18}{each:6.2f} ms{both / decoding - 1:7.2f}")


if __name__ == "__main__":
    if not _KEEP_FREED_MEMORY.items() <= os.environ.items():  # as a worker is started
        os.execve(sys.executable, sys.orig_argv, os.environ | _KEEP_FREED_MEMORY)
    main(*sys.argv[1:])
