"""The files that another program is made of, as far as they can be seen from outside it."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise, product
from pathlib import Path

import psutil

from trackbench.io.files import may_be_output

_SCRIPTS = (".py", ".m", ".sh", ".bash", ".jl", ".lua", ".js")
_LONGEST_SCRIPT_BYTES = 2**20
_WORD = re.compile(r"[\w./~+-]+")
_IMPORT = re.compile(r"\b(?:from\s+([\w.]+)\s+)?import\s+\(?([\w., ]+)")
_OUTPUT_OPTION = re.compile(r"-.*(out|log|save|te?mp|cache|debug|result)", re.IGNORECASE)
_WRITING = re.compile(r"""["'][wax]b?\+?["']|save|dump|write|\b(tee|touch)\b""")
# A shell's redirection, and the `$HERE/` or `$(dirname $0)/` before a neighbour's name.
_NO_INPUT = re.compile(r"""(?<![-=])>+ *\S+|\$\{?\w+\}?/|\)"?/""")
_SYSTEM = ("/usr/", "/lib", "/bin/", "/etc/", "/dev/", "/proc/", "/sys/", "/System/")


def files_of_program(words: list[str], pid: int) -> tuple[Path, ...]:
    """What its command line names, what its scripts name, and what its processes hold open."""
    program = Path(shutil.which(words[0]) or words[0]).absolute()
    given = list(_on_command_line(words))
    found = dict.fromkeys([program, *given])
    # Scripts also import from the folders that any of them names, as in `addpath('lib')`.
    folders = dict.fromkeys([Path.cwd(), *filter(Path.is_dir, given)])
    waiting = list(found)
    while waiting:
        script = waiting.pop(0)
        named = _named_in(script, folders) if _is_script(script) else []
        new = [path for path in dict.fromkeys(named) if path not in found and _is_input(path)]
        found |= dict.fromkeys(new)
        waiting += new
    return tuple(found | dict.fromkeys(sorted(filter(_is_input, _held_by(pid)))))


def _on_command_line(words: list[str]) -> Iterator[Path]:
    here = Path.cwd()
    for before, word in pairwise(words):
        option, _, value = word.partition("=") if "=" in word else (before, "", word)
        if _OUTPUT_OPTION.match(option):
            continue
        if before in ("-m", "-r", "-batch", "--eval"):  # a module of Python's, or MATLAB's code
            names = _WORD.findall(word)
            yield from _modules(names, ".py" if before == "-m" else ".m", [here])
        for path in _paths([value, *_WORD.findall(word)] if " " in word else [value], [here]):
            if not may_be_output(path) and not here.is_relative_to(path):
                yield path


def _named_in(script: Path, folders: dict[Path, None]) -> Iterator[Path]:
    text = script.read_text(errors="replace")
    lines = [line for line in text.splitlines() if not line.lstrip().startswith(("#", "%"))]
    read = _NO_INPUT.sub(" ", "\n".join(line for line in lines if not _WRITING.search(line)))
    paths = list(_paths(set(_WORD.findall(read)), [script.parent, Path.cwd()]))
    folders |= dict.fromkeys(sorted(filter(Path.is_dir, paths)))
    yield from sorted(filter(Path.is_file, paths))
    names = set(_WORD.findall(" ".join(lines))) if script.suffix == ".m" else set()
    for package, modules in _IMPORT.findall("\n".join(lines)):
        names |= {f"{package}.{module}" for module in _WORD.findall(modules)}
    yield from _modules(sorted(names), script.suffix or ".py", [script.parent, *folders])


def _modules(names: Iterable[str], suffix: str, folders: list[Path]) -> Iterator[Path]:
    """The files of each dotted name, and of the packages on the way to it."""
    for name in names:
        parts = name.strip(".").split(".")
        for stem in ("/".join(parts[: count + 1]) for count in range(len(parts))):
            forms = [stem + suffix, f"{stem}/__init__.py", f"{stem}/__main__.py"]
            yield from _paths(forms, folders)


def _paths(words: Iterable[str], folders: list[Path]) -> Iterator[Path]:
    # Unlike pathlib's, these take any text, however long.
    for folder, word in product(folders, filter(None, words)):
        path = os.path.normpath(folder / os.path.expanduser(word))  # noqa: PTH111
        if os.path.isfile(path) or os.path.isdir(path):  # noqa: PTH112, PTH113
            yield Path(path)


def _held_by(pid: int) -> Iterator[Path]:
    """Its own libraries, and the models that it maps or keeps open."""
    with suppress(psutil.Error):
        top = psutil.Process(pid)
        for process in (top, *top.children(recursive=True)):
            opened = process.open_files()
            written = {file.path for file in opened if getattr(file, "mode", "w") != "r"}
            mapped = process.memory_maps() if hasattr(process, "memory_maps") else []
            yield from map(Path, {each.path for each in (*opened, *mapped)} - written)


def _is_script(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        is_short = path.stat().st_size < _LONGEST_SCRIPT_BYTES
        return is_short and (path.suffix in _SCRIPTS or file.read(2) == b"#!")
    return False


def _is_input(path: Path) -> bool:
    """Installed software is left to the replay: an upgrade seldom changes a box."""
    installed = (*_SYSTEM, f"{sys.prefix}/lib", f"{sys.base_prefix}/lib")
    is_installed = str(path).startswith(installed) or "site-packages" in path.parts
    return path.is_absolute() and path.is_file() and not is_installed and not may_be_output(path)
