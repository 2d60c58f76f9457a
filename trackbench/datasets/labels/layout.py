"""The frames and label files in a user's folder, and what lies together in one clip's folder."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from trackbench.datasets.labels.masks import IGNORED_PIXELS
from trackbench.datasets.labels.tags import is_tag_file
from trackbench.io.boxfiles import holds_labels
from trackbench.io.files import list_folder
from trackbench.io.frames import FRAME_FOLDERS, frame_folders, images_in
from trackbench.io.names import TABLE_SUFFIXES, VIDEO_SUFFIXES

TOOL_SUFFIXES = (".xml", ".json")
BOX_FILE_NAME = re.compile(r"ground.?truth|box|annotation|label|(^|[\W_])gt($|[\W_\d])", re.I)
LABEL_FOLDERS = ("labels", "annotations", "anno", "gt")
_LABEL_WORD = r"(gt|ground.?truth(_rect)?|b?box(es)?|labels?|annotations?)"
_LABEL_AFFIX = re.compile(rf"(^|[-_. ]){_LABEL_WORD}([-_. ]\d\d?)?$|^{_LABEL_WORD}[-_. ]", re.I)
_NOTES = re.compile(r"readme.*|licen[cs]e|notes?|list|classes|requirements", re.I)
_MASK_FOLDERS = ("masks", "mask", "annotations")
_CONTAINERS = ("videos", "clips", "images", "frames")
"""What these folders hold counts as lying beside them."""
_PART_FOLDERS = (*FRAME_FOLDERS, *_MASK_FOLDERS, *LABEL_FOLDERS, *_CONTAINERS, "det")
_RESOLUTIONS = ("", "480p", "1080p", "Full-Resolution")
DEEPEST = 4
SENSOR = re.compile(
    r"(^|[\W_])(visible|vis|rgb|colou?r|eo|infrared|[nt]?ir|[lms]wir|thermal|depth|events?)"
    r"(?=$|[\W_])",
    re.IGNORECASE,
)
# These are ordinary words too, so they count only as a whole name within a scene.
_VIEW = re.compile(r"left|right|front|rear|[vi]|(cam|camera|view)[\W_]?\d+", re.IGNORECASE)


@dataclass(eq=False)
class ClipFiles:
    """All that may be one video's frames and labels."""

    place: Path
    """Its folder, or its video without the suffix."""
    frames: list[Path] = field(default_factory=list)
    """Folders of images, the likeliest first, then videos."""
    labels: dict[Path, str] = field(default_factory=dict)
    """Files and folders of masks, each with what it calls the video, if it names several."""
    other_images: list[Path] = field(default_factory=list)
    """Subfolders of images under no usual name, such as `depth`."""
    tag_files: list[Path] = field(default_factory=list)
    fault: str = ""
    """Why its labels cannot be chosen."""

    @property
    def videos(self) -> list[Path]:
        return [path for path in self.frames if path.is_file()]


@dataclass
class Contents:
    """What a folder holds, at any depth."""

    clips: dict[Path, ClipFiles] = field(default_factory=dict)
    """By place."""
    loose: list[Path] = field(default_factory=list)
    """Labels that lie in no clip's folder."""
    tag_files: list[Path] = field(default_factory=list)

    def clip_at(self, place: Path) -> ClipFiles:
        return self.clips.setdefault(place, ClipFiles(place))


def scan(folder: Path, found: Contents, depth: int = 0) -> None:
    """Add the clips, loose labels and tag files under `folder` to `found`."""
    if _scan_davis(folder, found):
        return
    home = folder.parent if depth and folder.name.lower() in _CONTAINERS else folder
    entries = list_folder(folder)
    files = list(filter(_may_be_labels, entries))
    found.loose += files
    found.tag_files += filter(is_tag_file, entries)
    for entry in entries:
        if _is_video(entry):
            found.clip_at(home / entry.stem).frames.append(entry)
        elif not entry.is_dir() or _is_results(entry):
            continue
        elif depth and folder.name.lower() in _MASK_FOLDERS and _is_masks_of_a_clip(entry):
            found.loose.append(entry)
        elif _is_one_clip(inside := clip_in(entry), files):
            clip = found.clip_at(home / entry.name)
            clip.frames = sorted(clip.frames + inside.frames, key=Path.is_file)
            clip.labels |= inside.labels
            clip.other_images += inside.other_images
            clip.tag_files += inside.tag_files
        elif depth < DEEPEST:
            scan(entry, found, depth + 1)


