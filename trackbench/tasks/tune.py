"""Searching a tracker's options on some sequences, and measuring the gain on others."""

import math
import random
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from trackbench.arguments import Folder
from trackbench.errors import TrackbenchError, UsageError
from trackbench.evaluation.comparison import Comparison
from trackbench.evaluation.evaluation import Evaluation
from trackbench.evaluation.finding import evaluate
from trackbench.loading.options import Option
from trackbench.loading.registry import Factory
from trackbench.loading.specs import Spec, format_value
from trackbench.messages import counted, listed, note, silenced
from trackbench.results.store import DatasetResults, Results
from trackbench.running.session import session
from trackbench.running.settings import RunSettings, named_trackers
from trackbench.running.workers.job import CannotStartError
from trackbench.tasks.run import Place, prepared

_NEEDS_EXTRA = 'tune needs an extra (run pip install ".[tune]" in the trackbench folder)'
with TrackbenchError.instead_of(ImportError, _NEEDS_EXTRA):
    import optuna
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

Range = optuna.distributions.BaseDistribution
Space = dict[str, Range]

_GUIDED_DRAWS = 3
_DRAWS_A_TRIAL = 200
"""How many refused or repeated draws in a row end the search."""
_BUILDS_A_TRIAL = 10
"""Likewise, of values that only the tracker's constructor refuses."""


def tune(
    spec: str,
    dataset: str,
    sequences: Iterable[str],
    searches: Iterable[str],
    trials: int,
    holdout: float,
    test_dataset: str | None,
    data: Folder,
    results: Folder,
    **settings: Any,
) -> tuple[str, Comparison | None]:
    """Takes the options of `trackbench tune`, and returns the best spec.

    With it comes its comparison with the untuned one on the held-out sequences, if it is another.
    """
    chosen, store, untuned = RunSettings.of(settings), Results(results), Spec.parse(spec)

    def place_of(name: str, spellings: list[str]) -> Place:
        found = prepared(store, name, data, spellings).dataset
        return Place(DatasetResults(store.root / "tuning", found), found.select(spellings))

    def score_of(candidate: str) -> float:
        evaluation = _evaluated([candidate], tuning, chosen)
        return evaluation.score(evaluation.trackers[0], evaluation.headline).value()

    tuning = place_of(dataset, list(sequences))
    if test_dataset:
        refuse_overlap(tuning, test := place_of(test_dataset, []))
    else:
        tuning, test = hold_out(tuning, holdout, chosen.seed)
    factory = Factory(untuned, None, chosen.seed, chosen.device)
    space = _search_space(factory, list(searches))
    note(f"Searching {', '.join(space)}.")
    for purpose, place in (("Tuning on", tuning), ("Holding out", test)):
        count = counted(len(place.sequences), "sequence")
        note(f"{purpose} {count} of {place.results.dataset.name}: {listed(place.sequences, 8)}.")
    scores = _search(factory, space, trials, chosen.seed, score_of)
    best = max(scores, key=scores.__getitem__)
    if best == str(untuned):
        return best, None
    evaluation = _evaluated([best, str(untuned)], test, chosen)
    comparison = Comparison(evaluation, best, str(untuned), evaluation.headline)
    comparison.a, comparison.b = "tuned", "untuned"
    return best, comparison


def hold_out(whole: Place, share: float, seed: int) -> tuple[Place, Place]:
    """The sequences to tune on and those to test on. A video's targets stay together."""
    video_of = {name: whole.results.dataset.video_id(name) for name in whole.sequences}
    videos = sorted(set(video_of.values()))
    if len(videos) < 2:
        raise UsageError("Tuning needs two videos or more: some to tune on, and some to test on.")
    count = min(max(round(share * len(videos)), 1), len(videos) - 1)
    held = set(random.Random(seed).sample(videos, count))
    return (
        whole._replace(sequences=[name for name in video_of if video_of[name] not in held]),
        whole._replace(sequences=[name for name in video_of if video_of[name] in held]),
    )


def refuse_overlap(tuning: Place, test: Place) -> None:
    a, b = tuning.results.dataset, test.results.dataset
    videos = set(map(a.video_id, tuning.sequences))
    if shared := [name for name in test.sequences if b.video_id(name) in videos]:
        raise UsageError(f"{a.name} and {b.name} share videos: {listed(shared)}.")


def _evaluated(specs: list[str], place: Place, settings: RunSettings) -> Evaluation:
    with session(named_trackers(specs, []), settings) as running:
        summary = running.run(*place)
    for problem in (*summary.faults, *summary.failures):
        note(problem)
    return evaluate(place.results, specs, summary.sequences, settings.protocol)[0]


