"""How each tracker is drawn, and the look that all figures share."""

import textwrap
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.style
from matplotlib import cycler, rcParams  # type: ignore[attr-defined]
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from trackbench.errors import TrackbenchError, UsageError
from trackbench.io.files import locked
from trackbench.messages import listed, one_line
from trackbench.reporting.render.latex import latex_text
from trackbench.results.format import read_versioned, write_versioned

# Colours that colour-blind readers can tell apart (Okabe and Ito's, and Tol's wine). The three
# lengths share no factor, so 28 trackers differ in colour or dash, and 140 in marker too.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#882255")
_DASHES = ((), (4.0, 1.5), (1.0, 1.2), (5.0, 1.2, 1.0, 1.2))
_MARKERS = "os^Dv"
_LONGEST_LABEL = 44
AXIS_ROOM = 0.55
"""The inches that an axis's numbers and label take."""
# Whatever the user's style says, names stay text and a figure keeps its size.
_ALWAYS = {"text.parse_math": False, "savefig.bbox": "standard", "figure.autolayout": False}

Sheet = str | Path | Mapping[str, Any]
"""A matplotlib style: its name, its file or its settings."""


class Style(NamedTuple):
    """How one tracker is drawn."""

    colour: str
    dashes: tuple[float, ...]
    marker: str


Styles = dict[str, Style]


def styles_for(root: Path, trackers: Iterable[str], sheets: Iterable[Sheet] = ()) -> Styles:
    """Every known tracker's style. The results folder `root` remembers their order."""
    path, trackers = root / "colours.json", list(trackers)
    places: list[str | None] = []
    # A folder that is read-only can still be drawn from.
    with suppress(TrackbenchError):
        places = read_versioned(path)["trackers"]
    for name in trackers:
        if name not in places:
            place = _free_place(places, trackers)
            places += [None] * (place + 1 - len(places))
            places[place] = name
    with suppress(TrackbenchError), locked(root):
        write_versioned(path, {"trackers": places})
    with drawing(sheets):
        colours = rcParams["axes.prop_cycle"].by_key().get("color", _COLOURS)
    styles = map(Style, cycle(map(to_hex, colours)), cycle(_DASHES), cycle(_MARKERS))
    return {name: style for name, style in zip(places, styles, strict=False) if name is not None}


def _free_place(places: list[str | None], beside: list[str]) -> int:
    """The first free place whose colour is rarest among the trackers that it is drawn with."""
    uses = Counter(n % len(_COLOURS) for n, name in enumerate(places) if name in beside)
    free = [n for n, name in enumerate([*places, *[None] * len(_COLOURS)]) if name is None]
    return min(free, key=lambda n: uses[n % len(_COLOURS)])


def label(name: str) -> str:
    """A name short enough for a legend. It loses its middle, since variants differ at the end."""
    name = one_line(name)
    half = _LONGEST_LABEL // 2
    return name if len(name) <= _LONGEST_LABEL else f"{name[:half]}…{name[-half:]}"


def typeset(text: str) -> str:
    """Text for a figure, which the user's style may hand to LaTeX."""
    return "\n".join(map(latex_text, text.split("\n"))) if rcParams["text.usetex"] else text


def wrapped(text: str, figure: Figure, margin: float = AXIS_ROOM) -> str:
    """The text in lines that fit the figure's width, less a margin in inches."""
    letter = 0.55 * rcParams["font.size"] / 72
    return textwrap.fill(text, int((figure.get_figwidth() - margin) / letter))


@dataclass(frozen=True)
class Look:
    """Each tracker's style, and what the user chose for a figure."""

    styles: Styles = field(default_factory=dict)
    width: float | None = None
    """In inches, as printed. None lets a figure take the room that it needs."""
    height: float | None = None
    highlighted: frozenset[str] = frozenset()
    names: Mapping[str, str] = field(default_factory=dict)
    """What to print for a tracker or a dataset."""
    sheets: Sequence[Sheet] = ()
    bands: bool = True
    title: str | None = None
    zoom: bool | None = None
    """Whether a strip magnifies its targets. None magnifies the small ones only."""

    @property
    def files(self) -> list[Path]:
        return [Path(sheet) for sheet in self.sheets if not isinstance(sheet, Mapping)]

    def drawing(self) -> AbstractContextManager[None]:
        return drawing(self.sheets, printed=bool(self.width))

    def label(self, tracker: str) -> str:
        return typeset(label(self.names.get(tracker, tracker)))

    def heading(self, usual: str) -> str:
        return typeset(usual if self.title is None else self.title)

    def size(self, on_screen: tuple[float, float], printed_height: float) -> tuple[float, float]:
        width, height = (self.width, printed_height) if self.width else on_screen
        return width, self.height or height

    def line(self, tracker: str) -> dict[str, Any]:
        """A highlighted tracker is thick, solid and on top."""
        (colour, dashes, _), width = self.styles[tracker], rcParams["lines.linewidth"]
        if tracker in self.highlighted:
            return {"color": colour, "linestyle": "-", "linewidth": 1.7 * width, "zorder": 4}
        pattern, width = (0, dashes) if dashes else "-", width * (0.8 if self.highlighted else 1)
        return {"color": colour, "linestyle": pattern, "linewidth": width, "zorder": 3}


@contextmanager
def drawing(sheets: Iterable[Sheet] = (), *, printed: bool = False) -> Iterator[None]:
    """Build and save figures inside this. Only `sheets` change the look, and no matplotlibrc."""
    ours = [Path(__file__).with_name(f"{name}.mplstyle") for name in ("screen", "printed")]
    with matplotlib.style.context("default"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # `fallback_fonts` says it once
        rcParams["axes.prop_cycle"] = cycler(color=_COLOURS)
        for sheet in (*(ours if printed else ours[:1]), *sheets, _ALWAYS):
            _use(sheet)
        try:
            yield
        except RuntimeError as error:
            if not rcParams["text.usetex"]:
                raise
            raise TrackbenchError(f"The style sets text in LaTeX, which failed: {error}") from error


def _use(sheet: Sheet) -> None:
    is_known = isinstance(sheet, Mapping) or sheet in ("default", *matplotlib.style.available)
    if not (is_known or Path(str(sheet)).is_file()):  # matplotlib would also fetch an address
        known = listed([name for name in matplotlib.style.available if name[0] != "_"], 8)
        raise UsageError(f"The style {sheet} is no file, and none of matplotlib's: {known}.")
    with UsageError.instead_of((KeyError, ValueError, OSError), "matplotlib cannot use the style"):
        matplotlib.style.use(sheet)  # type: ignore[arg-type]
