"""One writer at a time in a folder, across processes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from trackbench.errors import TrackbenchError
from trackbench.messages import note


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Create the folder and hold its lock. The system frees the lock if the process dies."""
    lock = FileLock(folder / ".lock")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=1)
        except Timeout:
            note(f"Waiting for another trackbench that is writing to {folder}.")
            lock.acquire()
    except OSError as error:
        raise TrackbenchError(f"Cannot write to {folder}: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()
