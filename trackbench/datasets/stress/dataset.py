"""A dataset's clips under every stress, as one more dataset."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trackbench.datasets.base import Dataset, Rules, Sequence
from trackbench.datasets.stress import stresses
from trackbench.datasets.stress.base import CYCLE, LEVELS, Change
from trackbench.datasets.stress.sequences import Excerpt
from trackbench.errors import DataError, TrackbenchError, UsageError
from trackbench.io.files import digest
from trackbench.messages import counted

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


class StressedSet(Dataset):
    """Its sequences are named as `Bolt@occlusion-2`. `Bolt@unstressed` is their control."""

    title = "Clips with one thing changed at a time"

    def __init__(self, base: Dataset, spec: StressSpec) -> None:
        if base.rules.withheld or isinstance(base, StressedSet):
            why_not = "withholds its ground truth" if base.rules.withheld else "is stressed already"
            raise UsageError(f"{base.name} {why_not}, so it cannot be stressed.")
        super().__init__(spec.on(base.name), base.data_root)
        self.base = base
        self.settings = spec
        self.folder = base.folder
        self.spec = spec.on(base.spec)
        self.stored_as = spec.whole.on(base.stored_as)
        # In a short clip, a free first frame or a hidden target would outweigh the stress.
        self.rules = Rules(first_frame="skip", clip_boxes=base.rules.clip_boxes)
        every = [UNSTRESSED, *(Condition(name, level) for name in stresses() for level in LEVELS)]
        self._known = {str(condition): condition for condition in every}
        self.conditions = self.conditions_of([spec.only]) if spec.only else every
        self._excerpt = lru_cache(maxsize=1)(lambda name: Excerpt(base.load(name), spec.frames))

    def find_names(self) -> list[str]:
        clips = filter(self._may_be_stressed, self.base.names)
        return [condition.of(clip) for clip in clips for condition in self.conditions]

    def load(self, name: str) -> Sequence:
        clip, condition = self.parts_of(name)
        excerpt = self._excerpt(clip)
        with DataError.instead_of(Exception, f"The stress {condition} failed on {clip}"):
            sequence = excerpt.changed(name, self._change(name), self._recipe(condition))
        return replace(sequence, attributes=frozenset({str(condition)}))

    def conditions_of(self, spellings: list[str]) -> list[Condition]:
        """Those of some attributes or levels. By default, all that are stressed."""
        every = self._known.values()
        for spelling in spellings:
            if not any(spelling in (each.attribute, str(each)) for each in every):
                raise UsageError(
                    f"There is no stress {spelling!r}. Choose from {', '.join(stresses())}, alone "
                    "or with a level, as in occlusion-2."
                )
        chosen = [each for each in every if {each.attribute, str(each)} & set(spellings)]
        return chosen or [each for each in every if each.level]

    def parts_of(self, name: str) -> tuple[str, Condition]:
        clip, _, condition = name.rpartition("@")
        if condition not in self._known:
            raise DataError(f"{name} is under no stress that is installed here.")
        return clip, self._known[condition]

    def clip_frames(self, name: str) -> NDArray[np.intp]:
        """For each of a sequence's frames, the index that it has in the unstressed clip."""
        return self._excerpt(self.parts_of(name)[0]).kept(self._change(name))

    def video_id(self, name: str) -> str:
        return self.base.video_id(self.parts_of(name)[0])

    def is_among(self, name: str, sequences: Iterable[str]) -> bool:
        return self.base.is_among(self.parts_of(name)[0], sequences)

    def remarks(self) -> list[str]:
        return self.base.remarks()

    def how_to_get(self) -> str:
        return f"A stressed set needs frames, and more than a first box. {self.base.how_to_get()}"

    def describe(self, count: int) -> str:
        kind = "synthetic, " if self.base.synthetic else ""
        return f"{self.name} ({kind}{counted(count, 'clip')})"

    def _change(self, name: str) -> Change:
        clip, (attribute, level) = self.parts_of(name)
        if not level:
            return Change()
        stress = stresses()[attribute]
        entropy = int(digest(f"{clip}@{attribute}".encode(errors="replace")), 16)
        rng = np.random.default_rng([self.settings.seed, entropy])
        return stress.change(self._excerpt(clip).clip, stress.levels[level - 1], rng)

    def _recipe(self, condition: Condition) -> str:
        """All that decides a sequence's pixels, besides its set and its source."""
        if not condition.level:
            return str(condition)
        stress = stresses()[condition.attribute]
        return f"{stress.name} (version {stress.version}, {stress.levels[condition.level - 1]})"

    def _may_be_stressed(self, name: str) -> bool:
        try:
            sequence = self.base.load(name)
            return sequence.has_frames and bool(sequence.can_start.sum() > 1)
        except TrackbenchError:  # reported when the stressed sequence is loaded
            return True
