"""The supervisor's end of the session's Python: its process, its pipes, and the packets on their way to it."""
from __future__ import annotations

import _socket as socket
import os
import signal
from collections import deque
from typing import Any

from glovebox_launcher import wire
from glovebox_launcher.confine import become_program
from glovebox_launcher.one_run import spawn
from glovebox_launcher.prefork import BecomeProgram


class BecomeInterpreter(BecomeProgram):
    """Raised in the fork that is to be the session's Python."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = settings


def output_pipes() -> tuple[dict[int, int], list[int]]:
    """Our ends, each with the kind of its frames, and the ends that become a process's descriptors 1 and 2."""
    (stdout, their_stdout), (stderr, their_stderr) = os.pipe(), os.pipe()
    return {stdout: wire.STDOUT, stderr: wire.STDERR}, [their_stdout, their_stderr]


class InterpreterProcess:
    def __init__(self, settings: dict[str, Any]) -> None:
        """Starts the command in `settings`, or else forks this process, which then has its modules loaded already."""
        self.pipes, their_outputs = output_pipes()
        # It keeps the bounds of packets, so the supervisor passes them on without reading the messages in them.
        self.socket, their_socket = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.socket.setblocking(False)
        self.unsent: deque[tuple[bytes, int | None]] = deque()
        self.unsent_bytes = 0
        theirs = [os.open(os.devnull, os.O_RDONLY), *their_outputs, their_socket.detach()]
        try:
            self.pid = spawn(settings["argv"], settings["env"], theirs) if settings["argv"] else os.fork()
        except (OSError, wire.Fault):
            self.close()
            for end in theirs:
                os.close(end)
            raise
        if self.pid == 0:
            # An interrupt that comes before the interpreter has its own handler is sent again later.
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            become_program(theirs)
            raise BecomeInterpreter(settings)
        for end in theirs:
            os.close(end)

    def state(self) -> str:
        """One of "running", "stopped" and "ended"."""
        try:
            found = os.waitid(os.P_PID, self.pid, os.WEXITED | os.WSTOPPED | os.WNOHANG | os.WNOWAIT)
        except ChildProcessError:
            return "ended"
        return "running" if found is None else "stopped" if found.si_code == os.CLD_STOPPED else "ended"

    def send(self, packet: bytes, file: int | None = None) -> None:
        """A `file` goes with the packet, and is closed here once it has gone."""
        self.unsent.append((packet, file))
        self.unsent_bytes += len(packet)
        self.flush()

    def flush(self) -> None:
        while self.unsent:
            packet, file = self.unsent[0]
            rights = [] if file is None else [(socket.SOL_SOCKET, socket.SCM_RIGHTS, file.to_bytes(4, "little"))]
            try:
                self.socket.sendmsg([packet], rights)
            except BlockingIOError:
                return
            except OSError:
                # The interpreter has closed its end.
                pass
            self.drop_first()

    def drop_first(self) -> None:
        packet, file = self.unsent.popleft()
        self.unsent_bytes -= len(packet)
        if file is not None:
            os.close(file)

    def close(self) -> None:
        while self.unsent:
            self.drop_first()
        self.socket.close()
        for pipe in self.pipes:
            os.close(pipe)
