"""Adds up the CPU time and the memory of all of a run's processes, from /proc."""
from __future__ import annotations

import fcntl
import heapq
import os
import resource
import struct

from .process import TICKS_PER_S, Process, cpu_time, read

NOTIFY_RECEIVE, NOTIFY_SEND, NOTIFY_CONTINUE = 0xC0502100, 0xC0182101, 1
# The ID and the second argument, in a struct seccomp_notif.
NOTIFICATION = struct.Struct("Q32xQ32x")
MAPPINGS_KEPT = 1024
# A socket's buffers show in no process. Past the first few, each is charged as if it were full.
FREE_SOCKETS, SOCKET_BYTES = 32, 256 * 1024


class Meter:
    def __init__(self, reports: int, has_own_proc: bool) -> None:
        self.reports = reports
        self.has_own_proc = has_own_proc
        self.foreign = ["1"] if has_own_proc else os.listdir("/proc")
        self.cpu_seconds = 0.0
        self.peak_bytes = 0
        self.reaped_seconds = 0.0
        self.lost_seconds = 0.0
        self.shortfall_seconds = 0.0
        self.divided_at_bytes = 0
        self.last_seen: list[Process] = []
        # The sizes of the largest anonymous shared mappings ever made, as a heap.
        self.mappings: list[int] = []
        self.own_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024

    def zero(self, warm_pid: int) -> None:
        """What an interpreter spent on starting ahead of time is not the run's."""
        if warm_pid:
            self.reaped_seconds = -cpu_time(warm_pid)

    def note_exit(self, usage: resource.struct_rusage, limit: int) -> None:
        self.reaped_seconds += usage.ru_utime + usage.ru_stime
        self.cpu_seconds = max(self.cpu_seconds, self.reaped_seconds + self.lost_seconds)
        peak = usage.ru_maxrss * 1024
        # The kernel's high-water mark starts from this process's size, which is no proof that a limit was passed.
        self.peak_bytes = max(self.peak_bytes, peak if peak > self.own_bytes + (4 << 20) else min(peak, limit))

    def note_shared_mapping(self) -> None:
        notification = bytearray(NOTIFICATION.size)
        try:
            fcntl.ioctl(self.reports, NOTIFY_RECEIVE, notification)
            key, length = NOTIFICATION.unpack(notification)
            (heapq.heappush if len(self.mappings) < MAPPINGS_KEPT else heapq.heappushpop)(self.mappings, length)
            fcntl.ioctl(self.reports, NOTIFY_SEND, struct.pack("QqiI", key, 0, 0, NOTIFY_CONTINUE))
        except FileNotFoundError:
            # A signal interrupted the call, or its process has gone.
            pass

    def mapped_bytes(self, processes: list[Process]) -> int:
        """The most that anonymous shared mappings can hold: n live ones are no larger than the n largest made."""
        if not self.mappings:
            return 0
        live: set[bytes] = set()
        for process in processes:
            try:
                lines = read(f"{process.folder}/maps").split(b"\n")
                live.update(line.split()[4] for line in lines if line.endswith(b"/dev/zero (deleted)"))
            except PermissionError:
                return sum(self.mappings)
            except OSError:
                pass
        return sum(heapq.nlargest(len(live), self.mappings)) + max(0, len(live) - MAPPINGS_KEPT) * self.mappings[0]

    def add_up_cpu(self, processes: list[Process]) -> None:
        total = self.reaped_seconds + self.lost_seconds + sum(process.cpu_seconds for process in processes)
        self.cpu_seconds = max(self.cpu_seconds, total)
        # A process that nobody waits for takes its time with it, and what it was seen to use is charged again here.
        # The total also dips by rounding to ticks, and for one look if a child is reaped while we read.
        shortfall = max(0, self.cpu_seconds - total - 2 * len(processes) / TICKS_PER_S)
        lost = min(shortfall, self.shortfall_seconds)
        self.lost_seconds += lost
        self.shortfall_seconds = shortfall - lost

    def listing(self) -> list[str]:
        return [name for name in os.listdir("/proc") if name.isdigit() and name not in self.foreign]

    def is_still(self) -> bool:
        """Whether no process has run since the last sample. It is far cheaper to find than another sample."""
        try:
            return all(cpu_time(process.pid) == process.own_seconds for process in self.last_seen)
        except OSError:
            return False

    def sample(self, limit: int) -> tuple[int, bool]:
        """Returns the memory in use, and whether any process wants a core."""
        found: dict[str, Process] = {}
        for name in self.listing():
            try:
                found[name] = Process(f"/proc/{name}")
            except (OSError, IndexError):
                # It has gone since the listing.
                pass

        self.last_seen = list(found.values())
        self.add_up_cpu(self.last_seen)
        processes = [process for process in found.values() if not process.has_memory_of(found.get(process.parent))]
        sockets = int(read("/proc/self/net/sockstat").split()[2])
        unseen = max(0, sockets - FREE_SOCKETS) * SOCKET_BYTES + sum(each.beyond_resident for each in processes)
        unseen += sum(process.descriptor_bytes() for process in self.last_seen)
        mapped = self.mapped_bytes(processes)

        def in_use() -> int:
            shared = sum(process.shared for process in processes)
            return unseen + sum(process.resident for process in processes) + max(0, mapped - shared)

        memory = in_use()
        # The largest process is a floor that is quick to find, however slow the program makes the exact count.
        floor = memory if len(processes) <= 1 else max(process.resident for process in processes)
        self.peak_bytes = max(self.peak_bytes, floor)
        if floor <= limit and memory > max(floor, min(limit, self.divided_at_bytes * 1.1)):
            self.divided_at_bytes = memory
            for process in processes:
                process.divide_shared_pages()
            memory = in_use()
            self.peak_bytes = max(self.peak_bytes, memory)
        return memory, any(process.runnable for process in processes)
