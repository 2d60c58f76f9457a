"""One `run` command: plan the jobs, execute them, and store each result as it comes."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cache, cached_property

from rich.progress import TaskID

from trackbench.errors import UsageError
from trackbench.messages import console, counted, note, progress_bars
from trackbench.results.run import Provenance
from trackbench.results.store import DatasetResults
from trackbench.running.executors.local import DebugExecutor, Executor, LocalExecutor, Outcomes
from trackbench.running.plan import TrackerPlan
from trackbench.running.sending import Entrant
from trackbench.running.settings import RunSettings
from trackbench.running.staleness.versions import Version
from trackbench.running.targets import Targets
from trackbench.running.workers.job import CannotStartError, Job, Outcome, TrackerSetup


@dataclass
class RunSummary:
    sequences: list[str]
    """Those that could be run."""
    failures: list[str] = field(default_factory=list)
    """A message for each run that a tracker failed."""
    faults: list[str] = field(default_factory=list)
    """A message for each sequence that could not be run, through no fault of a tracker's."""


class Session:
    """One version of each tracker, for any number of datasets."""

    def __init__(self, trackers: Mapping[str, Entrant], settings: RunSettings) -> None:
        self._trackers = trackers
        self._settings = settings
        self.protocol = settings.chosen_protocol()
        self.executor = self._executor()
        self.plans: list[TrackerPlan] = []
        self.refused: dict[str, str] = {}
        """Each point of a grid that could not be built, with the reason."""
        self._note_once = cache(note)

    def run(
        self, results: DatasetResults, sequences: list[str], *, needs_speed: bool = False
    ) -> RunSummary:
        """Run and store what is missing. `needs_speed` also redoes what a busy machine timed."""
        dataset = results.dataset
        if dataset.rules.withheld and self.protocol.needs_truth:
            raise UsageError(
                f"{dataset.name} has only first boxes, too few for {self.protocol.name}."
            )
        for remark in dataset.remarks():
            note(remark)
        targets = Targets(dataset, sequences, self.protocol)
        summary = RunSummary([target.name for target in targets.asked], faults=targets.faults)
        versions, settings = self.versions, self._settings
        for version in versions:
            results.refuse_foreign_folder(version.setup.name)
        with results.writing(version.setup.name for version in versions):
            plans = {v.setup.name: TrackerPlan(results, v, targets, settings) for v in versions}
            self.plans += plans.values()
            jobs = [job for plan in plans.values() for job in plan.unfinished()]
            refused = targets.inspect(dict.fromkeys(job.key.sequence for job in jobs))
            jobs = [job for job in jobs if job.key.sequence not in refused]
            with closing(self._outcomes(jobs)) as outcomes:
                for job, outcome in outcomes:
                    self._store(plans[job.tracker.name], job, outcome, summary)
            for plan in plans.values() if needs_speed else ():
                for job in plan.disturbed():
                    note(f"{job.tracker.name}: timing {job.key} again, since the machine was busy.")
                    outcome = self.executor.run_alone(job)
                    if not (outcome.error or outcome.no_data):
                        plan.store(job, outcome)
        return summary

    @cached_property
    def versions(self) -> list[Version]:
        """Of the trackers that can be built."""
        settings = self._settings
        how = settings.seed, settings.device, None if settings.debug else settings.threads
        versions: list[Version] = []
        # The last to be built leaves its process to the first jobs.
        for name, entrant in reversed(list(self._trackers.items())):
            setup = TrackerSetup(name, entrant, *how, settings.timeout, settings.memory_limit)
            try:
                versions.insert(0, Version(setup, self.executor.describe(setup), self.executor))
            except (UsageError, CannotStartError) as error:
                self.refused[name] = f"{name} was not run. {error}"
                if not entrant.is_grid_point or len(self.refused) == len(self._trackers):
                    raise
        for version in versions:
            name, made = version.setup.name, version.provenance
            runs_once = made.deterministic and settings.repeats > 1
            once = "; deterministic, so it runs once" if runs_once else ""
            note(f"{name} runs on {made.device} ({made.hardware}){once}.")
            self._tell_of_cpu(name, made)
            if version.description.convention:
                note(f"{name} uses {version.description.convention}.")
        return versions

    def _tell_of_cpu(self, name: str, made: Provenance) -> None:
        if made.cuda_on_cpu:
            self._note_once(f"{name} asks for CUDA, and trackbench has redirected it to the CPU.")

    def _executor(self) -> Executor:
        settings = self._settings
        if settings.debug:
            return DebugExecutor()
        if settings.cluster is None:
            # Jobs side by side slow each other, which a timed protocol would score.
            return LocalExecutor(settings.jobs or (1 if self.protocol.is_timed else None))
        from trackbench.running.executors.cluster import ClusterExecutor  # an optional extra

        return ClusterExecutor(settings.cluster)

    def _outcomes(self, jobs: list[Job]) -> Outcomes:
        """Run the jobs, and show their progress."""
        if not jobs:
            return
        bars = progress_bars()
        overall = bars.add_task(counted(len(jobs), "run"), total=sum(job.length for job in jobs))
        shown: dict[Job, tuple[TaskID, int]] = {}

        def advance(job: Job, frames: int) -> None:
            if job not in shown:
                shown[job] = bars.add_task(f"  {job.tracker.name}: {job.key}", total=job.length), 0
            task, before = shown[job]
            bars.advance(overall, frames - before)
            bars.update(task, completed=frames)
            shown[job] = task, frames

        drawing = nullcontext() if self._settings.debug else bars  # it would cover the prompt
        with drawing, closing(self.executor.run(jobs, advance)) as outcomes:
            for count, (job, outcome) in enumerate(outcomes, 1):
                advance(job, job.length)
                bars.remove_task(shown.pop(job)[0])
                yield job, outcome
                ending = "not run" if outcome.no_data else "failed" if outcome.error else "done"
                if ending != "done" or not console.is_terminal:
                    note(f"[{count}/{len(jobs)}] {job.tracker.name}: {job.key} {ending}")

    def _store(self, plan: TrackerPlan, job: Job, outcome: Outcome, summary: RunSummary) -> None:
        if outcome.no_data:
            plan.forget_failure(job.key)
            fault = f"{job.key.sequence} was not run, which counts against no tracker. "
            summary.faults = list(dict.fromkeys([*summary.faults, fault + outcome.no_data]))
            return
        record = plan.store(job, outcome)
        self._tell_of_cpu(job.tracker.name, record.provenance)
        if record.failure:
            heading = f"{job.tracker.name} on {job.key} failed at frame {record.failure.frame}"
            summary.failures.append(f"{heading}:\n{record.failure.message}")


@contextmanager
def session(trackers: Mapping[str, Entrant], settings: RunSettings) -> Iterator[Session]:
    running = Session(trackers, settings)
    try:
        with closing(running.executor):
            yield running
    except KeyboardInterrupt:
        note("Stopped. Finished runs are stored, and the same command does the rest.")
        raise
    for plan in running.plans:
        plan.finish()
