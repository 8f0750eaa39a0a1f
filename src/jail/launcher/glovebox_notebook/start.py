"""Makes a Python process into a session's interpreter."""
from __future__ import annotations

import os
import sys
import traceback
from typing import NoReturn

from glovebox_launcher import stdout_batching

from . import libraries
from .displays import bundle_of
from .encode import encode
from .interpreter import Interpreter
from .surroundings import replace_stdin
from .syntax import Source

LAUNCHER_FOLDER = os.path.dirname(os.path.dirname(__file__))
# The supervisor gives the interpreter its socket after the standard descriptors.
CHANNEL = 3


def prepare() -> None:
    """Call it before any library is imported."""
    sys.path[:] = [folder for folder in sys.path if folder != LAUNCHER_FOLDER]
    stdout_batching.install()
    libraries.adapt_on_import()


def rehearse() -> None:
    """Fills the interpreter's caches in the launcher, so that no session has to, and writes to their pages."""
    for _ in range(20):
        statements, last = Source("x = [1, 'a']\n!true\nx").parse("<rehearsal>")
        compile(statements, "<rehearsal>", "exec")
        encode(bundle_of({"a": [1, 0.5, b""]}), "value")


def serve_cells() -> NoReturn:
    try:
        replace_stdin(0)
        Interpreter(CHANNEL).serve()
    except BaseException:
        # A cell has broken something that we need, such as the socket.
        traceback.print_exc()
    finally:
        os._exit(1)
