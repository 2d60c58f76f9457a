"""Dataset readers, found by name: the built-in ones, plug-ins, or a user's own folder."""

import os
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from trackbench.datasets.base import Dataset, Rules, Sequence
from trackbench.datasets.benchmarks.base import Benchmark
from trackbench.datasets.catalogue import ALIASES, CATALOGUE, are_kin, bare_name, benchmark_named
from trackbench.datasets.folder import OwnFolder
from trackbench.datasets.stress.dataset import StressedSet, StressSpec
from trackbench.errors import TrackbenchError, UsageError

__all__ = ["Dataset", "Rules", "Sequence", "load_dataset", "open_dataset", "readers"]

_GROUP = "trackbench.datasets"
_BUILT_IN = {"demo": EntryPoint("demo", f"{__name__}.demo:Demo", _GROUP)} | {
    name: EntryPoint(name, f"{__name__}.benchmarks.{facts.reader}", _GROUP)
    for name, facts in CATALOGUE.items()
}


def readers() -> dict[str, EntryPoint]:
    """The built-in datasets, and then the plug-ins, by name."""
    plug_ins = (point for point in entry_points(group=_GROUP) if point.name not in _BUILT_IN)
    return _BUILT_IN | {point.name: point for point in plug_ins}


def _opened(point: EntryPoint, data_root: Path) -> Dataset:
    with TrackbenchError.instead_of(Exception, f"The dataset {point.name} failed to import"):
        reader = point.load()
    if not (isinstance(reader, type) and issubclass(reader, Dataset)):
        raise TrackbenchError(f"The dataset {point.name} is not a trackbench.Dataset subclass.")
    return reader(point.name, data_root)


def open_dataset(spec: str | Path, data_root: str | Path | None = None) -> Dataset:
    """The reader for a benchmark's name or a folder's path, whether or not it holds anything."""
    if stressed := StressSpec.parse(spec):
        return StressedSet(open_dataset(stressed.base, data_root), stressed)
    # Looking for plug-ins reads every installed package's metadata.
    known = _BUILT_IN if spec in _BUILT_IN else readers()
    by_spelling = ALIASES | {bare_name(name): name for name in known}
    if isinstance(spec, str) and (name := by_spelling.get(bare_name(spec))):
        root = Path(data_root or os.environ.get("TRACKBENCH_DATA") or "datasets")
        return _checked(_opened(known[name], root.expanduser().resolve()))
    folder = Path(os.path.abspath(Path(spec).expanduser()))  # noqa: PTH100  (a link keeps its name)
    if not folder.is_dir():
        raise UsageError(
            f"{str(spec)!r} is neither a folder nor a dataset. Datasets: {', '.join(known)}."
        )
    if name := by_spelling.get(bare_name(folder.name)):
        # Scoring a benchmark's folder by a user's rules would give a wrong figure under its name.
        benchmark = _opened(known[name], folder.parent)
        if benchmark.folder.is_relative_to(folder) and not benchmark.synthetic and len(benchmark):
            return benchmark
        return OwnFolder(f"{folder.name}-folder", folder)
    return OwnFolder(folder.name, folder)


def _checked(dataset: Dataset) -> Dataset:
    """A data root that is a file must be pysot's JSON file of this very benchmark."""
    file = dataset.data_root
    if file.is_file() and not dataset.synthetic:
        named = benchmark_named(file.stem) or dataset.name
        if not are_kin(named, dataset.name):
            raise UsageError(f"{file} is named after {named}, not {dataset.name}.")
        if not (isinstance(dataset, Benchmark) and dataset.facts.from_toolkits):
            raise UsageError(f"{dataset.name} cannot be read from one file. Its data is a folder.")
    return dataset


def load_dataset(name: str | Path, data_root: str | Path | None = None) -> Dataset:
    """Open a dataset. Raises `TrackbenchError` if it holds no sequence.

    Args:
        name: A benchmark's name, such as `otb100`, or the path of your own folder.
        data_root: Where benchmarks lie. By default `TRACKBENCH_DATA`, or else `datasets`.

    Returns:
        The dataset. Iterate over it for its sequences, or index it by a sequence's name.
    """
    return require_sequences(open_dataset(name, data_root))


def require_sequences(dataset: Dataset) -> Dataset:
    if not len(dataset):
        raise TrackbenchError(
            f"No sequence of {dataset.name} is in {dataset.source}. {dataset.how_to_get()}"
        )
    return dataset
