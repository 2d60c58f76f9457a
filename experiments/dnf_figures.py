"""The DNF paper's figures, drawn with `preset=paper` where they study the classifiers.

python experiments/dnf_figures.py outliers                 # Figure 1
python experiments/dnf_figures.py cells --data DATA        # Figure 2
python experiments/dnf_figures.py timelines --data DATA    # Figures 3 and 4
"""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from trackbench import Box, Sequence, TrackbenchError, load_dataset
from trackbench_dnf import DnfParameters
from trackbench_dnf.appearance import AppearanceModel
from trackbench_dnf.arrays import Floats, Integers, Mask
from trackbench_dnf.classifier.samples import WHOLE_BOX, PatchSamples
from trackbench_dnf.classifier.strong import StrongClassifier
from trackbench_dnf.exposure import LitFrame
from trackbench_dnf.parameters import PAPER
from trackbench_dnf.region import Grid, PatchRegion, Pose

OPTIONS = DnfParameters(**PAPER, features="eoh")
LOOSENESS = 1.4  # Figure 1's box over the target's, so that half of the box is background
MAP_FRAMES = (2, 5, 20, 50)
PLANE_FRAME = 5
ANSWER_COLOURS = ListedColormap(["#e3e9f0", "#fbd9b5"])

data_option = click.option("--data", help="The data root.")
output_option = click.option(
    "--output", type=Path, default="results/dnf-experiments", show_default=True
)


def unlit(sequence: Sequence, index: int) -> LitFrame:
    return LitFrame(sequence.read_frame(index), np.ones(3))


def trained(sequence: Sequence, pose: Pose, options: DnfParameters) -> tuple[AppearanceModel, Grid]:
    grid = Grid.around(pose.box, options.search_size)
    frame = unlit(sequence, 0)
    return AppearanceModel(frame, PatchRegion(frame, pose, grid), options, seed=0), grid


def true_pose(sequence: Sequence, index: int, looseness: float = 1.0) -> Pose:
    return Pose.of(Box(*sequence.boxes[index])).scaled(looseness, looseness)


def central(grid: Grid, share: float = 1.0) -> Mask:
    """The region's patches that lie in this share of the box's width and height."""
    rows, columns = (
        abs(np.arange(side) - (side - 1) / 2) < share * target / 2
        for side, target in zip(grid.shape, grid.target_shape, strict=True)
    )
    return np.outer(rows, columns)


def save(figure: Figure, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=90)
    print(path)


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command(help="Confidence maps with and without outlier elimination, on the demo.")
@output_option
def outliers(output: Path) -> None:
    sequence = load_dataset("demo")["pan"]
    figure = Figure((9, 6), layout="constrained")
    pictures, *rows = figure.subplots(3, len(MAP_FRAMES), subplot_kw={"xticks": [], "yticks": []})
    for row, (name, share) in zip(rows, {"without": 0, "with": 1}.items(), strict=True):
        options = replace(OPTIONS, outlier_share=share)
        appearance, grid = trained(sequence, true_pose(sequence, 0, LOOSENESS), options)
        target = central(grid, 1 / LOOSENESS)
        row[0].set_ylabel(f"{name} elimination")
        for number in range(2, max(MAP_FRAMES) + 1):
            pose = true_pose(sequence, number - 1, LOOSENESS)
            detection = appearance.detect(PatchRegion(unlit(sequence, number - 1), pose, grid))
            # Both runs learn on the true box, so that only their labels differ.
            centred = detection.peak._replace(column=grid.margin, row=grid.margin)
            appearance.learn(detection._replace(peak=centred), weight=1)
            if number not in MAP_FRAMES:
                continue
            column, scores = MAP_FRAMES.index(number), detection.maps[WHOLE_BOX]
            shown = row[column].imshow((scores + 1) / 2, vmin=0, vmax=1, cmap="gray")
            box = Rectangle((grid.margin - 0.5,) * 2, *grid.target_shape[::-1], fill=False, ec="r")
            row[column].add_patch(box)
            kept = [(scores[area] > 0).mean() for area in (target, central(grid) & ~target)]
            row[column].set_xlabel(f"target {kept[0]:.0%}, outliers {kept[1]:.0%}")
            print(f"{name} elimination, frame {number}: {row[column].get_xlabel()} positive")
            pictures[column].imshow(detection.region.colours)
            pictures[column].set_title(f"Frame {number}")
    figure.colorbar(shown, ax=figure.axes, label="Confidence", shrink=0.7)
    save(figure, output / "dnf-outliers.png")