def _search(
    factory: Factory, space: Space, trials: int, seed: int, score_of: Callable[[str], float]
) -> dict[str, float]:
    """The score of the untuned spec, and then of each trial's."""
    spec, untuned = factory.spec, factory.options(factory.spec)
    scores, tried = {str(spec): (first := score_of(str(spec)))}, {repr(untuned)}
    note(f"Untuned: {first:.4f}")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    guided = optuna.samplers.TPESampler(seed=seed, n_startup_trials=min(trials // 3, 10))
    study = optuna.create_study(direction="maximize")
    with suppress(ValueError, TypeError):  # the untuned values lie outside the space
        start = {name: getattr(untuned, name) for name in space}
        study.add_trial(optuna.trial.create_trial(params=start, distributions=space, value=first))

    def next_trial() -> str | None:
        """Says why there is none. Values that are refused, or were tried before, use up none."""
        reason, builds = "It finds no values that it has not tried.", 0
        for draw in range(_DRAWS_A_TRIAL):
            # The guided sampler learns nothing from a refusal, and would draw nearby for ever.
            unguided = optuna.samplers.RandomSampler(seed=len(study.get_trials(deepcopy=False)))
            study.sampler = guided if draw < _GUIDED_DRAWS else unguided
            trial = study.ask(space)
            values = {name: _as_text(value) for name, value in trial.params.items()}
            candidate = Spec(spec.name, {**spec.settings, **values})
            try:
                if (options := repr(factory.options(candidate))) not in tried:
                    tried.add(options)
                    builds += 1
                    with silenced():
                        score = scores[str(candidate)] = score_of(str(candidate))
                    study.tell(trial, score)
                    note(f"Trial {len(scores) - 1} of {trials}: {score:.4f}  {candidate}")
                    return None
            except (UsageError, CannotStartError) as error:
                reason = f"The tracker refuses the values drawn, such as: {error}"
            study.tell(trial, state=optuna.trial.TrialState.FAIL)
            if builds == _BUILDS_A_TRIAL:
                break
        return reason

    for done in range(trials):
        if reason := next_trial():
            note(f"The search ends after {counted(done, 'trial')}. {reason}")
            break
    return scores


def _as_text(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else format_value(value)


def _search_space(factory: Factory, searches: list[str]) -> Space:
    spec, untuned = factory.spec, vars(factory.options(factory.spec))
    declared = {name: replace(o, default=untuned[name]) for name, o in factory.declared.items()}
    space = {}
    for search in searches:
        name, _, values = search.partition("=")
        if name not in declared:
            raise UsageError(f"{spec.name} has no option {name!r}. It has: {', '.join(declared)}.")
        distribution = _named_range(declared[name], values) if values else _range(declared[name])
        if distribution is None:
            raise UsageError(f"Give {name} a range: --search {name}=LOW:HIGH or {name}=A,B,C.")
        space[name] = distribution
    if not searches:
        free = [option for name, option in declared.items() if name not in spec.settings]
        chosen = [option for option in free if option.search] or free
        space = {option.name: found for option in chosen if (found := _range(option))}
    if not space:
        raise UsageError(f"{spec} has no option left to search.")
    return space


def _range(option: Option) -> Range | None:
    """Its choices, its declared range, or else half to twice its value."""
    if option.choices:
        return CategoricalDistribution(option.choices)
    if option.kind not in (int, float) or not (option.search or option.default):
        return None
    return _between(option, *(option.search or sorted((option.default / 2, option.default * 2))))


def _named_range(option: Option, values: str) -> Range:
    if option.kind in (int, float) and values.count(":") == 1:
        low, high = map(option.parse, values.split(":"))
        if not all(isinstance(end, int | float) and math.isfinite(end) for end in (low, high)):
            raise UsageError(f"--search {option.name}={values}: each end must be a finite number.")
        if not low < high:
            raise UsageError(f"--search {option.name}={values}: the low end must come first.")
        return _between(option, low, high)
    choices = [str(c) if isinstance(c, Path) else c for c in map(option.parse, values.split(","))]
    return CategoricalDistribution(choices)


def _between(option: Option, low: float, high: float) -> Range:
    is_wide = low > 0 and high / low >= 10
    if option.kind is int:
        return IntDistribution(round(low) or int(low > 0), round(high), log=is_wide)
    return FloatDistribution(low, high, log=is_wide)
