"""The costly steps of tracking, ready to run. They know no target, so trackers share them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from trackbench import Frame
from trackbench_ant.network.files import ModelFiles
from trackbench_ant.parameters import Parameters

if TYPE_CHECKING:
    from trackbench_ant.runtime.computations import Computations

Array = Any
"""A NumPy array under ONNX Runtime, and else a tensor on the device."""
Step = Callable[..., Sequence[Array]]


class Steps(ABC):
    """A step is hundreds of small operations. Run as one graph, they cost a fraction as much."""

    device: str
    trained_on: list[str]
    has_graphs = True

    def __init__(self, files: ModelFiles, p: Parameters) -> None:
        self.files, self.parameters = files, p
        self._graphs: dict[tuple[Any, ...], Step] = {}

    @cached_property
    def computations(self) -> "Computations":
        from trackbench_ant.runtime.computations import Computations  # It imports torch.

        return Computations(self.files, self.parameters)

    def run(self, name: str, *arguments: Any) -> Sequence[Array]:
        """The method of `Computations` with this name, on arrays in tuples of any depth.

        It is recorded once for each set of shapes, so all that can differ must be an argument.
        """
        inputs = list(_leaves(arguments))
        key = name, *(tuple(array.shape) for array in inputs)
        if key not in self._graphs:

            def flat(*tensors: Array) -> Any:
                return getattr(self.computations, name)(*_filled(arguments, iter(tensors)))

            self._graphs[key] = self._graph(flat, inputs, str(key))
        return self._graphs[key](*inputs)

    @abstractmethod
    def activations(self, image: Frame) -> tuple[Array, ...]:
        """The stem's maps of one picture."""

    def send(self, values: Any) -> Array:
        """Numbers from the host, as float32."""
        return np.asarray(values, np.float32)

    def fetch(self, array: Array) -> np.ndarray:
        """On the host, as float64. It waits for the device."""
        return np.asarray(array, np.float64)

    @abstractmethod
    def _graph(self, step: Step, examples: list[Array], name: str) -> Step: ...


def _leaves(tree: Any) -> Iterator[Array]:
    if isinstance(tree, tuple):
        for part in tree:
            yield from _leaves(part)
    elif tree is not None:
        yield tree


def _filled(layout: Any, tensors: Iterator[Array]) -> Any:
    """The layout, with these tensors in place of its own."""
    if isinstance(layout, tuple):
        return getattr(layout, "_make", tuple)(_filled(part, tensors) for part in layout)
    return None if layout is None else next(tensors)
