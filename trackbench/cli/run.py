"""The commands that run, stress, tune and train trackers."""

from importlib.metadata import entry_points
from typing import Any

import click

from trackbench.cli import options
from trackbench.cli.group import Commands
from trackbench.errors import TrackbenchError

_TRAINERS = "trackbench.trainers"


@click.command()
@options.together(options.specs, options.required_datasets, options.sequences, options.names)
@click.option(
    "--grid",
    multiple=True,
    metavar="OPTION=A,B",
    help="Run each tracker with each of these values. Repeat it for every combination.",
)
@options.together(options.data, options.results, options.run_settings, options.scores)
@click.option(
    "--debug", is_flag=True, help="Run in this process, unguarded, so that breakpoint() works."
)
def run(by: str | None, form: str, **chosen: Any) -> None:
    """Track, store the boxes, and print the scores.

    The same command again finishes what is missing or failed, and repeats nothing else.
    """
    from trackbench.cli.printing import fail_on, print_scores
    from trackbench.tasks.run import benchmark

    with benchmark(**chosen) as done:
        print_scores(done.evaluations, by, form)
    fail_on(done.faults + done.failures, done.verdicts)


@click.command()
@options.together(options.specs, options.dataset, options.sequences)
@click.option(
    "--attribute",
    "attributes",
    multiple=True,
    metavar="NAME",
    help="Only this stress, such as occlusion, or occlusion-3 for one level. Repeatable.",
)
@click.option("--frames", default=100, show_default=True, help="In each clip. 0 takes them all.")
@options.names
@options.together(options.data, options.results, options.run_settings, options.table_format)
def stress(form: str, **chosen: Any) -> None:
    """Track short clips with one thing changed at a time, and print what each change costs.

    The stresses are motion_change, camera_motion, illum_change, occlusion and size_change, each
    at three levels. The other commands take the stored runs as --dataset NAME@stress.
    """
    from trackbench.cli.printing import fail_on, print_as
    from trackbench.tasks.stress import run_stresses

    findings, failures, faults = run_stresses(**chosen)
    print_as(form, *findings)
    fail_on(faults + failures)


@click.command()
@click.option("--tracker", "spec", required=True, metavar="SPEC", help=options.SPEC_HELP)
@options.together(options.dataset, options.sequences)
@click.option(
    "--search",
    "searches",
    multiple=True,
    metavar="OPTION[=LOW:HIGH|=A,B]",
    help="An option to search. Repeatable. [default: those with a declared range, or else all that "
    "the spec leaves free]",
)
@click.option("--trials", type=click.IntRange(1), default=30, show_default=True)
@click.option(
    "--holdout",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.5,
    show_default=True,
    help="The share of the videos that is kept for the test.",
)
@click.option("--test-dataset", metavar="NAME", help="Tune on all of --dataset, and test on this.")
@options.together(options.data, options.results, options.run_settings)
def tune(**choices: Any) -> None:
    """Search a tracker's options, and measure the gain on other sequences."""
    from trackbench.cli.printing import print_comparisons
    from trackbench.tasks.tune import tune

    spec, comparison = tune(**choices)
    if comparison is None:
        click.echo("No trial beat the untuned options, so the held-out sequences were not run.")
    else:
        click.echo("On the held-out sequences, which the search never saw:")
        print_comparisons([comparison], "table")
    click.echo(f"Best spec: {spec}")


class _Trainers(Commands):
    """Each trainable tracker supplies its own command by entry point."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(entry_points(group=_TRAINERS).names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for point in entry_points(group=_TRAINERS, name=cmd_name):
            with TrackbenchError.instead_of(Exception, f"The trainer {cmd_name} failed to import"):
                command: click.Command = point.load()
            return command
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        # Listing them must import none, since each brings its own framework.
        with formatter.section("Commands"):
            formatter.write_dl([(name, f"Train {name}.") for name in self.list_commands(ctx)])


@click.group(cls=_Trainers)
def train() -> None:
    """Train a tracker's weights."""
