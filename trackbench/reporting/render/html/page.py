"""The report: one HTML file that needs nothing else, with a section for each evaluation.

The page draws plots, timelines and boxes itself from compact data. That keeps it quick to write
and small, and lets it draw just the trackers that the reader picks, at the size of the screen.
"""

import base64
import math
import re
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from trackbench.evaluation.diagnosis import Diagnosis
from trackbench.evaluation.evaluation import Evaluation
from trackbench.evaluation.sensitivity import Sensitivity
from trackbench.io.files import write_file
from trackbench.reporting.chart import Series
from trackbench.reporting.content import charts, events, origins, scores, stress, why
from trackbench.reporting.render.figures.style import styles_for
from trackbench.reporting.render.html.privacy import path_cutter, shortened
from trackbench.reporting.render.html.sequences import Details, Json
from trackbench.scoring.frames import OFF_TARGET

_EVENTS = 3


def write_report(evaluations: list[Evaluation], path: Path, *, stressed_in_full: bool) -> None:
    """Write the page. A stressed set gets only what each stress costs, unless wanted in full."""
    stressed = {evaluation: Sensitivity.of(evaluation) for evaluation in evaluations}
    in_full = [each for each in evaluations if stressed_in_full or not stressed[each]]
    details, sections = Details(in_full), {}
    for evaluation, sensitivity in stressed.items():
        # Links hold this name, so it does not depend on the section's place in the report.
        name = re.sub(r"\W+", "-", f"{evaluation.dataset.name}-{evaluation.protocol.name}").lower()
        while name in sections:
            name += "-again"
        sections[name] = section = _section(evaluation, sensitivity) | {"id": name}
        if evaluation in in_full:
            _add_scores(section, evaluation, details)

    cut = path_cutter(_folders_of(evaluations))
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: cut(value) if type(value) is str else value,
    )
    environment.filters["plain"] = partial(_plain, cut=cut)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    page = environment.get_template("report.html")
    facts = {"version": version("trackbench"), "off_target": OFF_TARGET}
    write_file(path, page.render(facts, sections=list(sections.values())))


def _section(evaluation: Evaluation, sensitivity: Sensitivity | None) -> Json:
    """What every section has. Its `data` is for the page's scripts."""
    names, measure = evaluation.names, scores.sequence_measure(evaluation)
    styles = styles_for(evaluation.results.root, names)
    return {
        "evaluation": evaluation,
        "title": stress.stress_title(sensitivity) if sensitivity else evaluation.title,
        "places": {name: place for place, name in enumerate(names)},
        "stress": sensitivity and stress.stress_table(sensitivity),
        "failures": origins.failures_of(evaluation),
        "origins": origins.origins_table(evaluation, shortened),
        "data": {
            "trackers": [{"name": name, **styles[name]._asdict()} for name in names],
            "measure": {k: getattr(measure, k) for k in ("title", "decimals", "higher_is_better")},
            "charts": {"stress": stress.stress_charts(sensitivity) if sensitivity else []},
        },
    }


def _add_scores(section: Json, evaluation: Evaluation, details: Details) -> None:
    data, others = section["data"], []
    section["standing"] = scores.standing(evaluation)
    section["ranking"] = scores.ranking_table(evaluation, name_ties=True)
    section["partings"] = events.partings_table(evaluation, portable=True)
    section["sequences"] = table = scores.sequence_table(evaluation)
    if evaluation.has_truth:
        diagnosis = Diagnosis(evaluation, events=_EVENTS)
        section["attributes"] = scores.attribute_table(evaluation)
        section["parts"] = why.parts_table(diagnosis)
        section["events"] = why.events_table(diagnosis, portable=True)
        data["charts"] |= {
            "curves": [make() for make in charts.overall_charts(evaluation, {}).values()],
            "attributes": [make() for make in charts.attribute_curves(evaluation).values()],
            "why": [why.why_chart(diagnosis)],
        }
        data["scores"] = [[c.value for c in each.cells] for each in table.columns if each.tracker]
        data["pairs"] = why.pair_verdicts(diagnosis)
        others = [event for each in diagnosis.events.values() for event in each]
    data["sequences"] = details.of(evaluation, others)


def _plain(value: Any, cut: Callable[[str], str], places: dict[str, int]) -> Any:
    """The value for JSON, which has no NaN. Paths are cut, and trackers go by their places."""
    if isinstance(value, Series):
        value = value._asdict() | {"tracker": places[value.tracker], "score": str(value.score)}
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    elif isinstance(value, np.ndarray):
        value = value.round(5).tolist()
    if isinstance(value, dict):
        return {key: _plain(each, cut, places) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each, cut, places) for each in value]
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, float):
        return round(value, 8) if math.isfinite(value) else None
    return cut(value) if isinstance(value, str) else value


def _folders_of(evaluations: list[Evaluation]) -> Iterator[Path]:
    for evaluation in evaluations:
        yield evaluation.results.root.absolute()
        yield evaluation.dataset.folder.absolute()
        for tracker in evaluation.trackers:
            yield from map(Path, (*tracker.provenance.folders, *tracker.provenance.dependencies))
