"""Any tracker under our contract: another toolkit's, a plain class, or one in another Python."""

from pathlib import Path
from typing import Any, cast

import cv2

from trackbench.loading.portable.apis import Data
from trackbench.loading.portable.host import Host
from trackbench.loading.remote import RemoteHost
from trackbench.tracker import Box, Estimate, Frame, Tracker


class Adapter(Tracker):
    """Gives a hosted tracker the colour order and the pixel origin that it expects."""

    def __init__(
        self,
        host: Host | RemoteHost,
        options: Any = None,
        seed: int = 0,
        data: Data = Data(),  # noqa: B008
        *,
        isolated: bool = False,
        colour: str | None = None,
        origin: str | int | None = None,
    ) -> None:
        super().__init__(options, seed=seed)
        self.host, vars(self)["isolated"] = host, isolated
        self.inner_trackers = getattr(self.inner, "inner_trackers", ())
        self._copy_declarations()
        declared = self.declared
        self._colour = colour or declared.colour
        origin = declared.origin if origin is None else origin
        self._shift = data.origin if origin == "dataset" else int(origin)
        counted = "the dataset's own origin" if origin == "dataset" else origin
        words = f"{self._colour.upper()} frames, and boxes counted from {counted}"
        self.convention = f"{declared.toolkit}'s API: {words}" if declared.toolkit else words

    @property
    def inner(self) -> Any:
        """The user's own object, where it is in this process."""
        return getattr(self.host, "tracker", None)

    @property
    def untimed_seconds(self) -> float:
        return getattr(self.host, "untimed_seconds", 0.0)

    def init(self, frame: Frame, box: Box, **prompts: Any) -> None:
        taken = {k: v for k, v in prompts.items() if k in self.inner_prompts and v is not None}
        self.host.start(self._coloured(frame), _moved(box, self._shift), taken)
        self._copy_declarations()  # some load their weights only now

    def update(self, frame: Frame) -> Estimate:
        estimate: Estimate = self.host.step(self._coloured(frame))
        return estimate._replace(box=estimate.box and _moved(estimate.box, -self._shift))

    def close(self) -> None:
        """End the other Python, if there is one."""
        if isinstance(self.host, RemoteHost):
            self.host.close()

    def _coloured(self, frame: Frame) -> Frame:
        is_bgr = self._colour == "bgr"
        return cast(Frame, cv2.cvtColor(frame, cv2.COLOR_RGB2BGR)) if is_bgr else frame

    def _copy_declarations(self) -> None:
        declared = self.declared = self.host.declarations()
        self.device, self.inner_prompts = declared.device, declared.prompts
        self.weight_files = tuple(map(Path, declared.weight_files))
        self.trained_on = declared.trained_on
        vars(self)["deterministic"] = declared.deterministic


def is_isolated(owner: Any) -> bool:
    """Whether a class, a function or an adapter says so itself, and not through a base class."""
    return bool(getattr(owner, "__dict__", {}).get("isolated"))


def _moved(box: Box, pixels: int) -> Box:
    return box._replace(x=box.x + pixels, y=box.y + pixels)
