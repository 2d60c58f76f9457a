"""The built-in benchmarks: their facts, the spellings of their names, and their shared videos."""

import re
import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Facts:
    """One table of `catalogue.toml`, which explains the fields."""

    title: str
    instructions: str
    rules: dict[str, Any]
    exports: dict[str, Any]
    reader: str = "base:Benchmark"
    total: int | None = None
    stored_as: str = ""
    aliases: list[str] = field(default_factory=list)
    short_forms: list[str] = field(default_factory=list)
    kin: str = ""
    family: str = ""
    folders: list[str] = field(default_factory=list)
    subfolder: str = ""
    layouts: list[dict[str, str]] = field(default_factory=list)
    origin: int = 1
    rate: float | None = None
    first_number: int = 1
    first_frames: dict[str, int] = field(default_factory=dict)
    attributes: str = ""
    from_toolkits: bool = False
    toolkit_folders: list[str] = field(default_factory=list)
    name_pattern: str = ""
    pytracking_prefix: str = ""
    addresses: list[str] = field(default_factory=list)


def _read_catalogue() -> dict[str, Facts]:
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    catalogue: dict[str, Facts] = {}
    for name, own in tables.items():
        like = vars(catalogue[own.pop("like")]) if "like" in own else {}
        for key in ("rules", "exports"):
            given = {k: tuple(v) if isinstance(v, list) else v for k, v in own.get(key, {}).items()}
            own[key] = like.get(key, {}) | given
        catalogue[name] = Facts(**like | {"aliases": [], "short_forms": []} | own)
    return catalogue


def bare_name(name: str) -> str:
    """A benchmark's name without letter case and separators: `GOT-10k` is `got10k`."""
    return re.sub(r"[-_ ]", "", name.casefold())


CATALOGUE = _read_catalogue()
ALIASES = {alias: name for name, facts in CATALOGUE.items() for alias in facts.aliases}
_SPELLINGS = {
    spelling: name
    for name, facts in CATALOGUE.items()
    for spelling in (bare_name(name), *facts.aliases, *facts.short_forms)
}
# There is no reader for these, but their results must not pass for another benchmark's.
_SPELLINGS |= {name: name for name in ("vot", "nfs240", "votlt2019", "votlt2020", "votlt2021")}


@cache
def benchmark_named(text: str) -> str | None:
    return _SPELLINGS.get(bare_name(text))


@cache
def benchmark_mentioned(text: str) -> str | None:
    """By the longest run of the text's words that names one, as in `results_OTB-2015_final`."""
    words = re.split(r"[-_. ]", text)
    runs = (words[at : at + size] for size in (3, 2, 1) for at in range(len(words)))
    return next(filter(None, (benchmark_named("".join(run)) for run in runs)), None)


def are_kin(one: str, other: str) -> bool:
    """Whether results that are filed under one benchmark's name may be for the other."""
    known = [name for name in (one, other) if name in CATALOGUE]
    if "vot" in (one, other) and known:  # it may be any edition
        return known[0].startswith("vot")
    return one == other or (len(known) == 2 and CATALOGUE[one].kin == CATALOGUE[other].kin != "")


def shared_name(spelling: str) -> str:
    """For `<benchmark>/<video>`, the name that all copies of that video have in common.

    A name proves nothing: VOT2014's sphere is not VOT2016's, and DTB70's Car2 is not OTB's. Up to
    VOT2019, the copies were matched by their lengths and by the paths of their true boxes.
    """
    benchmark, _, video = spelling.partition("/")
    family = CATALOGUE[benchmark].family if benchmark in CATALOGUE else ""
    name = f"{family or benchmark}/{video}"
    return _first_copies().get(name, name)


@cache
def _first_copies() -> dict[str, str]:
    """Each line of the file lists the copies of one video."""
    lines = Path(__file__).with_name("shared_videos.txt").read_text(encoding="utf-8").splitlines()
    return {name: line.split()[0] for line in lines for name in line.split()}
