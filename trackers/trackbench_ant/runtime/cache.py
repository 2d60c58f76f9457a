"""Recorded graphs on disk, so that only the first process pays for them."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from uuid import uuid4

_KEPT_FILES = 100


def cache_key(*files: Path) -> str:
    """It changes with these files, ANT's source and torch's version."""
    digest = hashlib.sha256(version("torch").encode())
    for path in (*files, *sorted(Path(__file__).parents[1].rglob("*.py"))):
        with suppress(OSError), path.open("rb") as file:  # Loading it will say what is wrong.
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def cached(key: str, build: Callable[[], bytes]) -> bytes:
    """What `build` gives. A damaged file is built again, and a cache that can't be written is
    done without. Files are replaced whole, so processes can share them with no lock."""
    root = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    path = Path(root, "trackbench", "ant", hashlib.sha256(key.encode()).hexdigest()[:32])
    with suppress(OSError):
        os.utime(path)  # The files in use are the last to be deleted.
    with suppress(OSError):
        stored = path.read_bytes()
        if stored[:32] == hashlib.sha256(stored[32:]).digest():
            return stored[32:]
    content, draft = build(), path.with_suffix(f".{uuid4().hex}")
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(hashlib.sha256(content).digest() + content)
        draft.replace(path)
        for old in sorted(path.parent.iterdir(), key=os.path.getmtime)[:-_KEPT_FILES]:
            old.unlink()
    return content
