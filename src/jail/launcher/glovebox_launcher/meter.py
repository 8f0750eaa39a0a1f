"""Adds up the CPU time and the memory of all of a run's processes, from /proc."""
from __future__ import annotations

import os
import resource

from .mappings import Mappings
from .process import TICKS_PER_S, Process, cpu_time, read
from .standard_input import InputFile

# A socket's buffers show in no process. Past the first few, each is charged as if it were full.
FREE_SOCKETS, SOCKET_BYTES = 32, 256 * 1024


class Meter:
    def __init__(self, reports: int | None, has_own_proc: bool) -> None:
        self.mappings = Mappings(reports)
        # The program's standard input, if it is a file. What the program maps of it is not charged.
        self.input: InputFile | None = None
        self.has_own_proc = has_own_proc
        self.foreign = ["1"] if has_own_proc else os.listdir("/proc")
        self.cpu_seconds = 0.0
        self.peak_bytes = 0
        self.reaped_seconds = 0.0
        self.lost_seconds = 0.0
        self.shortfall_seconds = 0.0
        self.divided_at_bytes = 0
        self.last_seen: list[Process] = []
        self.own_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024

    def zero(self, warm_pid: int) -> None:
        """What an interpreter spent on starting ahead of time is not the run's."""
        if warm_pid:
            self.reaped_seconds = -cpu_time(warm_pid)

    def note_exit(self, usage: resource.struct_rusage, limit: int) -> None:
        self.reaped_seconds += usage.ru_utime + usage.ru_stime
        self.cpu_seconds = max(self.cpu_seconds, self.reaped_seconds + self.lost_seconds)
        peak = usage.ru_maxrss * 1024
        if peak > limit:
            peak -= self.mappable_input_bytes()
        # The kernel's high-water mark starts from this process's size, which is no proof that a limit was passed.
        self.peak_bytes = max(self.peak_bytes, peak if peak > self.own_bytes + (4 << 20) else min(peak, limit))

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

    def mappable_input_bytes(self) -> int:
        """The kernel's figures take in mapped input. What was never read may have been mapped between two samples."""
        if not self.input:
            return 0
        return self.input.size if self.mappings.has_mapped_input else self.input.unread_bytes()

    def leave_out_input(self, processes: list[Process]) -> None:
        mappable = self.mappable_input_bytes()
        for process in processes:
            free = min(process.shared, mappable)
            process.resident -= free
            process.shared -= free

    def disk_bytes(self) -> int:
        """One file system holds all scratch folders, and no mount can take the place of this one."""
        scratch = os.statvfs("/dev/shm")
        return (scratch.f_blocks - scratch.f_bfree) * scratch.f_frsize

    def find(self, pid: int) -> Process | None:
        """One process as it is now. /proc may belong to an outer PID namespace, and then has other numbers."""
        names = [str(pid)] if self.has_own_proc else self.listing()
        return next((process for process in self.read_all(names).values() if process.pid == pid), None)

    def read_all(self, names: list[str]) -> dict[str, Process]:
        found: dict[str, Process] = {}
        for name in names:
            try:
                found[name] = Process(f"/proc/{name}")
            except (OSError, IndexError):
                # It has gone since the listing.
                pass
        return found

    def sample(self, limit: int) -> tuple[int, bool]:
        """Returns the memory in use, and whether any process wants a core."""
        found = self.read_all(self.listing())
        self.last_seen = list(found.values())
        self.add_up_cpu(self.last_seen)
        processes = [process for process in found.values() if not process.has_memory_of(found.get(process.parent))]
        sockets = int(read("/proc/self/net/sockstat").split()[2])
        unseen = max(0, sockets - FREE_SOCKETS) * SOCKET_BYTES + sum(each.beyond_resident for each in processes)
        unseen += sum(process.descriptor_bytes() for process in self.last_seen)
        mapped = self.mappings.sample(processes)
        self.leave_out_input(processes)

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
            self.leave_out_input(processes)
            memory = in_use()
            self.peak_bytes = max(self.peak_bytes, memory)
        return memory, any(process.runnable for process in processes)
