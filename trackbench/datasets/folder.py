"""A user's own folder: videos or images, with labels from any of the usual tools."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from trackbench.datasets.base import Dataset, Rules, Sequence
from trackbench.datasets.labels import sources
from trackbench.datasets.labels.layout import Clip, Layout, find_layout
from trackbench.datasets.labels.table import names_videos
from trackbench.datasets.labels.tags import read_own_tags, read_tag_table
from trackbench.datasets.labels.tracks import Labels, Reader, Track
from trackbench.errors import DataError
from trackbench.io.boxfiles import holds_labels
from trackbench.io.frames import Frames, ImageFiles
from trackbench.messages import counted, listed


@dataclass
class _Video:
    """A clip once it is read. A fault is kept, so that the other clips still run."""

    frames: Frames = field(default_factory=lambda: ImageFiles([]))
    frames_fault: str | None = None
    tracks: dict[str, Track] = field(default_factory=dict)
    """By the name of each one's sequence."""
    labels_fault: str | None = None
    remarks: list[str] = field(default_factory=list)

    def find_frames(self) -> Frames:
        if self.frames_fault:
            raise DataError(self.frames_fault)
        return self.frames


class OwnFolder(Dataset):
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
        self._videos: dict[str, _Video] = {}
        self._unreadable: list[str] = []
        """Why the files that may hold several clips' labels cannot be read."""
        self._opened: dict[Path, dict[str, Reader]] = {}

    def find_names(self) -> list[str]:
        names = (name for clip in self._layout.clips for name in self._video(clip).tracks or [clip])
        return list(dict.fromkeys(names))

    def load(self, name: str) -> Sequence:
        clip = self._clip_of(name)
        video = self._video(clip)
        if video.labels_fault:
            raise DataError(video.labels_fault)
        track = video.tracks[name]
        tags = track.tags | self._tags_of(name, clip)
        return replace(track, tags=tags).as_sequence(name, clip, video.find_frames)

    def frames_of(self, name: str) -> Frames:
        """The sequence's whole video, even where its labels cannot be read."""
        return self._video(self._clip_of(name)).find_frames()

    def _clip_of(self, name: str) -> str:
        """Reads only the clips that the name may belong to."""
        clips = [each for each in self._layout.clips if f"{name}-".startswith(f"{each}-")]
        owners = [clip for clip in clips if name in (self._video(clip).tracks or [clip])]
        if len(owners) > 1:
            raise DataError(f"{listed(owners)} each give a sequence named {name}. Rename one.")
        if not owners:
            raise DataError(f"{name} is not in {self.folder}.")
        return owners[0]

    def remarks(self) -> list[str]:
        of_clips = [each for clip in self._layout.clips for each in self._video(clip).remarks]
        found = [*self._layout.remarks, *of_clips]
        with suppress(DataError):  # each sequence names it
            known = set(map(sources.video_key, (*self._layout.clips, *self.names)))
            if unknown := [key for key in self._tags if key not in known]:
                found.append(f"Tags are given to {listed(unknown)}, but no clip has such a name.")
        return list(dict.fromkeys(found))

    def how_to_get(self) -> str:
        return " ".join([*self._layout.remarks, self.instructions])

    @cached_property
    def _layout(self) -> Layout:
        layout = find_layout(self.folder)
        is_shared = [self._share_out(path, layout) for path in layout.loose]
        bare = [name for name, clip in layout.clips.items() if not clip.labels]
        if bare and (any(is_shared) or not layout.is_labelled):
            layout.remarks.append(f"Left out, with no labels: {listed(bare)}.")
            layout.clips = {name: clip for name, clip in layout.clips.items() if clip.labels}
        return layout

    def _share_out(self, path: Path, layout: Layout) -> bool:
        """Give a file that names its videos to the clips of those names. Whether it names any."""
        if not (sources.is_from_a_tool(path) or names_videos(path)):
            if holds_labels(path):
                layout.remarks.append(f"{path} is left out: no video or folder has its name.")
            return False
        try:
            videos = {sources.video_key(video): video for video in self._open(path)}
        except DataError as error:
            layout.remarks.append(str(error))
            self._unreadable.append(str(error))
            return False
        used = set()
        for name, clip in layout.clips.items():
            keys = map(sources.video_key, (name, *(p.name for p in clip.frames if p.is_file())))
            if own := videos.keys() & keys:
                clip.labels.append(path)
                used |= own
        if missing := [video for key, video in videos.items() if key not in used]:
            layout.remarks.append(f"{path} has labels for {listed(missing)}, which is not here.")
        return bool(used)

    def _open(self, path: Path) -> dict[str, Reader]:
        if path not in self._opened:
            self._opened[path] = sources.open_labels(path)
        return self._opened[path]

    def _video(self, name: str) -> _Video:
        if name not in self._videos:
            clip, video = self._layout.clips[name], _Video()
            try:
                video.frames = sources.chosen_frames(name, clip, video.remarks)
            except DataError as error:
                video.frames_fault = str(error)
            try:
                video.tracks = self._read_tracks(name, clip, video)
            except DataError as error:
                video.labels_fault = " ".join(filter(None, [video.frames_fault, str(error)]))
            self._videos[name] = video
        return self._videos[name]

    def _read_tracks(self, name: str, clip: Clip, video: _Video) -> dict[str, Track]:
        if not clip.labels and self._unreadable:
            raise DataError(f"{name} has no labels. {' '.join(self._unreadable)}")
        paths = sources.chosen_labels(name, clip, video.remarks)
        readers = (sources.reader_for(name, clip, path, self._open(path)) for path in paths)
        labels = sources.joined(paths, [read(video.frames) for read in readers])
        video.remarks += labels.remarks
        return _named_tracks(name, labels, paths[0], video.remarks)

    @cached_property
    def _tags(self) -> dict[str, set[str]]:
        tags: dict[str, set[str]] = {}
        for path in self._layout.tag_files:
            for name, own in read_tag_table(path).items():
                tags.setdefault(sources.video_key(name), set()).update(own)
        return tags

    def _tags_of(self, name: str, clip: str) -> set[str]:
        own = map(read_own_tags, self._layout.clips[clip].tag_files)
        shared = (self._tags.get(sources.video_key(each), ()) for each in (name, clip))
        return set[str]().union(*own, *shared)


def _named_tracks(clip: str, labels: Labels, path: Path, remarks: list[str]) -> dict[str, Track]:
    """A video's only track takes its name. One of several adds its id."""
    usable = [track for track in labels.tracks if track.can_be_scored]
    if not usable and any(track.has_a_box for track in labels.tracks):
        raise DataError(f"{clip}: {path} has only the box to start from, so nothing can be scored.")
    if not usable:
        causes = " ".join(labels.remarks)
        raise DataError(f"{clip}: no row of {path} is a box to start from. {causes}".strip())
    if short := len(labels.tracks) - len(usable):
        remarks.append(f"{path}: left out {counted(short, 'track')} with fewer than two boxes.")
    if len(labels.tracks) == 1:
        return {clip: usable[0]}
    named = {f"{clip}-{track.identity}": track for track in usable}
    if len(named) < len(usable):
        raise DataError(f"{path} has two tracks with one id.")
    return named
