"""A dataset's clips under every stress, as one more dataset."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from trackbench.datasets.base import Dataset, Rules, Sequence
from trackbench.datasets.stress import stresses
from trackbench.datasets.stress.base import LEVELS, Change
from trackbench.datasets.stress.names import UNSTRESSED, Condition, StressSpec
from trackbench.datasets.stress.sequences import Excerpt
from trackbench.errors import DataError, TrackbenchError, UsageError
from trackbench.io.files import digest
from trackbench.messages import counted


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
        try:
            sequence = excerpt.changed(name, self._change(name), self._recipe(condition))
        except Exception as error:
            raise DataError(f"The stress {condition} failed on {clip}: {error!r}") from error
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
