"""The archives in a Hugging Face dataset, whose names only its listing gives."""

import re
from urllib.parse import quote

from trackbench.errors import TrackbenchError
from trackbench.fetching.web import UnreachableError, requested
from trackbench.io.archives import is_archive

_REPOSITORY = re.compile(r"(https?://[^/]+)/datasets/([^/]+/[^/]+)(?:/(?:tree|resolve)/([^/]+))?/?")
_MOST_PAGES = 200


def listed_archives(source: str) -> dict[str, int] | None:
    """Each archive's address and size. None if the source is no such repository."""
    repository = _REPOSITORY.fullmatch(source)
    if repository is None:
        return None
    host, name, revision = repository[1], repository[2], repository[3] or "main"
    files = f"{host}/datasets/{name}/resolve/{revision}"
    page = f"{host}/api/datasets/{name}/tree/{revision}?recursive=true"
    archives = {}
    try:
        for _ in range(_MOST_PAGES):
            with requested(page) as response:
                for entry in response.json():
                    if entry["type"] == "file" and is_archive(entry["path"]):
                        archives[f"{files}/{quote(entry['path'])}"] = int(entry.get("size", 0))
            if not (page := response.links.get("next", {}).get("url", "")):
                break
    except UnreachableError:
        raise
    except (TrackbenchError, OSError, ValueError, KeyError, TypeError):
        return None  # another server may have an address of this shape
    if not archives:
        raise TrackbenchError(f"{source} lists no archive.")
    return archives
