"""The tables of scores: the ranking, its breakdowns, and a comparison of two trackers."""

from collections.abc import Mapping

from trackbench.datasets import Dataset
from trackbench.datasets.catalogue import bare_name
from trackbench.evaluation.comparison import Comparison
from trackbench.evaluation.evaluation import Evaluation
from trackbench.messages import counted, listed
from trackbench.reporting.content.rows import flags_of, frame_rows
from trackbench.reporting.table import INTERVALS, Cell, Column, Note, Table
from trackbench.scoring.measure import Measure
from trackbench.scoring.speed import FPS
from trackbench.scoring.statistics import FEWEST_SEQUENCES

_TIED = (
    "The trackers that these sequences cannot tell from this one, allowing for the number of "
    "pairs tested. Their order may be chance."
)
_SEEDS = (
    "How many runs with different random seeds are averaged, and the standard deviation (sd) of "
    "the score between them."
)
_FLAGS = "What qualifies a score, and on how many sequences. The notes name them."
_WIDEST_GAPS = 10
_BY_FRAME = {"overlap": ".3f", "distance": ".1f", "confidence": ".3f", "success_auc": ".3f"}


def printed_name(dataset: Dataset, names: Mapping[str, str]) -> str:
    """A benchmark's name as papers spell it, unless `names` has another spelling."""
    if dataset.name in names or dataset.spec != dataset.name or dataset.synthetic:
        return names.get(dataset.name, dataset.name)
    is_named = bare_name(dataset.title) == bare_name(dataset.name)
    return dataset.title if is_named else dataset.name.upper()


def attribute_title(evaluation: Evaluation, attribute: str) -> str:
    """An attribute's meaning, followed by its abbreviation if it has one."""
    meaning = evaluation.dataset.attribute_names.get(attribute, attribute)
    return f"{meaning} ({attribute})" if attribute.isupper() and meaning != attribute else meaning


def caveats(evaluation: Evaluation) -> list[Note]:
    """What qualifies the runs, for any table made from them."""
    return [Note(text, "caveat") for text in evaluation.notes]


def ranking_table(evaluation: Evaluation, *, name_ties: bool = False) -> Table:
    """A row for each tracker, best first. Ties are given by rank, unless they are to be named."""
    trackers, headline = evaluation.trackers, evaluation.headline
    rank_of = {tracker.name: rank for rank, tracker in enumerate(trackers, 1)}
    scored, frames = sum(evaluation.scored_frames), sum(evaluation.lengths)
    notes = [Note(f"{scored:,} of {counted(frames, 'frame')} are scored.")]
    measured = []
    for measure in evaluation.shown:
        scores = (evaluation.score(tracker, measure) for tracker in trackers)
        cells = [
            Cell.of(s if measure in evaluation.measures else s.value(), measure) for s in scores
        ]
        measured.append(Column(measure.title, cells, measure.explanation))
    # What qualifies the ranking measure stands next to it.
    ranks = [Column.of("#", rank_of.values())] if evaluation.has_truth else []
    leading, columns = [*ranks, Column.of("Tracker", rank_of), measured.pop(0)], []
    if evaluation.has_intervals:
        notes.append(INTERVALS)
        ties = [evaluation.ties[name] for name in rank_of]
        texts = [", ".join(t) if name_ties else _spans([rank_of[n] for n in t]) for t in ties]
        columns.append(Column.of("Tied with", texts, _TIED))
        if any(ties):
            meaning = f"the ranks whose {headline.title} cannot be told from this"
            notes.append(Note(f"Tied with: {meaning}.", "key"))
    if any(tracker.repeats > 1 for tracker in trackers):
        spreads = (Cell.of(evaluation.score(t, headline).seed_spread(), headline) for t in trackers)
        seeds = [
            f"{tracker.repeats}, sd {spread}" if tracker.repeats > 1 else "1"
            for tracker, spread in zip(trackers, spreads, strict=True)
        ]
        columns.append(Column.of("Seeds", seeds, _SEEDS))
        meaning = f"how many are averaged, and the spread of {headline.title} over them"
        notes.append(Note(f"Seeds: {meaning}.", "key"))
    imported = (tracker for tracker in trackers if tracker.provenance.imported_from)
    if foreign := [t.name for t in imported if evaluation.score(t, FPS).value() > 0]:
        notes.append(Note(f"The fps of {listed(foreign)} is as published, from another machine."))
    flags = [flags_of(tracker, set(evaluation.sequences)) for tracker in trackers]
    columns += [Column.of("Flags", flags, _FLAGS), *measured]
    filled = [column for column in columns if any(cell.text for cell in column.cells)]
    return Table(evaluation.title, leading + filled, notes + caveats(evaluation), len(ranks) + 1)


