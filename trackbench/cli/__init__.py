"""The command line. Each command parses, calls and prints, and imports only what it needs."""

import signal
from typing import Any

import click

from trackbench.cli import exchange, listing, run, score, show, track, train
from trackbench.errors import TrackbenchError, UsageError


class _WrongCall(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        # A batch system's request to stop is handled like Ctrl-C.
        previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            return super().invoke(ctx)
        except UsageError as error:
            raise _WrongCall(str(error)) from error
        except TrackbenchError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(str(error)) from error
        finally:
            signal.signal(signal.SIGTERM, previous)


@click.group(
    cls=_Commands,
    commands=[
        run.run,
        score.score,
        score.compare,
        show.plot,
        show.report,
        show.show,
        exchange.import_,
        exchange.export,
        exchange.fetch,
        track.track,
        run.tune,
        train.train,
        listing.list_,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="trackbench")
def main() -> None:
    """Which single-object tracker is better on your data, by how much, and how surely.

    \b
    Start with: trackbench run --tracker dnf --tracker csrt --dataset demo
    """
