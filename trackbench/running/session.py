"""One `run` command: plan the jobs, execute them, and store each result as it comes."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from rich.progress import TaskID

from trackbench.errors import TrackbenchError, UsageError
from trackbench.geometry import shifted
from trackbench.io.files import digest, write_text
from trackbench.loading.specs import Spec
from trackbench.messages import console, counted, note, progress_bars
from trackbench.protocols import DEFAULT, Protocol, protocol_named
from trackbench.results.format import now
from trackbench.results.run import Failure, Record, Run
from trackbench.results.store import DatasetResults
from trackbench.running.job import Job, TrackerSetup
from trackbench.running.local import Executor, LocalExecutor, Outcomes
from trackbench.running.plan import TrackerPlan, survey
from trackbench.running.supervisor import Description, Guards, Outcome


@dataclass(frozen=True)
class RunSettings:
    protocol: str = DEFAULT.name
    fps: float | None = None
    seed: int = 0
    repeats: int = 1
    device: str = "auto"
    jobs: int | None = None
    threads: int = 1
    timeout: float = Guards.timeout
    memory_limit: float | None = None
    cluster: str | None = None
    overwrite: bool = False

    def __post_init__(self) -> None:
        if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", self.device):
            raise UsageError(f"The device must be auto, cpu, cuda or cuda:N, not {self.device!r}.")
        for name in ("repeats", "jobs", "threads", "timeout", "memory_limit"):
            if getattr(self, name) is not None and not getattr(self, name) > 0:
                raise UsageError(f"{name} must be above 0.")
        if not 0 <= self.seed <= 2**30:
            raise UsageError(f"The seed must be from 0 to {2**30}.")


@dataclass
class RunSummary:
    sequences: list[str]
    """Those that could be run."""
    problems: list[str] = field(default_factory=list)
    """A message for each run that failed or could not be made."""


def named_trackers(specs: list[str], names: list[str]) -> dict[str, str]:
    """Each tracker's spec under the name that its results take."""
    if names and len(names) != len(specs):
        raise UsageError("Give one --name for each --tracker, in the same order.")
    if len(set(names)) < len(names) or not all(name.strip() for name in names):
        raise UsageError("Each --name must be different, and none empty.")
    canonical = [str(Spec.parse(spec)) for spec in specs]
    return dict(zip(names or canonical, canonical, strict=True))


def run_trackers(
    results: DatasetResults, trackers: dict[str, str], sequences: list[str], settings: RunSettings
) -> RunSummary:
    protocol = protocol_named(settings.protocol, fps=settings.fps)
    if results.dataset.rules.withheld and protocol.needs_truth:
        raise UsageError(
            f"{results.dataset.name} has only first boxes, too few for {protocol.name}."
        )
    targets, faults = survey(results.dataset, sequences, protocol)
    summary = RunSummary([target.name for target in targets], faults)
    with closing(_executor(settings, protocol)) as executor:
        plans, descriptions = [], {}
        for name, spec in trackers.items():
            setup = TrackerSetup(
                name, spec, settings.seed, settings.device, settings.threads, str(Path.cwd())
            )
            descriptions[name] = executor.describe(setup)
            made = descriptions[name].provenance
            once = "; deterministic, so it runs once" * (
                made.deterministic and settings.repeats > 1
            )
            note(f"{name} runs on {made.device} ({made.hardware}){once}.")
            plans.append(
                TrackerPlan.make(results, setup, made, targets, protocol, settings.repeats)
            )
        with results.writing(trackers), _making_way(plans, settings.overwrite):
            jobs = [job for plan in plans for job in plan.unfinished()]
            with closing(_with_progress(executor, jobs)) as outcomes:
                for job, outcome in outcomes:
                    problem = _store(results, job, outcome, descriptions[job.tracker.name])
                    summary.problems += [problem] if problem else []
    return summary


def _executor(settings: RunSettings, protocol: Protocol) -> Executor:
    guards = Guards(settings.timeout, settings.memory_limit)
    if settings.cluster is None:
        # Jobs side by side slow each other, which a timed protocol would score.
        return LocalExecutor(settings.jobs or (1 if protocol.is_timed else None), guards)
    from trackbench.running.cluster import ClusterExecutor  # an optional extra

    return ClusterExecutor(settings.cluster, guards)


@contextmanager
def _making_way(plans: list[TrackerPlan], overwrite: bool) -> Iterator[None]:
    """Refuse stale results, or remove those asked for. An interrupted overwrite removes no more."""
    markers = [plan.results.tracker_folder(plan.setup.name) / ".overwriting" for plan in plans]
    for plan, marker in zip(plans, markers, strict=True):
        asked = digest(repr((plan.provenance, [job.key for job in plan.jobs])).encode())
        if not overwrite:
            plan.refuse_if_stale()
        elif not (marker.is_file() and marker.read_text() == asked):
            plan.remove_stored()
            write_text(marker, asked)
    yield
    for marker in markers:
        marker.unlink(missing_ok=True)


def _with_progress(executor: Executor, jobs: list[Job]) -> Outcomes:
    if not jobs:
        return
    with progress_bars() as bars:
        overall = bars.add_task(counted(len(jobs), "run"), total=sum(job.length for job in jobs))
        tasks: dict[Job, TaskID] = {}
        shown: dict[Job, int] = {}

        def advance(job: Job, frames: int) -> None:
            if job not in tasks:
                tasks[job] = bars.add_task(f"  {job.tracker.name}: {job.key}", total=job.length)
            bars.advance(overall, frames - shown.get(job, 0))
            bars.update(tasks[job], completed=frames)
            shown[job] = frames

        with closing(executor.run(jobs, advance)) as outcomes:
            for count, (job, outcome) in enumerate(outcomes, 1):
                advance(job, job.length)
                bars.remove_task(tasks.pop(job))
                del shown[job]
                yield job, outcome
                ending = "failed" if outcome.error or outcome.no_data else "done"
                if ending == "failed" or not console.is_terminal:
                    note(f"[{count}/{len(jobs)}] {job.tracker.name}: {job.key} {ending}")


def _store(
    results: DatasetResults, job: Job, outcome: Outcome, description: Description
) -> str | None:
    """Store the outcome, and say what went wrong if anything did."""
    heading = f"{job.tracker.name} on {job.key}"
    if outcome.no_data:
        return f"{heading} was not run. {outcome.no_data}"
    provenance = outcome.provenance or description.provenance
    if changes := provenance.changes_from(description.provenance):
        raise TrackbenchError(
            f"Stopped at {heading}, whose worker has another version of the tracker than the "
            f"command began with: {'; '.join(changes)}. The runs stored so far are of the first."
        )
    dataset = results.dataset
    # A fault after the last frame still belongs to the run.
    rows = outcome.rows[: job.length - 1] if outcome.error else outcome.rows
    states, boxes, times, confidences = rows[:, 0], rows[:, 1:5], rows[:, 5], rows[:, 6]
    failure = Failure(job.frame_number(len(rows)), outcome.error) if outcome.error else None
    record = Record(
        job.tracker.name,
        job.key,
        job.start.frame,
        job.truth_digest,
        provenance,
        now(),
        failure,
        seed=job.seed,
        conditions=job.protocol.conditions(provenance.hardware, provenance.threads),
        seconds=float(np.nansum(times)),
        frame_size=outcome.frame_size,
        trained_on_sequence=dataset.is_among(job.key.sequence, description.trained_on),
    )
    results.write(
        Run(record, shifted(boxes, job.origin), states.astype(np.int8), times, confidences)
    )
    return f"{heading} failed at frame {failure.frame}:\n{failure.message}" if failure else None
