"""The names of stressed sets, such as `otb100@stress,seed=1`, and of their sequences."""

import re
from pathlib import Path
from typing import NamedTuple

from trackbench.datasets.stress.base import CYCLE
from trackbench.errors import UsageError

_SPEC = re.compile(r"(.+)@stress((?:,[^,@/]*)*)")
_SETTING = re.compile(r"(frames|seed)=\d{1,10}|only=.+")


class StressSpec(NamedTuple):
    base: str
    frames: int = CYCLE
    """The length of a clip, where 0 is the whole sequence."""
    seed: int = 0
    only: str = ""
    """One attribute or condition. Such a subset shares the results of the whole."""

    @classmethod
    def parse(cls, spec: str | Path) -> "StressSpec | None":
        """None for any other dataset, a user's file or folder of such a name included."""
        found = _SPEC.fullmatch(str(spec))
        if found is None or Path(spec).exists():
            return None
        settings = found[2].split(",")[1:]
        if not all(map(_SETTING.fullmatch, settings)):
            raise UsageError(f"{spec}: a stressed set takes frames=N, seed=N and only=ATTRIBUTE.")
        given = dict(setting.split("=", 1) for setting in settings)
        frames, seed = int(given.get("frames", CYCLE)), int(given.get("seed", 0))
        return cls(found[1], frames, seed, given.get("only", ""))

    def __str__(self) -> str:
        defaults = self._field_defaults.items()
        changed = [key for key, default in defaults if getattr(self, key) != default]
        return ",".join([f"{self.base}@stress", *(f"{k}={getattr(self, k)}" for k in changed)])

    def on(self, base: str | Path) -> str:
        """The same stresses on another dataset."""
        return str(self._replace(base=str(base)))

    @property
    def whole(self) -> "StressSpec":
        return self._replace(only="")


class Condition(NamedTuple):
    attribute: str
    level: int

    def __str__(self) -> str:
        return f"{self.attribute}-{self.level}" if self.level else self.attribute

    def of(self, clip: str) -> str:
        """The name of the clip's sequence under this condition."""
        return f"{clip}@{self}"


UNSTRESSED = Condition("unstressed", 0)
