"""The occupant of a session's jail. It waits for runs, serves files meanwhile, and supervises each run."""
from __future__ import annotations

import json
import math
import os
import resource
import select
from time import monotonic
from typing import Any, Iterator

from glovebox_launcher import files, wire
from glovebox_launcher.confine import set_limit
from glovebox_launcher.meter import Meter
from glovebox_launcher.one_run import spawn
from glovebox_launcher.standard_input import InputPipe

from . import frames
from .contents import Contents
from .freezer import Freezer
from .interpreter_process import output_pipes
from .runs import CellRun, ProcessRun, SessionRun


def input_file(chunks: Iterator[bytes]) -> int:
    """A regular file with no name, open for reading. The filter refuses memfd_create(), so it lies in the scratch."""
    writer = os.open("/dev/shm", os.O_TMPFILE | os.O_WRONLY, 0o400)
    try:
        for chunk in chunks:
            wire.write_all(writer, chunk)
        return os.open(f"/proc/self/fd/{writer}", os.O_RDONLY)
    finally:
        os.close(writer)


class Session:
    def __init__(self, inbox: wire.Inbox, _setup: Any, _peer: tuple[int, ...]) -> None:
        self.inbox = inbox
        self.outbox = wire.Outbox(inbox.file)
        # Each thread's total wait for a core when the last run ended, which is not the next run's to be excused.
        self.core_waits: dict[str, int] = {}

    def serve(self, signals: int, meter: Meter) -> None:
        self.signals = signals
        wire.write_all(self.inbox.file, wire.frame(wire.READY))
        while not (opening := self.inbox.next_frame()):
            self.inbox.receive()
        settings = wire.parse(opening[1])
        set_limit(resource.RLIMIT_STACK, settings["stackBytes"])
        self.contents = Contents(settings, self.outbox, meter)
        while True:
            self.run(self.wait_for_run())

    def wait_for_run(self) -> Any:
        link = self.inbox.file
        os.set_blocking(link, False)
        freezer = Freezer(self.contents, monotonic())
        while True:
            while frame := self.inbox.next_frame():
                if frame[0] == frames.RUN:
                    return wire.parse(frame[1])
                self.contents.take_frame(*frame)
            self.contents.tell_holding(if_changed=True)
            self.outbox.flush()
            pause = None if freezer.check_at == math.inf else max(0, freezer.check_at - monotonic())
            readable, _, _ = select.select([link, self.signals], [link] if self.outbox.unsent else [], [], pause)
            if link in readable:
                self.inbox.receive()
            if self.signals in readable:
                os.read(self.signals, 1024)
                freezer.note_child_signal(monotonic())
            if monotonic() >= freezer.check_at:
                freezer.check(monotonic())

    def run(self, plan: Any) -> None:
        """`plan` says whether it is a cell, what its input is, and which of its files are there only while it lasts."""
        inbox, contents = self.inbox, self.contents
        os.set_blocking(inbox.file, True)
        job = inbox.message()
        collector = files.Collector(job["collect"]) if job["collect"] else None
        contents.drop_interpreter_if_ended()
        # What must be closed when the run is over. A `finally` would also run in the interpreter's fork.
        descriptors: list[int] = []
        live = InputPipe() if plan["stdin"] == "pipe" else None
        contents.last_run_started = True
        try:
            stdin = self.take_inputs(job, collector, live)
            run = self.run_cell(job, stdin, live) if plan["isCell"] else self.run_process(job, stdin, live, descriptors)
        except (wire.Fault, BlockingIOError) as error:
            contents.last_run_started = False
            ending = wire.FAILED, json.dumps(wire.describe(error, "files")).encode()
            self.remove_temporary_files(plan)
        else:
            self.remove_temporary_files(plan)
            ending = wire.DONE, b"" if self.collect(run, collector) else b"!"
        if live and live.writer >= 0:
            live.close()
        for descriptor in descriptors:
            os.close(descriptor)
        contents.drop_interpreter_if_ended()
        contents.tell_holding(if_changed=False)
        self.outbox.add(*ending)
        self.outbox.flush()
        contents.restart_meter()
        self.core_waits = {name: ns for each in contents.meter.last_seen for name, ns in each.core_waits().items()}

    def take_inputs(self, job: Any, collector: files.Collector | None, live: InputPipe | None) -> int | None:
        """Writes the run's files, and returns its standard input if it has any."""
        sources = [self.inbox.chunks(size) for size in (*(file[2] for file in job["files"]), job["stdinBytes"])]
        try:
            for (folder, name, _, mode), chunks in zip(job["files"], sources):
                noted = collector.noting(folder, name, chunks) if collector else chunks
                self.contents.files.put(folder, name, mode, noted)
            name = "stdin"
            return live.reader if live else input_file(sources[-1]) if job["stdinBytes"] else None
        except OSError as error:
            # The session goes on, so the link must be read as far as the next frame.
            for chunks in sources:
                for _ in chunks:
                    pass
            if live:
                os.close(live.reader)
            raise wire.Fault("files", f"cannot write {name}: {error.strerror}") from error

    def run_cell(self, job: Any, stdin: int | None, live: InputPipe | None) -> SessionRun:
        interpreter = self.contents.running_interpreter()
        if stdin is not None:
            interpreter.send(b"\0", stdin)
        run = CellRun(job, self.inbox, interpreter, live, self.contents)
        run.clock.waits = self.core_waits
        run.watch(interpreter.pid, self.signals)
        return run

    def run_process(self, job: Any, stdin: int | None, live: InputPipe | None, descriptors: list[int]) -> SessionRun:
        pipes, their_outputs = output_pipes()
        descriptors.extend(pipes)
        theirs = [os.open(os.devnull, os.O_RDONLY) if stdin is None else stdin, *their_outputs]
        run = ProcessRun(job, self.inbox, pipes, live, self.contents)
        run.clock.waits = self.core_waits
        run.note_lasting_processes()
        try:
            pid = spawn(job["argv"], job["env"], theirs)
        finally:
            for end in theirs:
                os.close(end)
        run.watch(pid, self.signals)
        return run

    def collect(self, run: SessionRun, collector: files.Collector | None) -> bool:
        """Returns whether the files fit."""
        if not collector or run.cause in ("outputLimit", "stopped"):
            return True
        self.outbox.flush()
        return collector.send(self.inbox.file, run.outputs.bytes_left)

    def remove_temporary_files(self, plan: Any) -> None:
        for folder, name in plan["temporary"]:
            self.contents.files.discard(folder, name)
