"""Classes that do not derive from `Tracker`, and functions that build a tracker."""

import dataclasses
import inspect
import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, ClassVar, cast, get_args, get_origin

import cv2

from trackbench.errors import UsageError
from trackbench.loading.adapters.apis import Colour, Data, Origin, api_of
from trackbench.loading.answers import checked_estimate
from trackbench.loading.values import is_plain, resolved
from trackbench.tracker import Box, Estimate, Frame, Tracker

Builder = Callable[..., Any]
"""A tracker's class, or a function that returns a tracker."""

_SUPPLIED = ("seed", "device")
_PYTRACKING_NAMES = {
    "": "video",
    "otb.*": "otb",
    "uav123": "uav",
    "got10k": "got10k_val",
    "lasot_ext": "lasot_extension_subset",
    r"vot20(\d\d)": r"vot\1",
}


class Adapter(Tracker):
    """Gives a tracker the calls, the colour order and the pixel origin that it expects."""

    builder: ClassVar[Builder]

    def __init__(
        self,
        inner: Any,
        options: Any = None,
        seed: int = 0,
        data: Data = Data(),  # noqa: B008
        *,
        colour: Colour | None = None,
        origin: Origin | None = None,
    ) -> None:
        super().__init__(options, seed=seed)
        self.inner = inner
        self.wrapped = type(inner)
        self._api = api = api_of(inner, self.wrapped.__name__)(inner, data)
        self._colour = colour or api.colour
        origin = api.origin if origin is None else origin
        self._shift = data.origin if origin == "dataset" else origin
        counted = "the dataset's own origin" if origin == "dataset" else origin
        words = f"{self._colour.upper()} frames, and boxes counted from {counted}"
        self.convention = f"{api.toolkit}'s API: {words}" if api.toolkit else words
        self._copy_declarations()

    @classmethod
    def build(cls, options: Any, seed: int, device: str, data: Data) -> Any:
        """Call the class or function with the options, and with what else it asks for."""
        arguments = dict(vars(options))
        parameters = inspect.signature(cls.builder).parameters
        required = [name for name, each in parameters.items() if each.default is each.empty]
        if "seed" in parameters:
            arguments["seed"] = seed
        if "device" in parameters and device != "auto":
            arguments["device"] = device
        elif "device" in required:
            arguments["device"] = "cpu"
        if "dataset_name" in required and arguments["dataset_name"] is None:
            arguments["dataset_name"] = _in_pytracking(data.name)
        inner = cls.builder(**arguments)
        if inner is None or isinstance(inner, type):
            raise UsageError(f"{cls.__name__} must return a tracker object, not {inner!r}.")
        return inner

    def init(self, frame: Frame, box: Box) -> None:
        self._api.start(self._coloured(frame), _moved(box, self._shift))
        self._copy_declarations()  # some load their weights only now

    def update(self, frame: Frame) -> Estimate:
        box, confidence = checked_estimate(self._api.step(self._coloured(frame)))
        return Estimate(box and _moved(box, -self._shift), confidence)

    def _coloured(self, frame: Frame) -> Frame:
        is_bgr = self._colour == "bgr"
        return cast(Frame, cv2.cvtColor(frame, cv2.COLOR_RGB2BGR)) if is_bgr else frame

    def _copy_declarations(self) -> None:
        inner = self.inner
        self.device = str(getattr(inner, "device", None) or "cpu")
        self.weight_files = tuple(map(Path, _as_tuple(getattr(inner, "weight_files", None))))
        self.trained_on = frozenset(_as_tuple(getattr(inner, "trained_on", None)))
        declared = any(getattr(inner, key, False) for key in ("is_deterministic", "deterministic"))
        vars(self)["deterministic"] = declared


def is_builder(given: Any) -> bool:
    """A tracker object may be callable too, as any torch module is."""
    is_function = inspect.isroutine(given) or isinstance(given, partial)
    return inspect.isclass(given) or is_function or hasattr(given, "__wrapped__")


def adapt(builder: Builder, name: str) -> type[Adapter]:
    """A tracker class whose options are the builder's arguments."""
    members = {
        "builder": staticmethod(builder),
        "Options": _options_of(builder, name),
        "__doc__": builder.__doc__,
    }
    return type(name, (Adapter,), members)


def _options_of(builder: Builder, builder_name: str) -> type:
    fields = []
    names = _names_seen_by(builder)
    for name, parameter in inspect.signature(builder).parameters.items():
        default = parameter.default
        if name in _SUPPLIED or parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
            continue
        if default is parameter.empty:
            default = {"name": builder_name, "dataset_name": None}.get(name, dataclasses.MISSING)
        elif not is_plain(default):
            continue
        kind = resolved(parameter.annotation, names)
        help_text = str(get_args(kind)[1]) if get_origin(kind) is Annotated else ""
        value: dict[str, Any] = (
            {"default_factory": default.copy} if isinstance(default, list) else {"default": default}
        )
        fields.append((name, kind, dataclasses.field(**value, metadata={"help": help_text})))
    return dataclasses.make_dataclass("Options", fields, frozen=True, kw_only=True)


def _names_seen_by(builder: Any) -> dict[str, Any]:
    if isinstance(builder, partial):
        return _names_seen_by(builder.func)
    function = builder.__init__ if inspect.isclass(builder) else builder
    return getattr(inspect.unwrap(function), "__globals__", {})


def _in_pytracking(dataset: str) -> str:
    """The name by which trackers such as STARK look up their settings for a benchmark."""
    spellings = _PYTRACKING_NAMES.items()
    found = (m.expand(name) for ours, name in spellings if (m := re.fullmatch(ours, dataset)))
    return next(found, dataset)


def _moved(box: Box, pixels: int) -> Box:
    return box._replace(x=box.x + pixels, y=box.y + pixels)


def _as_tuple(declared: Any) -> tuple[Any, ...]:
    if isinstance(declared, dict):
        return tuple(declared.values())
    return (declared,) if isinstance(declared, str | os.PathLike) else tuple(declared or ())