def clip_in(folder: Path) -> ClipFiles:
    """The folder's frames and labels, if it is taken as one clip."""
    entries = list_folder(folder, skip_images=True)
    inner = [path for path in entries if path.is_dir()]
    for part in inner:
        if part.name.lower() in (*LABEL_FOLDERS, "videos", "clips"):
            entries += list_folder(part, skip_images=True)
    masks = [path for path in inner if path.name.lower() in _MASK_FOLDERS and images_in(path)]
    files = [path for path in entries if _may_be_labels(path) and not is_note(path)]
    others = [path for path in inner if path.name.lower() not in _PART_FOLDERS]
    return ClipFiles(
        folder,
        [*filter(_has_frames, frame_folders(folder)), *filter(_is_video, entries)],
        dict.fromkeys(files + masks, ""),
        list(filter(_has_frames, others)),
        list(filter(is_tag_file, entries)),
    )


def names_in(label: Path) -> list[str]:
    """The lower-case names of clips that the labels may be named after, the likeliest first."""
    name = label.name if label.is_dir() else label.stem
    return [name.lower(), name.lower().removesuffix(".labels"), without_label_word(name).lower()]


def without_label_word(stem: str) -> str:
    """`a` from `a_gt` or `groundtruth_a`, and nothing from `groundtruth`."""
    return _LABEL_AFFIX.sub("", stem)


def is_note(path: Path) -> bool:
    """Whether the file is a README or the like, unless a clip has its name."""
    return _NOTES.fullmatch(path.stem) is not None


def shared_scenes(clips: dict[str, ClipFiles], folder: Path) -> dict[str, str]:
    """For each clip in `folder` whose path differs from another's only in the camera, its scene."""
    scenes = defaultdict(list)
    for name, clip in clips.items():
        parts = clip.place.relative_to(folder).parts
        kept = [part for part in parts if not _VIEW.fullmatch(part)] or parts
        words = (SENSOR.sub("", part).strip("-_. ") for part in kept)
        scenes[tuple(filter(None, words))].append(name)
    shared = {"-".join(words) or folder.name: each for words, each in scenes.items() if each[1:]}
    return {name: scene for scene, names in shared.items() for name in names}


def _is_one_clip(clip: ClipFiles, beside: list[Path]) -> bool:
    """Whether a subfolder is a clip, and neither a part of one nor a collection of them."""
    name, videos = clip.place.name.lower(), clip.videos
    if name in _PART_FOLDERS:
        is_labelled = clip.labels or any(name in names_in(path) for path in beside)
        return bool(is_labelled and len(clip.frames) > len(videos))
    sources = {path.stem.lower() for path in clip.frames + clip.other_images}
    named = {each for path in clip.labels for each in names_in(path)} - {name}
    if len(sources) > 1 and len(sources & named) > (not clip.other_images and len(videos) < 2):
        return False
    tables = [path for path in clip.labels if path.suffix.lower() not in TOOL_SUFFIXES]
    has_own_table = any(not without_label_word(path.stem) for path in tables)
    if len(videos) == len(clip.frames) > 1:
        return name in sources or has_own_table
    has_own_labels = any(BOX_FILE_NAME.search(path.stem) for path in clip.labels)
    is_alone = has_own_labels and len(clip.other_images) == 1
    return bool(clip.frames or is_alone or (has_own_table and clip.other_images))


def _scan_davis(folder: Path, found: Contents) -> bool:
    """Whether the folder has DAVIS's layout, of which one resolution is taken."""
    for resolution in _RESOLUTIONS:
        masks, images = (folder / each / resolution for each in ("Annotations", "JPEGImages"))
        labelled = [path for path in list_folder(masks) if path.is_dir() and images_in(path)]
        if labelled and (images.is_dir() or not any(map(_is_masks_of_a_clip, labelled))):
            for path in labelled:
                found.clip_at(folder / path.name).labels[path] = ""
            for path in filter(Path.is_dir, list_folder(images)):
                found.clip_at(folder / path.name).frames.append(path)
            found.tag_files += filter(is_tag_file, list_folder(folder))
            return True
    return False


def _is_masks_of_a_clip(folder: Path) -> bool:
    """Whether a subfolder of `masks` has images, and frames of its name lie in a sister folder."""
    sisters = (path for path in list_folder(folder.parents[1]) if path != folder.parent)
    return bool(images_in(folder)) and any((path / folder.name).is_dir() for path in sisters)


def _has_frames(folder: Path) -> bool:
    """Whether it has several images. A lone one is taken as a thumbnail or a logo."""
    return len(images_in(folder)) > 1


def _is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES and path.is_file()


def _may_be_labels(path: Path) -> bool:
    if path.suffix.lower() not in (*TABLE_SUFFIXES, *TOOL_SUFFIXES) or is_tag_file(path):
        return False
    if path.name == IGNORED_PIXELS:
        return False
    return path.is_file() and (path.name.lower() != "labels.txt" or holds_labels(path))


def _is_results(folder: Path) -> bool:
    return any(folder.glob("*/dataset.json")) or any(folder.glob("*/plots/check"))
