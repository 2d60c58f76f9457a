"""Finding what there is to score in a results folder."""

from dataclasses import dataclass
from typing import Any

from trackbench.arguments import Folder, as_list
from trackbench.errors import TrackbenchError, UsageError
from trackbench.evaluation.comparison import Comparison
from trackbench.evaluation.evaluation import Evaluation
from trackbench.messages import note
from trackbench.protocols import DEFAULT, PROTOCOLS, protocol_named
from trackbench.results import selection
from trackbench.results.store import DatasetResults, MissingDataError, Results


@dataclass
class Query:
    """An empty field means everything that is stored. The first three take one name or several."""

    datasets: Any = ()
    trackers: Any = ()
    sequences: Any = ()
    protocol: str | None = None
    data: Folder = None
    results: Folder = None

    def __post_init__(self) -> None:
        self.datasets = as_list(self.datasets or ())
        self.trackers, self.sequences = as_list(self.trackers), as_list(self.sequences)


def find_evaluations(query: Query) -> list[Evaluation]:
    """One for each dataset and protocol that the query matches, real data first."""
    store = Results(query.results)
    places, obstacles = [], []
    for name in query.datasets or store.dataset_names():
        try:
            places.append(store.dataset(name, query.data))
        except MissingDataError as error:
            obstacles.append(str(error))
    if obstacles and not places:
        raise TrackbenchError("\n".join(obstacles))
    stored = {place: place.trackers() for place in places}
    everyone = list(dict.fromkeys(name for names in stored.values() for name in names))
    if not everyone:
        where = places[0].folder if len(places) == 1 else store.root
        raise TrackbenchError(f"{where} holds no results. Use `trackbench run` or `import` first.")
    selection.resolve_trackers(query.trackers, everyone)
    for spelling in query.sequences:
        if not any(place.dataset.match(spelling) for place in places):
            places[0].dataset.resolve(spelling)

    evaluations: list[Evaluation] = []
    for place, names in stored.items():
        trackers = selection.match_trackers(query.trackers, names) if query.trackers else names
        sequences = [spelling for spelling in query.sequences if place.dataset.match(spelling)]
        if trackers and (sequences or not query.sequences):
            try:
                evaluations += evaluate(place, trackers, sequences, query.protocol)
            except selection.NothingToScoreError as error:
                obstacles.append(str(error))
    if not evaluations:
        raise TrackbenchError("\n".join(obstacles) or "No stored result matches.")
    for obstacle in obstacles:
        note(obstacle)
    return sorted(evaluations, key=lambda evaluation: evaluation.dataset.synthetic)


def find_one_evaluation(query: Query) -> Evaluation:
    """The single dataset that matches. OPE is preferred to the other protocols."""
    return _only(find_evaluations(query))


def find_comparisons(query: Query, measure: str | None, *, one: bool = False) -> list[Comparison]:
    """The query's first tracker against its second, on each dataset that has both, or on `one`."""
    if len({spelling.casefold() for spelling in query.trackers}) < 2:
        raise UsageError("Name two different trackers.")
    if not (found := [each for each in find_evaluations(query) if len(each.trackers) >= 2]):
        raise TrackbenchError(f"{' and '.join(query.trackers)} have no sequence in common.")
    has_ope = {each.dataset.spec for each in found if each.protocol == DEFAULT}
    found = [each for each in found if each.protocol == DEFAULT or each.dataset.spec not in has_ope]
    comparisons = []
    for each in [_only(found)] if one else found:
        a, b = (selection.resolve_tracker(spelling, each.names) for spelling in query.trackers)
        comparisons.append(Comparison(each, a, b, each.measure(measure)))
    return comparisons


def _only(found: list[Evaluation]) -> Evaluation:
    found = [each for each in found if each.protocol == DEFAULT] or found
    if len(found) > 1:
        titles = "; ".join(each.title for each in found)
        raise UsageError(f"Choose with --dataset or --protocol among: {titles}.")
    return found[0]


def evaluate(
    place: DatasetResults, trackers: list[str], sequences: list[str], protocol: str | None
) -> list[Evaluation]:
    """These trackers under one protocol, or each that they have. No `sequences` means all."""
    if place.dataset.rules.withheld:
        raise selection.NothingToScoreError(
            f"{place.dataset.name} withholds its ground truth, so only its server can score it. "
            f"`trackbench export DIR --dataset {place.dataset.name}` writes the archive to submit."
        )
    stored = selection.stored_runs(place, trackers)
    present = {key.protocol for runs in stored.values() for key in runs.keys}
    names = [protocol] if protocol else [name for name in PROTOCOLS if name in present]
    evaluations, obstacles = [], []
    for name in names:
        try:
            evaluations.append(Evaluation(place, protocol_named(name), stored, sequences))
        except selection.NothingToScoreError as error:
            obstacles.append(error)
    if obstacles and not evaluations:
        raise obstacles[0]
    return evaluations
