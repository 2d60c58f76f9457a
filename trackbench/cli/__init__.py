"""The command line. Each command parses, calls and prints, and imports only what it needs."""

import click

from trackbench.cli import data, exchange, listing, run, score, show, track
from trackbench.cli.group import Commands


@click.group(
    cls=Commands,
    commands=[
        run.run,
        score.score,
        score.compare,
        score.table,
        score.why,
        run.stress,
        show.plot,
        show.report,
        show.show,
        exchange.import_,
        exchange.export,
        data.fetch,
        data.label,
        data.check,
        track.track,
        run.tune,
        run.train,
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
