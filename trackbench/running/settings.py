"""What a `run` command is asked to do."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import Annotated, Any

from trackbench.arguments import Count, Limit, Positive, Seed, between, checked
from trackbench.errors import UsageError
from trackbench.loading.specs import Device, Spec
from trackbench.protocols import DEFAULT, Protocol, protocol_named
from trackbench.running.sending import Entrant
from trackbench.running.workers.job import TrackerSetup

MOST_VARIANTS = 1000


@dataclass(frozen=True)
class RunSettings:
    protocol: str = DEFAULT.name
    fps: Positive | None = None
    seed: Seed = 0
    repeats: Annotated[int, between(1, 1000)] = 1
    device: Device = "auto"
    jobs: Count | None = None
    threads: Count = 1
    timeout: Limit = TrackerSetup.timeout
    memory_limit: Limit | None = None
    cluster: str | None = None
    overwrite: bool = False
    debug: bool = False

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "RunSettings":
        """From a user's options, which are checked."""
        return checked(cls)(**settings)

    def __post_init__(self) -> None:
        if self.debug and self.cluster:
            raise UsageError("--debug runs in this process, so it cannot go with --cluster.")
        self.chosen_protocol()

    def chosen_protocol(self) -> Protocol:
        return protocol_named(self.protocol, fps=self.fps)


def named_trackers(
    trackers: Iterable[object], names: list[str], grid: Iterable[str] = ()
) -> dict[str, Entrant]:
    """Each tracker under the name that its results take, once for each point of the grid."""
    entrants = [Entrant.of(tracker) for tracker in trackers]
    if not entrants:
        raise UsageError("Name at least one tracker.")
    if names and len(names) != len(entrants):
        raise UsageError("Give one --name for each --tracker, in the same order.")
    if len(set(names)) < len(names) or not all(name.strip() for name in names):
        raise UsageError("Each --name must be different, and none empty.")
    points = _points(grid)
    named: dict[str, Entrant] = {}
    for name, entrant in zip(names or [""] * len(entrants), entrants, strict=True):
        base = Spec.parse(entrant.spec)
        if both := base.settings.keys() & points[0].keys():
            raise UsageError(f"{base} sets {min(both)}, and so does --grid. Keep one of them.")
        for point in points:
            spec = str(Spec(base.name, {**base.settings, **point}))
            variant = replace(entrant, spec=spec, is_grid_point=bool(point))
            stored_as = str(Spec(name, point)) if name else variant.spec
            if named.setdefault(stored_as, variant) != variant:
                raise UsageError(f"Two trackers are called {stored_as}. Give each a name.")
    return named


def _points(grid: Iterable[str]) -> list[dict[str, str]]:
    axes: dict[str, list[str]] = {}
    for text in grid:
        option, _, listing = text.partition("=")
        option = option.strip().replace("-", "_")
        values = [value.strip() for value in listing.split(",")]
        if not option.isidentifier() or not all(values) or "=" in listing:
            raise UsageError(f"--grid takes one OPTION=A,B,... and may be repeated, not {text!r}.")
        if option in axes:
            raise UsageError(f"--grid names {option} twice. Give all its values at once.")
        axes[option] = list(dict.fromkeys(values))
    if (count := prod(map(len, axes.values()))) > MOST_VARIANTS:
        raise UsageError(f"The grid has {count:,} points, and the limit is {MOST_VARIANTS:,}.")
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
