"""The steps on ONNX Runtime, with an 8-bit stem.

Only recording a graph needs torch, which would take most of a process's start and more memory than
all the rest.
"""

import json
import os
import pickle
import subprocess
import sys

import cv2
import numpy as np

from trackbench import Frame
from trackbench_ant.network.files import ModelFiles
from trackbench_ant.parameters import Parameters
from trackbench_ant.runtime.cache import cache_key, cached
from trackbench_ant.runtime.steps import Array, Step, Steps


class OnnxSteps(Steps):
    device = "cpu"

    def __init__(self, files: ModelFiles, p: Parameters) -> None:
        super().__init__(files, p)
        self._key = key = cache_key(*files)
        if "torch" not in sys.modules:
            cached(f"{key} {p}", lambda: _record_in_another_process(p))
        names = cached(f"{key} names", lambda: json.dumps(self.computations.trained_on).encode())
        self.trained_on = json.loads(names)
        self._stem = onnx_step(cached(key, lambda: self.computations.quantised_stem()))

    def activations(self, image: Frame) -> tuple[Array, ...]:
        return tuple(maps.astype(np.float32) for maps in self._stem(image[None]))

    def _graph(self, step: Step, examples: list[Array], name: str) -> Step:
        def build() -> bytes:
            from trackbench_ant.runtime.recording import record

            return record(step, examples)

        return onnx_step(cached(f"{self._key} {self.parameters} {name}", build))


def _record_in_another_process(p: Parameters) -> bytes:
    """So that a first run's peak memory is that of any other. If it fails, this one records."""
    program = (
        "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer)\n"
        "import torch, trackbench_ant\n"
        "trackbench_ant.AntTracker(pickle.load(sys.stdin.buffer), device='cpu')"
    )
    given = pickle.dumps(sys.path) + pickle.dumps(p)
    subprocess.run([sys.executable, "-P", "-c", program], input=given, capture_output=True)
    return b""


def thread_count() -> int:
    given = os.environ.get("OMP_NUM_THREADS", "")
    return int(given) if given.isdecimal() else cv2.getNumThreads()


def onnx_step(model: bytes) -> Step:
    """A graph, as a function of NumPy arrays."""
    # Unless it is told otherwise before it loads, ONNX Runtime reports its use to its makers.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime  # type: ignore[import-untyped]

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = thread_count()
    settings.log_severity_level = 3
    settings.enable_cpu_mem_arena = False  # Each session would keep one, and be no faster.
    # Waiting threads would take the cores from the other sessions'.
    settings.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(model, settings, providers=["CPUExecutionProvider"])
    names = [each.name for each in session.get_inputs()]
    return lambda *inputs: session.run(None, dict(zip(names, inputs, strict=True)))
