"""From a tracker spec to a tracker: entry points, `file.py:Class` or `package.module:Class`."""

import inspect
import pickle
import sys
from contextlib import closing
from copy import copy
from functools import partial
from importlib.metadata import EntryPoint, entry_points
from types import SimpleNamespace
from typing import Any, Literal

from trackbench.arguments import checked
from trackbench.errors import TrackbenchError, UsageError
from trackbench.loading.adapter import Adapter, is_isolated
from trackbench.loading.options import Option
from trackbench.loading.portable import builders, importing, process, repositories
from trackbench.loading.portable.apis import Data
from trackbench.loading.portable.builders import Builder, is_native, is_plain, name_of
from trackbench.loading.portable.host import Host
from trackbench.loading.portable.tracebacks import own_traceback
from trackbench.loading.remote import RemoteHost
from trackbench.loading.specs import PYTHON, Device, Spec
from trackbench.tracker import Tracker

_TRY_ANOTHER_PYTHON = "\nIf it runs in an environment of its own, add python=PATH to its spec."
_COLOUR = Option("colour", (Literal["rgb", "bgr"],), "rgb")
_ORIGIN = Option("origin", (Literal["dataset", 0, 1],), 0)
_CONVENTIONS = {"colour": _COLOUR, "color": _COLOUR, "origin": _ORIGIN}
_OF_ANY_SPEC = (*_CONVENTIONS, PYTHON)


def installed_trackers() -> dict[str, EntryPoint]:
    points = entry_points(group="trackbench.trackers")
    return {point.name: point for point in sorted(points, key=lambda point: point.name)}


@checked
def create_tracker(spec: str | Builder, *, seed: int = 0, device: Device = "auto") -> Tracker:
    """Build a tracker from a spec such as `dnf,preset=paper`, a class, or a function.

    `seed` also seeds the global generators. `device` is auto, cpu, mps, cuda or cuda:N.
    """
    if isinstance(spec, str):
        return Factory(Spec.parse(spec), None, seed, device).build()
    return Factory(Spec(name_of(spec), {}), spec, seed, device).build()


class Factory:
    """Imports the tracker that `spec` names, or takes `builder`, and then builds any number.

    What the tracker draws on import, and in its constructor, comes from `seed`.
    """

    def __init__(
        self, spec: Spec, builder: Any = None, seed: int = 0, device: str = "auto"
    ) -> None:
        self.spec, self._seed, self._device = spec, seed, device
        if PYTHON not in spec.settings:
            builder = _imported(spec.name, seed, device) if builder is None else builder
            self.signature = builders.signature_of(builder, spec.name)
        elif builder is None:
            with closing(RemoteHost(spec.settings[PYTHON])) as host:
                self.signature = self._load_in(host)
        else:
            raise UsageError("python= goes with a spec such as my_tracker.py:Class, not a class.")
        self._builder = builder
        # In another Python, each tracker has a new process.
        self.isolated = builder is None or is_isolated(builder)
        names = _names_seen_by(builder)
        self.declared = {each.name: Option.of(each, names) for each in self.signature.parameters}
        for key in spec.settings if self.signature.takes_any_option else ():
            if key not in _OF_ANY_SPEC:
                self.declared.setdefault(key, Option(key, (Any,), None))

    def options(self, spec: Spec) -> Any:
        """The tracker's options: its defaults, under any preset, under this spec's own values."""
        declared, presets = self.declared, self.signature.presets
        values = {k: copy(each.default) for k, each in declared.items() if is_plain(each.default)}
        settings = dict(spec.settings)
        if "preset" in settings and "preset" not in declared:
            if (preset := settings.pop("preset")) not in presets:
                known = ", ".join(presets) or "none"
                raise UsageError(f"{spec.name} has no preset {preset!r}. Its presets: {known}.")
            values.update(presets[preset])
        for key, text in settings.items():
            if key in declared:
                values[key] = declared[key].parse(text)
            elif key not in _OF_ANY_SPEC:
                known = ", ".join(declared) or "none"
                raise UsageError(f"{spec.name} has no option {key!r}. Its options: {known}.")
        required = [key for key, option in declared.items() if option.default is ...]
        if missing := [f"{key}=..." for key in required if key not in values]:
            raise UsageError(
                f"{spec.name} needs {','.join(missing)} in its spec. For what text cannot give, "
                "such as a model, name a function that builds the tracker: build.py:make_tracker."
            )
        kind = self._builder.Options if is_native(self._builder) else SimpleNamespace
        with UsageError.instead_of((TypeError, ValueError), str(spec)):
            return kind(**values)

    def build(self, data: Data = Data()) -> Tracker:  # noqa: B008
        """A new tracker. `data` is for those whose toolkits pass it on."""
        builder, seed, device = self._builder, self._seed, self._device
        options = self.options(self.spec)
        asked = {
            _CONVENTIONS[key].name: _CONVENTIONS[key].parse(text)
            for key, text in self.spec.settings.items()
            if key in _CONVENTIONS and key not in self.declared  # its own options come first
        }
        process.seed_everything(seed)
        host: Host | RemoteHost
        if builder is None:
            self._load_in(host := RemoteHost(self.spec.settings[PYTHON]))
            host.request("build", vars(options), seed, device, data)
        elif is_native(builder):
            construct = partial(builders.constructed, builder, options, seed, device)
            if not asked:
                return construct()
            host = Host(construct, data)
        else:
            build = partial(builders.built, builder, vars(options), seed, device, data.name)
            try:
                host = Host(build, data, builder)
            except (ImportError, pickle.UnpicklingError) as error:
                raise TrackbenchError(own_traceback(error) + _TRY_ANOTHER_PYTHON) from error
        return Adapter(host, options, seed, data, isolated=self.isolated, **asked)

    def _load_in(self, host: RemoteHost) -> Any:
        name = self.spec.name
        return host.request("load", _target_of(name), name, self._seed, self._device)


def _target_of(name: str) -> str:
    """As `location:attribute`."""
    if ":" in name:
        return name
    known = installed_trackers()
    point = known.get(name) or known.get(name.lower())
    if point is None:
        raise UsageError(
            f"There is no tracker {name!r}. Installed: {', '.join(known)}. "
            "Name your own as my_tracker.py:Class."
        )
    return f"{point.module}:{point.attr}"


def _imported(name: str, seed: int, device: str) -> Any:
    target = _target_of(name)
    # A package that registers its tracker was written for this environment and for `device`.
    is_research_code = target == name or target.startswith(repositories.__name__)
    process.prepare(seed, device, is_research_code=is_research_code)
    if target == name:
        importing.search_working_folder()
    return importing.imported(target, name, _TRY_ANOTHER_PYTHON if is_research_code else "")


def _names_seen_by(builder: Any) -> dict[str, Any]:
    """Those that the annotations of its options may use."""
    if isinstance(builder, partial):
        return _names_seen_by(builder.func)
    if is_native(builder):
        modules = [sys.modules.get(base.__module__) for base in reversed(builder.Options.__mro__)]
        return {key: value for each in modules if each for key, value in vars(each).items()}
    function = builder.__init__ if inspect.isclass(builder) else builder
    return getattr(inspect.unwrap(function), "__globals__", {})
