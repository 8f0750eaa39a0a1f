"""A program's own time: wall time, less what it spent waiting for a core or for a host that had stalled."""
from __future__ import annotations

import os
from time import monotonic

from .process import Process, core_wait

# Reading each thread's waits is dear, and the kernel's counts only grow, so they can be read seldom.
READ_EVERY_S = 0.05
# The kernel counts a wait when it is over. So one that is read now can explain idle time from this long before.
LONGEST_WAIT_S = 0.25
# However little a run gets done, it ends within this many times its timeout. execution.ts has the same figure.
MOST_STRETCH = 32


class Clock:
    def __init__(self, limit_seconds: float, cores: int) -> None:
        self.limit_seconds = limit_seconds
        self.cores = cores
        self.started = self.read_at = monotonic()
        self.excused_seconds = 0.0
        # Time in which the program did not compute, and that no wait has explained yet.
        self.idle_seconds = 0.0
        self.cpu_seconds = 0.0
        self.waits: dict[str, int] = {}

    def deadline(self) -> float:
        return self.started + self.limit_seconds + self.excused_seconds

    def excuse(self, seconds: float) -> None:
        self.excused_seconds = min(self.excused_seconds + seconds, self.limit_seconds * (MOST_STRETCH - 1))

    def is_due(self, now: float) -> bool:
        return now >= min(self.read_at + READ_EVERY_S, self.deadline())

    def excuse_core_waits(self, now: float, cpu_seconds: float, processes: list[Process], was_held: bool) -> None:
        """`was_held` says that the program has filled a pipe, and so has also waited while the supervisor did."""
        # A process whose priority is lowered, by itself or as one of a crowd, waits by its own doing.
        usual = os.getpriority(os.PRIO_PROCESS, 0), os.sched_getscheduler(0)
        waits = {"self": core_wait("/proc/self")}
        for process in processes:
            if (process.niceness, process.policy) == usual:
                waits.update(process.core_waits())
        counted = (name for name in waits if name != "self" or was_held)
        waited = sum(max(0, waits[name] - self.waits.get(name, 0)) for name in counted) / 1e9
        elapsed, computed = now - self.read_at, cpu_seconds - self.cpu_seconds
        self.read_at, self.cpu_seconds, self.waits = now, cpu_seconds, waits

        # Threads also wait for each other. What they have computed would take this long on a machine of their own.
        wanted_cores = min(max(1, (computed + waited) / elapsed), self.cores, max(1, len(waits) - 1))
        idle = self.idle_seconds + max(0, elapsed - computed / wanted_cores)
        self.excuse(min(waited, idle))
        self.idle_seconds = min(max(0, idle - waited), LONGEST_WAIT_S)
