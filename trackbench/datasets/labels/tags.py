"""The tags that a user gives to clips, such as `night`."""

from pathlib import Path

from trackbench.io.boxfiles import read_text
from trackbench.io.cells import Line, is_value, is_yes_or_no, split_lines
from trackbench.io.headers import count_named, find_header, rows_below

_NAME_COLUMNS = frozenset({"clip", "video", "sequence", "name", "file", "filename"})
_TAG_COLUMNS = frozenset({"tag", "tags", "attribute", "attributes"})
_NOTE_COLUMNS = frozenset(
    {"note", "notes", "remark", "remarks", "comment", "comments", "description"}
)
_TICKS = frozenset("xX\N{CHECK MARK}\N{HEAVY CHECK MARK}")
_MARKS = _TICKS | {"0", "1"}


def is_tag_file(path: Path) -> bool:
    return path.name.lower() in ("tags.txt", "tags.csv", "tags.tsv")


def read_own_tags(path: Path) -> set[str]:
    """A clip's own file is nothing but its tags."""
    return {tag for line in _lines(path) for cell in line.cells for tag in _split(cell)}


def read_tag_table(path: Path) -> dict[str, set[str]]:
    """Each line is a clip and its tags; or a header names the tags, and the lines say yes or no."""
    lines, header, at = _lines(path), [], 0
    # Further down, `video` would be a clip's name.
    if named := find_header(lines[:3], lambda line: count_named(line, _NAME_COLUMNS)):
        header, lines = named.cells, rows_below(named, lines)
        at = next(n for n, cell in enumerate(header) if cell.casefold() in _NAME_COLUMNS)
    tags: dict[str, set[str]] = {}
    spellings: dict[str, str] = {}
    marked = {n for line in lines for n, cell in enumerate(line.cells) if cell in _MARKS}
    for line in lines:
        name, *found = _split(line.cell(at).replace(":", ",")) or [""]
        for index in range(len(line.cells)):
            found += _tags_in(line, header, index, marked) if index != at else []
        own = (spellings.setdefault(tag.casefold(), tag) for tag in found)
        tags.setdefault(name, set()).update(own)
    return tags


def _tags_in(line: Line, header: list[str], index: int, marked: set[int]) -> list[str]:
    """`marked` are the columns of flags. Beside a `tags` column, other words are a user's notes."""
    column, cell = header[index] if index < len(header) else "tags", line.cells[index]
    if column.lower() in _TAG_COLUMNS:
        return _split(cell)
    if column.lower() in _NOTE_COLUMNS:
        return []
    if index in marked or is_value(cell) or is_yes_or_no(cell):
        is_on = cell in _TICKS or line.answer_of(cell) == 1
        return [column] if column and is_on else []
    return [] if _TAG_COLUMNS & set(map(str.lower, header)) else _split(cell)


def _split(cell: str) -> list[str]:
    parts = cell.replace(";", ",").replace("|", ",").split(",")
    return [tag for part in parts if (tag := part.strip())]


def _lines(path: Path) -> list[Line]:
    lines = split_lines(path, read_text(path))
    return [line for line in lines if any(line.cells) and not line.is_comment]
