"""The CPU time in which `label` gets a frame of a video as a JPEG, against OpenCV's reader.

python benchmarks/seeking.py VIDEO
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from trackbench.io.images import encode_image
from trackbench.io.video import VideoFile


def mean_milliseconds(read: Callable[[int], object], indices: list[int]) -> float:
    started = time.process_time()
    for index in indices:
        read(index)
    return 1000 * (time.process_time() - started) / len(indices)


def main(path: str) -> None:
    video, capture = VideoFile(Path(path)), cv2.VideoCapture(path)

    def ours(index: int) -> None:
        encode_image(video.read(index), ".jpeg")

    def opencv(index: int) -> None:
        if capture.get(cv2.CAP_PROP_POS_FRAMES) != index:
            capture.set(cv2.CAP_PROP_POS_FRAMES, index)
        cv2.imencode(".jpeg", capture.read()[1])

    print(f"Opening: {mean_milliseconds(lambda _: len(video), [0]):.0f} ms")
    random = np.random.default_rng(0)
    anywhere = random.integers(len(video) - 20, size=8).tolist()
    cases = {
        "A key frame": random.choice(video.key_frames() or [0], 4).tolist(),
        "Any frame": anywhere,
        "The next frame": list(range(anywhere[-1] + 1, anywhere[-1] + 20)),
    }
    for name, indices in cases.items():
        own, other = (mean_milliseconds(read, indices) for read in (ours, opencv))
        print(f"{name}: {own:.0f} ms, and {other:.0f} ms with OpenCV")


if __name__ == "__main__":
    main(sys.argv[1])
