"""The command line. Each command parses, calls and prints, and imports only what it needs."""

import click

from trackbench.cli import (
    check,
    diagnosis,
    exchange,
    label,
    listing,
    run,
    score,
    show,
    table,
    track,
    train,
)
from trackbench.cli.group import Commands


@click.group(
    cls=Commands,
    commands=[
        run.run,
        score.score,
        score.compare,
        table.table,
        diagnosis.why,
        diagnosis.stress,
        show.plot,
        show.report,
        show.show,
        exchange.import_,
        exchange.export,
        exchange.fetch,
        label.label,
        check.check,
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
