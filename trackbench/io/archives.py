"""Unpacking zip and tar archives that someone else made."""

import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from trackbench import limits
from trackbench.errors import TrackbenchError
from trackbench.io.files import is_clutter

_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_Member = tuple[str, int, Callable[[], Any]]


def is_archive(name: str) -> bool:
    return name.lower().endswith(_SUFFIXES)


def archive_stem(name: str) -> str:
    """A name for the folder that an archive is unpacked in."""
    suffix = next((suffix for suffix in _SUFFIXES if name.lower().endswith(suffix)), "")
    return name[: len(name) - len(suffix)].strip(".") or "archive"


def unpack(archive: Path, folder: Path, *, name: str | None = None) -> None:
    """Write the archive's plain files under `folder`, and nothing else anywhere."""
    name = name or str(archive)
    try:
        if zipfile.is_zipfile(archive):
            with zipfile.ZipFile(archive) as zipped:
                entries = [entry for entry in zipped.infolist() if not entry.is_dir()]
                members = [(e.filename, e.file_size, partial(zipped.open, e)) for e in entries]
                # A zip lists its contents up front, so a bad one is refused before any is written.
                _write(list(_checked(members, name)), folder)
        else:
            with tarfile.open(archive) as tar:
                files = ((e.name, e.size, partial(tar.extractfile, e)) for e in tar if e.isfile())
                _write(_checked(files, name), folder)
    except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, RuntimeError) as error:
        raise TrackbenchError(f"{name} is not a whole zip or tar archive.") from error
    except OSError as error:
        raise TrackbenchError(f"Cannot unpack {name}: {error.strerror or error}.") from error


def _checked(members: Iterable[_Member], archive: str) -> Iterator[_Member]:
    # Both libraries stop reading a member at its stated size, so the sum of those is a true bound.
    expanded = 0
    for count, (name, size, open_member) in enumerate(members, 1):
        expanded += size
        path = PurePosixPath(name.replace("\\", "/"))
        if path.is_absolute() or ".." in path.parts:
            raise TrackbenchError(f"{archive} is refused: {name!r} points outside its folder.")
        if expanded > limits.ARCHIVE_BYTES or count > limits.ARCHIVE_MEMBERS:
            raise TrackbenchError(
                f"{archive} is refused: it expands past the limit of "
                f"{limits.ARCHIVE_BYTES / 2**30:g} GB or {limits.ARCHIVE_MEMBERS:,} files."
            )
        if not any(map(is_clutter, path.parts)):
            yield str(path), size, open_member


def _write(members: Iterable[_Member], folder: Path) -> None:
    for name, _, open_member in members:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with open_member() as source, (folder / name).open("wb") as target:
            shutil.copyfileobj(source, target)
