"""A tracker on its way to a worker: as a spec, or as a class or function that no spec can name.

What a script has set in its modules, such as `config.STEP = 2`, goes along. The worker imports
those modules afresh, and then takes every value that differs.
"""

import ast
import importlib
import inspect
import pickle
import pickletools
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle  # type: ignore[import-untyped]

from trackbench.errors import UsageError
from trackbench.loading.portable.builders import is_plain, name_of
from trackbench.loading.portable.listening import is_installed
from trackbench.loading.specs import Spec
from trackbench.running.staleness.objects import NOT_BEHAVIOUR, object_digest

_NOT_SENT = {*sys.stdlib_module_names, "__main__", "trackbench", "cloudpickle"}


@dataclass(frozen=True)
class Entrant:
    """A tracker as a command names it."""

    spec: str
    pickled: bytes = field(default=b"", repr=False)
    """Its class or function, if it was given as one."""
    module_values: bytes = field(default=b"", repr=False)
    """What its modules held when the command began."""
    is_grid_point: bool = False

    @classmethod
    def of(cls, tracker: object) -> "Entrant":
        if isinstance(tracker, str):
            return cls(str(Spec.parse(tracker)))
        if not callable(tracker) or hasattr(type(tracker), "init"):
            raise UsageError(
                "A tracker is a spec such as 'dnf', a class, or a function that builds one, "
                f"not {tracker!r:.100}. In place of an object, pass its class."
            )
        try:
            pickled = cloudpickle.dumps(tracker)
        except Exception as error:
            raise UsageError(
                f"{name_of(tracker)} uses something that cannot be sent to a worker process "
                f"({error}). Make that inside the tracker's constructor."
            ) from error
        return cls(name_of(tracker), pickled, pickle.dumps(_values_used_by(pickled)))

    def restored(self) -> tuple[Any, str]:
        """The builder with its modules as the script left them, and a digest of both."""
        builder = pickle.loads(self.pickled)
        changed = _restore(pickle.loads(self.module_values))
        return builder, object_digest((builder, changed) if changed else builder)


class Value:
    """One of a module's values. `path` is its name, after that of its class if it has one."""

    def __init__(self, module: ModuleType, path: tuple[str, ...], value: Any) -> None:
        self.module, self.path, self.is_in_library = module.__name__, path, _is_library(module)
        self.digest, self.identity = _digest(module, value), id(value)
        self.pickled: bytes | None = None
        with suppress(Exception):  # it matters only if the value turns out to differ
            self.pickled = cloudpickle.dumps(value)


def _values_used_by(pickled_builder: bytes) -> list[Value]:
    """The values in every imported package that the builder can reach."""
    by_package: dict[str, list[ModuleType]] = {}
    for name, module in list(sys.modules.items()):
        is_own_name = getattr(module, "__name__", None) == name
        if is_own_name and vars(module).get("__file__") and vars(module).get("__spec__"):
            by_package.setdefault(_package(name), []).append(module)
    waiting = {_package(x) for _, x, _ in pickletools.genops(pickled_builder) if isinstance(x, str)}
    seen, values = set(_NOT_SENT), []
    while waiting := waiting - seen:
        seen.add(package := min(waiting))
        for module in by_package.get(package, ()):
            waiting.update(map(_package, _imports_of(module)))
            values += [Value(module, path, value) for path, value in _entries(module)]
    return values


def _restore(values: list[Value]) -> list[tuple[str, tuple[str, ...], str]]:
    """Set each value that differs here. Returns the places and digests of those."""
    changed, copies = [], {}
    # Some may be imported only as the tracker runs. Importing all of a library would be slow.
    for name in dict.fromkeys(
        v.module for v in values if not v.is_in_library or "." not in v.module
    ):
        with suppress(ImportError):
            importlib.import_module(name)
    for value in values:
        if (module := sys.modules.get(value.module)) is None:
            continue
        *owners, name = value.path
        owner: Any = vars(module).get(owners[0]) if owners else module
        here = vars(owner).get(name, ...) if owner else ...
        if _digest(module, here) == value.digest:
            continue
        where = ".".join([value.module, *value.path])
        if value.pickled is None:
            raise UsageError(
                f"{where} was set by this script, and cannot be sent to a worker process. Set it "
                "inside a function that builds the tracker, and pass that."
            )
        if value.identity not in copies:  # two names for one object stay so
            with suppress(AttributeError):
                copies[value.identity] = pickle.loads(value.pickled)
        if owner is None or copies.get(value.identity, here) is here:
            raise UsageError(f"{where} has been edited since it was imported. Import it again.")
        setattr(owner, name, copies[value.identity])
        changed.append((value.module, value.path, value.digest))
    return sorted(changed)


def _entries(module: ModuleType) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Of a library, only the public settings: the rest is its working state."""
    for name, value in list(vars(module).items()):
        is_own_class = isinstance(value, type) and value.__module__ == module.__name__
        members = vars(value) if is_own_class and not issubclass(value, Enum) else {}
        paths = {(name,): value} | {(name, key): member for key, member in members.items()}
        for path, each in paths.items():
            if _is_library(module):
                is_setting = is_plain(list(each.items()) if type(each) is dict else each)
                is_kept = is_setting and not any(part.startswith("_") for part in path)
            else:
                is_special = path[-1].startswith("__") and not isinstance(each, FunctionType)
                is_kept = not (is_special or path[-1] in NOT_BEHAVIOUR or inspect.ismodule(each))
            if is_kept:
                yield path, each


def _digest(module: ModuleType, value: Any) -> str:
    """A function of the module's own counts by its code, unless a loader has rewritten that."""
    function = inspect.unwrap(value) if isinstance(value, FunctionType) else None
    is_own = isinstance(function, FunctionType) and function.__globals__ is vars(module)
    if function and is_own and isinstance(module.__loader__, SourceFileLoader):
        return object_digest(function.__code__)
    try:
        return object_digest(value)
    except Exception:  # such as one nested too deeply; it is taken to be unchanged
        return ""


def _imports_of(module: ModuleType) -> Iterator[str]:
    """What a user's module imports anywhere, or names in a string as `import_module` would."""
    if _is_library(module):
        return
    with suppress(OSError, SyntaxError, ValueError):
        for node in ast.walk(ast.parse(Path(str(module.__file__)).read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module or ""
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value


def _is_library(module: ModuleType) -> bool:
    return is_installed(str(module.__file__))


def _package(module: str) -> str:
    return module.partition(".")[0]
