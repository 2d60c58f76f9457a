"""Which frames go with which labels in a user's folder, told by names alone."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from trackbench.datasets.labels.tags import is_tag_file
from trackbench.io.boxfiles import holds_labels
from trackbench.io.files import list_folder
from trackbench.io.frames import FRAME_FOLDERS, frame_folders, images_in
from trackbench.io.names import TABLE_SUFFIXES, VIDEO_SUFFIXES, natural_key
from trackbench.messages import listed

TOOL_SUFFIXES = (".xml", ".json")
BOX_FILE_NAME = re.compile(r"ground.?truth|box|annotation|label|(^|[\W_])gt($|[\W_\d])", re.I)
_NOTES = re.compile(r"readme.*|licen[cs]e|notes?|list|classes|requirements", re.I)
_LABELS_OF = re.compile(r"[-_. ](gt|ground.?truth|b?boxes|labels|annotations)$", re.I)
_MASK_FOLDERS = ("masks", "mask", "annotations")
_OPEN_FOLDERS = ("videos", "clips", "labels", "annotations", "anno", "gt")
"""Their files count as lying beside them."""
_CLIP_FOLDERS = ("videos", "clips", "images", "frames")
"""So do their subfolders."""
_PART_FOLDERS = (*FRAME_FOLDERS, *_MASK_FOLDERS, *_OPEN_FOLDERS, "det")
_RESOLUTIONS = ("", "480p", "1080p", "Full-Resolution")
_DEEPEST = 3


@dataclass
class Clip:
    """All that may be one video's frames and labels."""

    frames: list[Path] = field(default_factory=list)
    """Folders of images, the likeliest first, then videos."""
    labels: list[Path] = field(default_factory=list)
    """Files, and folders of masks."""
    tag_files: list[Path] = field(default_factory=list)


@dataclass
class Layout:
    clips: dict[str, Clip] = field(default_factory=dict)
    loose: list[Path] = field(default_factory=list)
    """Label files that are named after no clip. They may name clips inside."""
    tag_files: list[Path] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    @property
    def is_labelled(self) -> bool:
        return any(clip.labels for clip in self.clips.values())


def find_layout(folder: Path, depth: int = 0) -> Layout:
    """The folder's clips; else the folder as one clip; else the clips of its subfolders."""
    if davis := _davis_layout(folder):
        return davis
    entries = _entries(folder)
    layout, others = _clips_among(entries)
    nested = {path: find_layout(path, depth + 1) for path in others if depth < _DEEPEST}
    nested = {path: each for path, each in nested.items() if each.clips}
    if not layout.is_labelled:
        layout = _as_one_clip(folder, _clip_in(folder, entries), layout, bool(nested)) or layout
    if not layout.clips:
        return _joined(layout, nested)
    for path, each in nested.items():
        layout.remarks.append(
            f"{path} is left out, though it seems to hold {listed(list(each.clips))}. "
            "Move those up a level, or give that folder as a dataset too."
        )
    return layout


def _as_one_clip(folder: Path, clip: Clip, among: Layout, has_nested: bool) -> Layout | None:
    """`among` has what its entries would be as clips, none of them labelled."""
    videos = [path for path in clip.frames if path.is_file()]
    rest = [name for name, each in among.clips.items() if each.frames != videos]
    is_export = all(path.suffix.lower() in TOOL_SUFFIXES for path in clip.labels)
    may_serve_others = (rest or has_nested) and (is_export or not clip.frames)
    if not (clip.labels and _is_clip(clip)) or len(videos) > 1 or may_serve_others:
        return None
    remarks = [f"Left out, with no labels: {listed(rest)}."] if rest else []
    return Layout({videos[0].stem if videos and is_export else folder.name: clip}, remarks=remarks)


def _joined(layout: Layout, nested: dict[Path, Layout]) -> Layout:
    """As for MOT's `train` and `test`. A subfolder with no labels at all is left out."""
    labelled = {path: each for path, each in nested.items() if each.is_labelled or each.loose}
    if not labelled and layout.loose:
        labelled = nested
    uses = Counter(name for each in labelled.values() for name in each.clips)
    for path, each in nested.items():
        if path not in labelled:
            layout.remarks.append(f"{path} is left out: {listed(list(each.clips))} lack labels.")
            continue
        for name, clip in each.clips.items():
            layout.clips[name if uses[name] == 1 else f"{path.name}-{name}"] = clip
        layout.loose += each.loose
        layout.tag_files += each.tag_files
        layout.remarks += each.remarks
    return layout


