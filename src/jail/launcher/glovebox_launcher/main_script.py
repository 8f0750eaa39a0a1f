"""Runs a warm Python's script so that its exit code is known before the interpreter is torn down.

The teardown writes to every page that the fork shares with the launcher, and the kernel must first copy each: it costs
as much as all the rest of a short run. It can be skipped only by a process that knows its exit code, and Python does
not tell its exit functions that. So the script is run by PyRun_SimpleFileExFlags(), the function of the public C API
that `python3 main.py` itself uses, which returns whether the script succeeded. On SystemExit that function does not
return, the exit code stays unknown here, and the interpreter exits in its usual way.

The call must have no Python frame below it, or tracebacks would show ours. Before the interpreter opens a script, its
C code asks `sys.path_hooks` whether the path is a zip file. Our hook is made of built-in callables alone, and never
returns. An interpreter that did not ask would just run the script itself.
"""
from __future__ import annotations

import atexit
import ctypes
import gc
import os
import signal
import sys
from functools import partial
from itertools import starmap
from typing import Any

from .syscalls import libc

# Up to Python 3.11, the hook's calls of next() and of the C function each count toward the recursion limit.
HOOK_DEPTH = 2


class MainScript:
    def prepare(self) -> None:
        """Runs once, in the launcher, before anything else can register an exit function."""
        self.exit_code: int | None = None
        atexit.register(self.skip_teardown)
        self.path = os.fsencode(sys.argv[0])
        self.folder = os.path.dirname(os.path.realpath(sys.argv[0]))
        self.open = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p, ctypes.c_char_p)(("fopen", libc))
        self.run, self.exit = ctypes.pythonapi["PyRun_SimpleFileExFlags"], ctypes.pythonapi["Py_Exit"]
        self.exit_process = libc.exit
        # In effect: exit(note_result(run(*begin())))
        self.hook: Any = partial(next, map(self.exit, map(self.note_result, starmap(self.run, iter(self.begin, None)))))
        for _ in range(HOOK_DEPTH):
            ctypes.pythonapi.Py_LeaveRecursiveCall()

    def arm(self) -> None:
        """Runs in the fork, when nothing more will be imported ahead of the script."""
        sys.path_hooks.insert(0, self.hook)

    def begin(self) -> tuple[object, ...]:
        """Does what the interpreter would do next, and returns the arguments of PyRun_SimpleFileExFlags()."""
        sys.path_hooks.remove(self.hook)
        sys.path.insert(0, self.folder)
        closes_file = 1
        return ctypes.c_void_p(self.open(self.path, b"rbe")), self.path, closes_file, None

    def note_result(self, result: int) -> int:
        """Returns the exit code. The traceback of an uncaught exception has been printed by now."""
        self.exit_code = 0 if result == 0 else 1
        if result != 0 and getattr(sys, "last_type", None) is KeyboardInterrupt:
            # Python then ends by SIGINT, so that a shell can tell. The teardown puts back that signal's default action.
            self.exit_code = None
            libc["__cxa_atexit"](libc["raise"], ctypes.c_void_p(signal.SIGINT), None)
            return 128 + signal.SIGINT
        return self.exit_code

    def skip_teardown(self) -> None:
        """The last exit function. It ends the process at once, unless the program could tell the difference."""
        if sys._getframe().f_back:
            # The program has called the exit functions itself.
            return
        if len(sys._current_frames()) == 1 and "__main__" in sys.modules:
            # The teardown starts so too. It puts a file ahead of its buffer, so that in a cycle it is flushed first.
            gc.collect()
            del sys.modules["__main__"]
            gc.collect()
            # The launcher's objects are frozen, and so not listed. These are the ones that the program made.
            if not any(hasattr(kind, "__del__") for kind in set(map(type, gc.get_objects()))):
                if self.exit_code is not None and flushed():
                    self.exit_process(self.exit_code)
                return
        gc.unfreeze()


def flushed() -> bool:
    try:
        for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
            stream.flush()
    except Exception:
        return False
    return True
