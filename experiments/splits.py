"""The groups of sequences that the trackers are measured on, and their scores there.

Settings are chosen on `otb`, `aerial` and `yamaha`. Nothing is chosen on `check`.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import trackbench
from trackbench import ScoredRun
from trackbench.evaluation.finding import Query, find_one_evaluation
from trackbench.scoring.statistics import Score, paired_difference

Group = dict[str, str]
"""By dataset, its sequences' names with spaces between."""

GROUPS: dict[str, Group] = {
    "check": {
        "otb100": "BlurCar1 Coupon Dog1 FaceOcc2 Gym Matrix Skating2-1 Skating2-2 Trellis Vase",
        "dtb70": "MountainBike6 Yacht2",
        "uav123_10fps": "building5 car16_1 person12_1 person12_2 wakeboard4",
        "uavdt": "S0310 S1301",
        "lasot": "airplane-1",
        "assorted": "Airport_ce Dancer2 Fish Human3 Human8 Sylvester bike1 car16_2 road clip_a1 "
        "clip_a2 clip_a3 clip_a4 clip_a5 clip_b1 clip_b2 clip_b3 clip_b4 clip_b5",
    },
    "aerial": {
        "dtb70": "Animal3 Gull1",
        "uav123_10fps": "boat5 car14 group2_1 group2_2 truck4_1 truck4_2 wakeboard10 wakeboard7",
        "uavdt": "S1001",
    },
    "otb": {
        "otb100": "Basketball Biker BlurBody Board Bolt Car4 CarScale Coke Crossing David Diving "
        "Dog DragonBaby FaceOcc1 Football Football1 Freeman1 Girl Girl2 Ironman Jogging-1 "
        "Jogging-2 KiteSurf Lemming Liquor Man MotorRolling Skating1 Subway Surfer Tiger1 Tiger2 "
        "Walking2"
    },
    "yamaha": {"votlt2018": "yamaha"},
}
TRAIN: Group = {
    "davis2016": "blackswan bmx-trees breakdance camel car-roundabout car-shadow cows dance-twirl "
    "dog drift-chicane drift-straight goat horsejump-high libby motocross-jump parkour "
    "scooter-black soapbox",
    "vot2014": "ball bicycle drunk fernando fish1 fish2 hand1 hand2 polarbear sphere sunshade "
    "surfing torus tunnel",
    "vot2016": "bag ball2 octopus sphere",
    "vot2017": "ball1 book traffic zebrafish1",
    "vot2022": "marathon6 monkey wheel",
}
"""The VOT and DAVIS videos that ANT trains on. DNF needs no training, and is tuned on them too."""
SAME_VIDEO = {
    "assorted/clip_b3": "assorted/clip_a2",
    "assorted/clip_b4": "assorted/clip_a5",
    "assorted/car16_2": "uav123_10fps/car16",
}
OVERLAPS = np.linspace(0, 1, 21)


def success_curve(run: ScoredRun) -> np.ndarray:
    """Frames without a true box are left out, so that every benchmark has the same rule."""
    return (run.visible_overlap[run.visible, None] > OVERLAPS).mean(axis=0)


def success(run: ScoredRun) -> float:
    return float(success_curve(run).mean())


def precision(run: ScoredRun) -> float:
    return float((run.errors.distance[run.errors.measured] <= 20).mean())


def located(dataset: str, data: str | Path | None) -> str:
    """`assorted` is no benchmark, but a folder of clips in the data root."""
    return str(Path(data or "datasets", dataset)) if dataset == "assorted" else dataset


def run_group(spec: str, name: str, group: Group, **options: Any) -> None:
    """`options` are those of `trackbench.run`. Stored runs are reused."""
    for dataset, sequences in group.items():
        where = located(dataset, options.get("data"))
        trackbench.run(spec, where, names=name, sequences=sequences.split(), **options)


def group_score(
    name: str,
    group: Group,
    measure: Callable[[ScoredRun], Any] = success,
    *,
    data: str | Path | None,
    results: str | Path,
) -> Score:
    """The mean of a measure over a group's stored runs, whichever benchmarks they are from."""
    values, videos = [], []
    for dataset, sequences in group.items():
        query = Query(
            (located(dataset, data),), (name,), tuple(sequences.split()), "ope", data, results
        )
        evaluation = find_one_evaluation(query)
        for sequence in map(evaluation.dataset.load, evaluation.sequences):
            values.append([measure(run) for _, _, run in evaluation.runs_on(sequence)])
            video = f"{dataset}/{sequence.video or sequence.name}"
            videos.append(SAME_VIDEO.get(video, video))
    return Score.mean_of(np.array(values), videos=np.unique(videos, return_inverse=True)[1])


def with_interval(score: Score) -> str:
    interval = score.interval()
    return f"{score.value():.3f}" + (" [{:.3f}, {:.3f}]".format(*interval) if interval else "")


def against(score: Score, baseline: Score) -> str:
    """The paired difference, its 95% interval, and on how many sequences it is a gain."""
    value, interval, _ = paired_difference(score, baseline)
    brackets = " [{:+.3f}, {:+.3f}]".format(*interval) if interval else ""
    wins = (score.by_sequence() > baseline.by_sequence()).sum()
    return f"{value:+.3f}{brackets}, better on {wins} of {len(score.counts)}"
