"""DNF's accuracy, and what each of its parts is worth.

    python experiments/dnf_experiments.py EXPERIMENT... --data DATA [--repeats 3]

Runs are stored, so an experiment resumes and shares its runs with the others.
"""

from typing import Any

import click
import pandas as pd

import trackbench

EXPERIMENTS = {
    "defaults": [],
    "preset": ["preset=paper"],
    "states": ["lost_state=false"],
    "features": ["features=eoh", "features=haar", "features=lbp"],
    "additions": [
        "parts=false,scale=false",
        "boosted_cells=false",
        "scale=false",
        "checkpoint=false",
        "keep_recent=false",
        "prefer_nearby=false",
        "colour_cell=false",
        "two_resolutions=false",
        "opponent_colours=false",
        "motion_prior=0",
        "search_size=2",
        "patch_radius=5",
        "outlier_share=1",
        "outlier_share=0",
        "first_frame_share=1,update_interval=1",
    ],
}
PAPERS_VIDEOS = ["Board", "Lemming", "Liquor"]


def summary(scores: pd.DataFrame) -> dict[str, float]:
    by_sequence = scores.set_index("sequence")
    row = dict(by_sequence.loc["ALL", ["success_auc", "seed_spread", "precision_20"]])
    pascal = by_sequence["pascal"].reindex(PAPERS_VIDEOS).dropna()
    return row | dict(pascal) | {"mean_pascal": pascal.mean()}


@click.command(help=__doc__)
@click.argument("experiments", nargs=-1, required=True, type=click.Choice(list(EXPERIMENTS)))
@click.option("--dataset", default="otb100", show_default=True)
@click.option("--data", help="The data root.")
@click.option("--results", default="results/dnf-experiments", show_default=True)
@click.option("--repeats", type=click.IntRange(1), default=3, show_default=True, help="Seeds.")
@click.option("--longest", type=int, help="Leave out sequences with more frames than this.")
@click.option("--jobs", type=click.IntRange(1))
def main(experiments: tuple[str, ...], dataset: str, longest: int | None, **settings: Any) -> None:
    variants = [f"dnf,{options}" for name in experiments for options in EXPERIMENTS[name]]
    try:
        if longest:
            sequences = trackbench.load_dataset(dataset, settings["data"])
            settings["sequences"] = [each.name for each in sequences if len(each) <= longest]
        rows = {
            spec: summary(trackbench.run(spec, dataset, by="sequence", **settings))
            for spec in ["dnf", *variants]
        }
    except trackbench.TrackbenchError as error:
        raise click.ClickException(str(error)) from None
    print(pd.DataFrame(rows).T.to_string(float_format="{:.3f}".format))


if __name__ == "__main__":
    main()
