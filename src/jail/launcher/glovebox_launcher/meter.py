"""Adds up the CPU time and the memory of all of a run's processes, from /proc."""
from __future__ import annotations

import fcntl
import heapq
import os
import resource
import struct
import time

from . import kernel

TICKS_PER_S = os.sysconf("SC_CLK_TCK")
KCMP_VM = 1
NOTIFY_RECEIVE, NOTIFY_SEND, NOTIFY_CONTINUE = 0xC0502100, 0xC0182101, 1
# The ID and the second argument, in a struct seccomp_notif.
NOTIFICATION = struct.Struct("Q32xQ32x")
MAPPINGS_KEPT = 1024
# A socket's buffers show in no process. Past the first few, each is charged as if it were full.
FREE_SOCKETS, SOCKET_BYTES = 32, 256 * 1024
# Nor do a pipe's. Once a user's pipes hold 64 MiB, the kernel gives each new one two pages.
FREE_DESCRIPTORS, DESCRIPTOR_BYTES = 64, 2 * resource.getpagesize()


def read(path: str) -> bytes:
    file = os.open(path, os.O_RDONLY)
    try:
        return b"".join(iter(lambda: os.read(file, 65536), b""))
    finally:
        os.close(file)


def field(text: bytes, name: bytes) -> list[bytes]:
    """The words of one line of /proc/PID/status or smaps_rollup."""
    return text.partition(b"\n" + name + b":")[2].partition(b"\n")[0].split()


def size(text: bytes, *names: bytes) -> int:
    return sum(int(number) for name in names for number in field(text, name)[:1]) * 1024


def cpu_time(pid: int) -> float:
    """Reads the clock that clock_getcpuclockid() would name."""
    return time.clock_gettime(~pid << 3 | 2)


class Process:
    def __init__(self, folder: str) -> None:
        # The name before the bracket is the program's own choice.
        stat = read(f"{folder}/stat").rpartition(b")")[2].split()
        status = read(f"{folder}/status")
        # /proc may belong to an outer PID namespace. The last number is the one that holds here.
        self.pid = int(field(status, b"NSpid")[-1])
        self.own_seconds = cpu_time(self.pid)
        self.cpu_seconds = self.own_seconds + (int(stat[13]) + int(stat[14])) / TICKS_PER_S
        self.runnable = stat[0] in b"RD"
        self.parent = stat[1].decode()
        self.threads = int(stat[17])
        if not field(status, b"VmRSS") and self.threads > 1:
            # A main thread that has exited shows no memory, though the other threads still have it.
            folder = f"{folder}/task/{os.listdir(f'{folder}/task')[1]}"
            status = read(f"{folder}/status")
        self.folder = folder
        self.resident = size(status, b"VmRSS", b"VmSwap")
        self.beyond_resident = size(status, b"VmPTE", b"HugetlbPages")
        self.shared = size(status, b"RssShmem")
        self.descriptor_slots = int(field(status, b"FDSize")[0])

    def descriptor_bytes(self) -> int:
        """Any descriptor past the first few is charged as a full pipe. Finding which are pipes would be too slow."""
        count = self.descriptor_slots
        try:
            if count > FREE_DESCRIPTORS:
                # Since Linux 6.2 the folder's size is the number of its entries.
                count = os.stat(f"{self.folder}/fd").st_size or len(os.listdir(f"{self.folder}/fd"))
        except PermissionError:
            pass
        except OSError:
            return 0
        return max(0, count - FREE_DESCRIPTORS) * DESCRIPTOR_BYTES

    def has_memory_of(self, other: Process | None) -> bool:
        """True of a child between vfork() and execve()."""
        try:
            return other is not None and kernel.syscall("kcmp", self.pid, other.pid, KCMP_VM, 0, 0) == 0
        except OSError:
            return False

    def divide_shared_pages(self) -> None:
        """Counts a page that n processes share as 1/n. It walks the page tables, so it is slow."""
        try:
            rollup = read(f"{self.folder}/smaps_rollup")
            self.resident, self.shared = size(rollup, b"Pss", b"SwapPss"), size(rollup, b"Pss_Shmem")
        except PermissionError:
            pass
        except OSError:
            self.resident = self.shared = 0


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
