"""DNF's accuracy on each group of sequences, beside `lost_state=false` and `preset=paper`.

    python experiments/dnf_experiments.py GROUP... --data DATA [--variant paper] [--repeats 3]

Runs are stored, so an experiment resumes. `tuning` stands for all that settings are chosen on.
"""

from collections.abc import Callable
from typing import Any

import click
import numpy as np
from splits import (
    GROUPS,
    TRAIN,
    Group,
    against,
    group_score,
    precision,
    run_group,
    success,
    with_interval,
)

import trackbench
from trackbench import ScoredRun

OTHERS: Group = {"got10k": "football", "vot_tir": "birds"}
TUNING = GROUPS["otb"] | GROUPS["aerial"] | GROUPS["yamaha"] | OTHERS | TRAIN
ALL_GROUPS = GROUPS | {
    "train": TRAIN,
    "tuning": TUNING,
    "papers": {"otb100": "Board Lemming Liquor"},
}
VARIANTS = {
    "always": "dnf,lost_state=false",
    "paper": "dnf,preset=paper",
    "paper-always": "dnf,lost_state=false,preset=paper",
}


def pascal(run: ScoredRun) -> float:
    return float((run.visible_overlap[run.visible] > 0.5).mean())


def wrong_box(run: ScoredRun) -> float:
    """The share of the target's visible frames in which a box is reported elsewhere."""
    return float((run.reported & ~run.on_target)[run.visible].mean())


def no_box(run: ScoredRun) -> float:
    return float(np.mean(~run.reported[run.visible]))


MEASURES: dict[str, Callable[[ScoredRun], float]] = {
    "success AUC": success,
    "precision": precision,
    "PASCAL": pascal,
    "wrong box": wrong_box,
    "no box": no_box,
}


@click.command(help=__doc__)
@click.argument("groups", nargs=-1, required=True, type=click.Choice(list(ALL_GROUPS)))
@click.option("--variant", "variants", multiple=True, type=click.Choice(list(VARIANTS)))
@click.option("--data", help="The data root.")
@click.option("--results", default="results/experiments", show_default=True)
@click.option("--repeats", type=click.IntRange(1), default=3, show_default=True, help="Seeds.")
@click.option("--jobs", type=click.IntRange(1))
def main(
    groups: tuple[str, ...], variants: tuple[str, ...], repeats: int, jobs: int | None, **where: Any
) -> None:
    specs = {"dnf": "dnf"} | {f"dnf-{name}": VARIANTS[name] for name in variants}
    try:
        for title in groups:
            group = ALL_GROUPS[title]
            for name, spec in specs.items():
                run_group(spec, name, group, repeats=repeats, jobs=jobs, **where)
                for label, measure in MEASURES.items():
                    score = group_score(name, group, measure, **where)
                    print(f"{title}, {spec}: {label} {with_interval(score)}")
                if name != "dnf":
                    pair = (group_score(each, group, **where) for each in ("dnf", name))
                    print(f"{title}, the defaults against {spec}: {against(*pair)}")
    except trackbench.TrackbenchError as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
