"""`trackbench list`."""

import inspect
from pathlib import Path

import click

from trackbench.cli import options
from trackbench.errors import TrackbenchError


@click.command("list")
@click.argument("tracker", required=False)
@options.together(options.data, options.results)
def list_(tracker: str | None, data: Path | None, results: Path | None) -> None:
    """List the trackers with their options, the datasets and the protocols; or one TRACKER."""
    from trackbench.loading.registry import installed_trackers
    from trackbench.protocols import PROTOCOLS

    page = click.HelpFormatter(max_width=120)
    if tracker:
        _write_tracker(page, tracker)
        click.echo(page.getvalue(), nl=False)
        return
    with page.section("Trackers"):
        for name in installed_trackers():
            try:
                _write_tracker(page, name)
            except TrackbenchError as error:
                page.write_text(f"{name}: not usable. {str(error).splitlines()[-1]}")
    with page.section("Datasets"):
        page.write_dl(_datasets(data, results))
    with page.section("Protocols"):
        page.write_dl([(name, protocol.title) for name, protocol in PROTOCOLS.items()])
    click.echo(page.getvalue(), nl=False)


def _write_tracker(page: click.HelpFormatter, name: str) -> None:
    from trackbench.loading.registry import Factory
    from trackbench.loading.specs import Spec, format_value

    factory = Factory(Spec.parse(name))
    summary = inspect.cleandoc(factory.signature.doc or "").partition("\n")[0]
    page.write_text(f"{name}: {summary}" if summary else name)
    rows = [("preset", "|".join(presets))] if (presets := factory.signature.presets) else []
    for key, option in factory.declared.items():
        default = "" if option.default is ... else f"={format_value(option.default)}"
        rows.append((key + default, f"{option.help} ({option.kind_name})".strip()))
    if rows:
        with page.indentation(), page.indentation():
            page.write_dl(rows)


def _datasets(data: Path | None, results: Path | None) -> list[tuple[str, str]]:
    from trackbench.datasets import readers
    from trackbench.results.store import Results

    rows = []
    for name in readers():
        try:
            dataset = Results(results).dataset(name, data).dataset
            held = f"{dataset.coverage(len(dataset))} here" if len(dataset) else "not here"
            rows.append((name, f"{dataset.title or name}: {held}"))
        except TrackbenchError as error:
            rows.append((name, f"not usable. {error}"))
    return rows
