"""Dragging the first box with the mouse. OpenCV's headless build has no windows; matplotlib has."""

import matplotlib.pyplot as plt
from matplotlib.backend_bases import Event
from matplotlib.widgets import RectangleSelector

from trackbench.errors import UsageError
from trackbench.tracker import Box, Frame


def pick_box(frame: Frame) -> Box:
    figure, axes = plt.subplots(num="trackbench", layout="constrained")
    if figure.canvas.required_interactive_framework is None:
        plt.close(figure)
        raise UsageError("No window can be opened here to drag a box in. Pass --box x,y,w,h.")
    axes.imshow(frame, extent=(0, frame.shape[1], frame.shape[0], 0))
    axes.set_title("Drag a box around the target, then press Enter")
    selector = RectangleSelector(axes, interactive=True, minspanx=2, minspany=2)

    def close_on_enter(event: Event) -> None:
        if getattr(event, "key", None) == "enter":
            plt.close(figure)

    figure.canvas.mpl_connect("key_press_event", close_on_enter)
    plt.show(block=True)
    left, right, top, bottom = (round(edge) for edge in selector.extents)
    if right - left < 2 or bottom - top < 2:
        raise UsageError("No box was dragged. Try again, or pass --box x,y,w,h.")
    return Box(left, top, right - left, bottom - top)
