"""The launcher of every program but a warm Python."""
from __future__ import annotations

from typing import Any

from glovebox_launcher.one_run import OneRun
from glovebox_launcher.run_jail import Occupant
from glovebox_launcher.server import serve
from glovebox_launcher.wire import Inbox


def occupant(inbox: Inbox, setup: Any, peer: tuple[int, ...]) -> Occupant:
    if not setup["isSession"]:
        return OneRun(inbox, setup, peer)
    # It is imported in the jail that needs it, so that the launcher's other forks stay small.
    from glovebox_session.session import Session

    return Session(inbox, setup, peer)


serve(occupant)
