"""Shows matplotlib's figures. It never imports matplotlib, so that a cell which draws nothing pays nothing."""
from __future__ import annotations

import builtins
import functools
import io
import sys
from typing import Any

# The open figures that have been shown as they are now. To change a figure marks it as stale.
SHOWN: set[int] = set()
# The figure that was current when the open ones were last shown and closed.
LAST_CLOSED: list[Any] = []


def is_figure(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("matplotlib.figure"), "Figure", ()))


def render(figure: Any) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format="png", bbox_inches="tight")
    figure.stale = False
    SHOWN.add(id(figure))
    return image.getvalue()


def show(figure: Any) -> None:
    getattr(builtins, "display")(figure)


def flush(should_show: bool = True) -> None:
    """Shows pyplot's open figures and closes them, so that the next plot starts a new one, as in Jupyter."""
    pyplot = sys.modules.get("matplotlib.pyplot")
    if not hasattr(pyplot, "get_fignums"):
        return
    assert pyplot
    try:
        if pyplot.get_fignums():
            LAST_CLOSED[:] = [pyplot.gcf()]
        for figure in map(pyplot.figure, pyplot.get_fignums() if should_show else ()):
            is_empty = not (figure.axes or figure.lines or figure.images or figure.texts)
            if not is_empty and (figure.stale or id(figure) not in SHOWN):
                show(figure)
    finally:
        SHOWN.clear()
        if pyplot.get_fignums():
            pyplot.close("all")


def save_after_show(pyplot: Any) -> None:
    """With no figure open, `plt.savefig` saves the one that was shown last. Otherwise it would write a blank image."""
    save_current = pyplot.savefig

    @functools.wraps(save_current)
    def savefig(*args: object, **options: object) -> object:
        is_closed = LAST_CLOSED and not pyplot.get_fignums()
        return (LAST_CLOSED[0].savefig if is_closed else save_current)(*args, **options)

    pyplot.savefig = savefig
