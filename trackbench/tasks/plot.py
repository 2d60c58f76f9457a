"""Drawing stored results' figures."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from trackbench.arguments import Folder, Names, as_list, checked
from trackbench.errors import UsageError
from trackbench.evaluation.evaluation import Evaluation
from trackbench.evaluation.finding import Query, find_evaluations, find_one_evaluation
from trackbench.io.files import safe_name, write_file
from trackbench.messages import counted, listed, note, progress_bars
from trackbench.reporting.chart import Chart
from trackbench.reporting.content import charts
from trackbench.reporting.content.scores import printed_name
from trackbench.reporting.render.figures.canvas import PICTURES, Figures, save
from trackbench.reporting.render.figures.charts import chart_figure
from trackbench.reporting.render.figures.style import Look, Sheet, styles_for
from trackbench.reporting.render.figures.timeline import timeline_figure
from trackbench.reporting.render.text import as_csv
from trackbench.results.selection import resolve_trackers
from trackbench.tasks.choices import Length, guard, inches, plots_folder, renamed, trackers_of

Sheets = Sheet | Iterable[Sheet]
_Plots = Mapping[str, Callable[[], Chart] | str]
"""By its path among the plots, without a suffix: a figure's chart, or a timeline's sequence."""

_FILES = (*PICTURES, ".csv")
_MOST_TIMELINES = 10
"""More are drawn only when asked for, as each takes a third of a second."""


def look_of(
    evaluations: list[Evaluation],
    width: Length,
    highlight: Names,
    rename: Mapping[str, str] | None,
    style: Sheets,
    height: Length = None,
    **others: Any,
) -> Look:
    """The options of `plot` and `show`, with trackers and datasets under their stored names."""
    trackers, sheets = trackers_of(evaluations), as_list(style)
    styles = styles_for(evaluations[0].results.root, trackers, sheets)
    chosen = frozenset(resolve_trackers(as_list(highlight), trackers))
    names = renamed(rename, [each.dataset.name for each in evaluations], trackers)
    return Look(styles, inches(width), inches(height), chosen, names, sheets, **others)


@checked
def plot(
    dataset: Folder = None,
    figures: Names = (),
    *,
    trackers: Names = (),
    sequences: Names = (),
    protocol: str | None = None,
    width: Length = None,
    height: Length = None,
    bands: bool = True,
    highlight: Names = (),
    rename: Mapping[str, str] | None = None,
    title: str | None = None,
    style: Sheets = (),
    output: Folder = None,
    data: Folder = None,
    results: Folder = None,
) -> Figures:
    """Matplotlib figures by name: the overall ones, those named, or the timelines of `sequences`.

    The arguments are the options of `trackbench plot`. Nothing is written without `output`, which
    is a folder or one figure's file.
    """
    query = Query(dataset, trackers, sequences, protocol, data, results)
    evaluation = find_one_evaluation(query)
    look = look_of([evaluation], width, highlight, rename, style, height, bands=bands, title=title)
    where = Path(output) if output else None
    (plots,) = _chosen([evaluation], look, as_list(figures), query, False, where)
    if not figures:
        plots = {name: each for name, each in plots.items() if not name.startswith("attributes/")}
    return Figures(_drawn(evaluation, plots, look, where))


def write_plots(
    query: Query, figures: list[str], output: Path | None, timelines: bool | None, **appearance: Any
) -> Iterator[str]:
    """Write each evaluation's figures, and say where. `timelines` None draws them if few."""
    to_file = _is_file(output)
    evaluations = [find_one_evaluation(query)] if to_file else find_evaluations(query)
    look = look_of(evaluations, **appearance)
    if timelines is False and not figures:
        query = replace(query, sequences=())  # then --sequence chooses what the curves are over
    chosen = _chosen(evaluations, look, figures, query, False if to_file else timelines, output)
    for evaluation, plots in zip(evaluations, chosen, strict=True):
        where = plots_folder(evaluation)
        if output:
            within = where.relative_to(evaluation.results.root)
            where = output / within if len(evaluations) > 1 else output
        if names := [name for name, _ in _drawn(evaluation, plots, look, where)]:
            where = where if to_file or len(names) > 1 else where / f"{names[0]}.png"
            yield f"{evaluation.title}: {counted(len(names), 'figure')} in {where}"


