"""The tables and the stress figures of docs/diagnosis.md, on six OTB sequences.

python experiments/diagnosis_figures.py DATA RESULTS [NAME=SPEC ...]

It runs the trackers that are named, and then rewrites the page from all that RESULTS holds.
"""

import re
import sys
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

import trackbench
from trackbench.datasets.stress.registry import stresses
from trackbench.evaluation.diagnosis import Diagnosis
from trackbench.evaluation.finding import Query, find_one_evaluation
from trackbench.evaluation.sensitivity import Sensitivity
from trackbench.reporting.markup import as_markdown
from trackbench.reporting.stress import stress_figure, stress_table, weakness
from trackbench.reporting.style import drawing, save, styles_for
from trackbench.reporting.why import parts_table

SEQUENCES = ("Bolt", "CarScale", "Crossing", "David", "Dog", "Subway")
DOCS = Path(__file__).resolve().parents[1] / "docs"


def draw_stresses() -> None:
    """A row for each stress, on a sequence that is ours to print."""
    dataset = trackbench.load_dataset("demo@stress")
    figure = Figure((8, 6.2), layout="constrained")
    for row, attribute in zip(figure.subplots(len(stresses()), 5), stresses(), strict=False):
        sequence = dataset.load(f"swerve@{attribute}-3")
        for axes, share in zip(row, (0, 0.2, 0.38, 0.6, 0.76), strict=True):
            index = round(share * len(sequence))
            x, y, w, h = sequence.boxes[index]
            axes.imshow(sequence.read_frame(index))
            dashes = "-" if sequence.annotated[index] else ":"
            axes.add_patch(Rectangle((x - 0.5, y - 0.5), w, h, fill=False, ec="lime", ls=dashes))
            axes.set(xticks=[], yticks=[])
        row[0].set_ylabel(attribute)
    figure.savefig(DOCS / "stresses.jpg", dpi=110)


def main(data: str, results: str, *trackers: str) -> None:
    for name, _, spec in (tracker.partition("=") for tracker in trackers):
        for command in (trackbench.run, trackbench.stress):
            command(spec, "otb100", sequences=SEQUENCES, names=name, data=data, results=results)
    plain, stressed = (
        find_one_evaluation(Query((name,), data=data, results=results))
        for name in ("otb100", "otb100@stress")
    )
    sensitivity = Sensitivity.of(stressed)
    assert sensitivity
    with drawing():
        styles = styles_for(Path(results), sensitivity.scores)
        save(stress_figure(sensitivity, styles), DOCS / "stress.png")
        draw_stresses()
    parts, changes = parts_table(Diagnosis(plain)), stress_table(sensitivity)
    parts.notes, changes.notes = [], [weakness(sensitivity, name) for name in sensitivity.scores]
    page = DOCS / "diagnosis.md"
    before, _, after = re.split(
        r"(?<=<!-- measured -->\n)(.*)(?=<!-- end -->)", page.read_text(), flags=re.S
    )
    page.write_text(f"{before}{as_markdown(parts)}\n{as_markdown(changes)}{after}")


if __name__ == "__main__":
    main(*sys.argv[1:])
