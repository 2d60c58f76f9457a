"""Figures that keep their style and show in a notebook, and the legends that they share."""

import io
import textwrap
from typing import Any, Literal

from matplotlib import rc_context, rcParams
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.legend import Legend

from trackbench.reporting.style import Look

PICTURES = (".png", ".pdf", ".jpg", ".svg")
AXIS_ROOM = 0.55
"""The inches that an axis's numbers and label take."""


class StyledFigure(Figure):
    """matplotlib reads its settings again when it draws, by when `drawing` may have ended."""

    def __init__(self, size: tuple[float, float], **options: Any) -> None:
        super().__init__(size, **options)
        self._settings: dict[Any, Any] = dict(dict.items(rcParams))
        del self._settings["backend"]

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with rc_context(self._settings):
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=min(max(600 / self.get_figwidth(), 100), 200))
        return picture.getvalue()


class Figures(dict[str, Figure]):
    """Figures by name. A notebook shows them all."""

    def _ipython_display_(self) -> None:
        from IPython.display import display

        display(*self.values())  # type: ignore[no-untyped-call]


def embolden(legend: Legend, trackers: list[str], look: Look) -> None:
    """The legend's entries begin with the trackers', in this order."""
    for text, tracker in zip(legend.get_texts(), trackers, strict=False):
        if tracker in look.highlighted:
            text.set_fontweight("bold")


def legend_below(figure: Figure, entries: list[tuple[Artist, str]], look: Look) -> Legend:
    """In as many columns as fit. The figure grows by its height, unless the user fixed that."""
    samples, texts = zip(*entries, strict=True)
    place: Literal["outside lower center", "lower center"]
    place = "outside lower center" if figure.get_layout_engine() else "lower center"
    for columns in range(min(len(entries), 10), 0, -1):
        legend = figure.legend(samples, texts, loc=place, ncols=columns, frameon=False)
        if columns == 1 or inches(legend)[0] <= 0.96 * figure.get_figwidth():
            break
        legend.remove()
    if not look.height:
        figure.set_figheight(figure.get_figheight() + inches(legend)[1])
    return legend


def inches(artist: Artist) -> tuple[float, float]:
    extent, figure = artist.get_window_extent(), artist.get_figure()
    assert figure
    return extent.width / figure.dpi, extent.height / figure.dpi


def wrapped(text: str, figure: Figure, margin: float = AXIS_ROOM) -> str:
    letter = 0.55 * rcParams["font.size"] / 72
    return textwrap.fill(text, int((figure.get_figwidth() - margin) / letter))
