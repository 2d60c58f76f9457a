"""How each tracker's runs were made, and which of them failed."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from trackbench.evaluation.evaluation import Evaluation, TrackerScores
from trackbench.loading.specs import format_value
from trackbench.messages import counted
from trackbench.reporting.page.privacy import shortened
from trackbench.reporting.page.values import Data
from trackbench.reporting.tables import Table
from trackbench.results.run import Provenance

_HEADER = "Tracker", "Source", "Options", "Seeds", "Machine", "Hashes", "Versions"


class Origins:
    """Read from every scored run, since one tracker's may come from several machines."""

    def __init__(self, evaluation: Evaluation) -> None:
        self._trackers = evaluation.trackers
        sequences = set(evaluation.sequences)
        self._made = {
            tracker.name: [
                record.provenance
                for record in evaluation.results.records(tracker.name, skip_damaged=True)
                if record.key.protocol == evaluation.protocol.name
                and record.key.sequence in sequences
                and record.key.repeat < tracker.repeats
            ]
            for tracker in evaluation.trackers
        }

    def machines(self) -> dict[str, list[str]]:
        return {
            name: sorted(
                {"their authors' machines" if m.imported_from else m.hardware for m in made}
            )
            for name, made in self._made.items()
        }

    def table(self) -> Table:
        columns = zip(_HEADER, *map(self._row, self._trackers), strict=True)
        header, *rows = map(list, zip(*(c for c in columns if any(c[1:])), strict=True))
        return Table("How each result was produced", header, rows, text_columns=len(header))

    def _row(self, tracker: TrackerScores) -> list[str]:
        made, first = self._made[tracker.name], tracker.provenance
        if first.imported_from:
            sources = (f"imported from {shortened(each.imported_from)}" for each in made)
            return [tracker.name, _tally(sources), *[""] * 5]
        seeds = range(first.first_seed or 0, (first.first_seed or 0) + tracker.repeats)
        options = {name: shortened(format_value(value)) for name, value in first.options.items()}
        hashes = {"code": first.code} | {Path(f).name: value for f, value in first.weights.items()}
        return [
            tracker.name,
            first.spec,
            _pairs(options, "="),
            "deterministic" if first.deterministic else ", ".join(map(str, seeds)),
            _tally(map(_machine, made)),
            _pairs(hashes),
            _tally(_pairs(each.versions) for each in made),
        ]


def failures_of(evaluation: Evaluation) -> list[Data]:
    """A tracker's runs that failed alike share one entry."""
    runs: dict[tuple[str, str], list[str]] = {}
    for tracker in evaluation.trackers:
        for key, failure in tracker.failures:
            frame = evaluation.dataset.load(key.sequence).first_number + failure.frame - 1
            alike = runs.setdefault((tracker.name, failure.message.strip()), [])
            alike.append(f"{key} at frame {frame}")
    return [
        {"tracker": name, "runs": where, "reason": _reason(message), "message": message}
        for (name, message), where in runs.items()
    ]


def _reason(message: str) -> str:
    """A traceback's is what follows its last frame."""
    lines = message.splitlines()
    frames = [index for index, line in enumerate(lines) if line.startswith('  File "')]
    after = lines[frames[-1] :] if frames else lines
    return next((line for line in after if line[:1].strip()), lines[0] if lines else "")


def _machine(made: Provenance) -> str:
    return f"{made.device} ({made.hardware}), {counted(made.threads or 1, 'thread')}"


def _pairs(values: dict[str, str], between: str = " ") -> str:
    return ", ".join(f"{name}{between}{value}" for name, value in values.items())


def _tally(texts: Iterable[str]) -> str:
    counts = Counter(texts)
    if len(counts) == 1:
        return next(iter(counts))
    return "\n".join(f"{counted(count, 'run')}: {text}" for text, count in counts.most_common())
