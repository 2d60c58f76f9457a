"""The tags that a user gives to clips, such as `night`."""

from pathlib import Path

from trackbench.errors import DataError
from trackbench.io.boxfiles import read_text
from trackbench.io.cells import Line, answer_of, split_lines

_NAME_COLUMNS = frozenset({"", "clip", "video", "sequence", "name", "file", "filename"})
_TAG_COLUMNS = frozenset({"tag", "tags", "attribute", "attributes"})


def is_tag_file(path: Path) -> bool:
    return path.name.lower() in ("tags.txt", "tags.csv", "tags.tsv")


def read_own_tags(path: Path) -> set[str]:
    """A clip's own file is nothing but its tags."""
    return {tag for line in _lines(path) for cell in line.cells for tag in _split(cell)}


def read_tag_table(path: Path) -> dict[str, set[str]]:
    """Each line is a clip and its tags; or a header names the tags, and the lines say yes or no."""
    lines, header = _lines(path), []
    for index, line in enumerate(lines[:3]):
        if line.cells[0].lower() in _NAME_COLUMNS and len(line.cells) > 1:
            header, lines = line.cells, lines[index + 1 :]
            break
    tags: dict[str, set[str]] = {}
    spellings: dict[str, str] = {}
    for line in lines:
        name, *others = _split(line.cells[0].replace(":", ",")) or [""]
        own = tags.setdefault(name, set())
        for index, cell in enumerate([",".join(others), *line.cells[1:]]):
            column = header[index] if 0 < index < len(header) else ""
            for tag in _tags_in(path, line, column, cell):
                own.add(spellings.setdefault(tag.casefold(), tag))
    return tags


def _tags_in(path: Path, line: Line, column: str, cell: str) -> list[str]:
    if column and column.lower() not in _TAG_COLUMNS:
        try:
            return [column] if answer_of(path, line.number, cell) > 0 else []
        except DataError:  # a word, such as `night` under `light`
            pass
    return _split(cell)


def _split(cell: str) -> list[str]:
    parts = cell.replace(";", ",").replace("|", ",").split(",")
    return [tag for part in parts if (tag := part.strip())]


def _lines(path: Path) -> list[Line]:
    lines = split_lines(read_text(path))
    return [line for line in lines if any(line.cells) and not line.is_comment]