def _clips_among(entries: list[Path]) -> tuple[Layout, list[Path]]:
    """The clips, and the subfolders that are none."""
    layout, others = Layout(tag_files=list(filter(is_tag_file, entries))), []
    label_files = list(filter(_may_be_labels, entries))
    label_stems = {path.stem for path in label_files if path.parent.name.lower() != "gt"}
    for entry in sorted(entries, key=lambda path: natural_key(path.name)):
        if _is_video(entry):
            layout.clips.setdefault(entry.stem, Clip()).frames.append(entry)
        elif entry.is_dir() and not _is_results(entry):
            inside = _clip_in(entry, _entries(entry))
            is_labelled = inside.frames and (inside.labels or entry.name in label_stems)
            if entry.name.lower() in _PART_FOLDERS and not is_labelled:
                continue
            if _is_clip(inside) and not _is_collection(entry, inside):
                clip = layout.clips.setdefault(entry.name, Clip())
                clip.frames += inside.frames
                clip.labels += inside.labels
                clip.tag_files += inside.tag_files
            else:
                others.append(entry)
    by_spelling = defaultdict(list)
    for name, clip in layout.clips.items():
        by_spelling[name.lower()].append(clip)
    for path in label_files:
        stem = path.stem.lower()
        owners = by_spelling.get(stem) or by_spelling.get(_LABELS_OF.sub("", stem), [])
        for clip in owners:
            clip.labels.append(path)
        if not owners and not _NOTES.fullmatch(path.stem):
            layout.loose.append(path)
    return layout, others


def _clip_in(folder: Path, entries: list[Path]) -> Clip:
    videos = list(filter(_is_video, entries))
    # A lone image is a thumbnail or a logo.
    images = [each for each in frame_folders(folder) if len(images_in(each)) > 1]
    masks = [p for p in entries if p.name.lower() in _MASK_FOLDERS and p.is_dir() and images_in(p)]
    files = [p for p in entries if _may_be_labels(p) and not _NOTES.fullmatch(p.stem)]
    return Clip(images + videos, files + masks, list(filter(is_tag_file, entries)))


def _is_clip(clip: Clip) -> bool:
    return bool(clip.frames) or any(BOX_FILE_NAME.search(path.stem) for path in clip.labels)


def _is_collection(folder: Path, clip: Clip) -> bool:
    """Whether its videos are different clips, and not one clip and what was made of it."""
    stems = {path.stem for path in clip.frames if path.is_file()}
    is_named = any(BOX_FILE_NAME.match(p.stem) and p.suffix in TABLE_SUFFIXES for p in clip.labels)
    return len(stems) == len(clip.frames) > 1 and folder.name not in stems and not is_named


def _davis_layout(folder: Path) -> Layout | None:
    for resolution in _RESOLUTIONS:
        masks, images = (folder / each / resolution for each in ("Annotations", "JPEGImages"))
        names = [path.name for path in list_folder(masks) if path.is_dir() and images_in(path)]
        if names:
            clips = {n: Clip([images / n] * (images / n).is_dir(), [masks / n]) for n in names}
            layout = Layout(clips, tag_files=list(filter(is_tag_file, list_folder(folder))))
            if bare := [p.name for p in list_folder(images) if p.is_dir() and p.name not in clips]:
                layout.remarks.append(f"Left out, with no masks in {masks}: {listed(bare)}.")
            return layout
    return None


def _entries(folder: Path) -> list[Path]:
    entries = list_folder(folder)
    for inner in [path for path in entries if path.name.lower() in _OPEN_FOLDERS]:
        files = [path for path in list_folder(inner) if path.is_file()]
        if not (any(map(_is_video, files)) and any(map(_may_be_labels, files))):
            entries += files
    for inner in [path for path in entries if path.name.lower() in _CLIP_FOLDERS]:
        entries += [path for path in list_folder(inner) if path.is_dir()]
    return entries


def _is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES and path.is_file()


def _may_be_labels(path: Path) -> bool:
    if path.suffix.lower() not in (*TABLE_SUFFIXES, *TOOL_SUFFIXES) or is_tag_file(path):
        return False
    return path.is_file() and (path.name.lower() != "labels.txt" or holds_labels(path))


def _is_results(folder: Path) -> bool:
    return any(folder.glob("*/dataset.json")) or (folder / "plots" / "check").is_dir()
