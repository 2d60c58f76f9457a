"""Which files a tracker reads, as Python's audit events tell it."""

import os
import re
import shutil
import stat
import sys
import sysconfig
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any, NamedTuple

import trackbench
from trackbench.errors import DataError
from trackbench.io.files import digest, file_digest, sampled_digest
from trackbench.tracker import Frame

UNSETTLED = "changed while it ran"
"""In the place of a digest."""

_EVENTS = frozenset({"open", "import", "ctypes.dlopen", "subprocess.Popen", "os.rename"})
_WRITING = os.O_WRONLY | os.O_RDWR
_CODE = re.compile(r"\.(py|sh|m|jar|so|dylib)(\.\d+)*$")
_INSTALLED = re.compile(r"/(site|dist)-packages/")
_BOOKKEEPING = re.compile(
    r"/(__pycache__|\.git|matplotlib|[^/]+\.(dist|egg)-info)/|(\.log|\.lock|/token|/\.netrc)$"
)
_NOT_THE_TRACKERS = (
    *("/proc/", "/sys/", "/dev/", "/etc/", "/usr/share/"),
    *(f"{top}/{folder}/" for top in ("", "/usr") for folder in ("bin", "sbin", "lib", "lib64")),
    sys.executable,
    f"{sysconfig.get_path('stdlib')}/",
    f"{Path(trackbench.__file__).parent}/",
)
_CLOCK_SLACK_NS = 20_000_000
_OUTPUTS_KEPT = 200
_HASHED_WHOLE_BYTES = 4 * 2**30


class _Stamp(NamedTuple):
    size: int
    modified: int
    changed: int


class Reads:
    """What one process's tracker has read so far. Files that it made itself are its outputs."""

    def __init__(self) -> None:
        self.digests: dict[str, str] = {}
        self.own_packages: tuple[str, ...] = ()
        """Installed folders that are the tracker's own, and not libraries."""
        self._outputs: dict[str, bool] = {}
        """Whether each was read, too."""
        self._opened: dict[str, _Stamp] = {}
        self._call_began: int | None = None
        self._harness_threads: set[int] = set()

    @property
    def outputs(self) -> list[str]:
        """A tracker may write a file a frame, so those that it also read come first."""
        return sorted(self._outputs, key=lambda path: not self._outputs[path])[:_OUTPUTS_KEPT]

    def listen(self) -> None:
        """For the rest of the process's life."""

        def hear(event: str, arguments: tuple[Any, ...]) -> None:
            if event in _EVENTS and threading.get_ident() not in self._harness_threads:
                self._hear(event, arguments)

        sys.addaudithook(hear)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Around each call of the tracker."""
        self._call_began = time.time_ns()
        try:
            yield
        finally:
            self._call_began = None

    def unwatched(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        """For a thread that reads frames while the tracker works."""
        self._harness_threads.add(thread := threading.get_ident())
        try:
            yield from frames
        finally:
            self._harness_threads.discard(thread)

    def add(self, paths: Iterable[Path]) -> None:
        """Files that the tracker is given, and may read where no event tells of it."""
        for path in paths:
            self._read(os.path.abspath(path))  # noqa: PTH100  (a link may be pointed elsewhere)

    def settle(self) -> bool:
        """Hash what was opened, outside the tracker's time. Says whether anything was new."""
        is_new = False
        while self._opened:
            path, stamp = self._opened.popitem()
            if path in self._outputs or self._is_library(path) or not (now := content_digest(path)):
                continue
            is_steady = stamp == _stamp_of(path) and self.digests.get(path, now) == now
            is_new |= self.digests.get(path) != now
            self.digests[path] = now if is_steady else UNSETTLED
        return is_new

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "subprocess.Popen":
            program, words, folder, _ = arguments
            named = [Path(os.fsdecode(folder or "."), os.fsdecode(word)) for word in words[1:]]
            self.add(path for path in named if is_code(path.name))
            arguments = (shutil.which(program),)
        name = arguments[1 if event in ("import", "os.rename") else 0]
        if not isinstance(name, str | bytes | os.PathLike):
            return
        path = os.path.abspath(os.fsdecode(name))  # noqa: PTH100
        if event == "os.rename" or (event == "open" and arguments[2] & _WRITING):
            self._write(path)  # between calls too: a destructor or a thread may keep a log
        elif not self._call_began:
            return
        elif path.endswith(".pyc") and "/__pycache__/" in path:
            self._read_bytecode(path)
        else:
            self._read(path)

    def _read_bytecode(self, path: str) -> None:
        with suppress(ValueError):
            source = source_from_cache(path)
            self._read(source)
            edited, compiled = self._opened.get(source), _stamp_of(path)
            is_doubtful = edited and compiled and edited.changed >= compiled.modified
            if is_doubtful and not _INSTALLED.search(source):
                # Python would trust it after an edit that keeps the source's size and second.
                raise FileNotFoundError(path)

    def _read(self, path: str) -> None:
        if path in self._outputs:
            self._outputs[path] = True
            return
        was_read = path in self.digests or path in self._opened
        # A process keeps the code that it loaded, whatever is edited meanwhile.
        if _is_ignored(path) or (was_read and is_code(path)) or not (stamp := _stamp_of(path)):
            return
        began, now = self._call_began or time.time_ns(), time.time_ns()
        is_just_made = began - _CLOCK_SLACK_NS <= stamp.modified <= now + _CLOCK_SLACK_NS
        if is_just_made and not was_read and not is_code(path):
            self._outputs[path] = True  # by native code, or by a program that the tracker ran
        else:
            self._opened.setdefault(path, stamp)

    def _write(self, path: str) -> None:
        was_read = path in self.digests or path in self._opened
        if not (_is_ignored(path) or (was_read and is_code(path))):
            self._outputs.setdefault(path, was_read)
            self.digests.pop(path, None)

    def _is_library(self, path: str) -> bool:
        return bool(_INSTALLED.search(path)) and not path.startswith(self.own_packages)


def is_code(path: str) -> bool:
    return bool(_CODE.search(path))


def content_digest(path: str) -> str | None:
    """Of a file, or of a folder's files. None if there is nothing to read."""
    with suppress(OSError, DataError):
        if stamp := _stamp_of(path):
            return _file_digest(path, stamp)
        if Path(path).is_dir():
            inside = (content_digest(str(file)) for file in Path(path).rglob("*") if file.is_file())
            return digest("".join(sorted(filter(None, inside))).encode())
    return None


@cache
def _file_digest(path: str, stamp: _Stamp) -> str:
    is_huge = stamp.size > _HASHED_WHOLE_BYTES
    return sampled_digest([Path(path)]) if is_huge else file_digest(Path(path))


def _is_ignored(path: str) -> bool:
    is_foreign = path.startswith(_NOT_THE_TRACKERS) and not _INSTALLED.search(path)
    return is_foreign or bool(_BOOKKEEPING.search(path))


def _stamp_of(path: str) -> _Stamp | None:
    """Of a regular file."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    is_regular = stat.S_ISREG(status.st_mode)
    return _Stamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns) if is_regular else None
