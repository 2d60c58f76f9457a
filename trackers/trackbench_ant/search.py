"""Searching one region: from the stem's maps to the best box, and what each layer says of it."""

from typing import NamedTuple

import torch
from torch import Tensor

from trackbench_ant import fitter, locator, softmax
from trackbench_ant.ensemble import Components, Maps, ensemble_maps
from trackbench_ant.fitter import Window
from trackbench_ant.heads import Answers, Reference
from trackbench_ant.network import Extractor, Features
from trackbench_ant.options import AntOptions
from trackbench_ant.regions import ELSEWHERE
from trackbench_ant.stem import Activations
from trackbench_ant.views import bell

GRID_SPACING = 4
GRID_MARGIN = 12
VISIBILITY_POWER = 0.45
VISIBILITY_FLOOR = 0.1
"""A target can come to look nothing like its first frame."""
_NEVER = -1e4


class Target(NamedTuple):
    """All that a search must know of one target."""

    ensemble: tuple[Components, ...]
    classifier: tuple[Tensor, ...]
    fitter: Tensor | None
    references: tuple[Reference, ...]
    """For each head, the target in the first frame."""


class Scene(NamedTuple):
    """In the region's pixels."""

    size: Tensor
    frame_start: Tensor
    frame_end: Tensor
    prior: Tensor
    """From 0 to 1: how much the region's middle is favoured."""


class Look(NamedTuple):
    numbers: Tensor
    """Rows of four: the best box; its score, visibility and confidence, and its rival's
    confidence; the fitter's correction; the edges that the head finds; their expected log errors.
    """
    maps: Tensor
    window: Window | None


def classifier_maps(
    ensemble: tuple[Components, ...], features: Features, options: AntOptions
) -> Maps:
    maps = ensemble_maps(ensemble, features)
    is_sgd = options.learning == "sgd"
    return maps._replace(coarse=softmax.classifier_input(features)) if is_sgd else maps


def search(
    extractor: Extractor,
    options: AntOptions,
    activations: Activations,
    target: Target,
    scene: Scene,
    draws: Tensor | None,
) -> Look:
    """`draws` are random candidates, K x 4 x 1 in target sizes, for use in place of a grid."""
    features = extractor(activations)
    maps, fine_maps = classifier_maps(target.ensemble, features, options)
    centres, lengths = _candidates(scene.size[:, None], options.region_pixels, draws)
    if options.learning == "sgd":
        logits = softmax.scores(target.classifier, maps, centres, lengths)
        boxes, scores, priors = _peaks(logits, centres, lengths, scene, options)
        scores = scores.sigmoid()
    else:
        every_score = locator.scores(target.classifier[0], maps, centres, lengths)
        boxes, scores, priors = _peaks(every_score, centres, lengths, scene, options)

    known = zip(features.for_heads, target.references, strict=True)
    for_head = dict(zip(extractor.heads, known, strict=True))

    def ask(attribute: str, boxes: Tensor) -> Answers | None:
        if attribute not in extractor.heads:
            return None
        head_maps, reference = for_head[attribute]
        answers: Answers = extractor.heads[attribute](head_maps, boxes, reference)
        return answers

    # Without its head, the target is in full view, or nothing is known of its edges.
    seen = ask("occlusion", boxes)
    visibility = seen.values[:, 0].sigmoid() if seen else torch.ones_like(scores)
    confidence = scores * (visibility + VISIBILITY_FLOOR).clamp(max=1) ** VISIBILITY_POWER
    best = (confidence * priors).argmax(dim=0, keepdim=True)
    box = boxes[best]

    window, correction = None, torch.zeros_like(box[0])
    if target.fitter is not None:
        window = Window.around(box, fine_maps, options.target_pixels)
        correction = fitter.correction(target.fitter, window, box)
    extent = ask("size_change", box)
    rows = [
        box[0],
        torch.cat([scores[best], visibility[best], confidence[best], confidence[1 - best]]),
        correction,
        extent.values[0] if extent else box.new_zeros(4),
        extent.log_errors[0] if extent else box.new_full((4,), 20),
    ]
    return Look(torch.stack(rows), maps, window)


def _candidates(size: Tensor, side: int, draws: Tensor | None) -> tuple[Tensor, Tensor]:
    """Spans, K x 2 x G: one grid of G x G boxes, or K separate boxes."""
    if draws is not None:
        return (side - 1) / 2 + draws[:, :2] * size, draws[:, 2:] * size
    grid = torch.arange(GRID_MARGIN, side - GRID_MARGIN, GRID_SPACING, device=size.device)
    return grid.float().expand(1, 2, -1), size.expand(1, 2, len(grid))


def _peaks(
    scores: Tensor, centres: Tensor, lengths: Tensor, scene: Scene, options: AntOptions
) -> tuple[Tensor, Tensor, Tensor]:
    """The paper's Eq. 1, twice: the best box and its best rival, their scores and their priors."""
    spans = [
        centres[:, 0, None],
        centres[:, 1, :, None],
        lengths[:, 0, None],
        lengths[:, 1, :, None],
    ]
    boxes = torch.stack([span.expand_as(scores) for span in spans], dim=-1).reshape(-1, 4)
    points = boxes[:, :2]
    depths = torch.minimum(points - scene.frame_start, scene.frame_end - points)
    scores = torch.where(depths.amin(dim=1) >= 0, scores.flatten(), _NEVER)
    distance = (points - (options.region_pixels - 1) / 2).square().sum(dim=1).sqrt()
    nearness = bell(distance / options.target_pixels)
    priors = 1 - scene.prior + scene.prior * nearness
    best = (scores * priors).argmax(dim=0, keepdim=True)
    elsewhere = ((points - points[best]).abs() / scene.size).amax(dim=1) > ELSEWHERE
    others = torch.where(elsewhere, scores, _NEVER)
    rival = others.argmax(dim=0, keepdim=True)
    both = torch.cat([best, rival])
    return boxes[both], torch.cat([scores[best], others[rival]]), priors[both]
