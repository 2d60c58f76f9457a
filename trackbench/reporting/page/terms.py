"""What the report's words mean, for a reader without the manual."""

from trackbench.evaluation.evaluation import Evaluation
from trackbench.scoring.causes import Cause
from trackbench.scoring.frames import OFF_TARGET
from trackbench.scoring.measure import Measure

_PROTOCOLS = {
    "ope": "One-pass evaluation: each tracker gets the target's box in the first frame, and follows"
    " it to the end of the sequence without help.",
    "tre": "Temporal robustness evaluation: each tracker starts at up to 20 frames spread along"
    " each sequence, and follows the target to the end.",
    "sre": "Spatial robustness evaluation: each tracker runs 12 times on each sequence, from a"
    " first box that is shifted or scaled a little.",
    "realtime": "Real time: frames arrive at the video's rate, and a tracker that is still busy"
    " misses them.",
    "reset": "Resets: when a tracker's box no longer touches the target, that is a failure, and it"
    " starts again 5 frames later.",
    "multistart": "Several starts: each tracker runs from frames spread along each sequence,"
    " forwards or backwards, until it has been off the target for 10 frames.",
}
_MEASURES = {
    "success_auc": "The area under the success curve: the share of frames whose overlap exceeds a"
    " threshold, averaged over thresholds from 0 to 1.",
    "precision_20": "The share of frames in which the box's centre is within 20 pixels of the"
    " true centre.",
    "pascal": "The share of frames whose overlap exceeds 0.5.",
    "sr_50": "Success rate: the share of frames whose overlap exceeds 0.5.",
    "sr_75": "Success rate: the share of frames whose overlap exceeds 0.75.",
    "ao": "Average overlap, over the frames.",
    "norm_precision": "The share of frames in which the box's centre is within 0.2 target sizes"
    " of the true centre.",
    "norm_precision_auc": "The share of frames in which the box's centre is near the true centre,"
    " averaged over limits from 0 to 0.5 target sizes.",
    "mean_distance": "The mean distance from the box's centre to the true centre, in pixels.",
    "f_score": "The harmonic mean of LT precision and LT recall, at the confidence threshold that"
    " suits the tracker best.",
    "lt_precision": "Long-term precision: the mean overlap of the boxes that the tracker is"
    " confident of. A box given while the target is absent has none.",
    "lt_recall": "Long-term recall: the mean overlap over the frames that show the target. A frame"
    " without a confident box has none.",
    "false_alarms": "The share of frames without the target in which the tracker gave a box.",
    "recovery_frames": "The mean number of frames from the target's return until it is found.",
    "recovered": "The share of the target's returns after which it is found.",
    "eao": "Expected average overlap: the mean overlap to expect on a run of typical length,"
    " counting 0 from a failure on.",
    "accuracy": "The mean overlap while the tracker holds the target.",
    "failures": "How often the tracker lost the target and was started again.",
    "held": "The share of frames before the first failure.",
    "dropped": "The share of frames that the tracker was too slow to see.",
    "fps": "Frames tracked in a second.",
    "latency_p95": "The time, in milliseconds, that 95% of frames stay under.",
    "latency_max": "The time, in milliseconds, of the slowest frame.",
}
# VOT has used the word in two opposite senses.
_ROBUSTNESS = {False: "Failures in 100 frames.", True: "The share of frames before failures."}
_COLUMNS = {
    "Tied with": "The trackers that these sequences cannot tell from this one, allowing for the"
    " number of pairs tested. Their order may be chance.",
    "Seeds": "How many runs with different random seeds are averaged, and the standard deviation"
    " (sd) of the score between them.",
    "Flags": "What qualifies a score, and on how many sequences. The notes name them.",
}
CAUSES = {
    Cause.POSITION: "The box is on the target, but off centre.",
    Cause.SIZE: "The box is on the target, but too large or too small.",
    Cause.SHAPE: "The box is on the target, but too wide or too tall for its area.",
    Cause.SLID: "The box drifted off the target, or the target left it behind.",
    Cause.JUMPED: "The box left the target in a leap.",
    Cause.SAID_LOST: "The tracker gave no box, with the target in view.",
    Cause.NOT_BACK: "The target came back into view, and the tracker had not yet found it.",
    Cause.CRASHED: "The run failed before it reached these frames.",
    Cause.OUTLINE: "The target is a mask or a rotated region, which no upright box fills. This is"
    " no fault of the tracker's.",
}


def protocol_sentence(evaluation: Evaluation) -> str:
    protocol = evaluation.protocol
    return _PROTOCOLS.get(protocol.name, f"{protocol.name.upper()}: {protocol.title}.")


def ranking_terms(evaluation: Evaluation, columns: list[str]) -> list[tuple[str, str]]:
    overlap = (
        "The area that the tracker's box shares with the true one, over the area that they cover"
        f" together. 1 is perfect, and at {OFF_TARGET} or less the tracker is off the target."
    )
    interval = (
        "A 95% interval: where the score would likely fall on other videos like these. Plots show"
        " it as a band."
    )
    meanings = _COLUMNS | {measure.title: _meaning(measure) for measure in evaluation.shown}
    return [
        ("Overlap", overlap),
        *[("[low, high]", interval)] * evaluation.has_intervals,
        *((column, meanings[column]) for column in columns if column in meanings),
    ]


def _meaning(measure: Measure) -> str:
    known = _MEASURES | {"robustness": _ROBUSTNESS[measure.higher_is_better]}
    meaning = known.get(measure.name, f"The measure {measure.name}.")
    return f"{meaning} {'Higher' if measure.higher_is_better else 'Lower'} is better."
