"""Carries a program's input and output, holds it to its limits, and ends all of its processes."""
from __future__ import annotations

import os
import select
import signal
import struct
from time import monotonic
from typing import Any

from . import wire
from .clock import Clock
from .meter import Meter
from .outputs import LAST_CALL, Outputs, has_our_hooks
from .priority import lower_priority
from .standard_input import InputPipe

WAIT_FOR_ALL = 0x40000000
# The signal's number and its sender, in a struct signalfd_siginfo.
SIGNAL_INFO = struct.Struct("I8xI112x")

# Most runs are over before the first sample is due, and pay for none.
SHORTEST_PAUSE_S, FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.004, 0.02, 0.1
# About the fastest that one core can touch new pages.
FILL_BYTES_PER_S = 2.5e9
# A container's share of the cores is an average. For a moment, a program can use all that it may be put on.
BURST_CORES = len(os.sched_getaffinity(0))
# A program that writes a line at a time would wake this process for each. After a small read it is left alone.
SMALL_READ_BYTES, REST_S = 4096, 0.001
# A program that is being stopped is asked to flush if it has been quiet for the first time, and is given the second.
QUIET_S, LAST_CALL_S = 0.01, 0.25
# It loses the rest of that time once it has grown by this much past its memory limit, or past the size that broke it.
LAST_CALL_BYTES = 1 << 20
# The host keeps a later deadline of its own, and is told when ours has moved by this much.
DELAY_TOLD_S = 0.1
# A run's files are in memory, so the host counts them toward its budget, in steps of this size.
DISK_TOLD_BYTES = 4 << 20