def draw_planes(row: list[Axes], classifier: StrongClassifier, samples: PatchSamples) -> None:
    """The first two weak classifiers and their cell, under patches spread out in their bins."""
    weak, size = classifier.weak, OPTIONS.bins
    planes = {
        "Weak classifier 1": np.tile(weak.answers[0, :, WHOLE_BOX, None], size),
        "Weak classifier 2": np.tile(weak.answers[1, :, WHOLE_BOX], (size, 1)),
        "Their cell": classifier.cells.answers[0, :, WHOLE_BOX].reshape(size, size),
    }
    first, second = samples.bins[weak.dimensions[:2]]
    x, y = np.random.default_rng(0).uniform(-0.45, 0.45, (2, len(samples))) + np.array(
        [first, second]
    )
    colours = np.where(samples.positive[:, WHOLE_BOX], "#c43c00", "#33608c")
    for axes, (name, plane) in zip(row, planes.items(), strict=True):
        axes.imshow(plane.T, cmap=ANSWER_COLOURS, vmin=-1, vmax=1, origin="lower")
        axes.scatter(x, y, s=3, c=colours, linewidths=0)
        error = samples.error(plane[first, second][:, None])[0]
        axes.set_title(f"{name}: error {error:.3f}")
        axes.set_xlabel(f"Bin of dimension {weak.dimensions[0]}")
        print(axes.get_title())
    row[0].set_ylabel(f"Bin of dimension {weak.dimensions[1]}")


def scores_by_member(classifier: StrongClassifier, bins: Integers) -> dict[str, Floats]:
    used, tables = bins[classifier.weak.dimensions], classifier.cells.tables
    weak = classifier.weak.tables[np.arange(len(used))[:, None], used].sum(axis=0)
    cells = tables.reshape(-1, tables.shape[2])[classifier.cells.locate(used)].sum(axis=0)
    return {"weak classifiers": weak, "cells": cells, "both": weak + cells}


@main.command(help="A cell's plane, and the patch error of classifiers that are never updated.")
@click.option("--sequence", "name", default="CarScale", show_default=True)
@data_option
@output_option
def cells(name: str, data: str | None, output: Path) -> None:
    sequence = load_dataset("otb100", data)[name]
    appearance, grid = trained(sequence, true_pose(sequence, 0), OPTIONS)
    figure = Figure((9, 6), layout="constrained")
    axes = figure.subplot_mosaic("abc;eee")
    positive = central(grid).reshape(-1, 1)
    indices, errors = np.flatnonzero(sequence.annotated)[1:].tolist(), []
    for index in indices:
        region = PatchRegion(unlit(sequence, index), true_pose(sequence, index), grid)
        bins = appearance.detect(region).bins
        samples = PatchSamples(bins, positive, np.ones(positive.shape, np.float32))
        scores = scores_by_member(appearance.classifier, bins)
        errors.append([samples.error(score)[0] for score in scores.values()])
        if index + 1 == PLANE_FRAME:
            draw_planes([axes[key] for key in "abc"], appearance.classifier, samples)
    for member, curve in zip(scores, np.transpose(errors), strict=True):
        label = f"{member}: mean {curve.mean():.3f}"
        axes["e"].plot(np.add(indices, 1), curve, linewidth=1, label=label)
        print(label)
    axes["e"].set(xlabel=f"Frame of {sequence.name}", ylabel="Patch error", ylim=(0, None))
    axes["e"].legend()
    save(figure, output / "dnf-cells.png")


@main.command(help="Overlap and centre distance by frame, beside OpenCV's Boosting and MIL.")
@click.option("--sequence", "names", multiple=True, default=["Lemming"], show_default=True)
@data_option
@output_option
def timelines(names: tuple[str, ...], data: str | None, output: Path) -> None:
    chosen = [f"--tracker={name}" for name in ("dnf", "boosting", "mil")]
    chosen += [f"--sequence={name}" for name in names]
    chosen += ["--dataset=otb100", f"--results={output / 'timelines'}"]
    chosen += [f"--data={data}"] if data else []
    for command in (["run", "--by=sequence"], ["plot"]):
        if status := subprocess.call([sys.executable, "-m", "trackbench", *command, *chosen]):
            sys.exit(status)


if __name__ == "__main__":
    try:
        main()
    except TrackbenchError as error:
        sys.exit(f"Error: {error}")
