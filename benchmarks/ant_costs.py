"""What an ANT frame costs, beyond the ratio to CSRT that `speed.py` gives.

python benchmarks/ant_costs.py crops|start|routes --data DATA [--tracker SPEC]
"""

import os
import sys
import tempfile
import time
from itertools import islice, product
from pathlib import Path

import click
import cv2
import huggingface_hub.constants
import numpy as np
import torch
from measuring import TRACKBENCH, measure, measure_run

from trackbench import Box, Dataset, create_tracker, load_dataset
from trackbench_ant import AntTracker
from trackbench_ant.localisation.regions import SearchRegion, cut
from trackbench_ant.online.sampling import BoxSampler
from trackbench_ant.online.softmax import CONTEXT

CROP_PIXELS = 113
"""The stem's nearest size to the 107 px crops of VGG-M trackers."""
LENGTHS = (20, 200)
BUILD = "import sys, trackbench; trackbench.create_tracker(sys.argv[1], device='cpu')"
OWN_LOOP = """
import sys, cv2, trackbench
spec, video, box = sys.argv[1:]
tracker, capture = trackbench.create_tracker(spec, device="cpu"), cv2.VideoCapture(video)
frame = capture.read()[1]
tracker.init(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB, frame), box.split(","))
while capture.read(frame)[0]:
    tracker.update(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB, frame))
"""


def seconds_a_frame(tracker: AntTracker, frames: list, box: np.ndarray):
    """With the first frame's training included."""
    started = time.process_time()
    tracker.init(frames[0], Box(*box))
    for frame in frames[1:]:
        tracker.update(frame)
    return (time.process_time() - started) / len(frames)


@torch.no_grad()
def score_each_crop(tracker: AntTracker, frame: np.ndarray, box: np.ndarray) -> torch.Tensor:
    """The paper's way: every candidate goes through the whole network. Updates are left out."""
    steps, crops = tracker.steps, []
    for drawn in BoxSampler(0, "cpu").candidates()[..., 0].numpy():
        centre, size = box[:2] + box[2:] * (0.5 + drawn[:2]), CONTEXT * box[2:] * drawn[2:]
        region = SearchRegion.around(centre, size / CROP_PIXELS, CROP_PIXELS)
        crops.append(cut(frame, region))
    stages = ([*map(torch.from_numpy, steps.activations(crop))] for crop in crops)
    features = torch.cat([steps.computations.extractor(each).combined for each in stages])
    return features.flatten(1) @ torch.randn_like(features[0].flatten())


def crops(spec: str, otb: Dataset) -> None:
    tracker, sequence = create_tracker(spec, device="cpu"), otb["CarScale"]
    frames = list(sequence.frames.stream())
    shared = seconds_a_frame(tracker, frames, sequence.boxes[0])
    started = time.process_time()
    sampled = (0, 100, 200)
    for index in sampled:
        score_each_crop(tracker, frames[index], sequence.boxes[index])
    separate = (time.process_time() - started) / len(sampled)
    print(f"shared map {shared * 1e3:.0f} ms a frame, one crop a candidate {separate * 1e3:.0f} ms")
    print(f"{separate / shared:.0f} times as fast")


def start(spec: str, _: Dataset) -> None:
    """Whole processes: one with an empty cache, and then each the best of three."""
    command = sys.executable, "-c", BUILD, spec
    hub = f"HF_HUB_CACHE={huggingface_hub.constants.HF_HUB_CACHE}"
    first = measure("env", hub, "XDG_CACHE_HOME={scratch}", *command)
    print(f"recording the graphs {first.cpu_seconds:.1f} s, {first.peak_mb:.0f} MB")
    torch_alone, built = (
        min(measure(*each).cpu_seconds for _ in range(3))
        for each in ([sys.executable, "-c", "import torch"], command)
    )
    print(f"import torch {torch_alone:.2f} s, build {built:.2f} s: {built / torch_alone:.2f} times")


def routes(spec: str, otb: Dataset) -> None:
    """Whole processes on one video, at two lengths and two sizes, through each way of tracking."""
    measure(sys.executable, "-c", BUILD, spec)  # so that its graphs are cached
    sequence = otb["Liquor"]
    for size, length in product([(320, 240), (3840, 2160)], LENGTHS):
        with tempfile.TemporaryDirectory() as folder:
            video, scale = Path(folder, "clip.mp4"), np.tile(np.divide(size, (640, 480)), 2)
            writer = cv2.VideoWriter(str(video), cv2.VideoWriter.fourcc(*"mp4v"), 30, size)
            for frame in islice(sequence.frames.stream(), length):
                writer.write(cv2.resize(frame[..., ::-1], size))
            writer.release()
            np.savetxt(video.with_suffix(".txt"), sequence.boxes[:length] * scale, "%.1f", ",")
            box = ",".join(map(str, sequence.boxes[0] * scale))
            costs = {
                "run": measure_run(spec, folder, "--device", "cpu"),
                "track": measure(
                    *TRACKBENCH,
                    "track",
                    video,
                    "--tracker",
                    spec,
                    "--box",
                    box,
                    "--device",
                    "cpu",
                    "--csv",
                    "{scratch}/boxes.csv",
                ),
                "create_tracker": measure(sys.executable, "-c", OWN_LOOP, spec, video, box),
            }
        cells = (f"{name} {c.cpu_seconds:.1f} s, {c.peak_mb:.0f} MB" for name, c in costs.items())
        print(f"{size[1]}p, {length} frames", *cells, sep="; ", flush=True)


MEASURES = {each.__name__: each for each in (crops, start, routes)}


@click.command(help=__doc__)
@click.argument("measures", nargs=-1, required=True, type=click.Choice(list(MEASURES)))
@click.option("--data", help="The data root.")
@click.option("--tracker", default="ant", show_default=True)
def main(measures: tuple[str, ...], data: str | None, tracker: str) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    os.environ["OMP_NUM_THREADS"] = "1"
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    for name in measures:
        MEASURES[name](tracker, load_dataset("otb100", data))


if __name__ == "__main__":
    main()
