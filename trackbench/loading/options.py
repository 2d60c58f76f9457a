"""A tracker's options: from a spec's text to a value of the annotated type."""

import math
import os
import pathlib
import typing
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from trackbench.errors import UsageError
from trackbench.loading.portable.builders import Parameter, is_plain
from trackbench.loading.specs import format_value

_BOOLEANS = dict.fromkeys(["true", "yes", "on", "1"], True) | dict.fromkeys(
    ["false", "no", "off", "0"], False
)
_LISTS = (list, tuple, Sequence)
_GUESSES = (NoneType, Literal[True, False], int, float, str)
# A class from a notebook or from another Python brings along none of these.
_USUAL_NAMES = vars(typing) | {"typing": typing, "pathlib": pathlib, "os": os}
_USUAL_NAMES |= {"Path": Path, "NoneType": NoneType}


@dataclass(frozen=True)
class Option:
    name: str
    kinds: tuple[Any, ...]
    """The types that it takes, in the order in which they are tried."""
    default: Any
    """`...` where it has none."""
    help: str = ""
    search: tuple[float, float] | None = None

    @classmethod
    def of(cls, parameter: Parameter, names: Mapping[str, Any]) -> "Option":
        """`names` are those that its annotation may use."""
        name, annotation, default, metadata = parameter
        kind = _resolved(annotation, names)
        help = metadata.get("help", get_args(kind)[1] if get_origin(kind) is Annotated else "")
        return cls(name, _kinds_of(kind, default), default, str(help), metadata.get("search"))

    @property
    def kind(self) -> Any:
        """The type that `tune` searches."""
        kinds = [kind for kind in self.kinds if kind is not NoneType] or [str]
        return type(self.default) if type(self.default) in kinds else kinds[0]

    @property
    def choices(self) -> tuple[Any, ...]:
        return _choices_of(self.kind)

    @property
    def kind_name(self) -> str:
        if self.choices:
            return "|".join(map(format_value, self.choices))
        return "value" if self.kind is Any else getattr(self.kind, "__name__", "text").lower()

    def parse(self, text: str) -> Any:
        try:
            return _parse_any(text, self.kinds)
        except ValueError:
            raise UsageError(f"{self.name}={text} is not a valid {self.kind_name}.") from None


def _resolved(annotation: Any, names: Mapping[str, Any]) -> Any:
    """The type that an annotation in quotes stands for, or `Any` where only a checker knows it."""
    holder = type("Holder", (), {"__annotations__": {"value": annotation}})
    try:
        return typing.get_type_hints(holder, {**_USUAL_NAMES, **names}, {}, True)["value"]
    except Exception:  # an annotation may be any text at all
        return Any


def _kinds_of(annotation: Any, default: Any) -> tuple[Any, ...]:
    """The types to try, with text last, since it fits anything. The default stands in for `Any`."""
    kinds = _members(annotation)
    if kinds == [Any] and is_plain(default) and default is not None:
        # `scale=1` is often meant as a float.
        kinds = [int, float] if type(default) is int else _members(type(default))
    if default is None and kinds != [Any]:
        kinds.append(NoneType)
    late = {NoneType: 1, int: 2, float: 3, Path: 4, str: 4, Any: 4}
    return tuple(sorted(dict.fromkeys(kinds), key=lambda kind: late.get(kind, 0)))


def _choices_of(kind: Any) -> tuple[Any, ...]:
    if kind is bool:
        return (True, False)
    if isinstance(kind, type) and issubclass(kind, Enum):
        return tuple(kind)
    return get_args(kind) if get_origin(kind) is Literal else ()


def _parse_any(text: str, kinds: tuple[Any, ...]) -> Any:
    is_number = text in ("0", "1") and (int in kinds or float in kinds)
    for kind in kinds:
        if not (kind is bool and is_number):
            with suppress(ValueError, KeyError):
                return _parse(text, kind)
    raise ValueError(text)


def _members(annotation: Any) -> list[Any]:
    origin = get_origin(annotation) or annotation
    if origin is Annotated:
        return _members(get_args(annotation)[0])
    if origin in (Union, UnionType):
        return [kind for member in get_args(annotation) for kind in _members(member)]
    if origin in (Literal, NoneType, *_LISTS) or _choices_of(annotation):
        return [annotation]
    for kind in (int, float, str, os.PathLike) if isinstance(origin, type) else ():
        if issubclass(origin, kind):
            return [Path if kind is os.PathLike else kind]
    return [Any]


def _parse(text: str, kind: Any) -> Any:
    word = text.lower()
    if kind is Any:
        return _parse_any(text, _GUESSES)
    if kind is NoneType:
        return {"none": None}[word]
    if kind is bool:
        return _BOOLEANS[word]
    if choices := _choices_of(kind):
        by_value = {str(getattr(choice, "value", choice)).lower(): choice for choice in choices}
        return (by_value | {c.name.lower(): c for c in choices if isinstance(c, Enum)})[word]
    if (get_origin(kind) or kind) in _LISTS:
        return _parse_list(text, kind)
    if kind is Path:
        return Path(text).expanduser()
    if kind is float and math.isnan(float(text)):
        raise ValueError(text)
    return kind(text)


def _parse_list(text: str, kind: Any) -> Any:
    inside = text.strip("()[], ")
    items = [item.strip(" '\"") for item in inside.split(",")] if inside else []
    is_tuple, members = (get_origin(kind) or kind) is tuple, get_args(kind) or (Any, ...)
    if not is_tuple or members[-1] is ...:
        members = members[:1] * len(items)
    pairs = zip(items, members, strict=True)
    values = [_parse_any(item, tuple(_members(member))) for item, member in pairs]
    return tuple(values) if is_tuple else values
