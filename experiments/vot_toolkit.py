"""Score stored `multistart` runs with VOT's own toolkit, to set beside trackbench's scores.

    python experiments/vot_toolkit.py DATA/vot2022 results/vot2022/TRACKER LOW HIGH

LOW and HIGH are the EAO lengths that `trackbench score` names. The toolkit needs an environment
of its own: pip install vot-toolkit==0.9.0 attributee==0.1.9
"""

import json
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from vot.analysis import multistart
from vot.dataset.common import read_sequence
from vot.tracker import Results
from vot.workspace.storage import LocalStorage


def copy_in_vots_layout(stored: Path, folder: Path) -> None:
    for path in (stored / "multistart").glob("*.json"):
        record = json.loads(path.read_text())
        rows = path.with_suffix(".txt").read_text().splitlines()
        name = f"{record['sequence']}_{record['start']:08d}.txt"
        (folder / name).write_text("\n".join(["1", *rows[1:]]) + "\n")


def main(data: str, stored: str, low: str, high: str) -> None:
    folders = sorted(path.parent for path in Path(data).glob("*/sequence"))
    sequences = [read_sequence(str(folder)) for folder in folders]
    with tempfile.TemporaryDirectory() as scratch:
        copy_in_vots_layout(Path(stored), Path(scratch))
        results = Results(LocalStorage(scratch))
        experiment = SimpleNamespace(anchor="anchor", results=lambda tracker, sequence: results)

        def aggregated(whole, part):
            each = [part.subcompute(experiment, None, sequence, []) for sequence in sequences]
            return whole.aggregate(None, sequences, each)

        average = multistart.AverageAccuracyRobustness()
        accuracy, robustness, *_ = aggregated(average, average.analysis)
        expected = multistart.EAOCurve(high=int(high) + 1)
        (curve,) = aggregated(expected, expected.curves)
    eao = np.mean(curve[int(low) :])
    print(f"eao {eao:.6f}, accuracy {accuracy:.6f}, robustness {robustness:.6f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
