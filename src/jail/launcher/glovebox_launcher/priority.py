"""Keeps a run of many busy tasks from crowding out its supervisor, the host and the other runs."""
from __future__ import annotations

import math
import os

from .meter import Meter
from .process import read

SMALLEST_CROWD = 16
# One step of niceness changes a task's share of a core by this factor.
NICE_STEP, NICEST = 1.25, 19


def lower_priority(main: int, meter: Meter, cores: int) -> None:
    """Lowers the run's priority until all of its tasks together weigh about as much as one task for each core."""
    crowd = max(SMALLEST_CROWD, 2 * cores)
    names = meter.listing()
    tasks = max(len(names), sum(process.threads for process in meter.last_seen))
    if tasks <= crowd:
        return
    # Many tasks that sleep crowd nobody. This is how many want a core on the whole machine.
    busy = min(tasks, int(read("/proc/loadavg").split()[3].partition(b"/")[0]))
    if busy <= crowd:
        return
    niceness = min(NICEST, round(math.log(busy / cores, NICE_STEP)))
    pids = map(int, names) if meter.has_own_proc else (process.pid for process in meter.last_seen)
    done: set[int] = set()
    for pid in (main, *pids):
        try:
            # A process group takes in every thread, and the processes that were forked since the listing.
            group = os.getpgid(pid)
            if group not in done:
                done.add(group)
                os.setpriority(os.PRIO_PGRP, group, niceness)
        except OSError:
            # It has gone, or is lower already.
            pass
