"""Searching one region: from the stem's maps to the best box, and what each layer says of it."""

import torch
from torch import Tensor

from trackbench_ant.network.branches import Extractor, Features
from trackbench_ant.network.heads import HeadOutput, Reference
from trackbench_ant.network.resampling import coarser, finer
from trackbench_ant.network.stem import STRIDE, Activations
from trackbench_ant.online import classifier, refinement, softmax
from trackbench_ant.online.ensemble import Ensemble
from trackbench_ant.online.model import TargetLayers
from trackbench_ant.online.refinement import FineWindow
from trackbench_ant.parameters import Parameters

_GRID_PIXELS = STRIDE // 2
_NEVER = -1e4


def online_maps(ensemble: Ensemble, features: Features, p: Parameters) -> tuple[Tensor, Tensor]:
    """The classifier's maps, which are coarse but for SGD, and box refinement's fine ones."""
    sources, coarse, fine = features.sources(), [], []
    for components, maps in zip(ensemble, sources, strict=True):
        for_coarse, for_fine = (
            maps @ filters.to(maps.dtype) + bias.to(maps.dtype) for filters, bias in components
        )
        is_fine = maps.shape[1] == sources[0].shape[1]
        coarse.append(coarser(for_coarse) if is_fine else for_coarse)
        fine.append(for_fine if is_fine else finer(for_fine))
    maps = softmax.classifier_input(features) if p.learning == "sgd" else torch.cat(coarse, dim=3)
    return maps, torch.cat(fine, dim=3)


def search(
    extractor: Extractor,
    p: Parameters,
    activations: Activations,
    target: TargetLayers,
    geometry: Tensor,
    draws: Tensor | None,
) -> list[Tensor]:
    """The tensors of a `SearchResult`.

    `geometry` has the target's size and the frame's two corners, 3 x 2 in the region's pixels.
    `draws` are random candidates, K x 4 x 1 in target sizes, for use in place of a grid.
    """
    features, side = extractor(activations), STRIDE * (activations[0].shape[1] - 1) + 1
    maps, fine_maps = online_maps(target.ensemble, features, p)
    centres, lengths = _candidates(geometry[0, :, None], side, draws)
    if p.learning == "sgd":
        logits = softmax.scores(target.classifier, maps, centres, lengths)
        boxes, scores = _peaks(logits, centres, lengths, geometry, p)
        scores = scores.sigmoid()
    else:
        every_score = classifier.scores(target.classifier[0], maps, centres, lengths, p)
        boxes, scores = _peaks(every_score, centres, lengths, geometry, p)

    known = zip(features.for_heads, target.references, strict=True)
    for_head = dict(zip(extractor.heads, known, strict=True))

    def ask(attribute: str, boxes: Tensor) -> HeadOutput | None:
        if attribute not in extractor.heads:
            return None
        head_maps, reference = for_head[attribute]
        answers: HeadOutput = extractor.heads[attribute](head_maps, boxes, Reference(*reference))
        return answers

    # Without its head, the target is in full view.
    zeros = torch.zeros(4, device=maps.device)
    seen = ask("occlusion", boxes)
    visibility = seen.values[:, 0].sigmoid() if seen else zeros[:2] + 1
    confidence = scores * (visibility + p.visibility_floor).clamp(0, 1) ** p.visibility_power
    # A distractor often scores a little higher than the target, but is seldom where it was.
    nearness = (1 - ((boxes[:, :2] - (side - 1) / 2).abs() / geometry[:1]).amax(dim=1)).relu()
    merit = confidence * (1 + (p.jump_margin - 1) * nearness) if p.recovery else confidence
    best = merit.argmax(dim=0, keepdim=True)
    box = boxes.index_select(0, best)

    window, correction = FineWindow.around(box, fine_maps, p), zeros
    if target.refinement is not None:
        correction = refinement.correction(target.refinement, window, box, p)
    of_best = torch.stack([scores, visibility, confidence], dim=1).index_select(0, best)[0]
    of_both = torch.cat([of_best, confidence.index_select(0, 1 - best)])
    rows = [box[0], of_both, correction]
    if extent := ask("size_change", box):
        rows.append(extent.values[0])
    return [torch.stack(rows), maps, *window]


def _candidates(size: Tensor, side: int, draws: Tensor | None) -> tuple[Tensor, Tensor]:
    """Spans, K x 2 x G: one grid of G x G boxes, or K separate boxes."""
    if draws is not None:
        return (side - 1) / 2 + draws[:, :2] * size, draws[:, 2:] * size
    grid = torch.arange(3 * _GRID_PIXELS, side - 3 * _GRID_PIXELS, _GRID_PIXELS, device=size.device)
    return grid.float().expand(1, 2, -1), size.expand(1, 2, len(grid))


def _peaks(
    scores: Tensor, centres: Tensor, lengths: Tensor, geometry: Tensor, p: Parameters
) -> tuple[Tensor, Tensor]:
    """The paper's Eq. 1, twice: the best box and the best one elsewhere, and their scores."""
    spans = [span for x in (centres, lengths) for span in (x[:, 0, None], x[:, 1, :, None])]
    boxes = torch.stack([span.expand(scores.shape).flatten() for span in spans])
    points, (size, start, end) = boxes[:2], geometry[..., None].unbind()
    is_in_frame = torch.minimum(points - start, end - points).amin(dim=0) >= 0
    scores = torch.where(is_in_frame, scores.flatten(), _NEVER)
    best = scores.argmax(dim=0, keepdim=True)
    distances = ((points - points.index_select(1, best)).abs() / size).amax(dim=0)
    others = torch.where(distances > p.elsewhere, scores, _NEVER)
    both = torch.cat([best, others.argmax(dim=0, keepdim=True)])
    peaks = torch.stack([scores.amax(dim=0), others.amax(dim=0)])
    return boxes.index_select(1, both).transpose(0, 1), peaks
