"""The life of a cell: process 1 of one run's jail. It is built ahead of time, takes one job, and ends."""
from __future__ import annotations

import _socket as socket
import os
import signal
from typing import Any

from . import files, warm_python, wire
from .confine import Confinement, become_program
from .meter import Meter
from .supervisor import Supervisor

# Where an interpreter that was started ahead of time says that it is ready, and then reads its arguments.
HANDOFF = 3


def spawn(argv: list[str], env: dict[str, str], descriptors: list[int]) -> int:
    return os.posix_spawn(
        argv[0],
        argv,
        env,
        file_actions=[(os.POSIX_SPAWN_DUP2, source, target) for target, source in enumerate(descriptors)],
        setsid=True,
        setsigmask=(),
        setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),
    )


class Cell:
    def __init__(self, link: int) -> None:
        self.link = link
        self.inbox = wire.Inbox(link)
        (stdin, self.stdin), (self.stdout, stdout), (self.stderr, stderr) = os.pipe(), os.pipe(), os.pipe()
        # Real pipes, since /dev/stdin and /dev/stdout cannot be opened on a socket.
        self.program_ends = [stdin, stdout, stderr]
        self.pid = 0
        self.handoff = -1

    def start_warm(self, warm: dict[str, Any]) -> bool:
        """Starts the interpreter and waits until it is ready. Returns true in a forked Python, once it has its job."""
        self.handoff, theirs = (end.detach() for end in socket.socketpair())
        self.program_ends.append(theirs)
        self.pid = spawn(warm["argv"], warm["env"], self.program_ends) if "argv" in warm else os.fork()
        if self.pid == 0:
            for target, source in enumerate(self.program_ends):
                os.dup2(source, target)
            os.closerange(HANDOFF + 1, 1024)
            become_program()
            warm_python.take_job(HANDOFF)
            return True
        os.close(self.program_ends.pop())
        if not os.read(self.handoff, 1):
            raise OSError("the interpreter did not start")
        return False

    def launch(self, job: dict[str, Any]) -> int:
        if self.pid:
            wire.write_all(self.handoff, job["handoff"].encode())
            os.close(self.handoff)
        else:
            self.pid = spawn(job["argv"], job["env"], self.program_ends)
        for end in self.program_ends:
            os.close(end)
        return self.pid

    def serve(self, signals: int, meter: Meter) -> None:
        meter.zero(self.pid)
        wire.write_all(self.link, wire.frame(wire.READY))
        job = self.inbox.message()
        for folder, name, size, mode in job["files"]:
            files.put(folder, name, mode, self.inbox.chunks(size))
        outputs = {self.stdout: wire.STDOUT, self.stderr: wire.STDERR}
        supervisor = Supervisor(job, self.inbox, self.stdin, outputs, meter)
        last_words = supervisor.watch(self.launch(job), signals)
        fits = True
        if job["collect"] and supervisor.cause not in ("output", "stopped"):
            wire.write_all(self.link, last_words)
            last_words = b""
            budget = supervisor.output_left + job["extraCollectBytes"]
            fits = files.collect(self.link, job["collectFrom"], job["collect"], job["leave"], budget)
        wire.write_all(self.link, last_words + wire.frame(wire.DONE, b"" if fits else b"!"))


def run_cell(number: int, channel: socket.socket, signals: int, confinement: Confinement) -> None:
    """Returns only in a forked Python that is about to run its program."""
    try:
        ours, theirs = socket.socketpair()
        wire.hand_over(channel, theirs, "net.Socket", number)
        link = ours.detach()
        try:
            confinement.enter()
            cell = Cell(link)
            setup = cell.inbox.message()
            if setup["bridgePort"]:
                # The listener stays in this network namespace wherever its descriptor goes, so the host accepts
                # the program's connections itself.
                listener = socket.socket()
                listener.bind(("127.0.0.1", setup["bridgePort"]))
                listener.listen()
                wire.hand_over(channel, listener, "net.Native", number)
            # No program runs while this process can still speak as the launcher.
            channel.detach()
            for standard in range(3):
                os.dup2(signals, standard)
            meter = Meter(confinement.seal(setup["steps"], setup["limits"]), setup["hasOwnProc"])
            if setup["warm"] is not None and cell.start_warm(setup["warm"]):
                return
            cell.serve(signals, meter)
        except OSError as error:
            wire.write_all(link, wire.failure(error))
        # If the host were still writing input, closing now would fail its write and lose it our last frames.
        while os.read(link, wire.CHUNK_BYTES):
            pass
    except BaseException:
        os._exit(1)
    os._exit(0)
