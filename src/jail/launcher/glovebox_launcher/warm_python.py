"""Makes a fork of the launcher look to its program like a Python that has just been started."""
from __future__ import annotations

import atexit
import ctypes
import gc
import importlib
import os
import site
import sys
from types import ModuleType

from . import kernel

LAUNCHER_FOLDER = os.path.dirname(os.path.dirname(__file__))
RTLD_DI_LINKMAP = 2
# The offset of l_next in a struct link_map.
NEXT_LIBRARY_AT = 24


class Libraries:
    """The dynamic linker's list of what it has loaded."""

    def mark(self) -> None:
        self.end = ctypes.c_void_p()
        kernel.libc.dlinfo(ctypes.c_void_p(kernel.libc._handle), RTLD_DI_LINKMAP, ctypes.byref(self.end))
        while self.end.value:
            self.end = ctypes.c_void_p.from_address(self.end.value + NEXT_LIBRARY_AT)

    def grew(self) -> bool:
        return bool(self.end)


LIBRARIES = Libraries()


def prepare(env: dict[str, str], required: list[str], rehearsal: str) -> None:
    """Runs once, in the launcher."""
    # Registered first, so it runs last.
    atexit.register(finish)
    sys.path.remove(LAUNCHER_FOLDER)
    os.environ.clear()
    os.environ.update(env)
    # The installation may have a sitecustomize of its own, which ours has hidden.
    ours = sys.modules.pop("sitecustomize")
    try:
        importlib.import_module("sitecustomize")
    except ImportError:
        pass
    sys.modules.setdefault("sitecustomize", ours)
    # This is the step that `site` would take next, in every run.
    if site.ENABLE_USER_SITE:
        site.execusercustomize()
    site.execusercustomize = lambda: None
    for name in required:
        importlib.import_module(name)
    # What the interpreter would otherwise do for the first time in every run.
    sys.path_importer_cache[os.path.abspath(sys.argv[0])] = None
    exec(rehearsal, {})

    # A cell is made with clone(), which runs no fork handlers. One real fork lets libraries such as OpenBLAS
    # stop their threads, which they start again when they are used.
    pid = os.fork()
    if pid == 0:
        os._exit(0)
    os.waitpid(pid, 0)
    if len(os.listdir("/proc/self/task")) > 1:
        sys.exit("a preloaded module has started a thread, so the interpreter cannot be forked")
    LIBRARIES.mark()


def take_job(args: list[str], env: dict[str, str]) -> None:
    """Runs in the fork."""
    # `random` seeds itself again after a fork. NumPy's global generator does not.
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed()
    # The launcher's objects are frozen. The program's globals must not be, or what they hold would never be finalized.
    main = ModuleType("__main__")
    vars(main).update(vars(sys.modules["__main__"]))
    sys.modules["__main__"] = main
    sys.argv.extend(args)
    # It is new in Python 3.10.
    getattr(sys, "orig_argv", []).extend(args)
    for name, value in env.items():
        os.environ[name] = value


def ran_to_its_end(names: dict[str, object]) -> bool:
    """The interpreter takes these two names away after a script, unless SystemExit ended it."""
    cleaned_up = "__loader__" in names and "__file__" not in names and "__cached__" not in names
    return cleaned_up and not hasattr(sys, "last_value")


def finish() -> None:
    """Skips the interpreter's teardown where nobody could tell. It writes to every page, and each is then copied."""
    if sys._getframe().f_back:
        # The program has called the exit functions itself.
        return
    if len(sys._current_frames()) == 1 and "__main__" in sys.modules:
        # The teardown starts so too. It puts a file ahead of its buffer, so that in a cycle it is flushed first.
        gc.collect()
        succeeded = ran_to_its_end(vars(sys.modules.pop("__main__")))
        gc.collect()
        # Frozen objects are not listed, so these are the ones that the program made.
        if not any(hasattr(kind, "__del__") for kind in set(map(type, gc.get_objects()))):
            if succeeded and flushed():
                # The exit handlers of C libraries matter only for one that the program has loaded.
                if LIBRARIES.grew():
                    kernel.libc.exit(0)
                kernel.libc.fflush(None)
                os._exit(0)
            return
    gc.unfreeze()


def flushed() -> bool:
    try:
        for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
            stream.flush()
    except Exception:
        return False
    return True