def _is_file(output: Path | None) -> bool:
    if output is None or not output.suffix[1:].isalpha():
        return False
    if output.suffix.lower() not in _FILES and not output.is_dir():
        raise UsageError(f"{output} must be a folder, or end in {', '.join(PICTURES)} or .csv.")
    return output.suffix.lower() in _FILES


def _chosen(
    evaluations: list[Evaluation],
    look: Look,
    figures: list[str],
    query: Query,
    timelines: bool | None,
    output: Path | None,
) -> list[_Plots]:
    """For each evaluation. A figure's name may leave out its folder. A file gets the first."""
    chosen: list[_Plots] = []
    known: list[str] = []
    unknown = figures
    for evaluation in evaluations:
        overall = charts.every_chart(evaluation, look.names)
        of_sequences = {f"sequences/{safe_name(name)}": name for name in evaluation.sequences}
        plots: _Plots = {**overall, **of_sequences}
        names, known = list(overall), [*known, *overall]
        if figures:
            found = {spelling: _named(spelling, plots) for spelling in figures}
            names = list(dict.fromkeys(filter(None, found.values())))
            unknown = [spelling for spelling in unknown if not found[spelling]]
        elif query.sequences or not names:  # without labels there are only timelines
            names = list(of_sequences)
        elif timelines or (timelines is None and len(of_sequences) <= _MOST_TIMELINES):
            names += of_sequences
        elif timelines is None:
            rest = counted(len(of_sequences), "timeline")
            note(f"{evaluation.title}: --timelines adds {rest}, and --sequence draws one.")
        if overall.keys() & names:
            for remark in evaluation.notes:
                note(remark)
        if _is_file(output) and len(names) > 1 and (figures or query.sequences):
            raise UsageError(f"{output} can hold one figure, not {len(names)}. Give a folder.")
        chosen.append({name: plots[name] for name in (names[:1] if _is_file(output) else names)})
    if unknown:
        cause = ": no tracker here has times" if unknown[0] == "speed" else ""
        choices = listed(list(dict.fromkeys(known)), 8)
        raise UsageError(f"There is no figure {unknown[0]!r}{cause}. Choose from {choices}.")
    return chosen


def _named(spelling: str, names: Iterable[str]) -> str | None:
    wanted = {spelling.casefold(), safe_name(spelling).casefold()}
    return next((n for n in names if wanted & {n.casefold(), n.casefold().split("/")[-1]}), None)


def _drawn(
    evaluation: Evaluation, plots: _Plots, look: Look, where: Path | None
) -> Iterator[tuple[str, Figure]]:
    """Each figure by name. A folder gets it as PNG and PDF, and its curves as CSV."""
    dataset, source = evaluation.dataset, evaluation.title
    if look.width:
        source = printed_name(dataset, look.names) + source.removeprefix(dataset.name)
    with look.drawing(), progress_bars() as bars:
        for name, shown in bars.track(plots.items(), description=f"Plotting {evaluation.title}"):
            if isinstance(shown, str):
                figure, curves = timeline_figure(evaluation, shown, look), None
            else:
                chart = shown()._replace(source=source)
                figure, curves = chart_figure(chart, look), chart if chart.kind == "lines" else None
            suffixes = [".png", ".pdf", ".csv"] if curves else [".png", ".pdf"]
            paths = [where / f"{name}{suffix}" for suffix in suffixes] if where else []
            paths = [where] if where and where.suffix.lower() in _FILES else paths
            guard(paths, [evaluation], *look.files)
            for path in paths:
                if path.suffix.lower() != ".csv":
                    save(figure, path)
                elif curves:
                    write_file(path, as_csv(charts.curve_rows(curves)))
                else:
                    raise UsageError(f"{name} has no curves. `score --format csv` has its numbers.")
            yield name, figure
