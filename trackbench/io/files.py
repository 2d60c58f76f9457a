"""Listing, naming and writing files."""

import hashlib
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from trackbench.errors import TrackbenchError

_UNSAFE = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|%]|^[. ]|[. ]$')
_LONGEST_NAME_BYTES = 180


def is_clutter(name: str) -> bool:
    """Whether a file is one that an operating system left, such as `.DS_Store` or `._1.jpg`."""
    return name.startswith(".") or name == "__MACOSX"


def may_be_output(path: Path) -> bool:
    """Whether a file that a tracker is pointed at is more likely its log than its weights."""
    return path.suffix.lower() in (".log", ".out", ".txt", ".csv", ".jsonl", ".mp4", ".avi")


def natural_key(name: str) -> list[tuple[str, int]]:
    """A sort key under which `2.png` comes before `10.png`."""
    return [(text, int(digits or -1)) for text, digits in re.findall(r"(\D*)(\d*)", name.lower())]


def list_folder(folder: Path) -> list[Path]:
    """The folder's entries in natural order, without clutter; none if there is no such folder."""
    if not folder.is_dir():
        return []
    entries = (path for path in folder.iterdir() if not is_clutter(path.name))
    return sorted(entries, key=lambda path: natural_key(path.name))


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


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write to. It becomes `path` in one step if the block succeeds."""
    draft = path.with_name(f".draft-{uuid.uuid4().hex}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise TrackbenchError(f"Cannot write {path}: {error.strerror or error}.") from error


def write_text(path: Path, text: str) -> None:
    """Write the whole file or nothing."""
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")
