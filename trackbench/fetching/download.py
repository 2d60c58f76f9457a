"""Downloading one file, with a progress bar."""

import shutil
from pathlib import Path

from rich.progress import DownloadColumn, Progress

from trackbench.errors import TrackbenchError
from trackbench.io import limits
from trackbench.io.archives import unpack
from trackbench.messages import progress_bars

_TIMEOUT_SECONDS = 30


class UnreachableError(TrackbenchError):
    """The server does not answer, so its other files are not worth trying."""


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def download(url: str, path: Path) -> None:
    """`path` appears only once the whole file has arrived."""
    import pooch
    import requests

    pooch.get_logger().setLevel("WARNING")
    with progress_bars(DownloadColumn()) as bars:
        meter = _Meter(bars, url)
        downloader = pooch.HTTPDownloader(meter, chunk_size=1 << 16, timeout=_TIMEOUT_SECONDS)
        try:
            path.unlink(missing_ok=True)
            pooch.retrieve(url, None, fname=path.name, path=path.parent, downloader=downloader)
        except requests.HTTPError as error:
            raise TrackbenchError(
                f"{url} answers {str(error).partition(' for url')[0]}."
            ) from error
        except requests.RequestException as error:
            if meter.received:
                raise TrackbenchError(f"The download of {url} broke off.") from error
            raise UnreachableError(f"{url} does not answer ({type(error).__name__}).") from error


def unpack_from(source: str, folder: Path) -> None:
    """Unpack an archive, given by its address or path, into a folder."""
    if not is_url(source):
        unpack(Path(source), folder)
        return
    downloads = folder.with_name(f"{folder.name}.download")
    try:
        download(source, downloads / "archive")
        unpack(downloads / "archive", folder, name=source)
    finally:
        shutil.rmtree(downloads, ignore_errors=True)


class _Meter:
    """The progress bar that pooch expects. It also stops a download that passes the limit."""

    def __init__(self, bars: Progress, url: str) -> None:
        self.total = 0
        self.received = 0
        self._url = url
        self._bars = bars
        self._task = bars.add_task(url.rpartition("/")[2][-30:], total=None)

    def update(self, size: int) -> None:
        self.received += size
        if max(self.received, self.total) > limits.ARCHIVE_BYTES:
            limit = limits.ARCHIVE_BYTES / 2**30
            raise TrackbenchError(f"{self._url} is over the limit of {limit:g} GB.")
        self._bars.update(self._task, completed=self.received, total=self.total or None)

    def reset(self) -> None:
        self.received = 0

    def close(self) -> None:
        """The caller owns the bars."""
