"""Checking a Python call against the function's annotations, as click checks a command."""

import inspect
import numbers
import os
import types
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from trackbench.errors import UsageError

P = ParamSpec("P")
R = TypeVar("R")

_ACCEPTED: dict[Any, Any] = {int: numbers.Integral, float: numbers.Real, Path: os.PathLike}


def checked(function: Callable[P, R]) -> Callable[P, R]:
    """An argument that is unknown, missing or of the wrong type raises a `UsageError`."""
    signature = inspect.signature(function)

    @wraps(function)
    def call(*arguments: P.args, **options: P.kwargs) -> R:
        name = function.__name__
        try:
            bound = signature.bind(*arguments, **options)
        except TypeError as error:
            known = ", ".join(signature.parameters)
            raise UsageError(f"{name}(): {error}. It takes {known}.") from None
        for key, value in bound.arguments.items():
            kind = signature.parameters[key].annotation
            if isinstance(value, Iterator) and kind is not Any:  # checking would use it up
                value = bound.arguments[key] = list(value)
            if not _fits(value, kind):
                wanted = str(getattr(kind, "__name__", kind) if isinstance(kind, type) else kind)
                wanted = wanted.replace("collections.abc.", "").replace("typing.", "")
                raise UsageError(f"{name}() takes {key} as {wanted}, not {value!r:.60}.")
        return function(*bound.args, **bound.kwargs)

    return call


def _fits(value: Any, kind: Any) -> bool:
    origin, members = typing.get_origin(kind), typing.get_args(kind)
    if origin in (typing.Union, types.UnionType):
        return any(_fits(value, member) for member in members)
    if origin is Mapping:
        return isinstance(value, Mapping) and all(
            _fits(key, members[0]) and _fits(value[key], members[1]) for key in value
        )
    if origin is Iterable:
        is_collection = isinstance(value, Iterable) and not isinstance(value, str)
        return is_collection and all(_fits(item, members[0]) for item in value)
    if origin is typing.Literal:
        return value in members
    return kind is Any or isinstance(value, _ACCEPTED.get(kind, origin or kind))
