"""The launcher: the process that is forked. It learns only a run's number; all else goes straight to the run's jail.

The other end is src/host/programs/launcher.ts. Each side writes lines of JSON on the launcher's standard output, which
is a socket. The host's first line is the configuration, and each later one is an order.
"""
from __future__ import annotations

import _socket as socket
import json
import os
import select
import signal
import sys
from typing import Any, Callable, NoReturn

from . import node_ipc, prefork, syscalls, wire
from .confine import Confinement, drop_capabilities, take_steps
from .process import read, size
from .run_jail import Inheritance, OccupantType, run_jail

WATCHED_SIGNALS = syscalls.signal_set(signal.SIGCHLD, signal.SIGTERM, signal.SIGINT)


def check_isolation(host_namespaces: dict[str, str]) -> None:
    """A back end's word is not enough: firejail runs its command bare when it believes that it is nested."""
    shared = [name for name, link in host_namespaces.items() if os.readlink(f"/proc/self/ns/{name}") == link]
    if shared:
        raise OSError(f"no jail was made: the launcher is in the host's {', '.join(shared)} namespaces")
    if 0 in os.getresuid():
        raise OSError("no jail was made: the launcher is root")


class Server:
    """After each fork, every page that this process writes to is copied. So it does as little as it can."""

    def __init__(self) -> None:
        # Neither Node nor bubblewrap closes what the host itself inherited, and it could be any file or socket.
        os.closerange(3, max(map(int, os.listdir("/proc/self/fd"))) + 1)
        self.control = os.dup(1)
        os.set_blocking(self.control, True)
        # What a preloaded module prints must not be taken for a message.
        os.dup2(2, 1)
        self.unread = b""
        self.orders: list[Any] = []
        # Process ID -> the host's number for the jail.
        self.jails: dict[int, int] = {}

    def start(self, occupant: OccupantType, prepare: Callable[[Any], None] | None) -> None:
        while not self.orders:
            self.receive()
        config = self.orders.pop(0)
        check_isolation(config["hostNamespaces"])
        os.umask(0o022)
        syscalls.NUMBERS.update(config["syscalls"])
        take_steps(config["steps"])
        drop_capabilities()
        self.confinement = Confinement(config)
        channel = socket.socket(fileno=node_ipc.CHANNEL)
        channel.setblocking(True)
        can_hand_over = node_ipc.is_as_expected(channel)
        if prepare:
            prepare(config["warm"])
        # A signalfd reads the signals of whichever process reads it, so each jail uses this one too.
        syscalls.blocking_signals(WATCHED_SIGNALS)()
        self.signals = syscalls.signal_reader(WATCHED_SIGNALS)
        self.inheritance = Inheritance(self.confinement, occupant, self.control, channel, can_hand_over, self.signals)

        modules = sorted({name.partition(".")[0] for name in sys.modules})
        resident = size(read("/proc/self/status"), b"VmRSS")
        self.tell({"ready": {"modules": modules, "canHandOver": can_hand_over, "residentBytes": resident}})
        prefork.prepare_for_forks()

    def tell(self, message: object) -> None:
        wire.write_all(self.control, b"\n%s\n" % json.dumps(message).encode())

    def receive(self) -> None:
        data = os.read(self.control, wire.CHUNK_BYTES)
        if not data:
            # The host has closed the sandbox, or died. Every jail dies with this process.
            os._exit(0)
        *lines, self.unread = (self.unread + data).split(b"\n")
        self.orders.extend(map(wire.parse, lines))

    def reap(self) -> None:
        os.read(self.signals, 128)
        while self.jails:
            pid, status = os.waitpid(-1, os.WNOHANG)
            if pid == 0:
                return
            number = self.jails.pop(pid, None)
            if number and not self.inheritance.can_hand_over:
                # The link of this launcher's only jail is its standard error, which closes only when it has gone too.
                os._exit(0)
            if number and status:
                self.tell({"jail": number, "failure": {"step": "jail", "message": "its process ended"}})

    def build(self, number: int, peer: tuple[int, ...] = (), unused: tuple[int, ...] = ()) -> None:
        try:
            pid = self.confinement.clone()
        except OSError as error:
            return self.tell({"jail": number, "failure": wire.describe(error, "jail")})
        if pid == 0:
            for end in unused:
                os.close(end)
            run_jail(number, self.inheritance, peer)
        self.jails[pid] = number

    def build_joined(self, first: int, second: int) -> None:
        """Builds two jails, in each of which standard output leads to the other's standard input."""
        (first_in, second_out), (second_in, first_out) = os.pipe(), os.pipe()
        firsts, seconds = (first_in, first_out), (second_in, second_out)
        self.build(first, firsts, seconds)
        self.build(second, seconds, firsts)
        for end in (*firsts, *seconds):
            os.close(end)

    def send_signal(self, number: int, signal_number: int) -> None:
        for pid, each in self.jails.items():
            if each == number:
                os.kill(pid, signal_number)

    def run(self) -> NoReturn:
        obey: dict[str, Any] = {"build": self.build, "join": self.build_joined, "signal": self.send_signal}
        while True:
            for name, *args in self.orders:
                obey[name](*args)
            self.orders.clear()
            readable, _, _ = select.select([self.control, self.signals, node_ipc.CHANNEL], [], [])
            if self.signals in readable:
                self.reap()
            if self.control in readable:
                self.receive()
            # Node acknowledges each socket.
            if node_ipc.CHANNEL in readable and not os.read(node_ipc.CHANNEL, 4096):
                os._exit(0)


def serve(occupant: OccupantType, prepare: Callable[[Any], None] | None = None) -> NoReturn:
    """Builds jails for `occupant` until the host goes. `prepare` is given the configuration's `warm`, before any fork.

    Only prefork.BecomeProgram leaves this function, and only in a process that was forked to be a program.
    """
    server = Server()
    try:
        server.start(occupant, prepare)
        server.run()
    except prefork.BecomeProgram:
        raise
    except BaseException as error:
        # `site` would swallow an exception and go on to run main.py.
        try:
            server.tell({"failure": wire.describe(error, "launcher")})
        finally:
            os._exit(1)
