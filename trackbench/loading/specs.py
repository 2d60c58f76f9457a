"""Tracker specs: `NAME[,option=value...]`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Annotated, Any

from trackbench.arguments import Rule
from trackbench.errors import UsageError

_DEVICES = re.compile(r"auto|cpu|mps|cuda(:\d+)?")
Device = Annotated[str, Rule(_DEVICES.fullmatch, "auto, cpu, mps, cuda or cuda:N")]
PYTHON = "python"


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


def format_value(value: Any) -> str:
    """A value as a spec writes it."""
    if isinstance(value, Enum):
        return value.name.lower()
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)
