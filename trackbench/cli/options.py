"""Options that several commands share."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Any], Any]

FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
SPEC_HELP = "NAME[,option=value...]. NAME may be file.py:Class, file.py:function or module:Class."
DATASET_HELP = "A benchmark's name, or the path of your own folder of sequences."


def together(*options: Decorator) -> Decorator:
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


data = click.option(
    "--data",
    type=click.Path(path_type=Path),
    metavar="PATH",
    help="The data root, a toolkit's annotation folder, or pysot's JSON file. "
    "[default: TRACKBENCH_DATA or datasets, or the one that a run recorded]",
)
results = click.option(
    "--results",
    type=FOLDER,
    metavar="DIR",
    help="The output folder. [default: TRACKBENCH_RESULTS or results]",
)
sequences = click.option(
    "--sequence", "sequences", multiple=True, metavar="NAME", help="Only this one. Repeatable."
)
datasets = click.option(
    "--dataset", "datasets", multiple=True, metavar="NAME", help="Only this one. Repeatable."
)
trackers = click.option(
    "--tracker",
    "trackers",
    multiple=True,
    metavar="NAME",
    help="Only this one, or those that match a pattern such as 'dnf,*'. Repeatable.",
)
protocol = click.option("--protocol", metavar="NAME", help="Only this one.")
stored = together(datasets, trackers, sequences, protocol, data, results)

specs = click.option(
    "--tracker", "trackers", multiple=True, required=True, metavar="SPEC", help=SPEC_HELP
)
names = click.option("--name", "names", multiple=True, help="Store each --tracker under this name.")
dataset = click.option("--dataset", required=True, metavar="NAME", help=DATASET_HELP)
required_datasets = click.option(
    "--dataset",
    "datasets",
    multiple=True,
    required=True,
    metavar="NAME",
    help=f"{DATASET_HELP} Repeatable.",
)
seed = click.option("--seed", default=0, show_default=True)
device = click.option(
    "--device", default="auto", show_default=True, help="auto, cpu, mps, cuda or cuda:N."
)
threads = click.option("--threads", default=1, show_default=True, help="For each tracker.")
guards = together(
    click.option(
        "--timeout",
        type=float,
        default=300,
        show_default=True,
        metavar="SECONDS",
        help="Fail a run when one frame takes this long.",
    ),
    click.option(
        "--memory-limit",
        type=float,
        metavar="GB",
        help="Fail a run when its worker takes this much. [default: 80% of the machine]",
    ),
)
run_settings = together(
    click.option(
        "--protocol",
        default="ope",
        show_default=True,
        metavar="NAME",
        help="ope, tre, sre, reset, multistart or realtime.",
    ),
    click.option("--fps", type=float, help="For realtime. [default: each video's own rate]"),
    seed,
    click.option(
        "--repeats",
        default=1,
        help="Run this many seeds, from --seed up. A deterministic tracker runs once.",
    ),
    device,
    click.option(
        "--jobs",
        "-j",
        type=int,
        help="Worker processes. [default: one a core, and at most two a GPU]",
    ),
    threads,
    guards,
    click.option("--cluster", metavar="ADDRESS", help="Send the jobs to this Dask scheduler."),
    click.option("--overwrite", is_flag=True, help="Replace the stored results of these runs."),
)

table_format = click.option(
    "--format",
    "form",
    type=click.Choice(["table", "csv", "json", "markdown", "latex"]),
    default="table",
    show_default=True,
)
scores = together(
    click.option(
        "--by", type=click.Choice(["sequence", "attribute", "frame"]), help="Add a breakdown."
    ),
    table_format,
    click.option(
        "--fail-under",
        "floors",
        multiple=True,
        metavar="[NAME=]SCORE",
        help="Exit with 1 if a score is worse: 0.5, dnf=0.5, fps=30 or dnf:fps=30. Repeatable.",
    ),
    click.option(
        "--baseline",
        metavar="TRACKER",
        help="Exit with 1 if a tracker falls behind this stored one, or loses a sequence.",
    ),
    click.option(
        "--max-drop",
        type=float,
        help="How far --baseline lets the score fall, beyond the spread of seeds. [default: 0.02]",
    ),
)


def _pairs(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    # A stored name such as dnf,preset=paper has signs of its own.
    pairs = [text.rpartition("=") for text in texts]
    if not all(old and new for old, _, new in pairs):
        raise click.BadParameter("Write STORED=PRINTED.")
    return {old: new for old, _, new in pairs}


naming = together(
    click.option(
        "--highlight", multiple=True, metavar="TRACKER", help="Make it stand out. Repeatable."
    ),
    click.option(
        "--rename",
        multiple=True,
        callback=_pairs,
        metavar="STORED=PRINTED",
        help="What to print for a tracker or a dataset. Repeatable.",
    ),
)