class Supervisor:
    """Never blocks while the program lives, so the limits hold even if the host is slow to read."""

    def __init__(
        self, job: dict[str, Any], inbox: wire.Inbox, pipes: dict[int, int], live_input: InputPipe | None, meter: Meter
    ) -> None:
        """`pipes` gives the kind of frame for each pipe that the program writes to."""
        self.inbox = inbox
        self.outbox = wire.Outbox(inbox.file)
        self.outputs = Outputs(job, pipes, self.outbox)
        self.live_input = live_input
        self.meter = meter
        self.cores: int = job["cores"]
        self.cpu_limit: float = job["cpuMs"] / 1000
        self.memory_limit: int = job["memoryBytes"]
        # Live input and the network both come through the host's event loop.
        self.needs_host: bool = job["needsHost"]
        self.main = 0
        # For a joined program: our copy of its standard output, the pipe to its peer. While we hold the copy, the peer
        # cannot see the program's end before we have noted its time, so the two reports show which ended first.
        self.to_peer: int | None = None
        # The option whose limit was passed first, or "stopped" if the host asked.
        self.cause = ""
        self.status: int | None = None
        self.is_waiting = False
        self.has_filled_pipe = False
        self.is_host_silent = False
        self.memory = 0
        self.output_at = self.rest_until = 0.0
        self.told_delay = 0.0
        self.told_disk = 0
        os.set_blocking(inbox.file, False)
        self.clock = Clock(job["wallMs"] / 1000, self.cores)
        self.sampled = self.pinged = self.clock.started
        # With nobody listening, a short run's output goes with its report, which wakes the host only once.
        self.sends_from = self.sampled + (FIRST_PAUSE_S if job.get("isUnheard") else 0)

    def stop(self, cause: str) -> None:
        self.cause = self.cause or cause

    def is_over(self) -> bool:
        return self.status is not None or bool(self.cause)

    def reap(self, flags: int) -> bool:
        """Returns whether any process is left."""
        try:
            while True:
                pid, status, usage = os.wait4(-1, flags | WAIT_FOR_ALL)
                if pid == 0:
                    return True
                self.meter.note_exit(usage, self.memory_limit)
                if pid == self.main and self.status is None:
                    self.status = status
        except ChildProcessError:
            return False

    def check_limits(self) -> None:
        if self.meter.peak_bytes > self.memory_limit:
            self.stop("memoryLimit")
        if self.meter.cpu_seconds > self.cpu_limit:
            self.stop("cpuTimeout")
        if self.outputs.has_overflowed:
            self.stop("outputLimit")

    def takes_frames(self) -> bool:
        return self.needs_host and not (self.live_input and self.live_input.unsent)

    def take_frames(self) -> None:
        while self.takes_frames() and (frame := self.inbox.next_frame()):
            self.take_frame(*frame)

    def take_frame(self, kind: int, payload: bytes) -> None:
        if kind == wire.PONG:
            self.is_host_silent = False
        elif kind == wire.INPUT and self.live_input:
            self.live_input.add(payload)

    def ping_host(self, now: float) -> None:
        """A program that waits while the host does not answer is taken to be waiting for the host."""
        if not self.takes_frames():
            # The answer would lie behind input that the program has yet to read.
            self.pinged = now
        elif not self.is_host_silent:
            self.outbox.add(wire.PING)
            self.is_host_silent, self.pinged = True, now
        elif now - self.pinged >= FIRST_PAUSE_S or now >= self.clock.deadline():
            if self.is_waiting:
                self.clock.excuse(now - self.pinged)
            self.pinged = now

    def sample(self, now: float) -> None:
        if self.needs_host:
            self.ping_host(now)
        if not (self.is_waiting and now < self.sampled + LONGEST_PAUSE_S and self.meter.is_still()):
            self.measure(now)
        if self.clock.is_due(now):
            self.clock.excuse_core_waits(now, self.meter.cpu_seconds, self.meter.last_seen, self.has_filled_pipe)
            self.has_filled_pipe = False
        if self.clock.excused_seconds - self.told_delay >= DELAY_TOLD_S:
            self.told_delay = self.clock.excused_seconds
            self.outbox.add(wire.DELAYED, struct.pack("<d", self.told_delay * 1000))

    def measure(self, now: float) -> None:
        lower_priority(self.main, self.meter, self.cores)
        cpu_before = self.meter.cpu_seconds
        self.memory, runnable = self.meter.sample(self.memory_limit)
        self.check_limits()
        is_waiting = not runnable and self.meter.cpu_seconds - cpu_before < (now - self.sampled) / 4
        if is_waiting != self.is_waiting:
            self.outbox.add(wire.WAITING if is_waiting else wire.WORKING)
        self.is_waiting, self.sampled = is_waiting, now
        self.pass_on_closed_output()
        disk = self.meter.disk_bytes()
        if abs(disk - self.told_disk) >= DISK_TOLD_BYTES:
            self.told_disk = disk
            self.outbox.add(wire.DISK, struct.pack("<d", disk))

    def pass_on_closed_output(self) -> None:
        """If a joined program has closed its standard output and goes on, its peer must see the end of its input."""
        if self.to_peer is None:
            return
        try:
            if os.path.samestat(os.stat(f"/proc/{self.main}/fd/1"), os.fstat(self.to_peer)):
                return
        except OSError:
            pass
        self.reap(os.WNOHANG)
        if not self.is_over():
            os.close(self.to_peer)
            self.to_peer = None

    def next_sample(self) -> float:
        """Before the program could reach a limit, as far as that is affordable."""
        now = monotonic()
        to_fill = (self.memory_limit - self.memory) / FILL_BYTES_PER_S
        room = min(to_fill, self.cpu_limit - self.meter.cpu_seconds) / BURST_CORES
        pause = max(SHORTEST_PAUSE_S, min(room, max(FIRST_PAUSE_S, (now - self.clock.started) / 2), LONGEST_PAUSE_S))
        return min(now + pause, self.clock.deadline())

    def wait(self, readers: list[int], writers: list[int], seconds: float) -> tuple[list[int], list[int]]:
        return select.select(readers, writers, [], seconds)[:2]

    def step(self, signals: int, now: float, until: float) -> None:
        """Waits for something to do, no later than `until`, and does it."""
        link, reports, live_input = self.inbox.file, self.meter.mappings.reports, self.live_input
        readers = [signals] if reports is None else [signals, reports]
        may_send = now >= self.sends_from
        writers = [link] if self.outbox.unsent and may_send else []
        if now < self.rest_until:
            until = min(until, self.rest_until)
        else:
            readers.extend(self.outputs.pipes)
        if self.takes_frames():
            readers.append(link)
        elif live_input and live_input.writer >= 0:
            writers.append(live_input.writer)

        readable, writable = self.wait(readers, writers, max(0, until - now))
        if signals in readable:
            self.take_signals(signals)
        if reports in readable:
            self.meter.mappings.take_report()
        if link in readable:
            self.inbox.receive()
        if live_input and live_input.writer in writable:
            live_input.flush()
        self.take_frames()
        for pipe in self.outputs.oldest_first(readable):
            self.take_output(pipe, now)
        self.check_limits()
        # The last frames of a run go in one write.
        if self.status is None and may_send:
            self.outbox.flush()

    def take_signals(self, signals: int) -> None:
        for number, sender in SIGNAL_INFO.iter_unpack(os.read(signals, 1024)):
            # A sender outside this PID namespace shows as 0.
            if number == signal.SIGTERM and sender == 0:
                self.stop("stopped")
        self.reap(os.WNOHANG)

    def take_output(self, pipe: int, now: float) -> None:
        size = self.outputs.read(pipe)
        if self.outputs.pipes.get(pipe) == wire.STDOUT:
            self.output_at = now
        self.has_filled_pipe |= size > wire.CHUNK_BYTES // 2
        if 0 < size < SMALL_READ_BYTES:
            self.rest_until = now + REST_S
        if self.outputs.lines_left is not None and self.outputs.lines_left < 0:
            self.outputs.lines_left = None
            process = self.meter.find(self.main)
            # Among threads, the signal could go to one that sleeps.
            if process and process.threads == 1 and has_our_hooks(process):
                self.outputs.end_line_flushing(self.main)

    def make_last_call(self, signals: int) -> None:
        """Lets a program that has run out of time or memory, or is aborted, flush what it has printed."""
        # One that is still writing could be caught between a write and its note of it, and would write that twice.
        process = self.meter.find(self.main) if monotonic() > self.output_at + QUIET_S else None
        if not process or not has_our_hooks(process):
            return
        # Only the main process gets this time. The others would use it to go further past the limit.
        os.kill(-1, signal.SIGSTOP)
        os.kill(self.main, LAST_CALL)
        os.kill(self.main, signal.SIGCONT)
        until = monotonic() + LAST_CALL_S
        # It went on growing until the signal, so it is measured from here.
        self.meter.sample(self.memory_limit)
        most_bytes = max(self.memory_limit, self.meter.peak_bytes) + LAST_CALL_BYTES
        while self.status is None and self.meter.peak_bytes <= most_bytes and (now := monotonic()) < until:
            self.step(signals, now, now + SHORTEST_PAUSE_S / 4)
            self.meter.sample(self.memory_limit)

    def end_processes(self) -> None:
        if self.reap(os.WNOHANG):
            # From process 1 this reaches every other process of the namespace at once, so none can fork away.
            os.kill(-1, signal.SIGKILL)
            self.reap(0)

    def watch(self, main: int, signals: int) -> None:
        """Returns when no process of the program is left. Its report is then the last frame in the outbox."""
        self.main = main
        self.take_frames()
        next_sample = self.next_sample()
        while not self.is_over():
            now = monotonic()
            if now < next_sample:
                self.step(signals, now, next_sample)
                continue
            # If it is this process that was held up, the program may have ended in time.
            self.reap(os.WNOHANG)
            self.sample(now)
            if self.status is None and now >= self.clock.deadline():
                self.stop("timeout")
            next_sample = self.next_sample()
        ended = monotonic()
        if self.status is None and self.cause != "outputLimit":
            self.make_last_call(signals)
        self.end_processes()
        if self.to_peer is not None:
            os.close(self.to_peer)
        self.outputs.drain()
        self.check_limits()
        if self.status and self.meter.mappings.has_asked_too_much:
            self.stop("memoryLimit")
        os.set_blocking(self.inbox.file, True)
        excused = self.clock.excused_seconds
        seconds = ended - self.clock.started - excused, self.meter.cpu_seconds, excused, ended
        report = wire.REPORT.pack(self.status or 0, *[each * 1000 for each in seconds], self.meter.peak_bytes)
        self.outbox.add(wire.EXITED, report + self.cause.encode())
