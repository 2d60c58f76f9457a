"""A user's own folder: videos or images, with labels from any of the usual tools."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from unicodedata import normalize

from trackbench.datasets.base import Dataset, Rules, Sequence
from trackbench.datasets.labels.layout import shared_scenes
from trackbench.datasets.labels.pairing import Pairing
from trackbench.datasets.labels.sources import ClipReader, video_key
from trackbench.datasets.labels.tags import read_own_tags, read_tag_table
from trackbench.errors import DataError
from trackbench.messages import listed


class OwnFolder(Dataset):
    """The clips in a folder. Each track of each clip is a sequence."""

    title = "Your own folder"
    instructions = (
        "Give each sequence a subfolder with its images or video and a groundtruth.txt of x,y,w,h "
        "rows, or put clip.mp4 beside clip.txt, or beside an export from CVAT or Label Studio."
    )
    # With sparse labels, the given box would be a large part of the score.
    rules = Rules(first_frame="skip")

    def __init__(self, name: str, folder: Path) -> None:
        super().__init__(name, folder.parent)
        self.folder = folder
        self.spec = str(folder)

    def find_names(self) -> list[str]:
        names = (name for clip in self._clips.values() for name in clip.sequence_names)
        return list(dict.fromkeys(names))

    def load(self, name: str) -> Sequence:
        clip = self.clip_of(name)
        sequence = clip.tracks[name].as_sequence(name, clip.name, lambda: clip.frames)
        scene = self._scenes.get(clip.name, clip.name)
        own = map(read_own_tags, clip.files.tag_files)
        shared = (self._tags.get(video_key(each), ()) for each in (name, clip.name, scene))
        tags = sequence.attributes.union(*own, *shared)
        attributes = frozenset(normalize("NFC", tag.strip()) for tag in tags)
        return replace(sequence, attributes=attributes, video=scene)

    def clip_of(self, name: str) -> ClipReader:
        """A sequence's clip. Only the clips that its name may belong to are read."""
        starts = (name[: dash.start()] for dash in re.finditer("-", f"{name}-"))
        clips = filter(None, map(self._clips.get, starts))
        owners = [clip.name for clip in clips if name in clip.sequence_names]
        if len(owners) > 1:
            raise DataError(f"{listed(owners)} each give a sequence named {name}. Rename one.")
        if not owners:
            raise DataError(f"{name} is not in {self.folder}.")
        return self._clips[owners[0]]

    def remarks(self) -> list[str]:
        known = {*self._clips, *self._scenes.values(), *self.names}  # which reads every clip
        found = self._pairing.remarks + [e for clip in self._clips.values() for e in clip.remarks]
        if self._scenes:
            clips = listed(list(self._scenes))
            found.append(f"The cameras of one scene count as one video in intervals: {clips}.")
        with suppress(DataError):  # each sequence names it
            if unknown := sorted(self._tags.keys() - set(map(video_key, known))):
                found.append(f"Tags are given to {listed(unknown)}, but no clip has such a name.")
        return list(dict.fromkeys(found))

    def how_to_get(self) -> str:
        return " ".join([*self._pairing.remarks, self.instructions])

    @cached_property
    def _pairing(self) -> Pairing:
        return Pairing(self.folder)

    @cached_property
    def _clips(self) -> dict[str, ClipReader]:
        clips, opener = self._pairing.clips, self._pairing.open
        return {name: ClipReader(name, files, opener) for name, files in clips.items()}

    @cached_property
    def _scenes(self) -> dict[str, str]:
        return shared_scenes(self._pairing.clips, self.folder)

    @cached_property
    def _tags(self) -> dict[str, set[str]]:
        tags: dict[str, set[str]] = {}
        for path in self._pairing.tag_files:
            for name, own in read_tag_table(path).items():
                tags.setdefault(video_key(name), set()).update(own)
        return tags
