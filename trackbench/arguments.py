"""Checking arguments against their annotations, for the commands and for Python alike."""

import inspect
import math
import numbers
import os
import types
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, Union, cast, get_args, get_origin

from trackbench.errors import UsageError

Function = TypeVar("Function", bound=Callable[..., Any])

_ACCEPTED: dict[Any, Any] = {int: numbers.Integral, float: numbers.Real, Path: os.PathLike}
_IN_WORDS = {int: "a whole number", float: "a number", str: "text", bool: "True or False"}
_IN_WORDS |= {Path: "a path", types.NoneType: "None"}


class Rule(NamedTuple):
    """Goes into `Annotated`, after the type."""

    holds: Callable[[Any], object]
    words: str


def between(low: float, high: float) -> Rule:
    return Rule(lambda value: low <= value <= high, f"from {low} to {high}")


Count = Annotated[int, Rule(lambda value: value > 0, "above 0")]
Positive = Annotated[float, Rule(lambda value: 0 < value < math.inf, "above 0")]
Limit = Annotated[float, Rule(lambda value: value > 0, "above 0")]
"""May be infinite."""
Seed = Annotated[int, between(0, 2**30)]
Names = str | Iterable[str]
Folder = str | Path | None
Paths = str | Path | Iterable[str | Path]


def checked(function: Function) -> Function:
    """An argument that is unknown, missing or unlike its annotation raises a `UsageError`."""
    signature = inspect.signature(function)

    @wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        try:
            bound = signature.bind(*arguments, **options)
        except TypeError as error:
            known = ", ".join(signature.parameters)
            raise UsageError(f"{function.__name__}(): {error}. It takes {known}.") from None
        for name, value in bound.arguments.items():
            bound.arguments[name] = _checked(name, value, signature.parameters[name].annotation)
        return function(*bound.args, **bound.kwargs)

    return cast(Function, call)


def as_list(value: Any) -> list[Any]:
    """An argument that takes one value or several, as a list."""
    is_one = isinstance(value, str | bytes | type | Mapping) or not isinstance(value, Iterable)
    return [value] if is_one else list(value)


def _checked(name: str, value: Any, kind: Any) -> Any:
    if kind is Any:
        return value
    if isinstance(value, Iterator):  # checking would use it up
        value = list(value)
    if isinstance(value, numbers.Number) and hasattr(value, "item"):  # NumPy's; records are JSON
        value = value.item()
    if not _fits(value, kind):
        raise UsageError(f"{name} must be {_in_words(kind)}, not {value!r:.60}.")
    return value


def _fits(value: Any, kind: Any) -> bool:
    origin, members = get_origin(kind), get_args(kind)
    if origin in (Union, types.UnionType):
        return any(_fits(value, member) for member in members)
    if origin is Annotated:
        return _fits(value, members[0]) and bool(members[1].holds(value))
    if origin is Mapping:
        return isinstance(value, Mapping) and all(
            _fits(key, members[0]) and _fits(value[key], members[1]) for key in value
        )
    if origin is Iterable:
        is_collection = isinstance(value, Iterable) and not isinstance(value, str)
        return is_collection and all(_fits(item, members[0]) for item in value)
    if origin is Literal:
        return value in members
    return kind is Any or isinstance(value, _ACCEPTED.get(kind, origin or kind))


def _in_words(kind: Any) -> str:
    origin, members = get_origin(kind), get_args(kind)
    if origin in (Union, types.UnionType):
        return " or ".join(map(_in_words, members))
    if origin is Annotated:
        base, rule = members
        return str(rule.words) if base is str else f"{_in_words(base)} {rule.words}"
    if origin is Literal:
        return " or ".join(map(repr, members))
    if origin in (Iterable, Mapping):
        return "a list" if origin is Iterable else "a dict"
    return _IN_WORDS.get(kind) or f"a {(origin or kind).__name__}"
