"""All that there is to know about ANT on a GPU, in a few minutes.

    python benchmarks/ant_gpu.py --data DATA [--tracker SPEC]

It runs the CUDA tests, then tracks some OTB sequences on the GPU and on one core of the CPU, and
compares their boxes and their wall times. It exits with 1 if a test fails or the GPU scores lower.
"""

import os
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path

import click
import cv2
import numpy as np
import torch

from trackbench import TrackbenchError, Tracker, create_tracker, load_dataset
from trackbench_ant.online.sampling import overlap

TESTS = Path(__file__).parents[1] / "tests" / "trackers" / "ant" / "runtime" / "test_cuda.py"
SEQUENCES = ("Crossing", "CarScale", "Basketball", "David", "Lemming")
TOLERANCE = 0.03
"""Of the mean overlap with the truth. Rounding alone moves it by about 0.01."""


def track(tracker: Tracker, frames: list[np.ndarray], box: np.ndarray) -> tuple[np.ndarray, float]:
    """The later frames' boxes, and the frames a second, with the first included."""
    started = time.perf_counter()
    tracker.init(frames[0], box)
    boxes = [tracker.update(frame).box or (0, 0, 1, 1) for frame in frames[1:]]
    if tracker.device.startswith("cuda"):
        torch.cuda.synchronize(tracker.device)
    return np.array(boxes, float), len(frames) / (time.perf_counter() - started)


def mean_overlap(*both: np.ndarray) -> float:
    centred = (np.hstack([boxes[:, :2] + boxes[:, 2:] / 2, boxes[:, 2:]]) for boxes in both)
    return overlap(*map(torch.from_numpy, centred)).nanmean().item()


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--data", help="The data root.")
@click.option("--tracker", "spec", default="ant")
@click.option("--device", default="cuda")
@click.option("--frames", "length", type=click.IntRange(2), default=400)
def main(data: str | None, spec: str, device: str, length: int) -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    try:
        trackers = [create_tracker(spec, device=each) for each in (device, "cpu")]
        sequences = list(map(load_dataset("otb100", data).load, SEQUENCES))
    except TrackbenchError as error:
        sys.exit(str(error))
    failed = subprocess.run([sys.executable, "-m", "pytest", "-q", TESTS], check=False).returncode
    print(torch.cuda.get_device_name(device) if device.startswith("cuda") else device)
    print("Sequence    Overlap: GPU    CPU  GPU with CPU  fps: GPU   CPU")
    losses = []
    for sequence in sequences:
        frames, truth = list(islice(sequence.frames.stream(), length)), sequence.boxes[:length]
        (gpu, gpu_fps), (cpu, cpu_fps) = (track(each, frames, truth[0]) for each in trackers)
        on_gpu, on_cpu = mean_overlap(gpu, truth[1:]), mean_overlap(cpu, truth[1:])
        losses.append(on_cpu - on_gpu)
        overlaps = f"{on_gpu:12.3f} {on_cpu:6.3f} {mean_overlap(gpu, cpu):13.3f}"
        print(f"{sequence.name:11} {overlaps} {gpu_fps:9.0f} {cpu_fps:5.0f}", flush=True)
    if failed or np.mean(losses) > TOLERANCE:
        sys.exit("FAILED: a test failed." if failed else "FAILED: the GPU's boxes are worse.")
    print("Passed.")


if __name__ == "__main__":
    main()
