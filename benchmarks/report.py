"""Time and size of the report for ten trackers on all of OTB100, with frames for every target.

Published trackers are copied to make up ten. A target whose frames are not at hand is given those
of Board, so that the report does the work of a complete copy.
"""

import shutil
import tempfile
from itertools import cycle
from pathlib import Path

import click
from measuring import TRACKBENCH, measure

from trackbench import load_dataset
from trackbench.datasets.benchmarks.otb import targets

TRACKERS = 10


def complete_copy(annotations: Path, frames: Path, root: Path) -> None:
    shutil.copytree(annotations / "otb100", root / "otb100", copy_function=shutil.copyfile)
    stand_ins = load_dataset("otb100", frames)["Board"].frames.paths
    for target in targets().values():
        images, real = (top / "otb100" / target.folder / "img" for top in (root, frames))
        images.parent.chmod(0o755)
        if real.is_dir() and not images.exists():
            images.symlink_to(real.resolve())
        elif not images.exists():
            images.mkdir()
            for number, image in zip(range(target.first, target.last + 1), cycle(stand_ins)):
                (images / f"{number:04d}.jpg").symlink_to(image)


@click.command(help=__doc__)
@click.argument("published", type=click.Path(exists=True))
@click.option("--annotations", type=Path, required=True, help="A root with all the ground truth.")
@click.option("--data", type=Path, required=True, help="A data root with some of the frames.")
def main(published: str, annotations: Path, data: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root, results = Path(scratch, "data"), Path(scratch, "results")
        complete_copy(annotations, data, root)
        where = ("--dataset", "otb100", "--data", root, "--results", results)
        measure(*TRACKBENCH, "import", published, *where)
        for folder in results.glob("otb100/*/tre"):
            shutil.rmtree(folder)
        imported = [path for path in (results / "otb100").iterdir() if path.is_dir()]
        for number, folder in zip(range(len(imported), TRACKERS), cycle(imported)):
            shutil.copytree(folder, f"{folder}-copy{number}")
        taken = measure(*TRACKBENCH, "report", *where)
        size = (results / "report.html").stat().st_size / 1e6
        print(f"{taken.seconds:.1f} s ({taken.cpu_seconds:.1f} s of CPU), {size:.1f} MB")


if __name__ == "__main__":
    main()
