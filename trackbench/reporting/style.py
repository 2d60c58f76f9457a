"""How each tracker is drawn, and the look that all figures share."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from trackbench.errors import TrackbenchError
from trackbench.io.files import replacing
from trackbench.io.locks import locked
from trackbench.messages import one_line
from trackbench.results.format import read_versioned, write_versioned

# Colours that colour-blind readers can tell apart (Okabe and Ito's, and Tol's wine). The three
# lengths share no factor, so 28 trackers differ in colour or dash, and 140 in marker too.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#882255")
_DASHES = ((), (4.0, 1.5), (1.0, 1.2), (5.0, 1.2, 1.0, 1.2))
_MARKERS = "os^Dv"
_LONGEST_LABEL = 44


class Style(NamedTuple):
    colour: str
    dashes: tuple[float, ...]
    marker: str

    @property
    def line(self) -> dict[str, Any]:
        return {"color": self.colour, "linestyle": (0, self.dashes) if self.dashes else "-"}


Styles = dict[str, Style]


def styles_for(results_root: Path, trackers: Iterable[str]) -> Styles:
    """The results folder remembers the order of first drawing, so a tracker keeps its style."""
    path = results_root / "colours.json"
    order = list(trackers)
    # A folder that is read-only can still be drawn from.
    with suppress(TrackbenchError):
        order = [*read_versioned(path)["trackers"], *order]
    order = list(dict.fromkeys(order))
    with suppress(TrackbenchError), locked(results_root):
        write_versioned(path, {"trackers": order})
    return {
        name: Style(
            _COLOURS[n % len(_COLOURS)], _DASHES[n % len(_DASHES)], _MARKERS[n % len(_MARKERS)]
        )
        for n, name in enumerate(order)
    }


def label(name: str) -> str:
    """A name short enough for a legend. Its ends say the most."""
    name = one_line(name)
    half = _LONGEST_LABEL // 2
    return (
        name
        if len(name) <= _LONGEST_LABEL
        else f"{name[:half]}\N{HORIZONTAL ELLIPSIS}{name[-half:]}"
    )


@contextmanager
def drawing() -> Iterator[None]:
    """Build and save figures inside this. It ignores the user's matplotlibrc and any `$`."""
    import matplotlib.style

    settings = {
        "text.parse_math": False,
        "font.size": 9,
        "axes.titlesize": 10,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "grid.color": "#e4e4e4",
        "legend.frameon": False,
        "legend.fontsize": 8,
        "legend.title_fontsize": 8,
        "legend.handlelength": 3.2,
        "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
        "savefig.dpi": 150,
    }
    with matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def save(figure: Any, path: Path) -> None:
    with replacing(path) as draft:
        figure.savefig(draft)
    figure.set_layout_engine("none")  # a second format needs no second layout
