"""Tracker specs, `NAME[,option=value...]`, and the options that trackers declare."""

import dataclasses
import math
import re
import types
import typing
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from trackbench.errors import UsageError
from trackbench.tracker import Tracker

_BOOLEANS = dict.fromkeys(["true", "yes", "on", "1"], True) | dict.fromkeys(
    ["false", "no", "off", "0"], False
)


@dataclass(frozen=True)
class Spec:
    name: str
    settings: Mapping[str, str]

    @classmethod
    def parse(cls, text: str) -> "Spec":
        # A comma that no `option=` follows belongs to the value before it.
        name, *pairs = re.split(r",\s*(?=[\w-]+\s*=)", text.strip())
        if not name or "," in name.rpartition(":")[2]:
            raise UsageError(f"{text!r} is not a tracker spec. Write NAME[,option=value...].")
        settings: dict[str, str] = {}
        for pair in pairs:
            key, _, value = pair.partition("=")
            key = key.strip().replace("-", "_")
            if key in settings:
                raise UsageError(f"{text!r} sets {key} twice.")
            settings[key] = value.strip()
        return cls(name.strip(), settings)

    def __str__(self) -> str:
        """With the options sorted: the name that results are stored and shown under."""
        return ",".join([self.name, *(f"{k}={v}" for k, v in sorted(self.settings.items()))])


@dataclass(frozen=True)
class Option:
    name: str
    kind: Any
    default: Any
    help: str = ""
    search: tuple[float, float] | None = None

    @property
    def choices(self) -> tuple[Any, ...]:
        if self.kind is bool:
            return (True, False)
        return typing.get_args(self.kind) if typing.get_origin(self.kind) is Literal else ()

    @property
    def kind_name(self) -> str:
        if self.choices:
            return "|".join(map(format_value, self.choices))
        return getattr(self.kind, "__name__", "text").lower()

    def parse(self, text: str) -> Any:
        by_text = _BOOLEANS if self.kind is bool else {str(c).lower(): c for c in self.choices}
        try:
            if self.default is None and text.lower() == "none" and "none" not in by_text:
                return None
            if by_text:
                return by_text[text.lower()]
            if self.kind is Path:
                return Path(text).expanduser()
            if self.kind in (int, float):
                if math.isnan(float(text)):
                    raise ValueError
                return self.kind(text)
        except (KeyError, ValueError):
            raise UsageError(f"{self.name}={text} is not a valid {self.kind_name}.") from None
        return text


def format_value(value: Any) -> str:
    """A value as a spec writes it."""
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def declared_options(tracker: type[Tracker]) -> dict[str, Option]:
    if "__dataclass_fields__" not in vars(tracker.Options) and vars(tracker.Options).get(
        "__annotations__"
    ):
        raise UsageError(f"{tracker.__name__}.Options needs @dataclass(frozen=True) above it.")
    kinds = typing.get_type_hints(tracker.Options)
    return {
        field.name: Option(
            field.name,
            _without_none(kinds[field.name]),
            field.default,
            field.metadata.get("help", ""),
            field.metadata.get("search"),
        )
        for field in dataclasses.fields(tracker.Options)
        if field.init
    }


def build_options(tracker: type[Tracker], spec: Spec) -> Any:
    """The tracker's `Options`: its defaults, under any preset, under the spec's own values."""
    declared = declared_options(tracker)
    settings = dict(spec.settings)
    values: dict[str, Any] = {}
    if "preset" in settings and "preset" not in declared:
        preset = settings.pop("preset")
        if preset not in tracker.presets:
            known = ", ".join(tracker.presets) or "none"
            raise UsageError(f"{spec.name} has no preset {preset!r}. Its presets: {known}.")
        values.update(tracker.presets[preset])
    for key, text in settings.items():
        if key not in declared:
            known = ", ".join(declared) or "none"
            raise UsageError(f"{spec.name} has no option {key!r}. Its options: {known}.")
        values[key] = declared[key].parse(text)
    try:
        return tracker.Options(**values)
    except (TypeError, ValueError) as error:
        raise UsageError(f"{spec}: {error}") from error


def _without_none(kind: Any) -> Any:
    if typing.get_origin(kind) in (typing.Union, types.UnionType):
        return next(member for member in typing.get_args(kind) if member is not type(None))
    return kind
