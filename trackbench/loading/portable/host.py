"""One tracker of any kind, in this process, behind calls that take and give only plain values."""

from __future__ import annotations

import os
import sys
from typing import Any, Callable

from trackbench.loading.portable import process
from trackbench.loading.portable.answers import checked_estimate
from trackbench.loading.portable.apis import Api, Data, api_of
from trackbench.tracker import Box, Estimate, Frame, with_inner


class Declarations:
    """What a tracker says of itself, and what its toolkit gives it."""

    def __init__(self, api: Api, builder: Any, device: str) -> None:
        self.toolkit, self.colour, self.origin = api.toolkit, api.colour, api.origin
        self.prompts, tracker = api.prompts(), api.tracker
        self.device = device
        self.weight_files = tuple(map(os.path.abspath, _listed_in(tracker, "weight_files")))
        self.trained_on = frozenset(_listed_in(tracker, "trained_on"))
        keys = "is_deterministic", "deterministic"
        self.deterministic = any(getattr(tracker, key, False) for key in keys)
        self.sources = _packages_of(builder) + sources_of(tracker)


class Host:
    def __init__(self, build: Callable[[], Any], data: Data, builder: Any = None) -> None:
        """`build` makes the tracker. `builder` is the user's class or function, if there is one."""
        self._build, self._builder = build, builder
        self.tracker = build()
        self._api = api_of(self.tracker, type(self.tracker).__name__)(self.tracker, data)
        self._has_started = False

    def declarations(self) -> Declarations:
        return Declarations(self._api, self._builder, self.device())

    def runtime(self) -> process.Runtime:
        return process.Runtime(self.device())

    def start(self, frame: Frame, box: Box, prompts: dict[str, Any]) -> None:
        if self._has_started and self._api.starts_once:
            self.tracker = self._api.tracker = self._build()
        self._has_started = True
        self._api.start(frame, box, prompts)

    def step(self, frame: Frame) -> Estimate:
        return checked_estimate(self._api.step(frame), frame)

    def device(self) -> str:
        return str(getattr(self.tracker, "device", None) or "cpu")


def sources_of(tracker: Any) -> list[str]:
    """Where the code of a tracker, and of those inside it, comes from."""
    sources: list[str] = []
    for each in with_inner(tracker):
        declared = getattr(each, "declared", None)  # an adapter speaks for the tracker in it
        is_adapter = isinstance(declared, Declarations)
        sources += each.declared.sources if is_adapter else _packages_of(*type(each).__mro__)
    return sources


def _listed_in(tracker: Any, attribute: str) -> tuple[Any, ...]:
    """It may hold one file or name, several, or a dict of them."""
    declared = getattr(tracker, attribute, None)
    if isinstance(declared, dict):
        return tuple(declared.values())
    return (declared,) if isinstance(declared, (str, os.PathLike)) else tuple(declared or ())


def _packages_of(*origins: Any) -> list[str]:
    """The packages or lone files that these classes and functions come from."""
    foreign = {*getattr(sys, "stdlib_module_names", ("abc", "functools")), "trackbench", "torch"}
    sources: list[str] = []
    for origin in origins:
        name = str(getattr(origin, "__module__", "")).partition(".")[0]
        top = None if name in foreign or name in ("cv2", "__main__") else sys.modules.get(name)
        sources += filter(None, getattr(top, "__path__", None) or [getattr(top, "__file__", None)])
    return sources
