"""A tracker that no spec can name, such as a notebook's class, on its way to a worker."""

import copyreg
import hashlib
import pickle
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import numpy as np

from trackbench.errors import UsageError
from trackbench.loading.registry import name_of
from trackbench.loading.specs import Spec

_NOT_BEHAVIOUR = {"__dict__", "__weakref__", "__module__", "__firstlineno__", "__slotnames__"}
_NOT_BEHAVIOUR |= {"_abc_impl", "__dataclass_fields__", "__dataclass_params__", "__doc__"}
_NOT_BEHAVIOUR |= {"__annotations__", "__annotations_cache__"}  # looking at a class adds these


@dataclass(frozen=True)
class Sent:
    """A class, or a function that builds a tracker, as it was when the command began."""

    pickled: bytes = field(repr=False)

    @classmethod
    def of(cls, builder: Callable[..., Any]) -> "Sent":
        try:
            sent = cls(cloudpickle.dumps(builder))
        except Exception as error:
            raise UsageError(
                f"{name_of(builder)} uses something that cannot be sent to a worker process "
                f"({error}). Make that inside the tracker's constructor."
            ) from error
        vars(sent)["builder"] = builder
        return sent

    def __reduce__(self) -> tuple[Any, ...]:
        return Sent, (self.pickled,)

    @cached_property
    def builder(self) -> Any:
        return pickle.loads(self.pickled)

    def definition(self) -> str:
        """A digest of its code and the values that it uses. The pickle differs in each session."""
        summary = hashlib.sha256()
        for part in _parts(self.builder, {}):
            summary.update(part if isinstance(part, bytes) else f"{part!a} ".encode())
        return summary.hexdigest()[:16]


@dataclass(frozen=True)
class Entrant:
    """A tracker as a command names it."""

    spec: str
    sent: Sent | None = None

    @classmethod
    def of(cls, tracker: object) -> "Entrant":
        if isinstance(tracker, str):
            return cls(str(Spec.parse(tracker)))
        if not callable(tracker) or hasattr(type(tracker), "init"):
            raise UsageError(
                "A tracker is a spec such as 'dnf', a class, or a function that builds one, "
                f"not {tracker!r:.100}. In place of an object, pass its class."
            )
        return cls(name_of(tracker), Sent.of(tracker))


def _parts(value: Any, seen: dict[int, tuple[int, Any]]) -> Iterator[object]:
    if value is None or isinstance(value, str | bytes | int | float | complex):
        yield value
    elif isinstance(value, ModuleType):
        yield value.__name__
    elif isinstance(value, type | FunctionType) and _is_importable(value):
        yield value.__qualname__
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        yield from (value.shape, str(value.dtype), value.tobytes())
    elif id(value) in seen and not isinstance(value, tuple):
        yield "again", seen[id(value)][0]
    else:
        if not isinstance(value, tuple):
            seen[id(value)] = len(seen), value  # held, so that its id is not used again
        yield type(value).__name__
        for member in _members(value):
            yield from _parts(member, seen)


def _members(value: Any) -> list[Any]:
    """Without file names, line numbers and addresses."""
    if isinstance(value, tuple | list):
        return [len(value), *value]
    if isinstance(value, set | frozenset):
        return sorted(repr(list(_parts(member, {}))) for member in value)
    if isinstance(value, dict | MappingProxyType):
        return [*value.items()]
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names, value.co_varnames]
    if isinstance(value, FunctionType):
        scope = value.__globals__
        used = [(name, scope[name]) for name in _names(value.__code__) if name in scope]
        cells = [
            cell.cell_contents for cell in value.__closure__ or () if "empty" not in repr(cell)
        ]
        return [value.__code__, value.__defaults__, value.__kwdefaults__, cells, used]
    if isinstance(value, type):
        own = [item for item in vars(value).items() if item[0] not in _NOT_BEHAVIOUR]
        return [value.__name__, value.__bases__, sorted(own, key=lambda item: item[0])]
    if isinstance(value, staticmethod | classmethod):
        return [value.__func__]
    if isinstance(value, property):
        return [value.fget, value.fset]
    if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
        return [str(value.dtype), value.detach().cpu().double().numpy()]
    try:
        reducer = copyreg.dispatch_table.get(type(value))
        reduced = reducer(value) if reducer else value.__reduce_ex__(4)
    except Exception:  # only cloudpickle can send it, and the replay stands in
        return []
    return [list(part) if isinstance(part, Iterator) else part for part in reduced]


def _names(code: CodeType) -> list[str]:
    inner = (name for each in code.co_consts if isinstance(each, CodeType) for name in _names(each))
    return sorted({*code.co_names, *inner} - {"__builtins__"})


def _is_importable(value: type | FunctionType) -> bool:
    """Then the worker imports it, and its file is among those that the tracker reads."""
    found: Any = sys.modules.get(value.__module__)
    if value.__module__ == "builtins":
        return True
    if value.__module__ == "__main__" or not getattr(found, "__spec__", None):
        return False
    for name in value.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is value
