"""A cell with no session is all that its interpreter runs, so it starts and ends as a script does."""
from __future__ import annotations

import atexit
import gc
import os
import sys
from typing import Any


def begin(names: dict[str, Any], filename: str | None) -> None:
    names["__file__"] = os.path.abspath(filename or "main.py")


def end(names: dict[str, Any]) -> None:
    """Waits for the cell's threads, calls its exit functions, and closes the files that it has left open.

    A real exit would also take the link to the host down. The first two steps are those that `multiprocessing` takes in
    a child, for the same reason.
    """
    threading: Any = sys.modules.get("threading")
    if threading:
        threading._shutdown()
    atexit._run_exitfuncs()
    # The latest first, so that an object's finalizer still finds the modules and functions that were there before it.
    for name in reversed(list(names)):
        if not name.startswith("__"):
            names.pop(name, None)
    gc.collect()
