"""`%%capture`: keeps a cell's output and displays out of its result."""
from __future__ import annotations

import builtins
import contextlib
import os
import sys
from typing import Any, Iterator

from glovebox_launcher.syscalls import libc


def flush_output() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        # The cell may have closed or replaced it.
        with contextlib.suppress(Exception):
            stream.flush()
    # What an extension has printed through the C library.
    libc.fflush(None)


class Captured:
    def __init__(self) -> None:
        self.stdout = self.stderr = ""
        self.outputs: list[Any] = []

    def __str__(self) -> str:
        return self.stdout

    def show(self) -> None:
        print(self.stdout, end="")
        print(self.stderr, end="", file=sys.stderr)
        getattr(builtins, "display")(*self.outputs, raw=True)

    __call__ = show

    @contextlib.contextmanager
    def taking(self, stream: str) -> Iterator[None]:
        """Redirects the descriptor, and not only `sys.stdout`, so that it also takes what a `!` line prints."""
        import tempfile

        descriptor = 1 if stream == "stdout" else 2
        flush_output()
        with tempfile.TemporaryFile() as file:
            saved = os.dup(descriptor)
            try:
                os.dup2(file.fileno(), descriptor)
                yield
            finally:
                flush_output()
                os.dup2(saved, descriptor)
                os.close(saved)
                file.seek(0)
                setattr(self, stream, file.read().decode(errors="replace"))
