"""What sets a tracker's variants apart: their options, and their differences from a baseline."""

from trackbench.errors import UsageError
from trackbench.evaluation.evaluation import Evaluation
from trackbench.loading.specs import Spec, format_value
from trackbench.results.run import Provenance
from trackbench.scoring.measure import Measure
from trackbench.scoring.statistics import Difference, corrected, paired_difference


def varied_options(made: dict[str, Provenance]) -> dict[str, dict[str, str]]:
    """Each tracker's value of each option that a spec sets, and that they differ in."""
    settings = {name: _spec(name, each).settings for name, each in made.items()}
    table = {}
    for option in dict.fromkeys(option for each in settings.values() for option in each):
        values = {}
        for name, each in made.items():
            used = each.options.get(option, "")
            text = settings[name].get(option, used) if isinstance(used, str) else format_value(used)
            values[name] = text
        if len(set(values.values())) > 1:
            table[option] = values
    return table


def options_suffice(made: dict[str, Provenance], options: dict[str, dict[str, str]]) -> bool:
    """Whether the rows are variants of one tracker, and their options tell them all apart."""
    rows = {tuple(values[name] for values in options.values()) for name in made}
    return len(rows) == len(made) > 1 and len({_spec(*pair).name for pair in made.items()}) == 1


def differences(evaluation: Evaluation, measure: Measure, baseline: str) -> dict[str, Difference]:
    """Each tracker minus the baseline, with p-values that allow for them all."""
    scores = {tracker.name: evaluation.score(tracker, measure) for tracker in evaluation.trackers}
    if (base := scores.pop(baseline, None)) is None:
        return {}
    return corrected({name: paired_difference(score, base) for name, score in scores.items()})


def _spec(name: str, made: Provenance) -> Spec:
    """An imported tracker has only its name, which may be written as a spec."""
    try:
        return Spec.parse(made.spec or name)
    except UsageError:
        return Spec(name, {})
