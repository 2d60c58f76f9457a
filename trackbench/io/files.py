"""Listing, naming, locking and writing files."""

import hashlib
import os
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from trackbench.errors import DataError, TrackbenchError, UsageError
from trackbench.io.boxfiles import holds_labels
from trackbench.io.names import IMAGE_SUFFIXES, TABLE_SUFFIXES, VIDEO_SUFFIXES, natural_key, stem_of
from trackbench.messages import note

_UNSAFE = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|%]|^[. ]|[. ]$')
_LONGEST_NAME_BYTES = 180
_SAMPLED_BYTES = 2 * 2**20
_BLOCK_BYTES = 2**15


def is_clutter(name: str) -> bool:
    """Whether a file is one that an operating system left, such as `.DS_Store` or `._1.jpg`."""
    return name.startswith(".") or name == "__MACOSX"


def entry_names(folder: Path) -> list[str]:
    """Plain names, since making a `Path` for each of a benchmark's frames takes seconds."""
    names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208
    return sorted(name for name in names if not is_clutter(name))


def list_folder(folder: Path, *, skip_images: bool = False) -> list[Path]:
    """The folder's entries in natural order, without clutter; none if there is no such folder."""
    kept = (name for name in entry_names(folder) if not skip_images or stem_of(name) == name)
    return [folder / name for name in sorted(kept, key=natural_key)]


def safe_name(name: str) -> str:
    """One path component for any name. Different names give different components."""
    escaped = _UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", name) or "%"
    encoded = os.fsencode(escaped)
    if len(encoded) <= _LONGEST_NAME_BYTES:
        return escaped
    start = encoded[: _LONGEST_NAME_BYTES - 20].decode(errors="ignore")
    return f"{start}%-{digest(encoded)}"


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def spread(length: int, count: int) -> list[int]:
    """Up to `count` evenly spaced indices, with the first and the last among them."""
    steps = max(min(count, length) - 1, 1)
    return [step * (length - 1) // steps for step in range(min(count, length))]


def sampled_digest(paths: list[Path]) -> str:
    """A digest of every file's size and a sample of the bytes, but of no name or date.

    Any edit changes a compressed file's size. Where sizes are all alike, every file is sampled.
    """
    try:
        sizes = [path.stat().st_size for path in paths]
        summary = hashlib.sha256(repr(sizes).encode())
        fitting = max(_SAMPLED_BYTES // max([1, *sizes]), 3)
        chosen = spread(len(paths), len(paths) if len(set(sizes)) == 1 else fitting)
        for index in chosen:
            blocks = -(-sizes[index] // _BLOCK_BYTES)
            with paths[index].open("rb") as file:
                for block in spread(blocks, max(_SAMPLED_BYTES // _BLOCK_BYTES // len(chosen), 3)):
                    file.seek(block * _BLOCK_BYTES)
                    summary.update(file.read(_BLOCK_BYTES))
    except OSError as error:
        raise DataError(f"Cannot read {error.filename}: {error.strerror}.") from error
    return summary.hexdigest()[:16]


def check_output(output: Path, inputs: Iterable[Path], *, results: Path | None = None) -> None:
    """Refuse an output that would replace an input or anyone's labels, or pass for a frame.

    `inputs` are files, or folders such as a dataset's. `results` may lie inside one of them.
    """
    harm = _harm_of_writing(output, list(inputs), results)
    if harm:
        raise UsageError(f"{output} {harm}. Give the output another name or place.")


def _harm_of_writing(output: Path, inputs: list[Path], results: Path | None) -> str | None:
    if output.is_file() and any(path.is_file() and path.samefile(output) for path in inputs):
        return "is an input"
    folders = [path for path in inputs if _lies_in(output, path)]
    if results and _lies_in(output, results):
        folders = [path for path in folders if _lies_in(path, results)]
        if not folders:
            return None
    suffix = output.suffix.lower()
    if folders:
        beside = [p.suffix.lower() for p in list_folder(output.parent) if p.name != output.name]
        for kind, most in ((IMAGE_SUFFIXES, 1), (VIDEO_SUFFIXES, 0)):
            if suffix in kind and sum(each in kind for each in beside) > most:
                return f"would be taken for an input, like the others in {output.parent}"
    if not output.is_file():
        return None
    if holds_labels(output):
        return "holds boxes that trackbench did not write"
    if suffix in VIDEO_SUFFIXES and any(
        holds_labels(output.with_suffix(each)) for each in TABLE_SUFFIXES
    ):
        return "is a video with a box file beside it"
    if folders and suffix not in (".html", ".pdf", ".svg", ".tex", ".md"):
        return f"is a file of the input {folders[0]}"
    return None


def _lies_in(path: Path, folder: Path) -> bool:
    """Whether the path is inside the folder, by its own name or through a link."""
    places = (*Path(os.path.abspath(path)).parents, path.resolve(), *path.resolve().parents)  # noqa: PTH100
    return folder.is_dir() and any(place.is_dir() and place.samefile(folder) for place in places)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write to. It becomes `path` in one step if the block succeeds."""
    draft = path.with_name(f".draft-{uuid.uuid4().hex}{path.suffix}")
    with TrackbenchError.instead_of(OSError, f"Cannot write {path}"):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def write_file(path: Path, content: str | bytes) -> None:
    """Write the whole file or nothing. Text is written as UTF-8."""
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    with replacing(path) as draft:
        draft.write_bytes(data)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Create the folder and hold its lock. The system frees the lock if the process dies."""
    from filelock import FileLock, Timeout  # slow to import, and a worker needs none

    lock = FileLock(folder / ".lock")
    with TrackbenchError.instead_of(OSError, f"Cannot write to {folder}"):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            held = lock.acquire(timeout=1)
        except Timeout:
            note(f"Waiting for another trackbench that is writing to {folder}.")
            held = lock.acquire()
    with held:
        yield
