"""Downloading: waiting for a server that is busy, and going on with a file that was cut."""

import re
from http import HTTPStatus
from pathlib import Path
from time import sleep
from typing import Any
from urllib.parse import urlsplit

from requests import RequestException, Response, Session
from requests.adapters import HTTPAdapter
from rich.progress import DownloadColumn
from urllib3.exceptions import HTTPError
from urllib3.util import Retry

from trackbench import limits
from trackbench.errors import TrackbenchError
from trackbench.messages import note, progress_bars

_FRUITLESS_TRIES = 3
_TIMEOUT_SECONDS = 30
_LONGEST_WAIT_SECONDS = 15 * 60
_THROTTLED = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)
_PASSING = (*_THROTTLED, 408, 500, 502, 504)

_have_delivered: set[str] = set()
"""A server that falls silent after it has given files is throttling, and is not gone."""


class UnreachableError(TrackbenchError):
    """The server does not answer, so its other files are not worth trying."""


class _ReportedRetry(Retry):
    def sleep(self, response: Any = None) -> None:
        asked = self.get_retry_after(response) if response is not None else None
        seconds = asked or self.get_backoff_time()
        if seconds > _LONGEST_WAIT_SECONDS:
            raise UnreachableError(f"The server asks for a pause of {seconds / 60:.0f} minutes.")
        if seconds >= 1:
            note(f"The server is busy or silent. Trying again in {seconds:.0f} s.")
        sleep(seconds)


def requested(url: str, headers: dict[str, str] | None = None, also: int | None = None) -> Response:
    """The answer, with its body unread. Any status of failure but `also` is an error."""
    host = urlsplit(url).netloc
    is_alive = host in _have_delivered
    retry = _ReportedRetry(
        total=9 if is_alive else 5,
        connect=None if is_alive else 1,
        read=None if is_alive else 1,
        other=1,
        backoff_factor=1,
        status_forcelist=_PASSING,
        raise_on_status=False,
    )
    with Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=retry))
        try:
            response = session.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS)
        except RequestException as error:
            raise UnreachableError(f"{url} does not answer ({type(error).__name__}).") from error
    status = response.status_code
    if not response.ok and status != also:
        response.close()
        is_down = status in _THROTTLED or (status in _PASSING and not is_alive)
        fault = UnreachableError if is_down else TrackbenchError
        raise fault(f"{url} answers {status} {response.reason}.")
    _have_delivered.add(host)
    return response


def download(url: str, path: Path) -> None:
    """What has arrived stays in `path`, and a later call asks only for the rest."""
    furthest, fruitless = _size(path), 0
    with TrackbenchError.instead_of(OSError, f"Cannot write {path}"):
        path.parent.mkdir(parents=True, exist_ok=True)
        while not _continue(url, path):
            fruitless = 0 if _size(path) > furthest else fruitless + 1
            furthest = max(furthest, _size(path))
            if fruitless == _FRUITLESS_TRIES:
                raise TrackbenchError(f"The download of {url} broke off.")


def _continue(url: str, path: Path) -> bool:
    """Whether one more request made the file whole."""
    have, version = _size(path), _version_file(path)
    headers = {"Accept-Encoding": "identity"}
    if have and version.is_file():
        headers["Range"] = f"bytes={have}-"
        if validator := version.read_text("latin-1"):
            headers["If-Range"] = validator  # a file that has changed comes whole
    past_end = HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE
    with requested(url, headers, also=past_end) as response:
        sent = response.headers.get("Content-Range", "")
        if response.status_code == past_end and sent == f"bytes */{have}":
            return True
        if response.status_code not in (past_end, HTTPStatus.PARTIAL_CONTENT):
            _start_afresh(path, response)
            return _append(response, url, path)
        if not (part := re.fullmatch(rf"bytes {have}-\d+/(\d+|\*)", sent)):
            discard(path)
            return False
        return _append(response, url, path) and part[1] in ("*", str(_size(path)))


def _start_afresh(path: Path, response: Response) -> None:
    discard(path)
    if "Content-Encoding" not in response.headers:  # a compressed answer cannot be resumed
        tag = response.headers.get("ETag", "")
        is_strong = tag.startswith('"')
        validator = tag if is_strong else response.headers.get("Last-Modified", "")
        _version_file(path).write_text(validator, "latin-1")


def _append(response: Response, url: str, path: Path) -> bool:
    size = _size(path)
    total = size + (response.raw.length_remaining or 0)
    with progress_bars(DownloadColumn()) as bars, path.open("ab") as file:
        task = bars.add_task(url.rpartition("/")[2][-30:], total=total or None)
        while max(size, total) <= limits.ARCHIVE_BYTES:
            try:
                block = response.raw.read1(1 << 16, decode_content=True)
            except HTTPError:
                return False
            if not block:
                return size >= total or "Content-Encoding" in response.headers
            size += file.write(block)
            bars.update(task, completed=size)
    discard(path)
    raise TrackbenchError(f"{url} is over the limit of {limits.ARCHIVE_BYTES / 2**30:g} GB.")


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def _version_file(path: Path) -> Path:
    return path.with_name(f"{path.name}.version")


def discard(path: Path) -> None:
    """Remove a download, so that the next starts afresh."""
    path.unlink(missing_ok=True)
    _version_file(path).unlink(missing_ok=True)
