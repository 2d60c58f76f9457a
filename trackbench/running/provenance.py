"""Finding out, inside a worker, what a tracker is made of and what it runs on."""

import dataclasses
import os
import platform
import re
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import trackbench
from trackbench.io.files import digest, may_be_output
from trackbench.loading.specs import Spec
from trackbench.results.run import Provenance
from trackbench.running.job import TrackerSetup
from trackbench.running.reads import Reads, content_digest, is_code
from trackbench.tracker import Tracker

_CHECKPOINTS = re.compile(r"\.(pth?|ckpt|safetensors|onnx|engine|bin|pb|h5|caffemodel|tflite)$")


def provenance_of(
    tracker: Tracker, setup: TrackerSetup, reads: Reads, definition: str
) -> Provenance:
    """Of a tracker that has just been built."""
    options = getattr(tracker, "options", None)
    values = vars(options) if dataclasses.is_dataclass(options) else {}
    spec = Spec.parse(setup.entrant.spec)
    conventions = {key: value for key, value in spec.settings.items() if key != "preset"}
    sources = _sources_of(tracker)
    reads.own_packages = tuple(map(str, sources))
    reads.settle()
    reads.add(file for value in values.values() for file in _files_named(value, reads))
    reads.settle()
    device = str(tracker.device)
    torch = sys.modules.get("torch")
    if device == "cpu" and torch and torch.cuda.is_initialized() and torch.cuda.memory_allocated():
        device = "cuda"  # it uses the GPU without saying so
    code = sorted(value for path, value in reads.digests.items() if is_code(path))
    made = Provenance(
        spec=setup.entrant.spec,
        options=conventions | {key: _as_json(value) for key, value in values.items()},
        first_seed=setup.first_seed,
        deterministic=bool(tracker.deterministic),
        code=digest(repr([spec.name.rpartition(":")[2], definition, code]).encode()),
        definition=definition,
        folders=[setup.working_folder, *(str(source.parent) for source in sources[:1])],
        device=device,
        hardware=_hardware(device),
        threads=setup.threads,
        versions=_versions(),
    )
    return with_files(made, tracker, reads)


def with_files(made: Provenance, tracker: Tracker, reads: Reads) -> Provenance:
    """With every file that the tracker has declared or read by now."""
    declared = map(os.path.abspath, tracker.weight_files)
    weights = {path: found for path in declared if (found := content_digest(path))}
    files = {path: found for path, found in reads.digests.items() if path not in weights}
    return dataclasses.replace(made, weights=weights, files=files, outputs=reads.outputs)


def gpu_count() -> int:
    torch = sys.modules.get("torch")
    return int(torch.cuda.device_count()) if torch else 0


def _hardware(device: str) -> str:
    if not device.startswith("cuda"):
        return _cpu_name()
    return str(sys.modules["torch"].cuda.get_device_name(device)) if gpu_count() else "a GPU"


def _sources_of(tracker: Tracker) -> list[Path]:
    """The packages or lone files that its class and its bases come from."""
    origins = getattr(tracker, "builder", None), *getattr(tracker, "wrapped", type(tracker)).__mro__
    sources = []
    for origin in origins:
        name = str(getattr(origin, "__module__", "")).partition(".")[0]
        top = sys.modules.get(name)
        if top and top is not trackbench and name not in {*sys.stdlib_module_names, "torch"}:
            places = getattr(top, "__path__", None) or [getattr(top, "__file__", None)]
            sources += [Path(place) for place in places if place]
    return sources


def _files_named(value: object, reads: Reads) -> list[Path]:
    """The file that an option names, or a folder's checkpoints if Python opened none of them."""
    if not (value and isinstance(value, Path | str)):
        return []
    if not os.path.isdir(value):  # noqa: PTH112  (it takes text of any length)
        return [] if may_be_output(Path(value)) else [Path(value)]
    found = [path for path in Path(value).absolute().glob("*") if is_checkpoint(path.name)]
    return [] if any(str(path) in reads.digests for path in found) else found


def is_checkpoint(path: str) -> bool:
    return bool(_CHECKPOINTS.search(path))


def _as_json(value: Any) -> Any:
    is_plain = isinstance(value, bool | int | float | str | None)
    return value if is_plain else re.sub(r" at 0x\w+", "", str(value))


@cache
def _cpu_name() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", info.read_text()) if info.is_file() else None
    name = model[1] if model else "unknown"
    return name if name != "unknown" else f"{platform.processor() or platform.machine()} CPU"


@cache
def _versions() -> dict[str, str]:
    modules = {"numpy": "numpy", "opencv": "cv2", "torch": "torch"}
    loaded = {name: sys.modules[key] for name, key in modules.items() if key in sys.modules}
    return {
        "trackbench": version("trackbench"),
        "python": platform.python_version(),
        **{name: str(module.__version__) for name, module in loaded.items()},
    }
