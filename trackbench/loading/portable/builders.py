"""A tracker's class, or a function that returns a tracker: what it takes, and calling it."""

from __future__ import annotations

import dataclasses
import inspect
import re
from enum import Enum
from functools import partial
from pathlib import Path
from typing import Any, Callable, NamedTuple

from trackbench.errors import UsageError
from trackbench.loading.portable.apis import api_of, is_opencvs
from trackbench.tracker import Tracker

Builder = Callable[..., Any]

_PYTRACKING_NAMES = {
    "": "video",
    "otb.*": "otb",
    "uav123": "uav",
    "got10k": "got10k_val",
    "lasot_ext": "lasot_extension_subset",
    r"vot20(\d\d)": r"vot\1",
}


class Parameter(NamedTuple):
    name: str
    annotation: Any
    default: Any
    """`...` where it has none."""
    metadata: dict[str, Any]


class Signature(NamedTuple):
    parameters: list[Parameter]
    doc: str | None
    presets: dict[str, Any]
    takes_any_option: bool


def is_builder(given: Any) -> bool:
    """A tracker object may be callable too, as any torch module is."""
    is_function = inspect.isroutine(given) or isinstance(given, partial)
    return inspect.isclass(given) or is_function or hasattr(given, "__wrapped__")


def is_native(builder: Any) -> bool:
    return isinstance(builder, type) and issubclass(builder, Tracker)


def name_of(builder: Builder) -> str:
    """What results are stored under, for a class or function that no spec names."""
    if isinstance(builder, partial):
        return name_of(builder.func)
    return getattr(builder, "__name__", type(builder).__name__).strip("<>")


def is_plain(value: Any) -> bool:
    """Whether a spec could have written the value."""
    if isinstance(value, (list, tuple)):
        return all(map(is_plain, value))
    return value is None or isinstance(value, (bool, int, float, str, Path, Enum))


def signature_of(builder: Any, name: str) -> Signature:
    """The options that a builder takes. Raises `UsageError` if it is no builder."""
    if isinstance(builder, type):
        api_of(builder, name)
    elif not is_builder(builder):
        raise UsageError(f"{name} is not a tracker's class, or a function that builds a tracker.")
    if is_native(builder):
        return Signature(_fields_of(builder), builder.__doc__, dict(builder.presets), False)
    takes_any_option = getattr(builder, "takes_any_option", False)
    return Signature(settable(_arguments_of(builder)), builder.__doc__, {}, takes_any_option)


def settable(parameters: list[Parameter]) -> list[Parameter]:
    """Those without a default, or with one that a spec could have written."""
    return [each for each in parameters if each.default is ... or is_plain(each.default)]


def built(builder: Any, options: dict[str, Any], seed: int, device: str, dataset: str) -> Any:
    """Call the builder with the options, and with the seed and the device if it asks for them."""
    if is_native(builder):
        return constructed(builder, builder.Options(**options), seed, device)
    arguments, parameters = dict(options), _parameters(builder)
    required = [name for name, each in parameters.items() if each.default is each.empty]
    if "seed" in parameters:
        arguments["seed"] = seed
    if "device" in parameters and device != "auto":
        arguments["device"] = device
    elif "device" in required:
        arguments["device"] = "cpu"
    if "dataset_name" in required and arguments["dataset_name"] is None:
        arguments["dataset_name"] = _in_pytracking(dataset)
    if is_opencvs(builder):  # calling the class itself gives an object that crashes
        builder = getattr(builder, "create", builder)
    tracker = builder(**arguments)
    if tracker is None or isinstance(tracker, type):
        raise UsageError(f"{name_of(builder)} must return a tracker object, not {tracker!r}.")
    return tracker


def constructed(kind: type[Tracker], options: Any, seed: int, device: str) -> Tracker:
    """An instance of one of our own kind of classes."""
    wrong_constructor = UsageError(
        f"{kind.__name__}'s constructor must be __init__(self, options=None, *, seed=0, "
        'device="auto"), and pass these on to super().__init__.'
    )
    try:
        inspect.signature(kind).bind(options, seed=seed, device=device)
    except TypeError:
        raise wrong_constructor from None
    tracker = kind(options, seed=seed, device=device)
    # Options or a seed that the constructor dropped would give results under a false name.
    kept = getattr(tracker, "options", options)
    if getattr(tracker, "seed", seed) != seed or (kept != options and kept == kind.Options()):
        raise wrong_constructor
    return tracker


def _fields_of(kind: type[Tracker]) -> list[Parameter]:
    found, options = [], kind.Options
    if "__dataclass_fields__" not in vars(options) and getattr(options, "__annotations__", None):
        raise UsageError(f"{kind.__name__}.Options needs @dataclass(frozen=True) above it.")
    for field in dataclasses.fields(options):
        default = field.default_factory() if callable(field.default_factory) else field.default
        default = ... if default is dataclasses.MISSING else default
        if field.init:
            found.append(Parameter(field.name, field.type, default, dict(field.metadata)))
    return found


def _arguments_of(builder: Builder) -> list[Parameter]:
    supplied = {"name": name_of(builder), "dataset_name": None}
    return [
        Parameter(
            name,
            Any if each.annotation is each.empty else each.annotation,
            supplied.get(name, ...) if each.default is each.empty else each.default,
            {},
        )
        for name, each in _parameters(builder).items()
        if name not in ("seed", "device")
        and each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
    ]


def _parameters(builder: Builder) -> dict[str, inspect.Parameter]:
    try:
        return dict(inspect.signature(builder).parameters)
    except ValueError:  # compiled code states none
        return {}


def _in_pytracking(dataset: str) -> str:
    """The name by which trackers such as STARK look up their settings for a benchmark."""
    for ours, theirs in _PYTRACKING_NAMES.items():
        match = re.fullmatch(ours, dataset)
        if match:
            return match.expand(theirs)
    return dataset
