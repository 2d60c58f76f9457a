"""Importing `file.py:Name` or `package.module:Name`."""

from __future__ import annotations

import importlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from trackbench.errors import TrackbenchError, UsageError
from trackbench.loading.portable.tracebacks import own_traceback

_lone_files: dict[tuple[Path, bytes], ModuleType] = {}


def imported(target: str, name: str, advice: str = "") -> Any:
    """The object that `target` names. A failure is reported under `name`, with the `advice`."""
    location, _, attribute = target.rpartition(":")
    try:
        module = _from_file(Path(location)) if location.endswith(".py") else _module(location)
    except TrackbenchError:
        raise
    except (Exception, SystemExit) as error:
        cause = own_traceback(error) + advice
        raise TrackbenchError(f"{name} failed to import:\n{cause}") from error
    found: Any = module
    for part in attribute.split("."):
        if not hasattr(found, part):
            own = [key for key, value in vars(module).items() if _is_defined_in(module, value)]
            raise UsageError(f"{location} has no class {attribute!r}. It has: {', '.join(own)}.")
        found = getattr(found, part)
    return found


def search_first(folder: Path) -> None:
    """Let imports find this folder's modules before any others."""
    sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]


def search_working_folder() -> None:
    """Research code imports from its repository's top."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))


def _is_defined_in(module: ModuleType, value: Any) -> bool:
    return callable(value) and getattr(value, "__module__", None) == module.__name__


def _module(name: str) -> ModuleType:
    top = name.partition(".")[0]
    if top not in sys.modules and importlib.util.find_spec(top) is None:
        raise UsageError(
            f"There is no module {name!r} in {sys.executable}. A file's name must end in .py, "
            "and python=PATH names another environment."
        )
    return importlib.import_module(name)


def _from_file(path: Path) -> ModuleType:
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
        return importlib.import_module(".".join(part for part in parts if part != "__init__"))
    version = path, path.read_bytes()
    if version not in _lone_files:
        _lone_files[version] = _executed(*version)
    return _lone_files[version]


def _executed(path: Path, source: bytes) -> ModuleType:
    # As when Python runs a script, the file can import its neighbours.
    search_first(path.parent)
    # Under its own name, the processes that it spawns can import it too.
    name = path.stem
    is_taken = sys.modules.get(name) not in (None, *_lone_files.values())
    if is_taken or "." in name or name in getattr(sys, "stdlib_module_names", ()):
        name = f"trackbench_file_{len(_lone_files)}"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    try:
        # Cached bytecode would miss an edit that keeps the file's size and second.
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    return module
