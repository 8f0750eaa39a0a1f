"""Imports modules in a launcher, so that each of its forks has them."""
from __future__ import annotations

import importlib
import os
import sys
import time

from .wire import Fault

# A thread that an import used for a while, such as matplotlib's timer for its font cache, has this long to end.
THREAD_END_S = 2


def import_modules(names: list[str]) -> None:
    for name in names:
        try:
            importlib.import_module(name)
        except BaseException as error:
            raise Fault("preload", f"{type(error).__name__}: {error}") from error


def check_forkable() -> None:
    """A jail is made with clone(), which runs no fork handlers and copies only the calling thread."""
    # One real fork lets libraries such as OpenBLAS stop their threads, which they start again when they are used.
    pid = os.fork()
    if pid == 0:
        os._exit(0)
    os.waitpid(pid, 0)
    until = time.monotonic() + THREAD_END_S
    while len(os.listdir("/proc/self/task")) > 1:
        if time.monotonic() > until:
            raise Fault("preload", "a module has started a thread, so the interpreter cannot be forked")
        time.sleep(0.005)


def reseed() -> None:
    """Runs in a fork. `random` seeds itself again there, and NumPy's global generator does not."""
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed()
