"""A program's standard output and error: carries them to the host, counts them, and asks for what is still buffered."""
from __future__ import annotations

import fcntl
import os
import select
import signal
from typing import Any, Iterable

from . import wire
from .cut_stream import CutStream
from .process import Process

# Two signals for our own code inside a program. On the first, stdio-hooks.c stops flushing each line. On the second,
# both it and stdout_batching.py flush, and kill their process.
BUFFER_FULLY, LAST_CALL = signal.SIGURG, 62
# A line that is flushed by itself costs about a microsecond, so this many are not noticed.
FLUSHED_LINES = 10_000


def has_our_hooks(process: Process) -> bool:
    """Whether it catches LAST_CALL and not the next signal. A runtime that catches them all, as Go does, has none."""
    return process.caught_signals >> (LAST_CALL - 1) & 0b11 == 0b01


class Outputs:
    def __init__(self, job: dict[str, Any], pipes: dict[int, int], outbox: wire.Outbox) -> None:
        # Each pipe that is still open -> the kind of its frames.
        self.pipes = pipes
        self.outbox = outbox
        self.bytes_left: int = job["outputBytes"]
        # Where this is set, standard error has a limit of its own, past which it is dropped and fails nothing.
        self.stderr_bytes_left: int | None = job["stderrBytes"]
        self.has_overflowed = False
        # Kind of frame -> its stream, where only the two ends are kept. Such output counts toward no limit.
        self.cut = {kind: CutStream(job["cutChars"]) for kind in pipes.values() if job["cutChars"]}
        # How many more lines a program that was told to flush each may write so.
        self.lines_left: int | None = FLUSHED_LINES if job["flushesLines"] else None
        # A listener should hear first the stream that was written first. select() does not say which that was, but an
        # edge-triggered epoll lists its descriptors in the order in which they became readable.
        self.arrivals = None if job.get("isUnheard") else select.epoll()
        self.unread: list[int] = []
        for pipe in pipes:
            os.set_blocking(pipe, False)
            if self.arrivals:
                self.arrivals.register(pipe, select.EPOLLIN | select.EPOLLET)

    def note_arrivals(self) -> None:
        if self.arrivals:
            self.unread += [pipe for pipe, _ in self.arrivals.poll(0, 2) if pipe not in self.unread]

    def oldest_first(self, descriptors: Iterable[int]) -> list[int]:
        """Those of them that are our pipes, in the order in which they were written to."""
        self.note_arrivals()
        ours = [pipe for pipe in descriptors if pipe in self.pipes]
        return [pipe for pipe in self.unread if pipe in ours] + [pipe for pipe in ours if pipe not in self.unread]

    def read(self, pipe: int) -> int:
        """Returns how many bytes the pipe held."""
        try:
            data = os.read(pipe, wire.CHUNK_BYTES)
        except BlockingIOError:
            return 0
        if pipe in self.unread:
            self.unread.remove(pipe)
        # A write that this read has taken would otherwise keep its place in the epoll's list.
        self.note_arrivals()
        if not data:
            del self.pipes[pipe]
            return 0
        kind = self.pipes[pipe]
        if kind in self.cut:
            kept = self.cut[kind].add(data)
        elif kind == wire.STDERR and self.stderr_bytes_left is not None:
            kept = data[: self.stderr_bytes_left]
            self.stderr_bytes_left -= len(kept)
        else:
            kept = data[: self.bytes_left]
            self.bytes_left -= len(kept)
            self.has_overflowed |= len(kept) < len(data)
        if kept:
            self.outbox.add(kind, kept)
        if kind == wire.STDOUT and self.lines_left is not None:
            self.lines_left -= data.count(b"\n")
        return len(data)

    def drain(self) -> None:
        for pipe in self.oldest_first(self.pipes):
            while self.read(pipe):
                pass
        for kind, stream in self.cut.items():
            self.outbox.add(kind, stream.end())

    def end_line_flushing(self, pid: int) -> None:
        """Has the kernel send BUFFER_FULLY as part of each write to standard output.

        A signal sent from here could arrive while the program sleeps, and would cut its sleep short.
        """
        for pipe, kind in self.pipes.items():
            if kind == wire.STDOUT:
                fcntl.fcntl(pipe, fcntl.F_SETOWN, pid)
                fcntl.fcntl(pipe, fcntl.F_SETSIG, BUFFER_FULLY)
                fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_NONBLOCK | os.O_ASYNC)
