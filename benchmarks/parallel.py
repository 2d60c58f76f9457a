"""Two jobs against one job pinned to one core, over the whole `trackbench run` command."""

from functools import partial

import click
from measuring import measure_run

SEQUENCES = ("Basketball", "Bolt", "Car4", "David", "Girl", "Subway", "Surfer", "Walking2")


@click.command(help=__doc__)
@click.option("--data", required=True, help="A data root with OTB's frames.")
@click.option("--tracker", default="csrt", show_default=True)
@click.option("--rounds", default=2, show_default=True, help="The best of these counts.")
def main(data: str, tracker: str, rounds: int) -> None:
    options = ("--data", data, *(word for name in SEQUENCES for word in ("--sequence", name)))
    run = partial(measure_run, tracker, "otb100", *options, "--jobs")
    # In turns, since a machine's speed drifts.
    turns = [(run(1, one_core=True).seconds, run(2).seconds) for _ in range(rounds)]
    one, two = map(min, zip(*turns, strict=True))
    print(f"one job {one:.1f} s, two jobs {two:.1f} s: {one / two:.2f} times as fast")


if __name__ == "__main__":
    main()
