"""A report is passed around, so it names files without saying where they lie."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from trackbench.reporting.page.values import Encoded

_ROOT = r"(?:file://|(?<!\w)[A-Za-z]:(?=[\\/])|\\(?=\\\w))"
_WORD = r"""[^\s\\/"'<>|:;,()\[\]{}]+"""
# A folder's name may hold a few spaces, brackets and quotes, as in "Program Files (x86)".
_FOLDER = rf"{_WORD}(?:(?: |, |')(?!-\S|\w+=)\(?{_WORD}\)?){{0,3}}"
_WHOLE = re.compile(rf"(?:{_ROOT}|(?=/))[\\/].*")
_QUOTED = re.compile(rf"""(?<=(["']))(?:{_ROOT}|(?=/))[\\/](?:(?!\1).)+(?=\1)""")
_BARE = re.compile(
    rf"(?:{_ROOT}[\\/]+(?:{_FOLDER}[\\/]+)*"
    rf"|(?:(?<![\w/.~*\N{{HORIZONTAL ELLIPSIS}})\]}}])|(?<=\s-[A-Za-z]))/(?:{_FOLDER}/+)+)"
    rf"(?:{_WORD})?"
)
_HOME = re.compile(r"(?:[A-Za-z]:)?[\\/]+(?:home|Users)[\\/]+[^\\/]+")


def without_paths(value: Any, known: Iterable[Path] = ()) -> Any:
    """Every absolute path, in any text within the value, is cut to its last name.

    In running text, only a `known` folder's name can be told from the words around it, however odd.
    """
    folders = {str(each) for path in known for each in (path, *path.parents) if each.is_absolute()}
    odd = [f"{folder}{os.sep}" for folder in folders if re.search(r"[^\w./\\-]", folder[2:])]
    return _cut(value, sorted(odd, key=len, reverse=True))


def _cut(value: Any, odd_folders: list[str]) -> Any:
    if isinstance(value, dict):
        return {key: _cut(each, odd_folders) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_cut(each, odd_folders) for each in value]
    if isinstance(value, str) and not isinstance(value, Encoded) and {"/", "\\"} & set(value):
        for folder in odd_folders:
            value = value.replace(folder, "/folder/")
        for pattern in (_QUOTED, _BARE):
            value = pattern.sub(lambda match: shortened(match[0]), value)
    return value


def shortened(text: str) -> str:
    """For a text that is a path from end to end, if it is one, whatever its folders are called."""
    if not _WHOLE.fullmatch(text):
        return text
    path = text.rstrip("\\/")
    if _HOME.fullmatch(path) or path == str(Path.home()):  # its name is its owner's
        return "~"
    return "\N{HORIZONTAL ELLIPSIS}/" + re.split(r"[\\/]", path)[-1]
