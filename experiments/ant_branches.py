"""Whether each of ANT's branches is the best under its own attribute, as in the paper's Table 1.

    python experiments/ant_branches.py table --data DATA [--weights FILE]
    python experiments/ant_branches.py seeds --data DATA

Each branch runs alone, with its head and without the stem's features, on the `tune` targets under
the strongest stress. `seeds` trains the camera and light branches with and without the invariance
loss, on three seeds. The runs of a branch share one pool of episodes, which saves most of the time.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path

import click
import numpy as np
import torch
from ant_clips import clip_success
from splits import GROUPS, against

from trackbench import create_tracker, load_dataset
from trackbench.scoring.statistics import Score
from trackbench_ant.network.branches import ATTRIBUTES
from trackbench_ant.network.files import SHIPPED, find_stem
from trackbench_ant.network.stem import load_stem
from trackbench_ant.network.weight_files import load_weights, serialise
from trackbench_ant.runtime.devices import Compute
from trackbench_ant.training.data import find_videos
from trackbench_ant.training.stages import INVARIANT, RECIPES, Trainer

ALONE = "ant,preset=fast,skip_frames=0,stem_features=false"
DEFAULT = SHIPPED / "default.safetensors"
FRAMES, SEEDS, POOL = 30, 3, 500


def scores(specs: dict[str, str], attribute: str, data: Path) -> dict[str, Score]:
    """Each spec's success AUC. A clip's frames are made once, for all of them."""
    trackers = {name: create_tracker(spec, device="cpu") for name, spec in specs.items()}
    values: dict[str, list[float]] = {name: [] for name in specs}
    for dataset, names in (GROUPS["otb"] | GROUPS["aerial"]).items():
        stressed = load_dataset(f"{dataset}@stress,frames={FRAMES}", data)
        for clip in (stressed.load(f"{name}@{attribute}-3") for name in names.split()):
            frames = list(clip.frames.stream())
            truth = np.where(clip.annotated[:, None], clip.boxes, np.nan)
            for name, tracker in trackers.items():
                values[name].append(clip_success(tracker, frames, truth))
    return {name: Score.mean_of(np.array(each)[:, None]) for name, each in values.items()}


def trained(attribute: str, data: Path, folder: Path) -> Iterator[tuple[str, Path]]:
    """The shipped weights with this branch trained anew, for each seed and weight of the loss."""
    stem, videos = load_stem(find_stem(None)), find_videos(data)

    def trainer(seed: int, invariance: int) -> Trainer:
        weights, _ = load_weights(DEFAULT)
        torch.manual_seed(seed)
        weights.network.branches[attribute] = type(weights.network.branches[attribute])()
        recipe = replace(RECIPES["default"], seed=seed, invariance=invariance)
        return Trainer(videos, stem, recipe, Compute.choose("cpu"), lambda *_: None, weights)

    @cache
    def pool() -> list[list[torch.Tensor]]:
        return [*islice(trainer(0, 1).encoded_episodes(attribute, np.random.default_rng(0)), POOL)]

    for seed, invariance in np.ndindex(SEEDS, 2):
        path = folder / f"{attribute}-{invariance}-{seed}.safetensors"
        if not path.exists():
            each, parts = trainer(seed, invariance), None if invariance else -3
            each.encoded_episodes = lambda _, random, parts=parts: (
                pool()[index][:parts] for index in random.integers(POOL, size=10**5)
            )
            each.train_branch(attribute)
            weights, record = load_weights(DEFAULT)
            path.write_bytes(serialise(weights._replace(network=each.network), record))
        yield f"invariance={invariance}, seed {seed}", path


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("experiment", type=click.Choice(["table", "seeds"]))
@click.option("--data", type=Path, default="datasets", envvar="TRACKBENCH_DATA")
@click.option("--weights", type=Path, default=DEFAULT, help="For the table.")
@click.option("--results", type=Path, default="results/experiments", help="For trained weights.")
def main(experiment: str, data: Path, weights: Path, results: Path) -> None:
    results.mkdir(parents=True, exist_ok=True)
    for attribute in ATTRIBUTES if experiment == "table" else INVARIANT:
        if experiment == "table":
            specs = {name: f"{ALONE},weights={weights},branches={name}" for name in ATTRIBUTES}
        else:
            files = trained(attribute, data, results)
            specs = {name: f"{ALONE},weights={path},branches={attribute}" for name, path in files}
        found = scores(specs, attribute, data)
        print(attribute, *(f"  {name}: {found[name].value():.3f}" for name in found), sep="\n")
        if experiment == "seeds":
            by_clip = np.array([score.by_sequence() for score in found.values()]).T
            without, with_loss = (Score.mean_of(by_clip[:, way::2]) for way in (0, 1))
            print(f"  The loss: {against(with_loss, without)}", flush=True)


if __name__ == "__main__":
    main()
