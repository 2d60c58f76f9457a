"""Two jobs against one job pinned to one core, over the whole `trackbench run` command."""

import click
from measuring import measure_run

SEQUENCES = ("Basketball", "Bolt", "Car4", "David", "Girl", "Subway", "Surfer", "Walking2")


@click.command(help=__doc__)
@click.option("--data", required=True, help="A data root with OTB's frames.")
@click.option("--tracker", default="csrt", show_default=True)
def main(data: str, tracker: str) -> None:
    options = ("--data", data, *(word for name in SEQUENCES for word in ("--sequence", name)))
    one = measure_run(tracker, "otb100", *options, "--jobs", 1, one_core=True).seconds
    two = measure_run(tracker, "otb100", *options, "--jobs", 2).seconds
    print(f"one job {one:.1f} s, two jobs {two:.1f} s: {one / two:.2f} times as fast")


if __name__ == "__main__":
    main()
