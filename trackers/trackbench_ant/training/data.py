"""The VOT sequences to train on, and the frames of them to draw."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np

from trackbench import Sequence, TrackbenchError, UsageError, load_dataset

_ALSO_IN_OTB_SINCE_2015 = (
    "basketball bolt1 bolt2 car1 car2 girl iceskater2 matrix motocross1 pedestrian1 pedestrian2 "
    "shaking singer1 singer2 soccer1 tiger"
)
LEFT_OUT = {
    "vot2013": "bolt car david diving face gymnastics jump singer woman",
    "vot2014": (
        "basketball bolt car david diving gymnastics jogging motocross skating trellis woman"
    ),
    **{f"vot{year}": _ALSO_IN_OTB_SINCE_2015 for year in range(2015, 2019)},
}
"""MDNet's list: the videos that are also in OTB100, often under other names."""
FURTHEST_QUERY = 60
"""Frames between an episode's support frame and its queries."""


class Video(NamedTuple):
    name: str
    """With its edition, as "vot2014/ball"."""
    sequence: Sequence


class Frames(NamedTuple):
    """A frame to learn the target from, and some to recognise it in."""

    sequence: Sequence
    support: int
    queries: list[int]


def find_videos(data_root: Path, leave_out: Collection[str] = ()) -> list[Video]:
    videos = []
    for edition, in_otb in LEFT_OUT.items():
        if (data_root / edition).is_dir() and any((data_root / edition).glob("*/groundtruth.txt")):
            dataset = load_dataset(edition, data_root)
            names = [name for name in dataset.names if name.lower() not in in_otb.split()]
            videos += [Video(f"{edition}/{name}", dataset.load(name)) for name in names]
    if unknown := set(leave_out) - {video.name for video in videos}:
        raise UsageError(
            f"Cannot leave out {', '.join(sorted(unknown))}: it is not among the training "
            "sequences. Write one as vot2014/ball."
        )
    videos = [
        video
        for video in videos
        if video.name not in leave_out
        and video.sequence.has_frames
        and video.sequence.annotated.any()
    ]
    if not videos:
        raise TrackbenchError(
            f"There is nothing to train on in {data_root}. It needs a VOT edition with frames, "
            "such as vot2014/, that has videos outside OTB100. Run `trackbench fetch vot2014`, "
            "or name another folder with --data."
        )
    return videos


class FrameChooser:
    """Draws frames whose queries have an attribute, or any frames for None."""

    def __init__(self, videos: list[Video], attribute: str | None) -> None:
        self._choices = []
        for _, sequence in videos:
            usable = sequence.annotated
            if attribute is not None:
                usable = usable & sequence.frame_attributes[attribute]
            if usable.any():
                self._choices.append((sequence, np.flatnonzero(usable)))

    def __len__(self) -> int:
        return sum(len(frames) for _, frames in self._choices)

    def draw(self, random: np.random.Generator, queries: int) -> Frames:
        # By the square root, a long video doesn't crowd out the others, nor do a few frames recur.
        weights = np.sqrt([len(frames) for _, frames in self._choices])
        sequence, frames = self._choices[random.choice(len(weights), p=weights / weights.sum())]
        distances = np.abs(np.arange(len(sequence)) - random.choice(frames))
        near = sequence.annotated & (distances <= FURTHEST_QUERY)
        clear = near & ~sequence.frame_attributes["occlusion"]
        support = int(random.choice(np.flatnonzero(clear if clear.any() else near)))
        in_reach = frames[np.abs(frames - support) <= FURTHEST_QUERY]
        return Frames(sequence, support, random.choice(in_reach, queries).tolist())
