"""Finding out, inside a worker, what a tracker is made of and what it runs on."""

import dataclasses
import os
import platform
import re
from collections.abc import Iterator
from functools import cache
from importlib.metadata import Distribution, distributions, version
from pathlib import Path
from typing import Any

from trackbench.io.files import digest
from trackbench.loading.adapter import Adapter
from trackbench.loading.portable import process
from trackbench.loading.portable.host import sources_of
from trackbench.loading.portable.listening import is_installed
from trackbench.loading.specs import PYTHON, Spec
from trackbench.results.run import Provenance
from trackbench.running.staleness.digests import content_digest, variable_digests
from trackbench.running.staleness.reads import Reads, is_code
from trackbench.running.workers.job import Description, TrackerSetup
from trackbench.tracker import Tracker, with_inner

_CHECKPOINTS = re.compile(r"\.(pth?|ckpt|safetensors|onnx|engine|bin|pb|h5|caffemodel|tflite)$")
_LOGS = (".out", ".txt", ".csv", ".jsonl", ".mp4", ".avi")
_version = cache(version)


class Inspector:
    """Describes a tracker that has just been built, and later what else it has come to use."""

    def __init__(
        self,
        tracker: Tracker,
        setup: TrackerSetup,
        reads: Reads,
        definition: str,
        environment: dict[str, str],
    ) -> None:
        """`definition` is a sent class's. `environment` is the one that the worker began with."""
        self._tracker, self._reads = tracker, reads
        self._variables = variable_digests(environment, setup.key)
        spec = Spec.parse(setup.entrant.spec)
        written = {k: v for k, v in spec.settings.items() if k not in ("preset", PYTHON)}
        sources = sources_of(tracker)
        reads.own_packages = tuple(sources)
        reads.settle()
        values = [value for each in with_inner(tracker) for value in _options_of(each).values()]
        for path in (path for value in values for path in _files_named(value, reads)):
            reads.add(path, may_be_output=path.lower().endswith(_LOGS))
        reads.settle()
        code = sorted(value for path, value in reads.digests.items() if is_code(path))
        self._made = Provenance(
            spec=setup.entrant.spec,
            options=written | {key: _as_json(value) for key, value in _options_of(tracker).items()},
            first_seed=setup.first_seed,
            deterministic=bool(tracker.deterministic),
            code=digest(repr([spec.name.rpartition(":")[2], definition, code]).encode()),
            definition=definition,
            folders=[setup.working_folder, *(str(Path(each).parent) for each in sources[:1])],
            threads=setup.threads,
        )
        self.look_at_process()

    def description(self) -> Description:
        return Description(self._tracker, self.provenance(), self._gpus, self._variables)

    def look_at_process(self) -> None:
        """The device and the libraries, which a tracker may take up only as it runs."""
        tracker = self._tracker
        if isinstance(tracker, Adapter):
            runtime = tracker.host.runtime()
        else:
            runtime = process.Runtime(str(tracker.device))
        self._gpus = runtime.gpus
        self._made = dataclasses.replace(
            self._made,
            device=runtime.device,
            hardware=runtime.gpu_name if runtime.device.startswith("cuda") else _cpu_name(),
            cuda_on_cpu=runtime.cuda_on_cpu,
            versions=installed_versions(runtime),
        )

    def provenance(self) -> Provenance:
        """With every file and variable that the tracker has declared or read by now."""
        files = [file for each in with_inner(self._tracker) for file in each.weight_files]
        declared = map(os.path.abspath, files)
        weights = {path: found for path in declared if (found := content_digest(path))}
        reads = self._reads
        return dataclasses.replace(
            self._made,
            weights=weights,
            files={path: found for path, found in reads.digests.items() if path not in weights},
            outputs=reads.outputs,
            variables={name: self._variables.get(name, "") for name in reads.variables},
        )


def _options_of(tracker: Tracker) -> dict[str, Any]:
    options = getattr(tracker, "options", None)
    is_declared = dataclasses.is_dataclass(options) or isinstance(tracker, Adapter)
    return vars(options) if is_declared else {}


def installed_versions(runtime: process.Runtime) -> dict[str, str]:
    """Of Python, and of each distribution that the process has imported."""
    found: dict[str, str] = {}
    for module, file in runtime.packages.items():
        if is_installed(file):
            folder = file[: file.rindex("-packages/") + len("-packages")]
            found.update(map(_name_and_version, _distributions_in(folder).get(module, ())))
    return dict(sorted(found.items())) | {"trackbench": _version("trackbench"), **runtime.versions}


def is_checkpoint(path: str) -> bool:
    return bool(_CHECKPOINTS.search(path))


def _files_named(value: object, reads: Reads) -> Iterator[str]:
    """The file that an option names, or a folder's checkpoints if Python opened none of them."""
    if value and isinstance(value, Path | str):
        # Unlike pathlib's, these take text of any length.
        path = os.path.abspath(value)  # noqa: PTH100
        names = os.listdir(path) if os.path.isdir(path) else []  # noqa: PTH112, PTH208
        inside = [f"{path}/{name}" for name in names if is_checkpoint(name)]
        yield path
        if reads.digests.keys().isdisjoint(inside):
            yield from inside


def _as_json(value: Any) -> Any:
    is_plain = isinstance(value, bool | int | float | str | None)
    return value if is_plain else re.sub(r" at 0x\w+", "", str(value))


@cache
def _distributions_in(folder: str) -> dict[str, list[Distribution]]:
    """By top-level module. The standard library's own index takes ten times as long to build."""
    index: dict[str, list[Distribution]] = {}
    for each in distributions(path=[folder]):
        listing = each.read_text("top_level.txt") or each.read_text("RECORD") or ""
        for module in set(re.findall(r"^\w+", listing, re.MULTILINE)):
            index.setdefault(module, []).append(each)
    return index


@cache
def _name_and_version(distribution: Distribution) -> tuple[str, str]:
    metadata = distribution.metadata
    return str(metadata["Name"]).lower(), str(metadata["Version"])


@cache
def _cpu_name() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", info.read_text()) if info.is_file() else None
    name = model[1] if model else "unknown"
    return name if name != "unknown" else f"{platform.processor() or platform.machine()} CPU"
