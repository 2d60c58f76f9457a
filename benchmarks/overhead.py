"""A tracker that does nothing, under trackbench and under got10k, against bare decoding.

Each is a whole process, on the same frames. trackbench's time includes storing and scoring.
"""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
from measuring import IDLE, Measured, measure, measure_run

from trackbench import load_dataset

DECODE = """
import sys, cv2, numpy
cv2.setNumThreads(1)
for line in open(sys.argv[1]):
    for path in line.rstrip("\\n").split("\\t"):
        image = cv2.imdecode(numpy.fromfile(path, numpy.uint8), cv2.IMREAD_COLOR)
        cv2.cvtColor(image, cv2.COLOR_BGR2RGB, dst=image)
"""
# got10k hands over a PIL image that is not decoded until the tracker looks at it.
GOT10K = """
import sys, numpy
from got10k.trackers import IdentityTracker
class Idle(IdentityTracker):
    def update(self, image):
        {look}
        return self.box
for line in open(sys.argv[1]):
    Idle().track(line.rstrip("\\n").split("\\t"), numpy.ones(4))
"""


@click.command(help=__doc__)
@click.option("--data", required=True, help="A data root with OTB's frames.")
@click.option("--rounds", default=3, show_default=True, help="The best of these counts.")
def main(data: str, rounds: int) -> None:
    lines = [list(map(str, each.frames.paths)) for each in load_dataset("otb100", data)]
    frames = sum(map(len, lines))
    with tempfile.TemporaryDirectory() as scratch:
        listing = Path(scratch, "frames.txt")
        listing.write_text("".join("\t".join(paths) + "\n" for paths in lines))
        for paths in lines:  # so that the first to be measured does not pay for the disk
            for path in paths:
                Path(path).read_bytes()

        def script(source: str) -> Measured:
            return measure(sys.executable, "-c", source, listing, one_core=True)

        own = partial(measure_run, IDLE, "otb100", "--data", data)
        cases: dict[str, Callable[[], Measured]] = {
            "bare decoding, one core": partial(script, DECODE),
            "trackbench, one core": partial(own, one_core=True),
            "trackbench, default jobs": own,
            "got10k, pixels decoded": partial(script, GOT10K.format(look="numpy.asarray(image)")),
            "got10k, colour frames never decoded": partial(script, GOT10K.format(look="pass")),
        }
        # In turns, since a machine's speed drifts.
        turns = [{name: case() for name, case in cases.items()} for _ in range(rounds)]
    measured = {name: min(turn[name] for turn in turns) for name in cases}
    bare = next(iter(measured.values())).seconds
    print(f"{frames:,} frames")
    for name, (seconds, cpu_seconds, _) in measured.items():
        print(
            f"{name:<36}{frames / seconds:6.0f} fps {bare / seconds:5.0%} {cpu_seconds:5.1f} CPU s"
        )


if __name__ == "__main__":
    main()
