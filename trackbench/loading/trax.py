"""A tracker program in any language, spoken to through the TraX protocol."""

import os
import shlex
import subprocess
import tempfile
import weakref
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import psutil

from trackbench.errors import TrackbenchError, UsageError
from trackbench.regions import Mask, corners_of, equal_area_boxes
from trackbench.tracker import Box, Estimate, Frame, Pixels, Tracker, option

_NEEDS_EXTRA = 'TraX needs an extra (run pip install ".[trax]" in the trackbench folder)'
_OUTPUT_TAIL = 4000


class TraxTracker(Tracker):
    """Any program that speaks TraX on its standard input and output."""

    isolated = True

    @dataclass(frozen=True)
    class Options:
        command: str = option("", "the command line that starts the program")
        files: tuple[Path, ...] = option((), "the files and folders that it reads, such as weights")

    def __init__(self, options: Any = None, *, seed: int = 0, device: str = "auto") -> None:
        super().__init__(options, seed=seed, device=device)
        with TrackbenchError.instead_of(ImportError, _NEEDS_EXTRA):
            import trax.client
        self._trax = trax
        with UsageError.instead_of(ValueError, "The TraX command cannot be read"):
            words = shlex.split(self.options.command)
        if not words:
            raise UsageError("Name the program: --tracker 'trax,command=./my_tracker --flag'.")
        for path in self.options.files:
            if not path.exists():
                raise UsageError(f"The TraX program's files name {path}, which does not exist.")
        self.weight_files = self.options.files
        self._words = words
        resources = ExitStack()
        self.close = weakref.finalize(self, resources.close)
        self._scratch = Path(resources.enter_context(tempfile.TemporaryDirectory()))
        self._errors = resources.enter_context((self._scratch / "errors").open("ab"))
        self._chatter: deque[str] = deque(maxlen=_OUTPUT_TAIL)
        """The end of its standard output, in which protocol lines and its own are mixed."""
        self._sent = 0
        self._running = resources.enter_context(ExitStack())
        self._has_target = False
        self._start()

    @property
    def inner_prompts(self) -> set[str]:
        return {"mask"} if "mask" in self._client.region_formats else set()

    def init(self, frame: Frame, box: Box, mask: Pixels | None = None) -> None:
        """VOT's wrappers take one target a process. The newer say so, and the older just exit."""
        is_used, self._has_target = self._has_target, True
        if is_used and self._client.get("vot") is None:
            with suppress(TrackbenchError):
                return self._initialize(frame, box, mask)
        if is_used:
            self._start()
        return self._initialize(frame, box, mask)

    def update(self, frame: Frame) -> Estimate:
        objects, _ = self._ask(lambda: self._client.frame(self._images(frame), {}, []))
        region, properties = objects[0]
        confidence = properties.get("confidence")
        mask = _mask_of(region, frame) if region.type == "mask" else None
        return Estimate(_box_of(region), None if confidence is None else float(confidence), mask)

    def _initialize(self, frame: Frame, box: Box, mask: Pixels | None) -> None:
        regions = self._trax.region
        if mask is not None and self.inner_prompts:
            region = regions.Mask.create(mask.astype(np.uint8, order="C"))
        elif "rectangle" in self._client.region_formats:
            region = regions.Rectangle.create(*box)
        elif "polygon" in self._client.region_formats:
            corners = corners_of(np.array([box], dtype=float))[0].tolist()
            region = regions.Polygon.create([tuple(corner) for corner in corners])
        else:
            x, y, w, h = map(round, box)
            region = regions.Mask.create(np.ones((h, w), np.uint8), x, y)
        self._ask(lambda: self._client.initialize(self._images(frame), [(region, {})], {}))

    def _start(self) -> None:
        words, resources = self._words, self._running
        resources.close()
        self._errors.truncate(0)
        self._chatter.clear()
        environment = os.environ | {"TRAX": "1", "TRACKBENCH_SEED": str(self.seed)}
        with UsageError.instead_of(OSError, f"Cannot start {words[0]}"):
            process = self._process = subprocess.Popen(
                words,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                env=environment,
            )
        resources.enter_context(process)
        resources.callback(_end, process)
        assert process.stdin and process.stdout
        pipes = process.stdin.fileno(), process.stdout.fileno()
        chatter = self._chatter

        def keep(text: str) -> None:
            # A frame sent inline would flush out everything else.
            chatter.append(text if len(text) < 200 else f"{text[:100]}...{text[-100:]}")

        self._client = self._ask(lambda: self._trax.client.Client(stream=pipes, log=keep))
        resources.callback(self._client.quit)

    def _images(self, frame: Frame) -> dict[str, Any]:
        images, formats = self._trax.image, self._client.image_formats
        if "memory" in formats:
            return {"color": images.MemoryImage.create(np.ascontiguousarray(frame))}
        pixels = cv2.cvtColor(frame, cv2.COLOR_RGB2BGR)
        if "buffer" in formats:
            return {"color": images.BufferImage.create(cv2.imencode(".png", pixels)[1].tobytes())}
        # A new path for each frame, since programs cache by path. The one before may be in use.
        self._sent += 1
        (self._scratch / f"{self._sent - 2:08d}.png").unlink(missing_ok=True)
        path = self._scratch / f"{self._sent:08d}.png"
        cv2.imwrite(str(path), pixels, [cv2.IMWRITE_PNG_COMPRESSION, 0])
        if "path" in formats:
            return {"color": images.FileImage.create(str(path))}
        return {"color": images.URLImage.create(path.as_uri())}

    def _ask(self, request: Callable[[], Any]) -> Any:
        try:
            return request()
        except self._trax.TraxException as error:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(2)
            status = self._process.returncode
            ending = f"failed ({error})" if status is None else f"exited with status {status}"
            # The first line may be the end of a protocol line.
            is_cut = len(self._chatter) == self._chatter.maxlen
            lines = "".join(self._chatter).splitlines()[is_cut:]
            printed = [line for line in lines if line.strip() and "@@TRAX:" not in line]
            errors = (self._scratch / "errors").read_text(errors="replace")
            own = "\n".join([*printed, errors])[-_OUTPUT_TAIL:]
            raise TrackbenchError(
                f"The TraX program {ending}. Its output:\n{own.strip() or '(none)'}"
            ) from None


def _end(process: "subprocess.Popen[bytes]") -> None:
    """With its children: the command is often a script that starts the real program."""
    with suppress(psutil.Error):
        for child in psutil.Process(process.pid).children(recursive=True):
            with suppress(psutil.Error):
                child.kill()
    process.kill()


def _box_of(region: Any) -> Box | None:
    if region.type == "rectangle":
        return Box(*region.bounds())
    if region.type == "polygon":
        points = np.array([[region.get(i) for i in range(region.size())]], dtype=float)
        box = equal_area_boxes(points)[0]
        return Box(*box) if np.isfinite(box).all() else None
    return None


def _mask_of(region: Any, frame: Frame) -> Pixels:
    """A TraX mask is a patch, which may reach outside the frame."""
    patch = region.array() > 0 if min(region.size()) > 0 else np.zeros((0, 0), bool)
    x, y = region.offset()
    return Mask(x, y, patch).in_frame((frame.shape[1], frame.shape[0]))
