"""The launcher of sessions. It has loaded the code that runs cells, so a session's Python can be a fork of it."""
import os
from typing import Any

from glovebox_launcher import prefork, preload, server, warm_python
from glovebox_notebook import start
from glovebox_session.interpreter_process import BecomeInterpreter
from glovebox_session.session import Session


def prepare(warm: Any) -> None:
    if warm:
        os.environ.clear()
        os.environ.update(warm["env"])
        start.prepare()
        preload.import_modules(warm["preload"])
        start.rehearse()
        preload.check_forkable()


try:
    server.serve(Session, prepare)
except BecomeInterpreter as unwinding:
    # It holds the supervisor's files and sockets, which would otherwise close descriptors that are now the guest's.
    prefork.NEVER_FREED.append(unwinding)
    preload.reseed()
    warm_python.set_thread_stacks(unwinding.settings["stackBytes"])
    os.environ.update(unwinding.settings["env"])
start.serve_cells()
