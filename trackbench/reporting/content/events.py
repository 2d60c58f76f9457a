"""Stretches of frames that are worth a look, each with the command that shows it."""

import re
import shlex

from trackbench.evaluation.evaluation import Evaluation
from trackbench.evaluation.partings import APART, Stretch, partings
from trackbench.protocols import DEFAULT
from trackbench.reporting.table import Cell, Column, Note, Table
from trackbench.results.store import Results

_MOST_PARTINGS = 20


def partings_table(evaluation: Evaluation, *, portable: bool = False) -> Table | None:
    """The longest stretches in which trackers part on the unlabelled sequences.

    None unless there are such sequences, and two trackers. `portable` is as for `show_command`.
    """
    if not evaluation.unlabelled or len(evaluation.trackers) < 2:
        return None
    every = partings(evaluation)
    shown = every[:_MOST_PARTINGS]
    columns = [
        Column("Sequence", [Cell(str(each.key), run=each.key) for each in shown]),
        Column.of("Frames", (f"{each.first} to {each.last}" for each in shown)),
        Column.of("Trackers", (", ".join(each.trackers) for each in shown)),
        Column.of("To see it", (show_command(evaluation, each, portable) for each in shown)),
    ]
    rule = f"Trackers part where their boxes overlap by less than {APART}, or only one has a box."
    notes = [Note(rule if every else f"{rule} These do not part anywhere.")]
    if len(every) > len(shown):
        notes.append(Note(f"These are the longest {len(shown)} of {len(every)} stretches."))
    return Table(f"{evaluation.title}: where the trackers part", columns, notes, len(columns))


def show_command(evaluation: Evaluation, stretch: Stretch, portable: bool = False) -> str:
    """The `trackbench show` command for its telling frames.

    It works in the folder that trackbench was called from. A `portable` one names no folder.
    """
    dataset, root, key = evaluation.dataset, evaluation.results.root, stretch.key
    words = ["--dataset", dataset.name if portable else dataset.spec]
    # A pattern stands for the folders in a name such as nano,weights=/a/b.
    for tracker in stretch.trackers:
        words += ["--tracker", re.sub(r"[^=,]*[/\\]", "*", tracker) if portable else tracker]
    if key.protocol != DEFAULT.name:
        words += ["--protocol", key.protocol]
    for option, index in (("--run", key.variant), ("--repeat", key.repeat)):
        words += [option, str(index + 1)] if index else []
    words += [word for frame in stretch.telling for word in ("--frame", str(frame))]
    known = [each.data_root for each in evaluation.results.recorded_datasets()]
    if not portable and known and dataset.data_root not in known:
        words += ["--data", str(dataset.data_root)]
    if not portable and root != Results().root:
        words += ["--results", str(root)]
    is_like_option = key.sequence.startswith("-")
    words = [*words, "--", key.sequence] if is_like_option else [key.sequence, *words]
    return shlex.join(["trackbench", "show", *words])