def standing(evaluation: Evaluation) -> str:
    """Who leads, and whether that can be trusted."""
    first, measure = evaluation.trackers[0], evaluation.headline
    if not evaluation.has_truth:
        return "These sequences have only a first box, so no tracker has an accuracy or a rank."
    score = str(Cell.of(evaluation.score(first, measure), measure)) or "unknown"
    if len(evaluation.trackers) == 1:
        return f"{first.name}'s {measure.title} is {score}."
    lead = f"{first.name} ranks first, with {measure.title} {score}"
    if not evaluation.has_intervals:
        return f"{lead}, on too few videos to tell that from chance."
    if tied := evaluation.ties[first.name]:
        return f"{lead}, but is tied with {listed(tied, 10)}."
    return f"{lead}, ahead of every other tracker by more than chance."


def sequence_measure(evaluation: Evaluation) -> Measure:
    """What is given for each sequence: the headline, or speed if none has labels."""
    return evaluation.headline if evaluation.has_truth else FPS


def sequence_table(evaluation: Evaluation) -> Table:
    """Each tracker's score on each sequence."""
    measure, names = sequence_measure(evaluation), evaluation.sequences
    timed = measure is FPS or evaluation.protocol.is_timed
    columns = [Column.of("Sequence", names), Column.of("Scored frames", evaluation.scored_frames)]
    for tracker in evaluation.trackers:
        scores = evaluation.score(tracker, measure).by_sequence().tolist()
        flagged = set().union(*tracker.flagged.values())
        flags = {name: flags_of(tracker, {name}, timed=timed) for name in flagged}
        cells = [
            Cell.of(score, measure)._replace(flags=flags.get(name, ""))
            for name, score in zip(names, scores, strict=True)
        ]
        columns.append(Column(tracker.name, cells, tracker=tracker.name))
    return Table(f"{evaluation.title}: {measure.title} by sequence", columns)


def attribute_table(evaluation: Evaluation) -> Table:
    """Each tracker's headline score under each attribute."""
    measure, attributes = evaluation.headline, evaluation.attributes
    counts = [int(members.sum()) for members in attributes.values()]
    titles = [attribute_title(evaluation, attribute) for attribute in attributes]
    columns = [Column.of("Attribute", titles), Column.of("Sequences", counts)]
    for tracker in evaluation.trackers:
        cells = [Cell.of(evaluation.score(tracker, measure, each), measure) for each in attributes]
        columns.append(Column(tracker.name, cells, tracker=tracker.name))
    notes = []
    if not attributes:
        notes = [Note(f"These sequences of {evaluation.dataset.name} have no attributes.")]
    elif min(counts) < FEWEST_SEQUENCES:
        notes = [Note(f"An attribute with under {FEWEST_SEQUENCES} sequences has no interval.")]
    return Table(f"{evaluation.title}: {measure.title} by attribute", columns, notes)


def frame_table(evaluation: Evaluation) -> Table:
    """The main columns of `frame_rows`."""
    rows = frame_rows(evaluation)
    varying = [name for name in ("run", "repeat") if any(row[name] > 1 for row in rows)]
    names = ["tracker", "sequence", *varying, "frame", "state", *_BY_FRAME, "cause"]
    columns = []
    for name in names:
        title = "Success AUC" if name == "success_auc" else name.capitalize()
        columns.append(Column(title, [Cell(row[name], _BY_FRAME.get(name, "")) for row in rows]))
    return Table(f"{evaluation.title}: by frame", columns, keys=2)


def comparison_table(comparison: Comparison) -> Table:
    """Both trackers' scores, overall and on the sequences that differ most."""
    measure, widest = comparison.measure, list(comparison.by_sequence.items())[:_WIDEST_GAPS]
    names, pairs = zip(("ALL", (comparison.score_a, comparison.score_b)), *widest, strict=True)
    columns = [
        Column.of("Sequence", names),
        Column(comparison.a, [Cell.of(a, measure) for a, _ in pairs]),
        Column(comparison.b, [Cell.of(b, measure) for _, b in pairs]),
        Column("Difference", [Cell(a - b, f"+.{measure.decimals}f") for a, b in pairs]),
    ]
    notes = [Note(text, "caveat") for text in comparison.notes]
    notes += [Note(text, "finding") for text in (tally(comparison), comparison.sentence)]
    title = f"{comparison.title}: {measure.title}, and the sequences that differ most"
    return Table(title, columns, notes)


def tally(comparison: Comparison) -> str:
    """On how many sequences the first tracker wins, loses and draws."""
    wins = f"{comparison.a} wins on {counted(comparison.wins, 'sequence')}"
    unscored = f" Not scored for both: {comparison.unscored}." if comparison.unscored else ""
    return f"{wins}, loses on {comparison.losses} and draws on {comparison.draws}.{unscored}"


def _spans(numbers: list[int]) -> str:
    """1, 2, 3, 5 as "1-3, 5"."""
    firsts = [n for n in numbers if n - 1 not in numbers]
    lasts = [n for n in numbers if n + 1 not in numbers]
    return ", ".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True))
