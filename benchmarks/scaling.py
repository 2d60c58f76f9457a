"""Time and memory of `trackbench run` as the number of sequences grows to 2,800."""

import tempfile
from pathlib import Path

import click
import cv2
import numpy as np
from measuring import IDLE, measure_run


@click.command(help=__doc__)
@click.option("--frames", default=20, show_default=True, help="In each sequence.")
def main(frames: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        original, dataset = Path(scratch, "original"), Path(scratch, "many")
        original.mkdir()
        dataset.mkdir()
        (original / "groundtruth.txt").write_text("4,4,10,10\n" * frames)
        for number in range(frames):
            cv2.imwrite(str(original / f"{number}.jpg"), np.zeros((48, 64, 3), np.uint8))
        made, first = 0, None
        print("sequences  seconds  ms each  against the first  peak MB")
        for count in (350, 700, 1400, 2800):
            for number in range(made, count):
                (dataset / f"s{number}").symlink_to(original)
            made = count
            seconds, _, peak = measure_run(IDLE, dataset)
            each = 1000 * seconds / count
            first = first or each
            print(f"{count:9}{seconds:9.1f}{each:9.2f}{each / first:19.2f}{peak:9.0f}")


if __name__ == "__main__":
    main()
