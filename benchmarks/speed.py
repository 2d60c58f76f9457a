"""Each tracker's speed as a ratio to CSRT's, on the same frames in one run.

    python benchmarks/speed.py ant dnf --data DATA [--sequence Bolt ...] [--frames 300]

One core and one thread. The time is the process's CPU time in `init` and `update`.
"""

import os
import time
from itertools import islice

import click
import cv2
from threadpoolctl import threadpool_limits

from trackbench import Box, Sequence, create_tracker, load_dataset

PEER = "csrt"


def cpu_seconds(spec: str, sequence: Sequence, length: int) -> float:
    tracker = create_tracker(spec, device="cpu")
    spent = 0.0
    with threadpool_limits(1):
        for index, frame in enumerate(islice(sequence.frames.stream(), length)):
            started = time.process_time()
            if index == 0:
                tracker.init(frame, Box(*sequence.boxes[0].tolist()))
            else:
                tracker.update(frame)
            spent += time.process_time() - started
    return spent


def print_row(name: str, frames: int, seconds: dict[str, float]) -> None:
    cells = (f"{frames / s:9.1f} fps {seconds[PEER] / s:6.2f}x" for s in seconds.values())
    print(f"{name:<16}{frames:>7}", *cells, sep="  ", flush=True)


@click.command(help=__doc__)
@click.argument("specs", nargs=-1, required=True)
@click.option("--dataset", default="otb100", show_default=True)
@click.option("--data", help="The data root.")
@click.option("--sequence", "names", multiple=True)
@click.option("--frames", type=click.IntRange(1), help="Use only each sequence's first frames.")
@click.option("--core", type=int, help="The core to run on. Default: the first allowed.")
def main(
    specs: tuple[str, ...],
    dataset: str,
    data: str | None,
    names: tuple[str, ...],
    frames: int | None,
    core: int | None,
) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0)) if core is None else core})
    os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = "1"
    cv2.setNumThreads(1)
    benchmark = load_dataset(dataset, data)
    totals = dict.fromkeys([PEER, *specs], 0.0)
    total_frames = 0
    print(f"{'sequence':<16}{'frames':>7}", *(f"{spec:>21}" for spec in totals), sep="  ")
    for sequence in map(benchmark.load, benchmark.select(names)):
        length = min(len(sequence), frames or len(sequence))
        seconds = {spec: cpu_seconds(spec, sequence, length) for spec in totals}
        print_row(sequence.name, length, seconds)
        totals = {spec: totals[spec] + seconds[spec] for spec in totals}
        total_frames += length
    print_row("ALL", total_frames, totals)


if __name__ == "__main__":
    main()
