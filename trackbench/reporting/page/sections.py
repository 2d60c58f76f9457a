"""A section for each dataset and protocol. Its `data` is for the page's scripts."""

import re

from trackbench.evaluation.diagnosis import Diagnosis
from trackbench.evaluation.evaluation import Evaluation
from trackbench.evaluation.sensitivity import Sensitivity
from trackbench.reporting.page import charts, grids, terms
from trackbench.reporting.page.origins import Origins, failures_of
from trackbench.reporting.page.sequences import Details
from trackbench.reporting.page.values import Data, rounded
from trackbench.reporting.page.verdicts import pair_verdicts, standing
from trackbench.reporting.plots import attribute_plots, overall_plots
from trackbench.reporting.stress import weakness
from trackbench.reporting.style import styles_for
from trackbench.reporting.why import TITLES, why_sentences

_EVENTS = 3


def sections_of(evaluations: list[Evaluation], *, stressed_in_full: bool) -> list[Data]:
    stressed = {evaluation: Sensitivity.of(evaluation) for evaluation in evaluations}
    in_full = [each for each in evaluations if stressed_in_full or not stressed[each]]
    details, sections = Details(in_full), {}
    for evaluation, sensitivity in stressed.items():
        origins = Origins(evaluation)
        section = _frame(evaluation, origins)
        if sensitivity:
            _add_stress(section, sensitivity)
        if evaluation in in_full:
            diagnosis = Diagnosis(evaluation, events=_EVENTS)
            _add_ranking(section, evaluation, origins)
            _add_attributes(section, evaluation)
            _add_why(section, diagnosis)
            _add_sequences(section, evaluation, details)
            section["data"]["pairs"] = pair_verdicts(diagnosis)
        # Links hold this, so it does not depend on the section's place in the report.
        name = re.sub(r"\W+", "-", f"{evaluation.dataset.name}-{evaluation.protocol.name}").lower()
        while name in sections:
            name += "-again"
        sections[name] = section | {"id": name}
    return list(sections.values())


def _frame(evaluation: Evaluation, origins: Origins) -> Data:
    names = [tracker.name for tracker in evaluation.trackers]
    styles, measure = styles_for(evaluation.results.root, names), evaluation.headline
    return {
        "title": evaluation.title,
        "protocol": terms.protocol_sentence(evaluation),
        "failures": failures_of(evaluation),
        "origins": grids.grid(origins.table()),
        "data": {
            "trackers": [{"name": name, **styles[name]._asdict()} for name in names],
            "measure": {
                "title": measure.title,
                "decimals": measure.decimals,
                "higherIsBetter": measure.higher_is_better,
            },
            "charts": {},
        },
    }


def _add_stress(section: Data, sensitivity: Sensitivity) -> None:
    section["stress"] = grids.stress_grid(sensitivity)
    section["title"] = section["stress"]["title"].rpartition(": ")[0]  # it counts clips, not runs
    section["weaknesses"] = [
        (place, weakness(sensitivity, name))
        for name, place in charts.places(sensitivity.evaluation).items()
    ]
    section["data"]["charts"]["stress"] = [
        charts.stress_chart(sensitivity, attribute) for attribute in sensitivity.attributes
    ]


def _add_ranking(section: Data, evaluation: Evaluation, origins: Origins) -> None:
    section["standing"] = standing(evaluation)
    section["ranking"] = ranking = grids.ranking_grid(evaluation)
    section["terms"] = terms.ranking_terms(evaluation, [c["title"] for c in ranking["columns"]])
    curves = [charts.curve_chart(evaluation, plot) for plot in overall_plots(evaluation).values()]
    speed = charts.speed_chart(evaluation, origins.machines())
    section["data"]["charts"]["curves"] = curves + ([speed] if speed else [])


def _add_attributes(section: Data, evaluation: Evaluation) -> None:
    if evaluation.attributes:
        section["attributes"] = grids.attribute_grid(evaluation)
        section["data"]["charts"]["attributes"] = [
            charts.curve_chart(evaluation, plot) for plot in attribute_plots(evaluation).values()
        ]


def _add_why(section: Data, diagnosis: Diagnosis) -> None:
    place_of = charts.places(diagnosis.evaluation)
    sentences = zip(diagnosis.trackers, why_sentences(diagnosis), strict=False)
    section["why"] = {
        "parts": grids.parts_grid(diagnosis),
        "events": grids.events_grid(diagnosis),
        "sentences": [(place_of[name], sentence) for name, sentence in sentences],
        "terms": [(TITLES[cause].capitalize(), terms.CAUSES[cause]) for cause in diagnosis.causes],
    }
    section["data"]["charts"]["why"] = [charts.why_chart(diagnosis)]


def _add_sequences(section: Data, evaluation: Evaluation, details: Details) -> None:
    section["sequences"] = grids.sequence_grid(evaluation)
    section["data"]["sequences"] = details.of(evaluation)
    section["data"]["scores"] = [
        rounded(evaluation.score(tracker, evaluation.headline).by_sequence(), 8)
        for tracker in evaluation.trackers
    ]
