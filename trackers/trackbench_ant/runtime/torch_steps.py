"""The steps in torch: as CUDA graphs, or as plain calls on any other device."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from trackbench import Frame
from trackbench_ant.network.files import ModelFiles
from trackbench_ant.parameters import Parameters
from trackbench_ant.runtime.computations import Computations
from trackbench_ant.runtime.devices import Compute
from trackbench_ant.runtime.steps import Step, Steps


class TorchSteps(Steps):
    def __init__(self, files: ModelFiles, p: Parameters, compute: Compute) -> None:
        super().__init__(files, p)
        self.computations, self._compute = Computations(files, p, compute), compute
        self.device, self.trained_on = str(compute.device), self.computations.trained_on
        self.has_graphs = compute.device.type == "cuda"

    def activations(self, image: Frame) -> tuple[Tensor, ...]:
        return tuple(self.run("stem", self._compute.send(image[None], torch.uint8)))

    def send(self, values: Any) -> Tensor:
        return self._compute.send(values)

    def fetch(self, array: Tensor) -> np.ndarray:
        return array.cpu().double().numpy()

    def _graph(self, step: Step, examples: list[Tensor], name: str) -> Step:
        return _cuda_graph(step, examples) if self.has_graphs else step


def _cuda_graph(step: Step, examples: list[Tensor]) -> Step:
    device, slots = examples[0].device, [example.clone() for example in examples]
    with torch.cuda.device(device):
        # The libraries must have chosen their kernels and workspaces, off the default stream.
        usual, side = torch.cuda.current_stream(), torch.cuda.Stream()  # type: ignore[no-untyped-call]
        side.wait_stream(usual)
        with torch.cuda.stream(side):
            step(*slots)
        usual.wait_stream(side)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=side, capture_error_mode="thread_local"):
            outputs = step(*slots)

    def replay(*inputs: Tensor) -> list[Tensor]:
        with torch.cuda.device(device):
            for slot, tensor in zip(slots, inputs, strict=True):
                slot.copy_(tensor)
            graph.replay()
            return [output.clone() for output in outputs]

    return replay
