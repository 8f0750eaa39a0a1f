"""What a session's jail holds from one run to the next: its Python, that Python's children, and its files."""
from __future__ import annotations

import contextlib
import os
import signal
from typing import Any

from glovebox_launcher import wire
from glovebox_launcher.meter import Meter
from glovebox_launcher.supervisor import WAIT_FOR_ALL

from . import frames
from .file_server import FileServer
from .interpreter_process import InterpreterProcess


def signal_all(number: int) -> None:
    """From process 1 this reaches every other process of the namespace at once, so none can fork away."""
    with contextlib.suppress(ProcessLookupError):
        os.kill(-1, number)


class Contents:
    def __init__(self, settings: dict[str, Any], outbox: wire.Outbox, meter: Meter) -> None:
        self.settings = settings
        self.outbox = outbox
        self.meter = meter
        self.files = FileServer(settings["cwd"])
        self.interpreter: InterpreterProcess | None = None
        # The packets of the session's `params` and `globals`, which each new interpreter is given first.
        self.names: list[bytes] = []
        # The packets of a cell that could not be started are still on their way, and it must not run later.
        self.last_run_started = True
        self.memory_bytes = 0
        self.told = (0, 0)

    def take_frame(self, kind: int, payload: bytes) -> None:
        """Takes the frames that mean the same during a run and between runs. One meant for a past run is dropped."""
        if kind == frames.PACKET and self.interpreter and self.last_run_started:
            self.interpreter.send(payload)
        elif kind == frames.FILE_REQUEST:
            self.outbox.add(frames.FILE_ANSWER, self.files.answer(payload))
        elif kind == frames.NAMES:
            self.names.append(payload)
        elif kind == frames.CLOSE:
            # The link closes with this process, so the host learns that no other is left.
            self.kill_all()
            os._exit(0)

    def running_interpreter(self) -> InterpreterProcess:
        if self.interpreter:
            signal_all(signal.SIGCONT)
        else:
            self.interpreter = InterpreterProcess(self.settings)
            for packet in self.names:
                self.interpreter.send(packet)
        return self.interpreter

    def kill_all(self) -> None:
        signal_all(signal.SIGKILL)
        with contextlib.suppress(ChildProcessError):
            while True:
                os.waitpid(-1, WAIT_FOR_ALL)

    def drop_interpreter(self) -> None:
        """Ends it and all that it has started, and tells the host."""
        self.kill_all()
        if self.interpreter:
            self.interpreter.close()
            self.interpreter = None
            self.outbox.add(frames.STATE_LOST)
        self.memory_bytes = 0
        self.meter.sample(self.settings["memoryBytes"])

    def drop_interpreter_if_ended(self) -> None:
        if self.interpreter and self.interpreter.state() == "ended":
            self.drop_interpreter()

    def restart_meter(self) -> None:
        """From its last sample on, the meter counts for what comes next."""
        meter = self.meter
        meter.reaped_seconds -= meter.cpu_seconds
        meter.cpu_seconds = meter.peak_bytes = meter.divided_at_bytes = 0
        meter.mappings.has_asked_too_much = False

    def tell_holding(self, if_changed: bool) -> None:
        # The scratch folders are one file system, which lives in memory.
        disk = os.statvfs("/dev/shm")
        held = self.memory_bytes, (disk.f_blocks - disk.f_bfree) * disk.f_frsize
        if not if_changed or abs(sum(held) - sum(self.told)) >= 1 << 20:
            self.told = held
            self.outbox.add(frames.HOLDING, frames.HOLDING_BYTES.pack(*held))
