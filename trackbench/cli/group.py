"""What every command shares: errors without tracebacks, and no option dropped in silence."""

import copy
import signal
from typing import Any

import click

from trackbench.errors import TrackbenchError, UsageError


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None and not ctx.resilient_parsing:
            _refuse_repeats(command, rest)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        # A batch system's request to stop is handled like Ctrl-C.
        previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            return super().invoke(ctx)
        except UsageError as error:
            raise click.UsageError(str(error)) from error
        except BrokenPipeError:
            raise
        except (TrackbenchError, OSError) as error:
            raise click.ClickException(str(error)) from error
        finally:
            signal.signal(signal.SIGTERM, previous)


def _refuse_repeats(command: click.Command, args: list[str]) -> None:
    """Of an option that takes one value, click would keep the last."""
    context = click.Context(command, resilient_parsing=True, ignore_unknown_options=True)
    collecting = copy.copy(command)
    collecting.params = [copy.copy(parameter) for parameter in command.params]
    options = [each for each in collecting.params if isinstance(each, click.Option)]
    single = [option for option in options if not (option.multiple or option.is_flag)]
    for option in single:
        option.multiple = True
    given = collecting.make_parser(context).parse_args(list(args))[0]
    for option in single:
        if len(values := dict.fromkeys(map(str, given.get(str(option.name), ())))) > 1:
            raise UsageError(
                f"{option.opts[0]} takes one value, and was given {' and '.join(values)}. "
                "Use a command for each."
            )
