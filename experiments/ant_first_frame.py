"""What ANT's branches add to the stem, in a test where one lost target cannot decide the result.

    python experiments/ant_first_frame.py --data DATA [--dataset otb100] [--weights FILE]...

The online layers learn one frame, as at the start of a run. They then search for the target in
frames around that one, each in a region placed near the true box. Nothing is carried from one
search to the next, so errors don't compound, and every variant sees the same regions.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from trackbench import Sequence, load_dataset
from trackbench.scoring.statistics import Score, paired_difference
from trackbench_ant.devices import Compute
from trackbench_ant.ensemble import Ensemble
from trackbench_ant.fitter import BoxFitter, Window
from trackbench_ant.locator import Locator
from trackbench_ant.memory import Capacity
from trackbench_ant.model import GRID_MARGIN, GRID_SPACING
from trackbench_ant.network import ATTRIBUTES, AttributeNetwork, Extractor, placed
from trackbench_ant.options import AntOptions
from trackbench_ant.sampling import overlap
from trackbench_ant.stem import Stages, Stem, find_stem, load_stem
from trackbench_ant.views import FIRST_FRAME_VIEWS, Camera
from trackbench_ant.weightfiles import SHIPPED, load_weights

STARTS = 4
QUERIES = 14
FURTHEST_QUERY = 100
ON_TARGET = 0.3
RIVAL_BEYOND = 0.6
"""In target sizes, along either axis."""
CORRECTIONS = 3
CORRECTION_RATE = 0.7


class Trial(NamedTuple):
    first: Stages
    first_boxes: Tensor
    queries: Stages
    truth: Tensor
    guessed_sizes: Tensor


def trials(sequence: Sequence, stem: Stem, camera: Camera, seed: int) -> Iterator[Trial]:
    random, compute = np.random.default_rng(seed), camera.compute
    usable = np.flatnonzero(sequence.annotated)
    sizes = sequence.boxes[:, 2:]
    centres = sequence.boxes[:, :2] + sizes / 2
    for start in usable[np.arange(STARTS) * len(usable) // STARTS]:
        frame = sequence.read_frame(start)
        first, first_boxes = camera.render(frame, centres[start], sizes[start], FIRST_FRAME_VIEWS)
        near = usable[(usable != start) & (np.abs(usable - start) <= FURTHEST_QUERY)]
        images, numbers = [], []
        for index in random.permutation(near)[:QUERIES]:
            centre, size = centres[index], sizes[index]
            guess = size * np.exp(random.normal(0, 0.07) + random.normal(0, 0.05, 2))
            region = camera.region(centre + random.normal(0, 0.2, 2) * size, guess)
            images.append(region.cut(sequence.read_frame(index), compute.device))
            numbers.append(
                [*region.from_frame(centre), *size / region.scale, *guess / region.scale]
            )
        truth, guesses = compute.send(numbers).tensor_split([4], dim=1)
        yield Trial(stem(first), first_boxes, stem(torch.cat(images)), truth, guesses)


def measure(trial: Trial, extractor: Extractor, camera: Camera) -> dict[str, float]:
    features = extractor(trial.first)
    ensemble = Ensemble(extractor.ensemble, features, camera.target_pixels)
    first, queries = ensemble(features), ensemble(extractor(trial.queries))
    samples = trial.first_boxes, FIRST_FRAME_VIEWS, Capacity(0, 0), 0
    locator = Locator(first.coarse, *samples)
    fitter = BoxFitter(first.fine, *samples, camera.target_pixels)

    truth, sizes = trial.truth, trial.guessed_sizes
    grid = torch.arange(GRID_MARGIN, camera.side - GRID_MARGIN, GRID_SPACING).to(truth)
    scores = locator.scores(queries.coarse, grid.expand(len(truth), 2, -1), sizes[..., None])
    scores, points = scores.flatten(1), torch.cartesian_prod(grid, grid).flip(1)
    distances = ((points - truth[:, None, :2]) / truth[:, None, 2:]).abs().amax(dim=2)
    own, best = scores.where(distances < ON_TARGET, -torch.inf).max(dim=1)
    rival = scores.where(distances > RIVAL_BEYOND, 0).amax(dim=1)
    own = own.clamp(min=0)
    boxes = corrected(fitter, queries.fine, torch.cat([points[best], sizes], dim=1))
    return {
        "found": (own > rival).float().mean().item(),
        "margin": ((own - rival) / (own + rival + 0.05)).mean().item(),
        "overlap": overlap(boxes, truth).mean().item(),
    }


def corrected(fitter: BoxFitter, maps: Tensor, boxes: Tensor) -> Tensor:
    results = []
    for *window, box in zip(*fitter.window(maps, boxes), boxes, strict=True):
        for _ in range(CORRECTIONS):
            change = fitter.correction(Window(*(part[None] for part in window)), box[None])
            shift, growth = (CORRECTION_RATE * change).view(2, 2)
            box = torch.cat([box[:2] + shift * box[2:], box[2:] * growth.exp()])
        results.append(box)
    return torch.stack(results)


def gain(values: pd.Series, baseline: pd.Series) -> str:
    ratios = (
        Score(side.to_numpy()[:, None, None], np.ones((len(side), 1, 1)))
        for side in (values, baseline)
    )
    value, interval, _ = paired_difference(*ratios)
    return f"{value:+.4f}" + (" [{:+.4f}, {:+.4f}]".format(*interval) if interval else "")


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--data", default="datasets", envvar="TRACKBENCH_DATA", help="The data root.")
@click.option("--dataset", default="otb100")
@click.option("--weights", type=click.Path(exists=True, path_type=Path), multiple=True)
@click.option("--seed", default=0, help="Seeds the choice of frames and regions.")
@click.option("--device", default="auto")
@torch.no_grad()
def main(data: str, dataset: str, weights: tuple[Path, ...], seed: int, device: str) -> None:
    compute = Compute.choose(device)
    camera = Camera(compute, AntOptions.region_pixels, AntOptions.target_pixels)
    stem = placed(load_stem(find_stem(None)), compute)
    torch.manual_seed(0)
    networks = {"no branches": AttributeNetwork(), "untrained": AttributeNetwork()}
    seen = set()
    for path in (SHIPPED / "default.safetensors", *weights):
        networks[path.stem], record = load_weights(path)
        seen.update(record.sequences)
    # The stem runs once for all variants, so each extractor starts from its maps.
    extractors = {
        name: Extractor(
            nn.Identity(),
            network,
            compute,
            attributes=() if name == "no branches" else ATTRIBUTES,
            stem_features=True,
        )
        for name, network in networks.items()
    }
    rows = [
        {"variant": name, "sequence": sequence.name, **measure(trial, extractor, camera)}
        for sequence in load_dataset(dataset, data)
        if f"{dataset}/{sequence.name}" not in seen
        for trial in trials(sequence, stem, camera, seed)
        for name, extractor in extractors.items()
    ]
    if not rows:
        raise click.ClickException(f"The weights were trained on every sequence of {dataset}.")
    means = pd.DataFrame(rows).groupby(["variant", "sequence"], sort=False).mean()
    baseline = means.loc["no branches"]
    print(f"No branches, mean of {len(baseline)} sequences\n{baseline.mean().round(4).to_string()}")
    gains = {
        name: {column: gain(means.loc[name][column], baseline[column]) for column in baseline}
        for name in list(networks)[1:]
    }
    print(f"\nGain, with its 95% interval over sequences\n{pd.DataFrame(gains).T.to_string()}")


if __name__ == "__main__":
    main()
