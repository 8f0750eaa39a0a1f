"""The life of a jail: process 1 of one run's jail. It is built ahead of time, takes one job, and ends."""
from __future__ import annotations

import _socket as socket
import json
import os
import signal
from typing import Any

from . import files, prefork, warm_python, wire
from .confine import Confinement, become_program
from .meter import Meter
from .supervisor import Supervisor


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


class Jail:
    def __init__(self, link: int) -> None:
        self.link = link
        self.inbox = wire.Inbox(link)
        (stdin, self.stdin), (self.stdout, stdout), (self.stderr, stderr) = os.pipe(), os.pipe(), os.pipe()
        # Real pipes, since /dev/stdin and /dev/stdout cannot be opened on a socket.
        self.program_ends = [stdin, stdout, stderr]
        self.pid = 0
        self.handoff = -1

    def start_ahead(self, warm: dict[str, Any]) -> None:
        """Starts an interpreter, and waits until it says that it is ready."""
        self.handoff, theirs = (end.detach() for end in socket.socketpair())
        self.pid = spawn(warm["argv"], warm["env"], [*self.program_ends, theirs])
        os.close(theirs)
        if not os.read(self.handoff, 1):
            raise OSError("the interpreter did not start")

    def launch(self, job: dict[str, Any]) -> int:
        """Returns the program's process ID, or 0 in a Python that has been forked to be the program."""
        if "argv" in job:
            self.pid = spawn(job["argv"], job["env"], self.program_ends)
        elif self.pid:
            wire.write_all(self.handoff, json.dumps([job["args"], job["env"]]).encode())
            os.close(self.handoff)
        else:
            # It comes this late since each page that is written to after a fork is copied once more.
            self.pid = os.fork()
            if self.pid == 0:
                become_program(self.program_ends)
                warm_python.take_job(job["args"], job["env"])
                return 0
        for end in self.program_ends:
            os.close(end)
        return self.pid

    def serve(self, signals: int, meter: Meter) -> bool:
        """Returns true in a forked Python, and false when the run is over."""
        meter.zero(self.pid)
        wire.write_all(self.link, wire.frame(wire.READY))
        job = self.inbox.message()
        for folder, name, size, mode in job["files"]:
            files.put(folder, name, mode, self.inbox.chunks(size))
        outputs = {self.stdout: wire.STDOUT, self.stderr: wire.STDERR}
        supervisor = Supervisor(job, self.inbox, self.stdin, outputs, meter)
        if self.launch(job) == 0:
            prefork.NEVER_FREED.append((self, supervisor, job))
            return True
        last_words = supervisor.watch(self.pid, signals)
        fits = True
        if job["collect"] and supervisor.cause not in ("output", "stopped"):
            wire.write_all(self.link, last_words)
            last_words = b""
            budget = supervisor.output_left + job["extraCollectBytes"]
            fits = files.collect(self.link, job["collectFrom"], job["collect"], job["leave"], budget)
        wire.write_all(self.link, last_words + wire.frame(wire.DONE, b"" if fits else b"!"))
        return False


def run_jail(number: int, channel: socket.socket, signals: int, confinement: Confinement) -> None:
    """Returns only in a forked Python that is about to run its program."""
    try:
        ours, theirs = socket.socketpair()
        wire.hand_over(channel, theirs, b"net.Socket", number)
        link = ours.detach()
        try:
            confinement.enter()
            jail = Jail(link)
            setup = jail.inbox.message()
            if setup["bridgePort"]:
                # The listener stays in this network namespace wherever its descriptor goes, so the host accepts
                # the program's connections itself.
                listener = socket.socket()
                listener.bind(("127.0.0.1", setup["bridgePort"]))
                listener.listen()
                wire.hand_over(channel, listener, b"net.Native", number)
            # No program runs while this process can still speak as the launcher.
            channel.detach()
            for standard in range(3):
                os.dup2(signals, standard)
            meter = Meter(confinement.seal(setup["steps"], setup["limits"]), setup["hasOwnProc"])
            if setup["ahead"]:
                jail.start_ahead(setup["ahead"])
            if jail.serve(signals, meter):
                prefork.NEVER_FREED.append(setup)
                return
        except OSError as error:
            wire.write_all(link, wire.failure(error))
        # If the host were still writing input, closing now would fail its write and lose it our last frames.
        while os.read(link, wire.CHUNK_BYTES):
            pass
    except BaseException:
        os._exit(1)
    os._exit(0)
