"""What /proc says of one process."""
from __future__ import annotations

import os
import resource
import time

from . import syscalls

TICKS_PER_S = os.sysconf("SC_CLK_TCK")
KCMP_VM = 1
# A pipe's buffers show in no process. Once a user's pipes hold 64 MiB, the kernel gives each new one two pages.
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


def core_wait(folder: str) -> int:
    try:
        return int(read(f"{folder}/schedstat").split()[1])
    except (OSError, IndexError):
        # The thread has gone, or this kernel keeps no such count.
        return 0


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
        self.niceness, self.policy = int(stat[16]), int(stat[38])
        self.caught_signals = int(field(status, b"SigCgt")[0], 16)
        self.name = folder.rpartition("/")[2]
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

    def core_waits(self) -> dict[str, int]:
        """Each thread -> how many nanoseconds it has been ready to run and had no core."""
        try:
            threads = os.listdir(f"/proc/{self.name}/task") if self.threads > 1 else [self.name]
        except OSError:
            return {}
        return {thread: core_wait(f"/proc/{self.name}/task/{thread}") for thread in threads}

    def has_memory_of(self, other: Process | None) -> bool:
        """True of a child between vfork() and execve()."""
        try:
            return other is not None and syscalls.syscall("kcmp", self.pid, other.pid, KCMP_VM, 0, 0) == 0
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
