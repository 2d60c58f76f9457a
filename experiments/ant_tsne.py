"""The ANT paper's Figure 4: each branch's features against a branch trained on all attributes.

    python experiments/ant_tsne.py --data DATA [--output tsne.png]

It trains the general branch on the VOT sequences under DATA, then embeds positives and hard
negatives from one OTB sequence for each attribute. It needs scikit-learn.
"""

from pathlib import Path

import click
import numpy as np
import torch
from matplotlib.figure import Figure
from sklearn.linear_model import RidgeClassifier
from sklearn.manifold import TSNE
from sklearn.metrics import roc_auc_score

from trackbench import Sequence, load_dataset
from trackbench_ant.devices import Compute
from trackbench_ant.network import branch_input, placed
from trackbench_ant.pooling import pooling_of_boxes
from trackbench_ant.sampling import BoxSampler
from trackbench_ant.softmax import BINS, CONTEXT
from trackbench_ant.stem import STRIDE, Stages, Stem, find_stem, load_stem
from trackbench_ant.training.data import find_videos
from trackbench_ant.training.heads import NEGATIVE_OVERLAP
from trackbench_ant.training.stages import RECIPES, REGION_PIXELS, TARGET_PIXELS, Trainer
from trackbench_ant.views import Camera, View
from trackbench_ant.weightfiles import SHIPPED, load_weights

DOMINATED_BY = {
    "illum_change": "Skating1",
    "motion_change": "Bolt",
    "occlusion": "Tiger2",
    "size_change": "CarScale",
    "camera_motion": "Basketball",
}
FRAMES = 40
EACH_CLASS = 6
LEARNED_FROM = 4
"""The sampled frames that the linear classifier sees. It is judged on the later ones."""


def stem_maps_and_boxes(sequence: Sequence, stem: Stem, compute: Compute):
    camera = Camera(compute, REGION_PIXELS, TARGET_PIXELS)
    shots = []
    for index in np.linspace(0, len(sequence) - 1, FRAMES).astype(int):
        corner, size = sequence.boxes[index].reshape(2, 2)
        shots.append(camera.render(sequence.read_frame(index), corner + size / 2, size, [View()]))
    images, boxes = (torch.cat(parts) for parts in zip(*shots, strict=True))
    sampler = BoxSampler(0, compute)
    near_misses = sampler.negatives(boxes, 2 * EACH_CLASS, NEGATIVE_OVERLAP)[:, :EACH_CLASS]
    drawn = torch.cat([sampler.positives(boxes, EACH_CLASS), near_misses], dim=1)
    return branch_input(Stages(*(maps.float() for maps in stem(images)))), drawn


def pooled(maps: torch.Tensor, boxes: torch.Tensor) -> np.ndarray:
    """A row of bins x bins x channels for each of the boxes in each map."""
    cells = torch.cat([boxes[..., :2], CONTEXT * boxes[..., 2:]], dim=-1) / STRIDE
    rows, columns, _ = pooling_of_boxes(cells, BINS, maps)
    rows, columns = (axis[:, :, 0].unflatten(-1, (-1, BINS)) for axis in (rows, columns))
    features = torch.einsum("nkyi,nyxc,nkxj->nkijc", rows, maps, columns)
    return features.flatten(2).flatten(0, 1).cpu().numpy()


def separation(features: np.ndarray, is_target: np.ndarray) -> float:
    """A picture can mislead, so each panel also gets a linear classifier's ROC AUC."""
    split = LEARNED_FROM * 2 * EACH_CLASS
    classifier = RidgeClassifier().fit(features[:split], is_target[:split])
    return roc_auc_score(is_target[split:], classifier.decision_function(features[split:]))


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--data", type=click.Path(path_type=Path), default="datasets")
@click.option("--output", type=click.Path(path_type=Path), default="tsne.png")
@click.option("--device", default="auto")
def main(data: Path, output: Path, device: str) -> None:
    compute = Compute.choose(device)
    stem = load_stem(find_stem(None))
    trainer = Trainer(find_videos(data), stem, RECIPES["default"], compute, lambda *_: None)
    general = trainer.train_general_branch()
    network = placed(load_weights(SHIPPED / "default.safetensors")[0], Compute(compute.device))
    otb = load_dataset("otb100", data)
    is_target = np.tile(np.repeat([True, False], EACH_CLASS), FRAMES)
    figure = Figure(figsize=(12, 5.4), layout="constrained")
    panels = figure.subplots(2, len(DOMINATED_BY))
    torch.set_grad_enabled(False)
    for column, (attribute, name) in zip(panels.T, DOMINATED_BY.items(), strict=True):
        stem_maps, boxes = stem_maps_and_boxes(otb[name], stem, compute)
        branches = {"all attributes": general, attribute: network.branches[attribute]}
        for panel, (label, branch) in zip(column, branches.items(), strict=True):
            features = pooled(branch(stem_maps).permute(0, 2, 3, 1), boxes)
            points = TSNE(random_state=0).fit_transform(features)
            panel.scatter(*points[is_target].T, s=7, c="#D55E00", label="target")
            panel.scatter(
                *points[~is_target].T, s=9, c="#0072B2", marker="x", lw=0.6, label="near miss"
            )
            title = f"{name}, {label}\nROC AUC {separation(features, is_target):.3f}"
            panel.set(xticks=[], yticks=[])
            panel.set_title(title, fontsize=10)
            print(title.replace("\n", ": "), flush=True)
    figure.legend(*panel.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.savefig(output, dpi=90)


if __name__ == "__main__":
    main()
