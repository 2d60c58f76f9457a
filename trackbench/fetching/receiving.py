"""Taking what a source offers: unpack it in a hidden folder, check it, and move it into place."""

import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

from rich.filesize import decimal

from trackbench.datasets.base import plain_spelling
from trackbench.datasets.benchmarks.base import Benchmark
from trackbench.errors import TrackbenchError
from trackbench.fetching.suppliers import Delivery, Supplier, is_url
from trackbench.fetching.web import UnreachableError, discard, download, requested
from trackbench.io.archives import archive_stem, is_archive, unpack
from trackbench.io.files import digest, list_folder
from trackbench.messages import counted, note

_REPOSITORY = re.compile(r"(https?://[^/]+)/datasets/([^/]+/[^/]+)(?:/(?:tree|resolve)/([^/]+))?/?")
_MOST_PAGES = 200


def receive(supplier: Supplier, source: str, missing: list[str] | None) -> list[str]:
    """Install the `missing` sequences from one source, or all if None. Returns its faults."""
    staging, downloads = (supplier.dataset.folder / name for name in (".incoming", ".downloads"))
    faults: list[str] = []
    try:
        for delivery in _deliveries(supplier, source, missing):
            shutil.rmtree(staging, ignore_errors=True)
            try:
                staged = _staged(supplier.dataset, delivery, staging, downloads)
                faults += _install(supplier, delivery, staged, missing)
            except UnreachableError:
                raise
            except TrackbenchError as error:  # the source's other files may still be good
                faults.append(str(error))
    except TrackbenchError as error:
        faults.append(str(error))
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        with suppress(OSError):  # it stays while it holds a download that was cut
            downloads.rmdir()
    return faults


def _deliveries(supplier: Supplier, source: str, missing: list[str] | None) -> Iterator[Delivery]:
    archives: dict[str, int] | None = {source: 0}
    if is_url(source) and not is_archive(source.partition("?")[0]):
        archives = _listed_on_hub(source)
    elif Path(source).is_dir():
        archives = {str(path): 0 for path in list_folder(Path(source)) if is_archive(path.name)}
    if archives is None:
        offered = supplier.deliveries(source, missing)
        size = _in_words(sum(each.size for each in offered))
        note(f"Fetching {counted(len(offered), 'video')} from {source}{size}.")
        yield from offered
        return
    stems = {each: archive_stem(Path(unquote(each.partition("?")[0])).name) for each in archives}
    needed = {supplier.folders.get(name, name) for name in missing or []}
    unwanted = set(supplier.folders.values()) - needed
    # Those that are named after a missing sequence come first, and may be enough.
    for archive in sorted(archives, key=lambda each: stems[each] not in needed):
        if stems[archive] in needed or not (
            (stems[archive] in unwanted and len(archives) > 1)
            or (missing and supplier.missing(missing) == [])
        ):
            size = _in_words(archives[archive])
            note(f"{'Fetching' if is_url(archive) else 'Unpacking'} {archive}{size}.")
            # An archive that has no folder inside is named after its sequence.
            yield Delivery({archive: stems[archive]}, archives[archive], [])


def _in_words(size: float) -> str:
    return f", roughly {decimal(round(size))}" if size else ""


def _listed_on_hub(source: str) -> dict[str, int] | None:
    """Each archive's address and size, or None if the source is no Hugging Face dataset."""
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


def _staged(dataset: Benchmark, delivery: Delivery, staging: Path, downloads: Path) -> Benchmark:
    """The benchmark, as it lies in `staging` once the delivery is unpacked there."""
    for archive, subfolder in delivery.archives.items():
        if not is_url(archive):
            unpack(Path(archive), staging / "unpacked" / subfolder)
            continue
        download(archive, file := downloads / digest(archive.encode()))
        try:
            unpack(file, staging / "unpacked" / subfolder, name=archive)
        except TrackbenchError:
            discard(file)
            raise
        discard(file)
    staged = type(dataset)(dataset.name, staging)
    staged.folder.mkdir()
    boxed = {path.parent for path in (staging / "unpacked").rglob("groundtruth*.txt")}
    for folder in sorted(boxed, reverse=True):
        if not (staged.folder / folder.name).exists():
            folder.rename(staged.folder / folder.name)
    return staged


def _install(
    supplier: Supplier, delivery: Delivery, staged: Benchmark, missing: list[str] | None
) -> Iterator[str]:
    """Move in the wanted sequences whose folders pass the checks. Yields the others' faults."""
    folders = {name: truth.parent for name, (truth, _) in staged.downloads().items()}
    wanted, refused = set(map(plain_spelling, missing or folders)), set()
    names = delivery.holds or [name for name in folders if plain_spelling(name) in wanted]
    for name in names:
        try:
            if name not in folders:
                raise TrackbenchError(f"It has no ground truth for {name}.")
            sequence = staged.load(name)
            sequence.read_frame(0), sequence.read_frame(-1)
            supplier.check(sequence, delivery)
        except TrackbenchError as error:
            yield f"{next(iter(delivery.archives))} is refused: {error}"
            refused.add(folders.get(name))
    for folder in sorted({folders[name] for name in names if name in folders} - refused):
        _move_in(folder, supplier.dataset.folder / folder.name)
        note(f"Fetched {folder.name}.")


def _move_in(source: Path, target: Path) -> None:
    """In one step where the target is new. Otherwise add what it lacks, and replace nothing."""
    if not target.exists():
        source.rename(target)
    elif source.is_dir():
        for child in source.iterdir():
            _move_in(child, target / child.name)
