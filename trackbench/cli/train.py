"""`trackbench train NAME`: each trainable tracker supplies its own command by entry point."""

from importlib.metadata import entry_points

import click

from trackbench.cli.group import Commands
from trackbench.errors import TrackbenchError

_GROUP = "trackbench.trainers"


class _Trainers(Commands):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(entry_points(group=_GROUP).names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for point in entry_points(group=_GROUP, name=cmd_name):
            try:
                command: click.Command = point.load()
            except Exception as error:
                raise TrackbenchError(
                    f"The trainer {cmd_name} failed to import: {error!r}"
                ) from error
            return command
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        # Listing them must import none, since each brings its own framework.
        with formatter.section("Commands"):
            formatter.write_dl([(name, f"Train {name}.") for name in self.list_commands(ctx)])


@click.group(cls=_Trainers)
def train() -> None:
    """Train a tracker's weights."""
