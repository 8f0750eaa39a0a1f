"""Points the libraries that would look for a terminal, a window or IPython at `display`, as each is imported."""
from __future__ import annotations

import builtins
import importlib.util
import sys
from importlib.machinery import ModuleSpec
from typing import Any, Callable

from . import figures


def display(*values: object, **options: object) -> None:
    getattr(builtins, "display")(*values, **options)


ADAPTERS: dict[str, Callable[[Any], object]] = {
    # The MPLBACKEND variable would also reach a `!python plot.py`, which cannot import this back end.
    "matplotlib": lambda matplotlib: matplotlib.use(f"module://{__package__}.matplotlib_backend"),
    "matplotlib.figure": figures.note_saved_files,
    "matplotlib.pyplot": figures.save_after_show,
    # Jupyter's setting. For a terminal, pandas leaves out the columns that do not fit in 80 characters.
    "pandas": lambda pandas: pandas.set_option("display.max_columns", 20),
    "PIL.Image": lambda module: setattr(module.Image, "show", lambda image, *_, **__: display(image)),
    "IPython.display": lambda module: vars(module).update(display=display, clear_output=lambda wait=False: None),
}


class AdaptingLoader:
    """Stands in for a module's own loader until the module has run."""

    def __init__(self, loader: Any) -> None:
        self.loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: Any) -> None:
        module.__spec__.loader = module.__loader__ = self.loader
        self.loader.exec_module(module)
        try:
            ADAPTERS[module.__spec__.name](module)
        except AttributeError:
            # It is a module of the session's own with the same name.
            pass


class AdaptingFinder:
    def __init__(self) -> None:
        self.searching: set[str] = set()

    def find_spec(self, name: str, _path: object = None, _target: object = None) -> ModuleSpec | None:
        if name not in ADAPTERS or name in self.searching:
            return None
        self.searching.add(name)
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            self.searching.discard(name)
        if spec and spec.loader:
            spec.loader = AdaptingLoader(spec.loader)
        return spec  # type: ignore[no-any-return]


def adapt_on_import() -> None:
    """Call it before any of them is imported."""
    sys.meta_path.insert(0, AdaptingFinder())
