"""Recording a function of tensors as an ONNX graph, for shapes that never change.

Each torch call that depends on an input adds its nodes. All else becomes a constant. It knows only
the calls that ANT's steps make, and so takes a fraction of a second.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from onnx import helper, numpy_helper
from torch import Tensor
from torch.overrides import TorchFunctionMode

CONTRIB = "com.microsoft"
_SAME_NAME = "add sub mul div pow neg abs exp sqrt relu sigmoid round or"
_ELEMENTWISE = {name: name.title() for name in _SAME_NAME.split()}
_ELEMENTWISE |= {"matmul": "MatMul", "minimum": "Min", "gt": "Greater", "ge": "GreaterOrEqual"}
_REDUCTIONS = {"sum": "Sum", "amax": "Max", "amin": "Min", "linalg_vector_norm": "L2"}
_REARRANGING = "getitem view reshape flatten unflatten expand unbind chunk split"


class OnnxGraph:
    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def node(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node and return its name. An input is another node's name, or a constant."""
        names = [part if isinstance(part, str) else self._constant(part) for part in inputs]
        self._nodes.append(helper.make_node(kind, names, [f"node{len(self._nodes)}"], **attributes))
        return str(self._nodes[-1].output[0])

    def model(self, inputs: dict[str, list[Any]], outputs: list[str], dtype: str) -> bytes:
        """`inputs` are shapes by name. They and the outputs all have this `dtype`."""
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        given = [helper.make_tensor_value_info(name, kind, inputs[name]) for name in inputs]
        results = [helper.make_tensor_value_info(name, kind, None) for name in outputs]
        graph = helper.make_graph(self._nodes, "ant", given, results, self._constants)
        versions = [helper.make_opsetid("", 18), helper.make_opsetid(CONTRIB, 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=8)
        return bytes(model.SerializeToString())

    def _constant(self, values: Any) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(values), name))
        return name


def record(step: Callable[..., Sequence[Tensor]], examples: list[Any]) -> bytes:
    """The graph of `step`, from float32 inputs named "0", "1" and so on, to float32 outputs."""
    # Copies, since a tensor that is passed twice must be two inputs.
    inputs = {str(index): torch.tensor(example) for index, example in enumerate(examples)}
    recorder = _Recorder({tensor: name for name, tensor in inputs.items()})
    with recorder:
        results = step(*inputs.values())
    outputs = [recorder.node("Identity", recorder.operand(result)) for result in results]
    return recorder.model({name: [*inputs[name].shape] for name in inputs}, outputs, "float32")


class _Recorder(OnnxGraph, TorchFunctionMode):
    def __init__(self, names: dict[Tensor, str]) -> None:
        super().__init__()
        self._names = names

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, name = kwargs or {}, func.__name__.strip("_")
        result = func(*args, **kwargs)
        given = args[0] if name in ("cat", "stack") else (*args, *kwargs.values())
        is_about_shape = name in ("get", "len", "dim") and not torch.is_tensor(result)
        if is_about_shape or not any(torch.is_tensor(x) and x in self._names for x in given):
            return result
        if name in _REARRANGING.split() and not any(map(torch.is_tensor, given[1:])):
            places = func(torch.arange(args[0].numel()).view(args[0].shape), *args[1:], **kwargs)
            pairs = (
                [(result, places)] if torch.is_tensor(result) else zip(result, places, strict=True)
            )
            self._names |= {part: self._gathered(args[0], at) for part, at in pairs if at.numel()}
        elif name in ("permute", "transpose"):
            order = func(torch.empty(tuple(range(args[0].dim()))), *args[1:]).shape
            self._names[result] = self.node("Transpose", self._names[args[0]], perm=order)
        else:
            self._names[result] = self._computed(name, result, *args, **kwargs)
        return result

    def operand(self, value: Any, dtype: torch.dtype | None = None) -> Any:
        if torch.is_tensor(value) and value in self._names:
            return self._names[value]
        return torch.as_tensor(value, dtype=dtype).detach().numpy()

    def _gathered(self, source: Tensor, places: Tensor) -> str:
        """The source's elements at these flat places, copied in runs as long as can be."""
        name, flat = self._names[source], places.flatten().numpy()
        starts = np.flatnonzero(np.diff(flat, prepend=-2) != 1)
        run = np.gcd.reduce(np.concatenate([starts, flat[starts], [len(flat), source.numel()]]))
        if not run == len(flat) == source.numel():
            name = self.node("Gather", self.node("Reshape", name, [-1, run]), flat[::run] // run)
        return self.node("Reshape", name, np.array(places.shape, np.int64))

    def _computed(self, name: str, result: Tensor, *args: Any, **keywords: Any) -> str:
        node, axis, keep = self.node, keywords.get("dim"), keywords.get("keepdim", False)
        if name in ("cat", "stack"):
            parts = [self.operand(part) for part in args[0]]
            parts = [node("Unsqueeze", x, [axis or 0]) if name == "stack" else x for x in parts]
            return node("Concat", *parts, axis=axis or 0)
        x, dtype = self.operand(args[0]), args[1 if name == "where" else 0].dtype
        if name == "where":
            return node("Where", x, *(self.operand(value, dtype) for value in args[1:]))
        if name in _ELEMENTWISE and not keywords.keys() - {"inplace"}:
            return node(_ELEMENTWISE[name], *(self.operand(value, dtype) for value in args))
        if name in _REDUCTIONS and len(args) == 1:
            axes = np.arange(args[0].dim()) if axis is None else [axis]
            return node(f"Reduce{_REDUCTIONS[name]}", x, axes, keepdims=keep)
        match name, *args[1:]:
            case ("to" | "float" | "detach", *_) if result.dtype == args[0].dtype:
                return str(x)
            case ("rsub", first):
                return node("Sub", self.operand(first, dtype), x)
            case ("square",):
                return node("Mul", x, x)
            case ("clamp", low, high):
                return node("Clip", x, self.operand(low, dtype), self.operand(high, dtype))
            case ("softmax",):
                return node("Softmax", x, axis=axis)
            case ("argmax",):
                return node("ArgMax", x, axis=axis, keepdims=keep)
            case ("index_select", axis, indices):
                return node("Gather", x, self.operand(indices), axis=axis)
            case ("conv2d", filters, bias, (1, 1), padding, dilation, groups):
                weights = [self.operand(part) for part in (filters, bias) if part is not None]
                return node("Conv", x, *weights, pads=padding * 2, dilations=dilation, group=groups)
            case ("batch_norm", mean, variance):
                shape = (-1, *[1] * (result.dim() - 2))
                gain = keywords["weight"] / (variance + keywords["eps"]).sqrt()
                scaled = node("Mul", x, self.operand(gain.view(shape)))
                return node(
                    "Add", scaled, self.operand((keywords["bias"] - mean * gain).view(shape))
                )
        raise NotImplementedError(f"This call of torch's {name} cannot be recorded.")
