"""Giving a folder's loose labels to its clips by name, and naming the clips."""

import os
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from trackbench.datasets.labels import layout, sources
from trackbench.datasets.labels.cvat import exported_images
from trackbench.datasets.labels.labelstudio import without_upload_prefix
from trackbench.datasets.labels.layout import BOX_FILE_NAME, ClipFiles, without_label_word
from trackbench.datasets.labels.table import is_from_page
from trackbench.errors import DataError
from trackbench.io.names import natural_key
from trackbench.messages import listed


class Pairing:
    """A user's folder, with its labels given to its clips.

    Attributes:
        clips: The clips to read, by name.
        tag_files: Tables of tags for any of them.
        remarks: What was left out, and which other folders gave labels.
        open: `sources.open_labels`, which reads each file once.
    """

    def __init__(self, folder: Path) -> None:
        self.remarks: list[str] = []
        self.open = cache(sources.open_labels)
        self._folder, self._found = folder, layout.Contents()
        self._from_elsewhere: dict[Path, Path] = {}
        """The labels that were found by name in another folder, each with that folder."""
        self._has_export = False
        layout.scan(folder, self._found)
        self.tag_files = self._found.tag_files
        self._pair_by_name(depth=1)
        if self._is_labelled or not self._take_as_one_clip():
            self._found.loose = [path for path in self._found.loose if not self._share_out(path)]
            if not self._is_labelled:
                self._pair_by_name(depth=layout.DEEPEST)
            self._add_clips_without_frames()
            self._refuse_rival_folders()
            unused = filter(sources.holds_boxes, self._found.loose)
            self._note_left_out("as no clip nearby has the name", map(str, unused))
        if any(is_from_page(path) for clip in self._found.clips.values() for path in clip.labels):
            self.clips = {name: clip for name, clip in self.every_clip().items() if clip.labels}
            self._note_left_out("with no labels", sorted(self.every_clip().keys() - self.clips))
        else:
            self.clips = self._named(self._chosen_clips())

    def every_clip(self) -> dict[str, ClipFiles]:
        """Labelled or not, under the names that they keep while `label` works through them."""
        return self._named(list(self._found.clips.values()))

    @property
    def _is_labelled(self) -> bool:
        return any(clip.labels for clip in self._found.clips.values())

    def _pair_by_name(self, depth: int) -> None:
        """Give each file to the nearest clip of its name, if it is at most `depth` folders away."""
        by_name = defaultdict(list)
        for clip in self._found.clips.values():
            for name in {clip.place.name.lower(), *(path.stem.lower() for path in clip.videos)}:
                by_name[name].append(clip)
        unpaired = []
        for path in self._found.loose:
            places = [(name, path.parent) for name in layout.names_in(path)]
            if BOX_FILE_NAME.search(path.stem):
                own = _own_folder(path)
                places.append((own.name.lower(), own.parent))
            name, home = next((each for each in places if each[0] in by_name), ("", path))
            nearness = {clip: _nearness(home, clip) for clip in by_name.get(name, [])}
            owners = [clip for clip in sources.best(nearness) if -nearness[clip][0] <= depth]
            if not owners:
                unpaired.append(path)
            for clip in owners:
                self._give(path, "", clip, owners)
                if home not in (clip.place.parent, *(each.parent for each in clip.frames)):
                    self._from_elsewhere[path] = home
                if name != clip.place.name.lower():
                    clip.place = clip.videos[0].with_suffix("")
        self._found.loose = [path for path in unpaired if not layout.is_note(path)]

    def _give(self, path: Path, video: str, clip: ClipFiles, owners: list[ClipFiles]) -> None:
        clip.labels[path] = video
        if len(owners) > 1:
            places = listed([str(each.frames[0] if each.frames else each.place) for each in owners])
            what = f"{video} in {path}" if video else path
            clip.fault = f"{what} could belong to any of {places}. Rename or move the others."

    def _take_as_one_clip(self) -> bool:
        """Whether the folder itself is a clip. If so, it becomes the only one."""
        clip = layout.clip_in(self._folder)
        own = [*clip.frames, *(clip.other_images if not clip.frames else [])]
        rest = [each for each in self._found.clips.values() if not set(each.frames) <= set(own)]
        is_export = all(map(sources.names_videos, clip.labels))
        has_own_labels = any(not without_label_word(path.stem) for path in clip.labels)
        if not (clip.labels and (clip.frames or has_own_labels)) or len(clip.videos) > 1:
            return False
        if (rest or len(own) > 1 > len(clip.frames)) and (is_export or not own):
            return False
        if is_export and clip.videos:
            clip.place = clip.videos[0].with_suffix("")
        rest = [each for each in rest if each.place not in clip.other_images]
        self._note_left_out("with no labels", (each.place.name for each in rest))
        self._found.clips, self.tag_files = {clip.place: clip}, []
        return True

    def _share_out(self, path: Path) -> bool:
        """Give an export to the clips that it names. Returns whether the file is an export."""
        if not sources.names_videos(path):
            return False
        try:
            videos = list(self.open(path))
        except DataError as error:
            self.remarks.append(str(error))
            return True
        self._add_exported_images(path)
        by_key = defaultdict(list)
        for clip in self._found.clips.values():
            for key in {sources.video_key(each.name) for each in (clip.place, *clip.videos)}:
                by_key[key].append(clip)
        claims: dict[ClipFiles, dict[str, list[ClipFiles]]] = defaultdict(dict)
        for video in videos:
            keys = map(sources.video_key, {video, without_upload_prefix(video)})
            clips = [clip for key in keys for clip in by_key[key]]
            fits = {c: (sources.likeness(video, c), _nearness(path.parent, c)) for c in clips}
            for clip in (owners := sources.best(fits)):
                claims[clip][video] = owners
        for clip, claimed in claims.items():
            own = sources.best({video: sources.likeness(video, clip) for video in claimed})
            # Where several fit, the clip's reader says so.
            self._give(path, "" if own[1:] else own[0], clip, claimed[own[0]])
        used = {clip.labels[path] for clip in claims}
        if missing := [video for video in videos if video not in used]:
            self.remarks.append(f"{path} has labels for {listed(missing)}, which is not here.")
        self._has_export |= bool(claims)
        return bool(claims or self._found.clips)

    def _add_exported_images(self, path: Path) -> None:
        """CVAT puts the frames of a project's videos in one folder. Each video becomes a clip."""
        folders = exported_images(self.open(path))
        clips = self._found.clips
        shared = {place for place, clip in clips.items() if set(clip.frames) & {*folders.values()}}
        found = {images for place in shared for images in clips.pop(place).frames}
        for video, images in folders.items():
            if images in found:
                place = path.parent / sources.without_suffix(video)
                self._found.clip_at(place).frames.insert(0, images)

    def _add_clips_without_frames(self) -> None:
        """A folder with a `groundtruth.txt` is a clip. So is any box file, if none has frames."""
        has_frames, unused = any(clip.frames for clip in self._found.clips.values()), []
        in_use = set(self._from_elsewhere.values())
        by_folder = defaultdict(list)
        for path in self._found.loose:
            by_folder[_own_folder(path)].append(path)
        for folder, paths in by_folder.items():
            named = [path for path in paths if BOX_FILE_NAME.search(path.stem)]
            is_clip = any(not without_label_word(path.stem) for path in named)
            is_clip |= len(named) == 1 and not any(map(sources.holds_boxes, {*paths} - {*named}))
            if is_clip and folder != self._folder and in_use.isdisjoint(p.parent for p in paths):
                clip = self._found.clip_at(folder)
                clip.labels |= dict.fromkeys(paths, "")
                clip.tag_files = layout.clip_in(folder).tag_files
                self.tag_files = [path for path in self.tag_files if path not in clip.tag_files]
            else:
                unused += paths
        self._found.loose = unused
        if not (has_frames or self._is_labelled):
            boxes = [path for path in unused if sources.holds_boxes(path)]
            top = min((len(path.parts) for path in boxes), default=0)
            for path in boxes:
                if len(path.parts) == top:
                    self._found.clip_at(self._folder / (without_label_word(path.stem) or path.stem))
            self._pair_by_name(depth=max(top - len(self._folder.parts) - 1, 1))

    def _refuse_rival_folders(self) -> None:
        """Refuse clips that have boxes in several folders, since one may be a tracker's answers."""
        elsewhere, clips = self._from_elsewhere, self._found.clips.values()
        rivals: dict[Path, str] = {}
        for clip in clips:
            if len(clip.labels) < 2 or elsewhere.keys().isdisjoint(clip.labels):
                continue
            boxes = list(filter(sources.holds_boxes, clip.labels)) or list(clip.labels)
            homes = {elsewhere.get(path, path.parent) for path in boxes}
            aside = {elsewhere[path] for path in boxes if path in elsewhere}
            if len(homes) > 1:
                rivals |= dict.fromkeys(sorted(aside), listed(sorted(map(str, homes))))
            inside = [path for path in boxes if clip.place in path.parents]
            is_settled = any(not without_label_word(path.stem) for path in inside)
            if is_settled and not any(home.name.lower() in layout.LABEL_FOLDERS for home in aside):
                boxes = [path for path in boxes if path not in elsewhere]
            kept = (path for path in clip.labels if path in boxes or path not in elsewhere)
            clip.labels = {path: clip.labels[path] for path in kept}
        used: dict[Path, None] = {}
        for clip in clips:
            for home in filter(None, map(elsewhere.get, clip.labels)):
                used[home] = None
                if home in rivals:
                    clip.fault = (
                        f"Any of {rivals[home]} could hold the ground truth. "
                        f"Move those that don't out of {self._folder}."
                    )
        if truth := [str(home) for home in used if home not in rivals]:
            self.remarks.append(f"The ground truth is read from {listed(truth)}.")
        unused = (str(home) for home in rivals if home not in used)
        self._note_left_out("as the clips have labels of their own", unused)

    def _chosen_clips(self) -> list[ClipFiles]:
        """The clips to read: not those nested below others, nor unlabelled ones elsewhere."""
        clips = list(self._found.clips.values())
        homes = {
            clip: Path(os.path.commonpath([clip.place.parent, *clip.labels]))
            for clip in clips
            if clip.labels
        }
        tops = set(homes.values())
        deeper = [clip for clip, home in homes.items() if not tops.isdisjoint(home.parents)]
        for home in dict.fromkeys(homes[clip] for clip in deeper):
            names = listed([clip.place.name for clip in deeper if homes[clip] == home])
            self.remarks.append(
                f"{home} is left out, though it seems to hold {names}. "
                "Move those up a level, or give that folder as a dataset too."
            )
        chosen = homes.keys() - set(deeper)
        # Among clips that each have a file, one without is a mistake, and is named as a fault.
        parents = set() if self._has_export else {clip.place.parent for clip in chosen}
        bare = [clip for clip in clips if not clip.labels]
        beside = (clip for clip in bare if clip.place.parent in parents)
        chosen |= {clip for clip in beside if not layout.SENSOR.fullmatch(clip.place.name)}
        skipped = {homes[clip] for clip in deeper}
        rest = (clip for clip in bare if clip not in chosen and clip.place.parent not in skipped)
        self._note_left_out("with no labels", (clip.place.name for clip in rest))
        return list(chosen)

    def _named(self, clips: list[ClipFiles]) -> dict[str, ClipFiles]:
        """Clips that share a name add the folders that tell them apart."""
        shared: dict[str, set[tuple[int, str]]] = {}
        for clip in clips:
            parts = set(enumerate(clip.place.parent.parts))
            shared[clip.place.name] = shared.get(clip.place.name, parts) & parts
        named: dict[str, ClipFiles] = {}
        for clip in sorted(clips, key=lambda clip: list(map(natural_key, clip.place.parts))):
            parts = set(enumerate(clip.place.parent.parts)) - shared[clip.place.name]
            name = "-".join([*(part for _, part in sorted(parts)), clip.place.name])
            if (first := named.setdefault(name, clip)) is not clip:
                first.fault = f"{first.place} and {clip.place} are both named {name}. Rename one."
        return named

    def _note_left_out(self, cause: str, names: Iterable[str]) -> None:
        if left_out := listed(list(names)):
            self.remarks.append(f"Left out, {cause}: {left_out}.")


def _own_folder(label: Path) -> Path:
    """The clip's folder, if the file were in one: `a` for `a/gt.txt` and for `a/gt/gt.txt`."""
    return label.parents[1] if label.parent.name.lower() in layout.LABEL_FOLDERS else label.parent


def _nearness(folder: Path, clip: ClipFiles) -> tuple[int, int]:
    """A sort key: minus the levels from their common folder, then the names that they share."""
    places = (clip.place.parent, *(path.parent for path in clip.frames))
    common = max(len(Path(os.path.commonpath([folder, place])).parts) for place in places)
    shared = len(set(folder.parts[common:]) & set(clip.place.parts[common:]))
    is_beside = folder in places
    return common - len(folder.parts), shared + is_beside
