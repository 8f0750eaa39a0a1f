"""Shows matplotlib's figures. It never imports matplotlib, so that a cell which draws nothing pays nothing."""
from __future__ import annotations

import builtins
import functools
import io
import os
import sys
import weakref
from typing import Any

# The open figures that have been shown as they are now. To change a figure marks it as stale.
SHOWN: set[int] = set()
# The figure that was current when the open ones were last shown and closed.
LAST_CLOSED: list[Any] = []
# The SHA-256 of each file that a figure has been saved as. It holds until the figure is stale, or is drawn again.
SAVED: weakref.WeakKeyDictionary[Any, list[str]] = weakref.WeakKeyDictionary()
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")


def is_figure(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("matplotlib.figure"), "Figure", ()))


def saved_as(figure: Any) -> list[str]:
    return [] if figure.stale else SAVED.get(figure, [])


def render(figure: Any) -> bytes:
    """The PNG names the files that hold the same picture, so that a host which shows files too can show it once."""
    image = io.BytesIO()
    digests = saved_as(figure)
    metadata = {"Saved as": " ".join(digests)} if digests else {}
    figure.savefig(image, format="png", bbox_inches="tight", metadata=metadata)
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

    # pyplot's own also draws the figure again, for a window. There is none, and that would count as a change.
    @functools.wraps(pyplot.savefig)
    def savefig(*args: object, **options: object) -> object:
        is_closed = LAST_CLOSED and not pyplot.get_fignums()
        return (LAST_CLOSED[0] if is_closed else pyplot.gcf()).savefig(*args, **options)

    pyplot.savefig = savefig


def forget_files(draw_event: Any) -> None:
    """Drawing makes a changed figure no longer stale."""
    SAVED.pop(draw_event.canvas.figure, None)


def digests_of(target: object) -> list[str]:
    """Of the image file that `savefig` has written, if that is what `target` names."""
    import hashlib

    if not isinstance(target, (str, os.PathLike)):
        return []
    path = os.fsdecode(target)
    if not (path.lower().endswith(IMAGE_SUFFIXES) and os.path.isfile(path) and os.access(path, os.R_OK)):
        return []
    with open(path, "rb") as file:
        return [hashlib.sha256(file.read()).hexdigest()]


def note_saved_files(module: Any) -> None:
    save = module.Figure.savefig

    @functools.wraps(save)
    def savefig(figure: Any, fname: object, *args: object, **options: object) -> object:
        earlier = saved_as(figure)
        if figure.stale:
            SHOWN.discard(id(figure))
        result = save(figure, fname, *args, **options)
        SAVED[figure] = earlier + digests_of(fname)
        # Saving marks it as stale, when it puts back the resolution and the colours.
        figure.stale = False
        figure.canvas.mpl_connect("draw_event", forget_files)
        return result

    module.Figure.savefig = savefig
