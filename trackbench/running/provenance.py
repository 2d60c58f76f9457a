"""Finding out, inside a worker, what a tracker is made of and what it runs on."""

import dataclasses
import platform
import re
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import trackbench
from trackbench.io.files import digest, file_digest, may_be_output
from trackbench.results.run import Provenance
from trackbench.running.job import TrackerSetup
from trackbench.tracker import Tracker

_IMPORT = re.compile(rb"^\s*(?:from\s+(\w+)|import\s+([\w., ]+))", re.MULTILINE)
_HARNESS = Path(trackbench.__file__).parent


def provenance_of(tracker: Tracker, setup: TrackerSetup) -> Provenance:
    options = getattr(tracker, "options", None)
    values = vars(options) if dataclasses.is_dataclass(options) else {}
    named_files = [v for v in values.values() if isinstance(v, Path | str) and _is_file(v)]
    inputs = [path for path in map(Path, named_files) if not may_be_output(path)]
    weights = dict.fromkeys(Path(path).absolute() for path in (*tracker.weight_files, *inputs))
    device = str(tracker.device)
    torch = sys.modules.get("torch")
    if device == "cpu" and torch and torch.cuda.is_initialized() and torch.cuda.memory_allocated():
        device = "cuda"  # it uses the GPU without saying so
    return Provenance(
        spec=setup.spec,
        options={key: _as_json(value) for key, value in values.items()},
        first_seed=setup.first_seed,
        deterministic=bool(tracker.deterministic),
        code=_code_digest(getattr(tracker, "wrapped", type(tracker))),
        weights={str(path): _weights_digest(path, path.stat().st_mtime_ns) for path in weights},
        device=device,
        hardware=_hardware(device),
        threads=setup.threads,
        versions=_versions(),
    )


def gpu_count() -> int:
    torch = sys.modules.get("torch")
    return int(torch.cuda.device_count()) if torch else 0


def _hardware(device: str) -> str:
    if not device.startswith("cuda"):
        return _cpu_name()
    return str(sys.modules["torch"].cuda.get_device_name(device)) if gpu_count() else "a GPU"


def _is_file(value: Path | str) -> bool:
    try:
        return Path(value).is_file()
    except OSError:  # text that is too long to be a path
        return False


def _as_json(value: Any) -> Any:
    return value if isinstance(value, bool | int | float | str | None) else str(value)


@cache
def _weights_digest(path: Path, modified: int) -> str:
    return file_digest(path) if path.is_file() else _digest_of(set(path.rglob("*")))


@cache
def _code_digest(tracker: type) -> str:
    """Over the packages of the class and its bases; for a lone file, over its neighbours too."""
    files: set[Path] = set()
    for base in tracker.__mro__:
        top = sys.modules.get(base.__module__.partition(".")[0])
        if top is trackbench or base.__module__.partition(".")[0] in sys.stdlib_module_names:
            continue
        if hasattr(top, "__path__"):
            files.update(path for folder in top.__path__ for path in _sources(Path(folder)))  # type: ignore[union-attr]
        elif file := getattr(top, "__file__", None):
            files |= _with_neighbours(Path(file))
    return digest(f"{tracker.__qualname__} {_digest_of(files)}".encode())


def _digest_of(files: set[Path]) -> str:
    return digest("".join(sorted(file_digest(p) for p in files if p.is_file())).encode())


def _sources(package: Path) -> list[Path]:
    return [*package.rglob("*.py"), *package.rglob("*.so")]


def _with_neighbours(script: Path) -> set[Path]:
    folder = script.parent
    if folder.is_relative_to(sys.prefix):
        return {script}
    loaded = (vars(module).get("__file__") for module in list(sys.modules.values()) if module)
    waiting = [script, *(Path(file) for file in loaded if isinstance(file, str))]
    found: set[Path] = set()
    while waiting:
        path = waiting.pop()
        is_ours = path.is_relative_to(_HARNESS) or path.is_relative_to(sys.base_prefix)
        is_installed = is_ours or "site-packages" in path.parts
        if path in found or is_installed or not path.is_relative_to(folder) or not path.is_file():
            continue
        found.add(path)
        # An import inside `init` or `update` has not run yet, so read the imports too.
        for package, modules in _IMPORT.findall(path.read_bytes()):
            for name in re.findall(r"\w+", (package or modules).decode()):
                waiting += [folder / f"{name}.py", *_sources(folder / name)]
    return found | {script}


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
