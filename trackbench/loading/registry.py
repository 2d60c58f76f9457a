"""From a tracker spec to a tracker: entry points, `file.py:Class` or `package.module:Class`."""

import importlib
import importlib.util
import inspect
import random
import sys
import traceback
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

import cv2
import numpy as np

from trackbench.errors import TrackbenchError, UsageError
from trackbench.io.files import digest
from trackbench.loading.adapters.classes import adapt
from trackbench.loading.specs import Spec, build_options
from trackbench.tracker import Tracker


def installed_trackers() -> dict[str, EntryPoint]:
    points = entry_points(group="trackbench.trackers")
    return {point.name: point for point in sorted(points, key=lambda point: point.name)}


def tracker_class(name: str) -> type[Tracker]:
    """Import one tracker, and no other."""
    try:
        found = _find(name)
    except TrackbenchError:
        raise
    except (Exception, SystemExit) as error:
        raise TrackbenchError(f"{name} failed to import:\n{own_traceback(error)}") from error
    if isinstance(found, type) and issubclass(found, Tracker):
        return found
    if isinstance(found, type) and hasattr(found, "init") and hasattr(found, "update"):
        return adapt(found)
    raise UsageError(f"{name} is not a class with init(frame, box) and update(frame).")


def create_tracker(spec: str, *, seed: int = 0, device: str = "auto") -> Tracker:
    """Build the tracker that a spec such as `dnf,preset=paper` names."""
    parsed = Spec.parse(spec)
    return instantiate(tracker_class(parsed.name), parsed, seed=seed, device=device)


def instantiate(tracker: type[Tracker], spec: Spec, *, seed: int, device: str) -> Tracker:
    """Also seeds the global generators, which research code draws from."""
    options = build_options(tracker, spec)
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    cv2.setRNGSeed(seed)
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)
    wrong_constructor = UsageError(
        f"{spec.name}'s constructor must be __init__(self, options=None, *, seed=0, "
        'device="auto"), and pass these on to super().__init__.'
    )
    try:
        inspect.signature(tracker).bind(options, seed=seed, device=device)
    except TypeError:
        raise wrong_constructor from None
    built = tracker(options, seed=seed, device=device)
    # Options or a seed that the constructor dropped would give results under a false name.
    kept = getattr(built, "options", options), getattr(built, "seed", seed)
    if kept[1] != seed or (spec.settings and kept[0] != options and kept[0] == tracker.Options()):
        raise wrong_constructor
    return built


def own_traceback(error: BaseException) -> str:
    """The traceback without the frames of trackbench and of the import machinery."""
    report = traceback.TracebackException.from_exception(error)
    ours = (str(Path(__file__).parents[1]) + "/", "<frozen importlib", importlib.__path__[0])
    theirs = [frame for frame in report.stack if not frame.filename.startswith(ours)]
    if theirs or isinstance(error, SyntaxError):  # which names its own line
        report.stack = traceback.StackSummary.from_list(theirs)
    return "".join(report.format()).rstrip()


def _find(name: str) -> Any:
    location, _, class_name = name.rpartition(":")
    if not location:
        known = installed_trackers()
        point = known.get(name) or known.get(name.lower())
        if point is None:
            raise UsageError(
                f"There is no tracker {name!r}. Installed: {', '.join(known)}. "
                "Name your own as my_tracker.py:Class."
            )
        return point.load()
    module = _import_file(Path(location)) if location.endswith(".py") else _import_module(location)
    if not hasattr(module, class_name):
        classes = [k for k, v in vars(module).items() if isinstance(v, type) and hasattr(v, "init")]
        raise UsageError(f"{location} has no class {class_name!r}. It has: {', '.join(classes)}.")
    return getattr(module, class_name)


def _import_module(name: str) -> ModuleType:
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    if importlib.util.find_spec(name.partition(".")[0]) is None:
        raise UsageError(f"There is no module {name!r}. A file's name must end in .py.")
    return importlib.import_module(name)


def _search_first(folder: Path) -> None:
    sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]


def _import_file(path: Path) -> ModuleType:
    path = path.expanduser().resolve()
    if not path.is_file():
        raise UsageError(f"There is no file {path}.")
    top = path
    while (top.parent / "__init__.py").is_file() and top.parent.name.isidentifier():
        top = top.parent
    if top != path:  # it may import its package's other modules, relatively or by name
        _search_first(path.parent)
        _search_first(top.parent)
        parts = path.with_suffix("").relative_to(top.parent).parts
        return importlib.import_module(".".join(parts).removesuffix(".__init__"))
    name = f"trackbench_file_{digest(bytes(path) + path.read_bytes())}"
    if name not in sys.modules:
        # As when Python runs a script, the file can import its neighbours.
        _search_first(path.parent)
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        try:
            # Cached bytecode would miss an edit that keeps the file's size and second.
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
