"""The occupant of a jail that is built ahead of time, takes one job, and ends."""
from __future__ import annotations

import _socket as socket
import os
import resource
import select
import signal
from typing import Any

from . import files, warm_python, wire
from .confine import become_program, set_limit
from .meter import Meter
from .prefork import BecomeProgram
from .standard_input import InputFile, InputPipe
from .supervisor import Supervisor


def spawn(argv: list[str], env: dict[str, str], descriptors: list[int], has_setsid: bool = True) -> int:
    apart: dict[str, Any] = {"setsid": True} if has_setsid else {"setpgroup": 0}
    try:
        return os.posix_spawn(
            argv[0],
            argv,
            env,
            file_actions=[(os.POSIX_SPAWN_DUP2, source, target) for target, source in enumerate(descriptors)],
            setsigmask=(),
            setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),
            **apart,
        )
    except NotImplementedError:
        # conda's Pythons are built against a C library that lacks it. A process group keeps signals apart as well.
        return spawn(argv, env, descriptors, False)
    except (BlockingIOError, MemoryError):
        # The machine has no room for another process, which says nothing about the command.
        raise
    except OSError as error:
        raise wire.Fault("command", f"{argv[0]}: {error.strerror}") from error


class OneRun:
    def __init__(self, inbox: wire.Inbox, setup: Any, peer: tuple[int, ...]) -> None:
        self.inbox = inbox
        self.ahead = setup["ahead"]
        self.peer = peer
        self.input_file = InputFile() if setup["stdin"] == "file" else None
        self.input_pipe = InputPipe() if setup["stdin"] == "pipe" else None
        source = self.input_file or self.input_pipe
        # The program's descriptors 0, 1 and 2. They are real pipes, since /dev/stdout cannot be opened on a socket.
        self.program_ends = [source.reader] if source else list(peer)
        self.pipes: dict[int, int] = {}
        for kind in (wire.STDERR,) if peer else (wire.STDOUT, wire.STDERR):
            ours, theirs = os.pipe()
            self.pipes[ours] = kind
            self.program_ends.append(theirs)
        self.pid = 0
        self.handoff = -1

    def start_ahead(self) -> None:
        """Starts or forks an interpreter, and waits until it says that it is ready."""
        ours, theirs = socket.socketpair()
        self.handoff, descriptors = ours.detach(), [*self.program_ends, theirs.detach()]
        if "python" in self.ahead:
            self.pid = os.fork()
            if self.pid == 0:
                become_program(descriptors)
                warm_python.await_job(bool(self.input_file), bool(self.peer))
                raise BecomeProgram
        else:
            set_limit(resource.RLIMIT_STACK, self.ahead["stackBytes"])
            try:
                self.pid = spawn(self.ahead["argv"], self.ahead["env"], descriptors)
            except wire.Fault as fault:
                raise wire.Fault("interpreter", str(fault)) from fault
        os.close(descriptors[-1])
        if not os.read(self.handoff, 1):
            raise wire.Fault("interpreter", "the interpreter did not start")

    def launch(self, job: dict[str, Any]) -> None:
        if self.ahead:
            wire.write_all(self.handoff, job["handoff"].encode())
            os.close(self.handoff)
        else:
            set_limit(resource.RLIMIT_STACK, job["stackBytes"])
            self.pid = spawn(job["argv"], job["env"], self.program_ends)
        kept = (self.input_file.reader,) if self.input_file else self.peer
        for end in self.program_ends:
            if end not in kept:
                os.close(end)

    def serve(self, signals: int, meter: Meter) -> None:
        inbox = self.inbox
        if self.ahead:
            self.start_ahead()
        meter.zero(self.pid)
        meter.input = self.input_file
        wire.write_all(inbox.file, wire.frame(wire.READY))

        job = inbox.message()
        collector = files.Collector(job["collect"]) if job["collect"] else None
        for folder, name, size, mode in job["files"]:
            chunks = inbox.chunks(size)
            files.put(folder, name, mode, collector.noting(folder, name, chunks) if collector else chunks)
        if self.input_file:
            self.input_file.fill(job["stdinBytes"], inbox.chunks(job["stdinBytes"]))
        supervisor = Supervisor(job, inbox, self.pipes, self.input_pipe, meter)
        supervisor.to_peer = self.peer[1] if self.peer else None
        self.launch(job)
        supervisor.watch(self.pid, signals)

        fits = True
        if collector and supervisor.cause not in ("outputLimit", "stopped"):
            supervisor.outbox.flush()
            fits = collector.send(inbox.file, supervisor.outputs.bytes_left)
        supervisor.outbox.add(wire.DONE, b"" if fits else b"!")
        supervisor.outbox.flush()
        # What the peer still writes is dropped. With a broken pipe, its fate would depend on which was quicker.
        while self.peer and select.select(self.peer[:1], [], []) and os.read(self.peer[0], wire.CHUNK_BYTES):
            pass
        # To return would free this run's objects, which writes to pages that would first have to be copied.
        wire.exit_with_link(inbox.file)
