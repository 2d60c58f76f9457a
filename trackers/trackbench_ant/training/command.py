"""`trackbench train ant`."""

from collections import defaultdict
from dataclasses import asdict, replace
from pathlib import Path
from statistics import fmean

import click
from rich.console import Console
from rich.progress import Progress

from trackbench import TrackbenchError, UsageError
from trackbench_ant.network.files import SHIPPED, find_stem
from trackbench_ant.network.stem import load_stem
from trackbench_ant.network.weight_files import TrainingRecord, load_weights, serialise
from trackbench_ant.runtime.devices import Compute
from trackbench_ant.training.data import find_videos
from trackbench_ant.training.stages import RECIPES, Trainer

_FILE = click.Path(dir_okay=False, path_type=Path)
_LOSSES_SHOWN = 50


@click.command(context_settings={"show_default": True})
@click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    default="datasets",
    envvar="TRACKBENCH_DATA",
    help="A folder of labelled clips, or a data root with davis2016/, mot15/ or a VOT edition.",
)
@click.option("--start-from", metavar="default|paper|FILE", help="Fine-tune these weights.")
@click.option("--output", type=_FILE, default="ant.safetensors", help="The file to write.")
@click.option("--overwrite", is_flag=True, help="Replace that file if it exists.")
@click.option("--recipe", type=click.Choice(list(RECIPES)), default="default", help="How to train.")
@click.option("--whole", is_flag=True, help="Train all layers together, not in two stages.")
@click.option("--synthesis/--no-synthesis", default=None, help="Make up examples of attributes.")
@click.option("--iterations", type=click.IntRange(min=1), help="For each branch, and for stage 2.")
@click.option("--bfloat16", is_flag=True, help="Learn in bfloat16: faster on a CPU that has it.")
@click.option("--leave-out", multiple=True, help="A sequence not to train on, as vot2014/ball.")
@click.option("--stem", type=_FILE, help="ResNet-18 in safetensors format, in place of the hub's.")
@click.option("--device", default="auto", help="auto, cpu, mps, cuda or cuda:N.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="Seeds every draw.")
def train(
    data: Path,
    start_from: str | None,
    output: Path,
    overwrite: bool,
    recipe: str,
    whole: bool,
    synthesis: bool | None,
    iterations: int | None,
    bfloat16: bool,
    leave_out: tuple[str, ...],
    stem: Path | None,
    device: str,
    seed: int,
) -> None:
    """Train ANT's branches, heads and ensemble on your clips, or on DAVIS, MOT and VOT."""
    settings = replace(RECIPES[recipe], two_stage=not whole, bfloat16=bfloat16, seed=seed)
    start, earlier = None, None
    if start_from:
        shipped = SHIPPED / f"{start_from}.safetensors"
        start, earlier = load_weights(shipped if start_from in RECIPES else Path(start_from))
        settings = settings.for_fine_tuning()
    if synthesis is not None:
        settings = replace(settings, synthesise=synthesis)
    if iterations is not None:
        settings = replace(settings, iterations=dict.fromkeys(settings.iterations, iterations))
    if output.exists() and not overwrite:
        raise UsageError(f"{output} exists. Name another --output, or pass --overwrite.")
    compute = Compute.choose(device)
    videos = find_videos(data, leave_out)
    layers = load_stem(find_stem(stem), earlier.stem if earlier else None)
    names = [*(earlier.sequences if earlier else ()), *(video.name for video in videos)]
    record = TrainingRecord(layers.fingerprint, list(dict.fromkeys(names)), asdict(settings))

    console = Console(stderr=True, markup=False, highlight=False)
    losses: dict[str, list[float]] = defaultdict(list)
    draft = output.with_name(f".{output.name}.part")
    try:
        # Opened first, so that a bad path fails now and not after the training.
        output.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file, Progress(console=console) as progress:
            frames = sum(len(video.sequence) for video in videos)
            console.print(
                f"Training on {len(videos)} sequences ({frames} frames) on {compute.device}."
            )
            bar = progress.add_task("", total=sum(settings.iterations.values()))

            def report(stage: str, loss: float) -> None:
                losses[stage].append(loss)
                recent = fmean(losses[stage][-_LOSSES_SHOWN:])
                progress.update(bar, advance=1, description=f"{stage}, loss {recent:.3f}")

            trainer = Trainer(videos, layers, settings, compute, report, start)
            file.write(serialise(trainer.train(), record))
        draft.replace(output)
    except OSError as error:
        raise TrackbenchError(f"Cannot write {output}: {error.strerror}.") from error
    finally:
        if draft.exists():
            draft.unlink()
    for stage, values in losses.items():
        first, last = fmean(values[:_LOSSES_SHOWN]), fmean(values[-_LOSSES_SHOWN:])
        console.print(f"{stage}: loss {first:.3f} at the start, {last:.3f} at the end")
    click.echo(f"Wrote {output}. Track with --tracker ant,weights={output}")
