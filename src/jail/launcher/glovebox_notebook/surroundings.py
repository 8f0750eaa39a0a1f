"""What a run gives its cell alone: names, variables, arguments and input. Each is taken back when the cell ends."""
from __future__ import annotations

import contextlib
import io
import os
import sys
from typing import Any, MutableMapping

ABSENT = object()


class Overlay:
    """Values laid over a mapping for a while."""

    def __init__(self, mapping: MutableMapping[str, Any]) -> None:
        self.mapping = mapping
        self.covered: list[tuple[str, object, object]] = []

    def lay(self, values: dict[str, Any]) -> None:
        for name, value in values.items():
            self.covered.append((name, value, self.mapping.get(name, ABSENT)))
            self.mapping[name] = value

    def lift(self) -> None:
        """A name that the cell has assigned to is the cell's own now, and stays."""
        while self.covered:
            name, value, before = self.covered.pop()
            now = self.mapping.get(name, ABSENT)
            if now is not value and not (isinstance(now, str) and now == value):
                continue
            if before is ABSENT:
                del self.mapping[name]
            else:
                self.mapping[name] = before


def replace_stdin(file: int) -> None:
    """`sys.stdin` is made anew, since the old one may hold text that was read ahead."""
    if file != 0:
        os.dup2(file, 0)
        os.close(file)
    sys.stdin = open(0, encoding="utf-8", errors="surrogateescape", closefd=False)


def reopen_closed_outputs() -> None:
    """A cell that closes a stream, as `with sys.stdout:` does, must not silence all later ones."""
    for name, descriptor, errors in (("stdout", 1, "surrogateescape"), ("stderr", 2, "backslashreplace")):
        # The cell may have put anything there, or have closed the descriptor too.
        with contextlib.suppress(Exception):
            if getattr(sys, name).closed:
                raw = io.FileIO(descriptor, "w", closefd=False)
                setattr(sys, name, io.TextIOWrapper(raw, "utf-8", errors, write_through=True))
