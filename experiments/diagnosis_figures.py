"""The example of `stress` in docs/diagnosis.md, on six OTB sequences, and its pictures.

python experiments/diagnosis_figures.py DATA RESULTS NANOTRACK_WEIGHTS
"""

import shutil
import sys
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

import trackbench
from trackbench.datasets.stress import stresses
from trackbench.reporting.render.figures.style import drawing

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
        row[0].set_ylabel((stresses()[attribute].title or attribute).capitalize())
    figure.savefig(DOCS / "stresses.jpg", dpi=110)


def main(data: str, results: str, weights: str) -> None:
    where = {"sequences": SEQUENCES, "data": data, "results": results}
    trackers = ["kcf", f"nano,weights={weights}"]
    changes = trackbench.stress(trackers, "otb100", names=["KCF", "NanoTrack"], **where)
    print(changes.round(3).to_string(index=False))
    shutil.copyfile(changes.attrs["figures"][0], DOCS / "stress.png")
    with drawing():
        draw_stresses()


if __name__ == "__main__":
    main(*sys.argv[1:])
