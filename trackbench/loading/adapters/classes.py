"""Classes that do not derive from `Tracker`: got10k's, and any with `init` and `update`."""

import dataclasses
import inspect
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from PIL import Image

from trackbench.geometry import shifted
from trackbench.tracker import Box, Frame, Tracker

_SUPPLIED = ("seed", "device")


class PlainAdapter(Tracker):
    """Passes frames and boxes on as they are. The constructor's arguments are the options."""

    wrapped: ClassVar[type]

    def __init__(self, options: Any = None, *, seed: int = 0, device: str = "auto") -> None:
        super().__init__(options, seed=seed, device=device)
        arguments = dict(vars(self.options))
        parameters = inspect.signature(self.wrapped).parameters
        if "seed" in parameters:
            arguments["seed"] = seed
        if "device" in parameters and device != "auto":
            arguments["device"] = device
        elif "device" in parameters and parameters["device"].default is inspect.Parameter.empty:
            arguments["device"] = "cpu"
        self.inner = self.wrapped(**arguments)
        self.device = str(getattr(self.inner, "device", "cpu"))
        declared = any(getattr(self.inner, k, False) for k in ("is_deterministic", "deterministic"))
        type(self).deterministic = declared

    def init(self, frame: Frame, box: Box) -> None:
        self.inner.init(frame, box)

    def update(self, frame: Frame) -> Any:
        return self.inner.update(frame)


class Got10kAdapter(PlainAdapter):
    """got10k's trackers take PIL images, and 1-based boxes as arrays."""

    def init(self, frame: Frame, box: Box) -> None:
        self.inner.init(Image.fromarray(frame), shifted(np.array(box, dtype=float), 1))

    def update(self, frame: Frame) -> Any:
        answer = self.inner.update(Image.fromarray(frame))
        try:
            box = np.asarray(answer, dtype=float).reshape(4)
        except (TypeError, ValueError):
            return answer  # the runner says what is wrong with it
        # That contract has no word for lost, so its trackers answer NaN or an empty box.
        return None if np.isnan(box).all() or (box[2:] <= 0).any() else Box(*shifted(box, -1))


def adapt(wrapped: type) -> type[Tracker]:
    # Many projects carry their own copy of got10k's base class, known by its `track` loop.
    track = getattr(wrapped, "track", None)
    is_got10k = any(base.__module__.startswith("got10k") for base in wrapped.__mro__) or (
        callable(track) and "img_files" in inspect.signature(track).parameters
    )
    base = Got10kAdapter if is_got10k else PlainAdapter
    members = {"wrapped": wrapped, "Options": _options_of(wrapped), "__doc__": wrapped.__doc__}
    return type(wrapped.__name__, (base,), members)


def _options_of(wrapped: type) -> type:
    fields = []
    for name, parameter in inspect.signature(wrapped).parameters.items():
        default = parameter.default
        if name in _SUPPLIED or parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
            continue
        if default is parameter.empty:
            default = wrapped.__name__ if name == "name" else dataclasses.MISSING
        elif not isinstance(default, bool | int | float | str | Path | None):
            continue
        kinds = (bool, int, float, str, Path)
        inferred = next((kind for kind in kinds if isinstance(default, kind)), str)
        kind = parameter.annotation if parameter.annotation in kinds else inferred
        fields.append((name, kind, dataclasses.field(default=default)))
    return dataclasses.make_dataclass("Options", fields, frozen=True, kw_only=True)
