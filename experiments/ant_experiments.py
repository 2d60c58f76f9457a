"""The ANT paper's tables, and what each of our additions is worth.

    python experiments/ant_experiments.py EXPERIMENT... --data DATA [--fast] [--repeats 3]

Runs are stored, so an experiment resumes and shares its runs with the others. Weights that an
experiment needs are trained first, on the VOT sequences under DATA.
"""

from pathlib import Path

import click
import pandas as pd

import trackbench
from trackbench.loading.specs import Spec
from trackbench_ant.training.command import train

# {name} stands for the weights that these arguments of `trackbench train ant` give.
TRAININGS = {
    "whole": ["--whole"],
    "real_only": ["--no-synthesis"],
}
EXPERIMENTS = {
    "presets": {
        "defaults": "ant",
        "preset=fast": "ant,preset=fast",
        "preset=paper": "ant,preset=paper",
    },
    "table2": {
        "two stages": "ant",
        "as a whole": "ant,weights={whole}",
        "no branches": "ant,branches=none",
    },
    "table2-without-stem": {
        "two stages": "ant,stem_features=false",
        "as a whole": "ant,stem_features=false,weights={whole}",
    },
    "additions": {
        "defaults": "ant",
        "without the box fitter": "ant,fit_box=false",
        "without least squares": "ant,learning=sgd",
        "without the stem's features": "ant,stem_features=false",
        "without the grid of candidates": "ant,candidates=random",
        "without augmentation": "ant,augment=false",
        "without recovery": "ant,recovery=false",
        "without the motion prior": "ant,motion_prior=false",
        "without frequent updates": "ant,update_every=20",
        "without our training recipe": "ant,recipe=paper",
    },
    "synthesis": {"defaults": "ant", "real frames only": "ant,weights={real_only}"},
    "table1": {
        branch: f"ant,branches={branch},stem_features=false"
        for branch in ("illum_change", "motion_change", "occlusion", "size_change", "camera_motion")
    },
}
TABLE1_SEQUENCES = ["Skating1", "Bolt", "Tiger2", "CarScale", "Basketball"]


def with_weights(spec: str, data: str, results: Path, device: str) -> str:
    for name, arguments in TRAININGS.items():
        if f"{{{name}}}" in spec:
            path = results / f"{name}.safetensors"
            if not path.exists():
                common = ["--data", data, "--device", device, "--output", str(path)]
                train([*common, *arguments], standalone_mode=False)
            spec = spec.replace(f"{{{name}}}", str(path))
    return spec


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("experiments", nargs=-1, required=True, type=click.Choice(list(EXPERIMENTS)))
@click.option("--data", default="datasets", envvar="TRACKBENCH_DATA", help="The data root.")
@click.option("--results", type=click.Path(path_type=Path), default="results/ant-experiments")
@click.option("--repeats", default=3, help="Seeds.")
@click.option("--fast", is_flag=True, help="Start from preset=fast, in under half the time.")
@click.option("--device", default="auto")
@click.option("--jobs", type=int)
def main(
    experiments: tuple[str, ...],
    data: str,
    results: Path,
    repeats: int,
    fast: bool,
    device: str,
    jobs: int,
) -> None:
    for experiment in experiments:
        rows = EXPERIMENTS[experiment]
        base = ",preset=fast" if fast and experiment != "presets" else ""
        specs = {
            row: str(Spec.parse(with_weights(spec + base, data, results, device)))
            for row, spec in rows.items()
        }
        sequences = TABLE1_SEQUENCES if experiment == "table1" else []
        scores = trackbench.run(
            specs.values(),
            "otb100",
            sequences=sequences,
            by="sequence",
            data=data,
            results=results,
            repeats=repeats,
            device=device,
            jobs=jobs,
        )
        scores["row"] = scores.tracker.map({spec: row for row, spec in specs.items()})
        if sequences:
            table = scores.pivot(index="sequence", columns="row", values="success_auc")
            table = table.loc[sequences, list(rows)]
        else:
            table = scores[scores.sequence == "ALL"].set_index("row").loc[list(rows)]
            table = table[["success_auc", "precision_20"]].join(differences(specs, results))
        print(f"\n{experiment}, mean of {repeats} seeds\n{table.round(3).to_string()}", flush=True)


def differences(specs: dict[str, str], results: Path) -> pd.DataFrame:
    """Each row's AUC less the first row's, paired by sequence."""
    (_, first), *others = specs.items()
    found = {}
    for row, spec in others:
        comparison = trackbench.compare(spec, first, "otb100", results=results)
        value, interval, _ = comparison.difference
        found[row] = (value, *(interval or (None, None)))
    return pd.DataFrame.from_dict(found, "index", columns=["difference", "95% from", "to"])


if __name__ == "__main__":
    main()
