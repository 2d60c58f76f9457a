"""Dataset readers, found by name: the built-in ones, plug-ins, or a user's own folder."""

import os
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from trackbench.datasets.base import Dataset, Rules, Sequence, bare_name
from trackbench.datasets.folder import OwnFolder
from trackbench.datasets.stress import StressedSet, StressSpec
from trackbench.errors import TrackbenchError, UsageError

__all__ = ["Dataset", "Rules", "Sequence", "load_dataset", "open_dataset", "readers"]

_GROUP = "trackbench.datasets"
_BUILT_IN = {
    "demo": "demo:Demo",
    **dict.fromkeys(["otb100", "otb50", "otb2013"], "otb:Otb"),
    "uavdt": "uavdt:Uavdt",
    "prost": "prost:Prost",
    **{f"vot{year}": "vot:Vot" for year in range(2013, 2020)},
    **{f"vot{year}": "vot:VotAnchored" for year in range(2020, 2023)},
    "votlt2018": "vot:VotLongTerm",
    "vot_tir": "vot:VotThermal",
    "davis2016": "davis:Davis",
    "mot15": "mot:Mot15",
    "dtb70": "dtb70:Dtb70",
    **dict.fromkeys(["got10k", "got10k_test"], "got10k:Got10k"),
    **dict.fromkeys(["lasot", "lasot_all"], "lasot:Lasot"),
    **dict.fromkeys(["uav123", "uav123_10fps"], "uav123:Uav123"),
}
_ALIASES = {"uavtraffic": "uavdt", "otb2015": "otb100", "otb": "otb100", "got10kval": "got10k"}


def _built_in_readers() -> dict[str, EntryPoint]:
    return {
        name: EntryPoint(name, f"{__name__}.{target}", _GROUP) for name, target in _BUILT_IN.items()
    }


def readers() -> dict[str, EntryPoint]:
    built_in = _built_in_readers()
    plug_ins = {point.name: point for point in entry_points(group=_GROUP)}
    return built_in | {name: point for name, point in plug_ins.items() if name not in built_in}


def reader_class(point: EntryPoint) -> type[Dataset]:
    try:
        reader = point.load()
    except Exception as error:
        raise TrackbenchError(f"The dataset {point.name} failed to import: {error!r}") from error
    if not (isinstance(reader, type) and issubclass(reader, Dataset)):
        raise TrackbenchError(f"The dataset {point.name} is not a trackbench.Dataset subclass.")
    return reader


def default_data_root() -> Path:
    return Path(os.environ.get("TRACKBENCH_DATA") or "datasets")


def open_dataset(spec: str | Path, data_root: str | Path | None = None) -> Dataset:
    """The reader for a benchmark's name or a folder's path, whether or not it holds anything."""
    if stressed := StressSpec.parse(spec):
        return StressedSet(open_dataset(stressed.base, data_root), stressed)
    # Looking for plug-ins reads every installed package's metadata.
    known = _built_in_readers() if spec in _BUILT_IN else readers()
    by_spelling = _ALIASES | {bare_name(name): name for name in known}
    if isinstance(spec, str) and (name := by_spelling.get(bare_name(spec))):
        root = Path(data_root or default_data_root()).expanduser().resolve()
        return reader_class(known[name])(name, root)
    folder = Path(os.path.abspath(Path(spec).expanduser()))  # noqa: PTH100  (a link keeps its name)
    if not folder.is_dir():
        raise UsageError(
            f"{str(spec)!r} is neither a folder nor a dataset. Datasets: {', '.join(known)}."
        )
    if name := by_spelling.get(bare_name(folder.name)):
        # Scoring a benchmark's folder by a user's rules would give a wrong figure under its name.
        benchmark = reader_class(known[name])(name, folder.parent)
        if benchmark.folder.is_relative_to(folder) and not benchmark.synthetic and len(benchmark):
            return benchmark
        return OwnFolder(f"{folder.name}-folder", folder)
    return OwnFolder(folder.name, folder)


def load_dataset(name: str | Path, data_root: str | Path | None = None) -> Dataset:
    """A benchmark under `data_root`, or a user's own folder. Iterate over it for its sequences."""
    return require_sequences(open_dataset(name, data_root))


def require_sequences(dataset: Dataset) -> Dataset:
    if not len(dataset):
        raise TrackbenchError(
            f"No sequence of {dataset.name} is in {dataset.folder}. {dataset.how_to_get()}"
        )
    return dataset
