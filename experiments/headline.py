"""The README's table and plot, and the first table of docs/experiments.md.

    python experiments/headline.py --data DATA --nano DIR

DIR holds NanoTrack's weights. Runs are stored, so it resumes.
"""

from pathlib import Path

import click
from matplotlib.figure import Figure
from splits import (
    GROUPS,
    OVERLAPS,
    against,
    group_score,
    precision,
    run_group,
    success_curve,
    with_interval,
)

from trackbench.reporting.render.figures.canvas import save
from trackbench.reporting.render.figures.style import Look, drawing, styles_for

PLOT = Path(__file__).resolve().parents[1] / "docs" / "success.png"
TITLES = {
    "guided": "SAM 2 led by ANT",
    "ant": "ANT",
    "nano": "NanoTrack v2",
    "dnf": "DNF",
    "csrt": "CSRT",
}
PEERS = {"guided": ["ant"], "ant": ["nano"], "dnf": ["nano", "csrt"]}
SEEDS = {"dnf": 3}
"""The others draw few random numbers, or none."""


def print_table(group: str, **where: str) -> None:
    scores = {name: group_score(name, GROUPS[group], **where) for name in TITLES}
    print(f"\n| {group} | Success AUC | Precision at 20 px | Against its peer |")
    for name, title in TITLES.items():
        near = group_score(name, GROUPS[group], precision, **where)
        peers = PEERS.get(name, [])
        lead = "; ".join(f"{peer} {against(scores[name], scores[peer])}" for peer in peers)
        print(f"| {title} | {with_interval(scores[name])} | {with_interval(near)} | {lead} |")


def draw(**where: str) -> None:
    with drawing():
        figure = Figure((6.4, 3.9), layout="constrained")
        axes, styles = figure.add_subplot(), styles_for(Path(where["results"]), TITLES)
        for name, title in TITLES.items():
            curve = group_score(name, GROUPS["check"], success_curve, **where)
            score = with_interval(group_score(name, GROUPS["check"], **where))
            axes.fill_between(OVERLAPS, *curve.band(), color=styles[name].colour, alpha=0.1, lw=0)
            axes.plot(OVERLAPS, curve.curve(), label=f"{title}  {score}", **Look(styles).line(name))
        axes.set(xlabel="Overlap threshold", ylabel="Success rate", xlim=(0, 1), ylim=(0, 1.01))
        count = len(curve.counts)
        axes.set_title(f"Success on {count} targets that nothing was tuned on", loc="left")
        axes.legend(loc="lower left", title="Success AUC [95% interval]", alignment="left")
        axes.grid(True)
        save(figure, PLOT)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--data", default="datasets", envvar="TRACKBENCH_DATA", help="The data root.")
@click.option("--nano", required=True, help="The folder of NanoTrack's weights.")
@click.option("--results", default="results/experiments")
@click.option("--group", "groups", multiple=True, type=click.Choice(list(GROUPS)))
def main(data: str, nano: str, results: str, groups: tuple[str, ...]) -> None:
    where = {"data": data, "results": results}
    specs = {"nano": f"nano,weights={nano}", "guided": "sam2,guide=ant"}
    for group in groups or ("check",):
        for name in TITLES:
            spec, repeats = specs.get(name, name), SEEDS.get(name, 1)
            run_group(spec, name, GROUPS[group], repeats=repeats, **where)
        print_table(group, **where)
        if group == "check":
            draw(**where)


if __name__ == "__main__":
    main()
