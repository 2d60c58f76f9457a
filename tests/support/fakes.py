"""Trackers with known behaviour, for the scenes in `scenes.py`: a white square on black."""

import ctypes
import os
import random
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from trackbench import Box, Estimate, Tracker, option
from trackbench.errors import DataError, TrackbenchError

CURSED_WIDTH = 13
UNSEEDED = np.random.default_rng(0)
"""Repeatable for the tests, but not by a run's seed."""


def find_square(frame):
    rows, columns = np.nonzero(frame[..., 0] > 127)
    if not len(rows):
        return None
    return Box(columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1)


class Still(Tracker):
    deterministic = True

    def init(self, frame, box):
        self.box = box

    def update(self, frame):
        return self.box


class Exact(Tracker):
    """Finds the square."""

    deterministic = True
    presets = {"off": {"shift": 4.0}}  # noqa: RUF012

    @dataclass(frozen=True)
    class Options:
        shift: float = option(0.0, "added to x", search=(-6.0, 6.0))
        sure: bool = True
        side: Literal["left", "right"] = "left"
        weights: Path | None = None

    def init(self, frame, box):
        pass

    def update(self, frame):
        box = find_square(frame)
        return Estimate(box and box._replace(x=box.x + self.options.shift), 0.9 if box else 0.1)


class Outline(Tracker):
    """Answers with the square's pixels, less its top left one."""

    deterministic = True

    @dataclass(frozen=True)
    class Options:
        form: Literal["mask", "estimate", "with_box", "bytes", "small"] = "mask"

    def init(self, frame, box):
        pass

    def update(self, frame):
        mask = frame[..., 0] > 127
        mask.flat[mask.argmax()] = False
        mask.flat[0] = bool(os.environ.get("SPECK"))
        return {
            "mask": mask,
            "estimate": Estimate(None, 0.5, mask),
            "with_box": Estimate(Box(1, 2, 3, 4), mask=mask),
            "bytes": mask.astype(np.uint8),
            "small": mask[::2, ::2],
        }[self.options.form]


class Prompted(Tracker):
    """Its confidence is the first mask's area, or else the sentence's length, or else 0."""

    deterministic = True

    def init(self, frame, box, mask=None, text=None):
        self.answer = Estimate(box, len(text or "") if mask is None else int(mask.sum()))

    def update(self, frame):
        return self.answer


class Trained(Exact):
    trained_on = frozenset({"scenes/a"})


class Noisy(Tracker):
    """Draws from its seed and from both global generators."""

    @dataclass(frozen=True)
    class Options:
        pause: float = 0.0

    def init(self, frame, box):
        self.rng = np.random.default_rng(self.seed)

    def update(self, frame):
        time.sleep(self.options.pause)
        box = find_square(frame)
        dx = self.rng.normal() + random.random()
        return box._replace(x=box.x + dx, y=box.y + np.random.rand())  # noqa: NPY002


class Faulty(Tracker):
    """Goes wrong at the fifth frame of the sequence whose square is `CURSED_WIDTH` wide."""

    deterministic = True

    @dataclass(frozen=True)
    class Options:
        how: str = "raises"

    def init(self, frame, box):
        self.is_cursed = box.w == CURSED_WIDTH and not os.environ.get("FAULT_MENDED")
        self.frame_number = 1

    def update(self, frame):
        self.frame_number += 1
        print("chatter on standard output")
        if self.is_cursed and self.frame_number == 5:
            return getattr(self, self.options.how)()
        return find_square(frame)

    def raises(self):
        raise ZeroDivisionError("research code")

    def pleads(self):
        raise DataError("this frame is too hard")

    def says_nothing(self):
        raise TrackbenchError

    def segfaults(self):
        ctypes.string_at(0)

    def exits(self):
        os._exit(7)

    def is_killed(self):
        os.kill(os.getpid(), signal.SIGKILL)

    def hangs(self):
        time.sleep(600)

    def hangs_with_a_child(self):
        child = subprocess.Popen(["sleep", "600"], start_new_session=True)
        Path(os.environ["HANGING_MARKER"]).touch()
        child.wait()

    def hogs(self):
        self.hoard = np.ones(600 * 2**20, np.uint8)
        time.sleep(600)

    def hogs_in_a_child(self):
        hog = "import time; hoard = b'x' * 600 * 2**20; time.sleep(600)"
        subprocess.run([sys.executable, "-c", hog], check=False)

    def babbles(self):
        return (1.0, float("nan"), 3.0)


class Drifting(Tracker):
    """Drifts by a step that comes from no file, as weights that native code opens do."""

    @dataclass(frozen=True)
    class Options:
        jitter: float = 0.0

    def init(self, frame, box):
        self.box, self.frames = box, 0

    def update(self, frame):
        self.frames += 1
        step = float(os.environ.get("STEP", 1)) * (self.frames >= int(os.environ.get("FROM", 0)))
        self.box = self.box._replace(x=self.box.x + step)
        return self.box._replace(y=self.box.y + self.options.jitter * UNSEEDED.normal())


class Spy(Tracker):
    """Reports the threads that it may use, as its box."""

    def init(self, frame, box):
        pass

    def update(self, frame):
        import cv2
        from threadpoolctl import threadpool_info

        pools = max(pool["num_threads"] for pool in threadpool_info())
        return Box(cv2.getNumThreads(), pools, 1, 1)


class Tunable(Exact):
    @dataclass(frozen=True)
    class Options:
        shift: float = option(5.0, "added to x", search=(-1.0, 5.0))


class Picky(Exact):
    @dataclass(frozen=True)
    class Options:
        shift: float = option(5.0, "added to x", search=(-5.0, 5.0))

        def __post_init__(self):
            if self.shift < 3:
                raise ValueError("shift is too low")


class Plain:
    """Derives from nothing."""

    def __init__(self, shift=0, seed=None):
        self.shift, self.seed = shift, seed

    def init(self, frame, box):
        pass

    def update(self, frame):
        x, y, w, h = find_square(frame)
        return [x + self.shift, y, w, h]
