"""From a tracker spec to a tracker: entry points, `file.py:Class` or `package.module:Class`."""

import importlib
import importlib.util
import inspect
import sys
import traceback
from functools import partial
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from trackbench.errors import TrackbenchError, UsageError
from trackbench.io.files import digest
from trackbench.loading.adapters.apis import Data, api_of
from trackbench.loading.adapters.classes import Adapter, Builder, adapt, is_builder
from trackbench.loading.seeding import seed_everything
from trackbench.loading.specs import Spec, asked_conventions, build_options, check_device
from trackbench.tracker import Tracker

_lone_files: dict[str, ModuleType] = {}


def installed_trackers() -> dict[str, EntryPoint]:
    points = entry_points(group="trackbench.trackers")
    return {point.name: point for point in sorted(points, key=lambda point: point.name)}


def name_of(builder: Builder) -> str:
    """What results are stored under, for a class or function that no spec names."""
    if isinstance(builder, partial):
        return name_of(builder.func)
    return getattr(builder, "__name__", type(builder).__name__).strip("<>")


def tracker_class(target: str | Builder, *, seed: int | None = None) -> type[Tracker]:
    """Import one tracker, and no other. What it draws on import comes from `seed`."""
    if seed is not None:
        seed_everything(seed)
    name = target if isinstance(target, str) else name_of(target)
    try:
        found = _find(target) if isinstance(target, str) else target
    except TrackbenchError:
        raise
    except (Exception, SystemExit) as error:
        raise TrackbenchError(f"{name} failed to import:\n{own_traceback(error)}") from error
    if isinstance(found, type) and issubclass(found, Tracker):
        return found
    if isinstance(found, type):
        api_of(found, name)
    elif not is_builder(found):
        raise UsageError(f"{name} is not a tracker's class, or a function that builds a tracker.")
    return adapt(found, name_of(found))


def create_tracker(spec: str | Builder, *, seed: int = 0, device: str = "auto") -> Tracker:
    """Build a tracker from a spec such as `dnf,preset=paper`, a class, or a function."""
    check_device(device)
    parsed = Spec.parse(spec) if isinstance(spec, str) else Spec(name_of(spec), {})
    found = tracker_class(parsed.name if isinstance(spec, str) else spec, seed=seed)
    return instantiate(found, parsed, seed=seed, device=device)


def instantiate(
    tracker: type[Tracker],
    spec: Spec,
    *,
    seed: int,
    device: str,
    origin: int = 0,
    dataset: str = "",
) -> Tracker:
    """`origin` and `dataset` are the data's, for trackers whose own toolkits pass them on."""
    options = build_options(tracker, spec)
    asked = asked_conventions(tracker, spec)
    data = Data(dataset, origin)
    seed_everything(seed)
    if issubclass(tracker, Adapter):
        inner = tracker.build(options, seed, device, data)
        return tracker(inner, options, seed, data, **asked)
    built = _constructed(tracker, options, spec, seed, device)
    return Adapter(built, options, seed, data, **asked) if asked else built


def _constructed(
    tracker: type[Tracker], options: Any, spec: Spec, seed: int, device: str
) -> Tracker:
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
    if str(Path.cwd()) not in sys.path:  # research code imports from its repository's top
        sys.path.append(str(Path.cwd()))
    module = _import_file(Path(location)) if location.endswith(".py") else _import_module(location)
    if not hasattr(module, class_name):
        own = [k for k, v in vars(module).items() if _is_defined_in(module, v)]
        raise UsageError(f"{location} has no class {class_name!r}. It has: {', '.join(own)}.")
    return getattr(module, class_name)


def _is_defined_in(module: ModuleType, value: Any) -> bool:
    return callable(value) and getattr(value, "__module__", None) == module.__name__


def _import_module(name: str) -> ModuleType:
    if importlib.util.find_spec(name.partition(".")[0]) is None:
        raise UsageError(f"There is no module {name!r}. A file's name must end in .py.")
    return importlib.import_module(name)


def search_first(folder: Path) -> None:
    """Let imports find this folder's modules before any others."""
    sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]


def _import_file(path: Path) -> ModuleType:
    path = path.expanduser().resolve()
    if not path.is_file():
        raise UsageError(f"There is no file {path}.")
    top = path
    while (top.parent / "__init__.py").is_file() and top.parent.name.isidentifier():
        top = top.parent
    if top != path:  # it may import its package's other modules, relatively or by name
        search_first(path.parent)
        search_first(top.parent)
        parts = path.with_suffix("").relative_to(top.parent).parts
        return importlib.import_module(".".join(parts).removesuffix(".__init__"))
    source = path.read_bytes()
    version = digest(bytes(path) + source)
    if version not in _lone_files:
        # As when Python runs a script, the file can import its neighbours.
        search_first(path.parent)
        # Under its own name, the processes that it spawns can import it too.
        holder = sys.modules.get(path.stem)
        is_taken = path.stem in sys.stdlib_module_names or holder not in (
            None,
            *_lone_files.values(),
        )
        name = f"trackbench_file_{version}" if is_taken or "." in path.stem else path.stem
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        try:
            # Cached bytecode would miss an edit that keeps the file's size and second.
            exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
        _lone_files[version] = module
    return _lone_files[version]
