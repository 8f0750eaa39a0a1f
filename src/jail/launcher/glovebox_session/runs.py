"""Supervises one run in a session. It differs from a run in a jail of its own in how it ends."""
from __future__ import annotations

import contextlib
import math
import os
import select
import signal
from time import monotonic
from typing import Any

from glovebox_launcher import wire
from glovebox_launcher.clock import Clock
from glovebox_launcher.standard_input import InputPipe
from glovebox_launcher.supervisor import Supervisor
from glovebox_notebook.packets import CALL, FINISHED, PACKET_BYTES, RAISED

from . import frames
from .contents import Contents, signal_all
from .freezer import ALLOWANCE_S
from .interpreter_process import InterpreterProcess

# How long an interrupted cell has to stop, of its own time. It is interrupted again meanwhile, in case it has caught
# the exception or had not begun.
GRACE_S, INTERRUPT_EVERY_S = 1.0, 0.35
# The interpreter waits while this many frames wait for the host.
MAX_UNSENT_FRAMES = 32
# How long the processes of a run may take to die before the whole session's are killed.
DYING_S = 5.0
LARGEST_PIPE_BYTES = 1 << 20


class SessionRun(Supervisor):
    def __init__(
        self, job: dict[str, Any], inbox: wire.Inbox, pipes: dict[int, int], live: InputPipe | None, contents: Contents
    ) -> None:
        super().__init__(job, inbox, dict(pipes), live, contents.meter)
        self.contents = contents
        self.outbox = self.outputs.outbox = contents.outbox
        self.memory = contents.memory_bytes
        self.signals = -1
        # Whether the host waits to hear that the program has taken its last piece of input.
        self.owes_input_taken = False

    def watch(self, main: int, signals: int) -> None:
        self.signals = signals
        super().watch(main, signals)

    def takes_frames(self) -> bool:
        """The link also carries files and interrupts, so it is always read. The host holds live input back instead."""
        return True

    def take_frame(self, kind: int, payload: bytes) -> None:
        if kind in (frames.INTERRUPT, frames.KILL):
            self.stop("stopped")
        self.owes_input_taken |= kind == wire.INPUT
        super().take_frame(kind, payload)
        self.contents.take_frame(kind, payload)

    def wait(self, readers: list[int], writers: list[int], seconds: float) -> tuple[list[int], list[int]]:
        live = self.live_input
        if live and live.unsent:
            # Once the program has closed its input, the piece is never taken and the host sends no more.
            writers += [live.writer] if live.writer >= 0 else []
        elif self.owes_input_taken:
            self.owes_input_taken = False
            self.outbox.add(frames.INPUT_TAKEN)
            writers.append(self.inbox.file)
        return super().wait(readers, writers, seconds)

    def freeze(self) -> None:
        """Stops every process, and takes the sample that closes the run's account."""
        signal_all(signal.SIGSTOP)
        # A writer that has been woken again must not keep the supervisor reading, so it reads only what a pipe holds.
        for pipe in self.outputs.oldest_first(self.outputs.pipes):
            for _ in range(LARGEST_PIPE_BYTES // wire.CHUNK_BYTES):
                if not self.outputs.read(pipe):
                    break
        self.outputs.pipes.clear()
        self.contents.memory_bytes, _ = self.meter.sample(self.memory_limit)


class ProcessRun(SessionRun):
    """A new process. The session's Python and its children stay stopped, and all other processes are the run's."""

    def note_lasting_processes(self) -> None:
        """Call it before the run's process starts."""
        self.lasting = set(self.cpu_by_process())

    def cpu_by_process(self) -> dict[int, float]:
        return {process.pid: process.cpu_seconds for process in self.meter.read_all(self.meter.listing()).values()}

    def end_own_processes(self) -> bool:
        """Returns false if they will not go, or if the lasting ones have woken themselves meanwhile."""
        until, most_cpu = monotonic() + DYING_S, math.inf
        while True:
            # While they are stopped, none can fork between the listing and the kill.
            signal_all(signal.SIGSTOP)
            self.reap(os.WNOHANG)
            found = self.cpu_by_process()
            if found.keys() <= self.lasting:
                return True
            lasting_cpu = sum(found.get(pid, 0) for pid in self.lasting)
            most_cpu = min(most_cpu, lasting_cpu + ALLOWANCE_S)
            if lasting_cpu > most_cpu or monotonic() > until:
                return False
            for pid in found.keys() - self.lasting:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            if select.select([self.signals], [], [], 0.01)[0]:
                self.take_signals(self.signals)

    def end_processes(self) -> None:
        if not (self.lasting and self.end_own_processes()):
            super().end_processes()
        self.freeze()


class CellRun(SessionRun):
    """A cell. It is over when the interpreter says so or ends, and a limit interrupts it before it kills it."""

    def __init__(
        self,
        job: dict[str, Any],
        inbox: wire.Inbox,
        interpreter: InterpreterProcess,
        live: InputPipe | None,
        contents: Contents,
    ) -> None:
        super().__init__(job, inbox, interpreter.pipes, live, contents)
        self.interpreter = interpreter
        # "running", "finished" once the interpreter has said so, or "beyond help" if it must be killed.
        self.cell = "running"

    def take_frame(self, kind: int, payload: bytes) -> None:
        if kind == frames.PACKET:
            return self.interpreter.send(payload)
        if kind == frames.KILL:
            self.cell = "beyond help"
        super().take_frame(kind, payload)

    def check_limits(self) -> None:
        # What the interpreter has yet to read is held here on its behalf.
        if self.interpreter.unsent_bytes:
            self.meter.peak_bytes = max(self.meter.peak_bytes, self.memory + self.interpreter.unsent_bytes)
        super().check_limits()

    def wait(self, readers: list[int], writers: list[int], seconds: float) -> tuple[list[int], list[int]]:
        channel = self.interpreter.socket.fileno()
        if self.cell == "running" and len(self.outbox.unsent) < MAX_UNSENT_FRAMES:
            readers.append(channel)
        if self.interpreter.unsent:
            writers.append(channel)
        readable, writable = super().wait(readers, writers, seconds)
        if channel in writable:
            self.interpreter.flush()
        if channel in readable:
            self.take_packet()
        return readable, writable

    def take_packet(self) -> None:
        try:
            packet = self.interpreter.socket.recv(1 + PACKET_BYTES)
        except BlockingIOError:
            return
        except OSError:
            packet = b""
        if not packet:
            # It is exiting, or has closed its socket. Its end or a limit will end the run.
            self.cell = "beyond help"
            return
        self.outbox.add(frames.PACKET, packet)
        if packet[0] in (FINISHED, RAISED):
            self.cell = "finished"
            self.status = 0 if packet[0] == FINISHED else 1 << 8
        elif packet[0] == CALL:
            # A thread waits for the answer, so it goes before the rest of the step.
            self.outbox.flush()

    def can_go_on(self) -> bool:
        return self.cell != "beyond help" and self.meter.peak_bytes <= self.memory_limit

    def interrupt(self) -> None:
        """Waits, with the memory limit still kept, until the cell has stopped or its grace is over."""
        run_clock, self.clock = self.clock, Clock(GRACE_S, self.cores)
        self.clock.waits, self.clock.cpu_seconds = run_clock.waits, self.meter.cpu_seconds
        interrupt_at = sample_at = 0.0
        while self.status is None and self.can_go_on() and (now := monotonic()) < self.clock.deadline():
            if now - self.clock.excused_seconds >= interrupt_at:
                interrupt_at = now - self.clock.excused_seconds + INTERRUPT_EVERY_S
                # To its process group, as a terminal does, so that a `!` line's command stops too.
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(self.main, signal.SIGINT)
                sample_at = self.next_sample()
            self.step(self.signals, now, sample_at)
            if (now := monotonic()) >= sample_at:
                self.sample(now)
                sample_at = self.next_sample()
        self.clock = run_clock

    def make_last_call(self, signals: int) -> None:
        """It kills, so for a cell it comes only after the interrupt has failed."""

    def end_processes(self) -> None:
        self.interrupt()
        if self.cell == "finished":
            self.freeze()
        if self.cell != "finished" or not self.can_go_on():
            if self.status is None and self.cell != "beyond help":
                super().make_last_call(self.signals)
            super().end_processes()
