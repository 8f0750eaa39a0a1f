"""Memory that the figures in /proc/PID/status miss or misjudge, and that shows only in a process's mappings.

An anonymous shared mapping can keep pages that are in no page table, and keeps all of them while any piece of it is
mapped. So each one that is live is charged at the size that it was made with. The filter reports that size for a large
one. It lets a small one pass, since a signal can fail a reported call with EINTR, which mmap() never gives elsewhere.
"""
from __future__ import annotations

import fcntl
import heapq
import struct

from .process import Process, read
from .standard_input import InputFile

NOTIFY_RECEIVE, NOTIFY_SEND, NOTIFY_CONTINUE = 0xC0502100, 0xC0182101, 1
# The ID, and mmap()'s length and flags, in a struct seccomp_notif.
NOTIFICATION = struct.Struct("Q32xQ8xQ16x")
MAP_SHARED = 1
SIZES_KEPT = 1024
# The largest mapping that is not reported, as in syscalls.ts. Past the first few, each is charged as that large.
SMALL_BYTES, FREE_SMALL_MAPPINGS = 1 << 20, 32
ANONYMOUS_NAME = b"/dev/zero (deleted)"


class Mappings:
    def __init__(self, reports: int | None) -> None:
        self.reports = reports
        # The sizes of the largest anonymous shared mappings ever made, as a heap.
        self.sizes: list[int] = []
        self.has_mapped_input = False
        # Whether the program has asked for more in one piece than the machine has, which the kernel refuses.
        self.has_asked_too_much = False

    def take_report(self) -> None:
        assert self.reports is not None
        notification = bytearray(NOTIFICATION.size)
        try:
            fcntl.ioctl(self.reports, NOTIFY_RECEIVE, notification)
            key, length, flags = NOTIFICATION.unpack(notification)
            if flags & MAP_SHARED:
                (heapq.heappush if len(self.sizes) < SIZES_KEPT else heapq.heappushpop)(self.sizes, length)
            else:
                self.has_asked_too_much = True
            fcntl.ioctl(self.reports, NOTIFY_SEND, struct.pack("QqiI", key, 0, 0, NOTIFY_CONTINUE))
        except FileNotFoundError:
            # A signal interrupted the call, or its process has gone.
            pass

    def sample(self, processes: list[Process]) -> int:
        """Returns the most that anonymous shared mappings can hold."""
        live: set[bytes] = set()
        is_hidden = False
        for process in processes:
            try:
                maps = read(f"{process.folder}/maps")
            except OSError as error:
                is_hidden |= isinstance(error, PermissionError)
                continue
            if ANONYMOUS_NAME in maps:
                live.update(line.split()[4] for line in maps.split(b"\n") if line.endswith(ANONYMOUS_NAME))
            self.has_mapped_input |= InputFile.MAPPED_NAME in maps
        # n live ones are no larger than the n largest that were made.
        known = self.sizes if is_hidden else heapq.nlargest(len(live), self.sizes)
        others = len(live) - len(known)
        if len(self.sizes) == SIZES_KEPT:
            return sum(known) + max(0, others) * self.sizes[0]
        return sum(known) + max(0, others - FREE_SMALL_MAPPINGS) * SMALL_BYTES
