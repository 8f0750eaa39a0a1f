"""A matplotlib back end that draws with Agg, and whose `show` makes displays."""
from __future__ import annotations

import importlib
from typing import Any

from . import figures

Agg: Any = importlib.import_module("matplotlib.backends.backend_agg").FigureCanvasAgg
BaseManager: Any = importlib.import_module("matplotlib.backend_bases").FigureManagerBase


class FigureManager(BaseManager):  # type: ignore[misc]
    def show(self) -> None:
        figures.show(self.canvas.figure)


class FigureCanvas(Agg):  # type: ignore[misc]
    manager_class = FigureManager


def show(*_args: object, **_options: object) -> None:
    figures.flush()
