"""Carries a program's input and output, holds it to its limits, and ends all of its processes."""
from __future__ import annotations

import os
import select
import signal
import struct
from time import monotonic
from typing import Any

from . import wire
from .priority import CORES, lower_priority
from .meter import Meter

WAIT_FOR_ALL = 0x40000000
# The signal's number and its sender, in a struct signalfd_siginfo.
SIGNAL_INFO = struct.Struct("I8xI112x")

# Most runs are over before the first look is due, and pay for none.
SHORTEST_LOOK_S, FIRST_LOOK_S, LONGEST_LOOK_S = 0.004, 0.02, 0.1
# About the fastest that one core can touch new pages.
FILL_BYTES_PER_S = 2.5e9
# A program that writes a line at a time would wake this process for each. After a small read it is left alone.
SMALL_READ_BYTES, REST_S = 4096, 0.001


class Supervisor:
    """Never blocks while the program lives, so the limits hold even if the host is slow to read."""

    def __init__(self, job: dict[str, Any], inbox: wire.Inbox, stdin: int, outputs: dict[int, int], meter: Meter):
        self.link = inbox.file
        self.stdin = stdin
        self.outputs = outputs
        self.meter = meter
        self.cpu_limit: float = job["cpuMs"] / 1000
        self.memory_limit: int = job["memoryBytes"]
        self.output_left: int = job["outputBytes"]
        self.to_program = inbox.unread
        self.to_host = b""
        self.cause = ""
        self.status: int | None = None
        self.waiting = False
        self.memory = 0
        self.rest_until = 0.0
        for file in (self.link, stdin, *outputs):
            os.set_blocking(file, False)
        if not job["hasStdin"]:
            self.close_stdin()
        self.started = self.looked = monotonic()
        self.deadline: float = self.started + job["wallMs"] / 1000

    def stop(self, cause: str) -> None:
        self.cause = self.cause or cause

    def close_stdin(self) -> None:
        os.close(self.stdin)
        self.stdin, self.to_program = -1, b""

    def feed(self) -> None:
        try:
            self.to_program = self.to_program or os.read(self.link, wire.CHUNK_BYTES)
            if self.to_program:
                self.to_program = self.to_program[os.write(self.stdin, self.to_program):]
            else:
                self.close_stdin()
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self.close_stdin()

    def read_output(self, pipe: int) -> int:
        try:
            data = os.read(pipe, wire.CHUNK_BYTES)
        except BlockingIOError:
            return 0
        if not data:
            del self.outputs[pipe]
            return 0
        if len(data) > self.output_left:
            self.stop("output")
            data = data[: self.output_left]
        self.output_left -= len(data)
        self.to_host += wire.frame(self.outputs[pipe], data)
        return len(data)

    def flush(self) -> None:
        try:
            self.to_host = self.to_host[os.write(self.link, self.to_host):]
        except BlockingIOError:
            pass

    def reap(self, main: int, flags: int) -> bool:
        """Returns whether any process is left."""
        try:
            while True:
                pid, status, usage = os.wait4(-1, flags | WAIT_FOR_ALL)
                if pid == 0:
                    return True
                self.meter.note_exit(usage, self.memory_limit)
                if pid == main and self.status is None:
                    self.status = status
        except ChildProcessError:
            return False

    def check_limits(self) -> None:
        if self.meter.peak_bytes > self.memory_limit:
            self.stop("memory")
        if self.meter.cpu_seconds > self.cpu_limit:
            self.stop("timeout")

    def look(self, main: int, now: float) -> float:
        """Returns when to look next."""
        if self.waiting and now < self.looked + LONGEST_LOOK_S and self.meter.is_still():
            return self.next_look()
        lower_priority(main, self.meter)
        cpu_before = self.meter.cpu_seconds
        self.memory, runnable = self.meter.sample(self.memory_limit)
        self.check_limits()
        waiting = not runnable and self.meter.cpu_seconds - cpu_before < (now - self.looked) / 4
        if waiting != self.waiting:
            self.to_host += wire.frame(wire.WAITING if waiting else wire.WORKING)
        self.waiting, self.looked = waiting, now
        return self.next_look()

    def next_look(self) -> float:
        """Before the program could reach a limit, as far as that is affordable."""
        now = monotonic()
        to_fill = (self.memory_limit - self.memory) / FILL_BYTES_PER_S
        room = min(to_fill, self.cpu_limit - self.meter.cpu_seconds) / CORES
        pause = max(SHORTEST_LOOK_S, min(room, max(FIRST_LOOK_S, (now - self.started) / 2), LONGEST_LOOK_S))
        return min(now + pause, self.deadline)

    def step(self, main: int, signals: int, now: float, until: float) -> None:
        readers, writers = [signals, self.meter.reports], []
        if self.to_host:
            writers.append(self.link)
        elif now < self.rest_until:
            until = min(until, self.rest_until)
        else:
            readers.extend(self.outputs)
        if self.to_program:
            writers.append(self.stdin)
        elif self.stdin >= 0:
            readers.append(self.link)

        readable, writable, _ = select.select(readers, writers, [], max(0, until - now))
        if signals in readable:
            for number, sender in SIGNAL_INFO.iter_unpack(os.read(signals, 1024)):
                # A sender outside this PID namespace shows as 0.
                if number == signal.SIGTERM and sender == 0:
                    self.stop("stopped")
            self.reap(main, os.WNOHANG)
            self.check_limits()
        if self.meter.reports in readable:
            self.meter.note_shared_mapping()
        if self.link in readable or self.stdin in writable:
            self.feed()
        for pipe in readable:
            if pipe in self.outputs and 0 < self.read_output(pipe) < SMALL_READ_BYTES:
                self.rest_until = now + REST_S
        if self.to_host and self.status is None:
            self.flush()

    def watch(self, main: int, signals: int) -> bytes:
        """Returns, when no process of the program is left, the frames that the host has yet to get."""
        next_look = self.next_look()
        while self.status is None and not self.cause:
            now = monotonic()
            if now >= self.deadline:
                # If it is this process that was held up, the program may have ended in time.
                self.reap(main, os.WNOHANG)
                if self.status is None:
                    self.stop("timeout")
            elif now >= next_look:
                next_look = self.look(main, now)
            else:
                self.step(main, signals, now, next_look)
        ended = monotonic()
        if self.reap(main, os.WNOHANG):
            # From process 1 this reaches every other process of the namespace at once, so none can fork away.
            os.kill(-1, signal.SIGKILL)
            self.reap(main, 0)
        for pipe in list(self.outputs):
            while self.read_output(pipe):
                pass
        self.check_limits()
        os.set_blocking(self.link, True)
        usage = (ended - self.started) * 1000, self.meter.cpu_seconds * 1000, self.meter.peak_bytes
        return self.to_host + wire.frame(wire.EXITED, wire.REPORT.pack(self.status, *usage) + self.cause.encode())
