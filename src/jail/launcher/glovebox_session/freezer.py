"""Sees to it that a session uses no CPU between its runs.

The end of a run stops all of the session's processes with SIGSTOP. A guest can undo that, with a timer that sends
SIGCONT. The kernel tells a parent when its child is woken, so a stopped interpreter with no children needs no watching
at all. It tells nobody else, so where there are more processes their CPU clocks are polled.
"""
from __future__ import annotations

import math
import signal

from .contents import Contents, signal_all

# The time that processes get to come to a stop, and the time between polls.
SETTLE_S, POLL_S = 0.02, 0.1
# The CPU time that they may use after settling, before they are killed.
ALLOWANCE_S = 0.05


class Freezer:
    """One lasts from the end of a run to the start of the next."""

    def __init__(self, contents: Contents, now: float) -> None:
        self.contents = contents
        self.check_at = now + SETTLE_S if contents.interpreter else math.inf
        self.has_settled = False

    def note_child_signal(self, now: float) -> None:
        self.check_at = min(self.check_at, now + SETTLE_S)

    def check(self, now: float) -> None:
        contents, meter = self.contents, self.contents.meter
        contents.drop_interpreter_if_ended()
        if contents.interpreter and not (self.has_settled and meter.is_still()):
            self.stop_and_measure()
        interpreter = contents.interpreter
        is_safe = not interpreter or (len(meter.last_seen) == 1 and interpreter.state() == "stopped")
        self.check_at = math.inf if is_safe else now + POLL_S

    def stop_and_measure(self) -> None:
        contents, meter = self.contents, self.contents.meter
        limit = contents.settings["memoryBytes"]
        signal_all(signal.SIGSTOP)
        meter.sample(limit)
        if meter.peak_bytes > limit or (self.has_settled and meter.cpu_seconds > ALLOWANCE_S):
            contents.drop_interpreter()
            contents.restart_meter()
        elif not self.has_settled:
            self.has_settled = True
            contents.restart_meter()
            # For the host's budget. Most of a fork's pages are the launcher's, which all sessions share.
            for process in meter.last_seen:
                process.divide_shared_pages()
            contents.memory_bytes = sum(process.resident for process in meter.last_seen)
