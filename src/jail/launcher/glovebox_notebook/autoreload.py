"""`%autoreload`: runs a module of the session's own again when its file has changed."""
from __future__ import annotations

import contextlib
import os
import sys
import traceback
from types import FunctionType, ModuleType
from typing import Iterator


def upgrade(old: object, new: object) -> None:
    """Gives an old function or class the new code, for the sake of `from m import f` and of existing instances."""
    if isinstance(old, FunctionType) and isinstance(new, FunctionType):
        # Code that closes over a different number of variables cannot be put in.
        with contextlib.suppress(ValueError):
            old.__code__, old.__defaults__, old.__kwdefaults__ = new.__code__, new.__defaults__, new.__kwdefaults__
    elif isinstance(old, type) and isinstance(new, type):
        for name, member in vars(new).items():
            before = vars(old).get(name)
            if isinstance(before, FunctionType) and isinstance(member, FunctionType):
                # In place, so that its `super()` still means the old class.
                upgrade(before, member)
            elif name not in ("__dict__", "__weakref__"):
                with contextlib.suppress(AttributeError, TypeError):
                    setattr(old, name, member)


def run_again(module: ModuleType, source: bytes) -> None:
    """importlib.reload() would take cached bytecode for a change of the same size within the same second."""
    names = vars(module)
    before = dict(names)
    exec(compile(source, names["__file__"], "exec", dont_inherit=True), names)
    for name, old in before.items():
        if names.get(name) is not old and getattr(old, "__module__", None) == module.__name__:
            upgrade(old, names.get(name))


class Autoreload:
    def __init__(self) -> None:
        self.is_on = False
        self.folder = os.path.join(os.getcwd(), "")
        # A module's name -> the text that it last ran.
        self.sources: dict[str, bytes] = {}

    def own_modules(self) -> Iterator[tuple[str, ModuleType, bytes]]:
        for name, module in list(sys.modules.items()):
            path = vars(module).get("__file__") if type(module) is ModuleType else None
            if isinstance(path, str) and path.startswith(self.folder) and path.endswith(".py"):
                try:
                    with open(path, "rb") as file:
                        source = file.read()
                except OSError:
                    continue
                yield name, module, source

    def reload_changed(self) -> None:
        for name, module, source in self.own_modules():
            if self.sources.setdefault(name, source) != source:
                self.sources[name] = source
                try:
                    run_again(module, source)
                except Exception:
                    # The cell that is about to run may be the one that mends the file.
                    print(f"[autoreload of {name} failed: {traceback.format_exc(-1)}]", file=sys.stderr)

    @contextlib.contextmanager
    def around_cell(self) -> Iterator[None]:
        if self.is_on:
            self.reload_changed()
        try:
            yield
        finally:
            # The host may change what this cell has imported before the next one starts.
            for name, _, source in self.own_modules() if self.is_on else ():
                self.sources.setdefault(name, source)
