"""The process that is forked. It learns nothing of a run but a number: all else goes straight to the run's jail."""
from __future__ import annotations

import _socket as socket
import json
import os
import select
import signal
import sys
from typing import Any

from . import syscalls, prefork, warm_python, wire
from .run_jail import run_jail
from .confine import Confinement, drop_capabilities, take_steps

WATCHED_SIGNALS = syscalls.signal_set(signal.SIGCHLD, signal.SIGTERM, signal.SIGINT)


def check_isolation(host_namespaces: dict[str, str]) -> None:
    """A back end's word is not enough: firejail runs its command bare when it believes that it is nested."""
    shared = [name for name, link in host_namespaces.items() if os.readlink(f"/proc/self/ns/{name}") == link]
    if shared:
        sys.exit(f"no jail was made: the launcher is in the host's {', '.join(shared)} namespaces")
    if 0 in os.getresuid():
        sys.exit("no jail was made: the launcher is root")


class Server:
    """After each fork, every page that this process writes to is copied. So it does as little as it can."""

    def __init__(self) -> None:
        # Neither Node nor bubblewrap closes what the host itself inherited, and it could be any file or socket.
        os.closerange(3, max(map(int, os.listdir("/proc/self/fd"))) + 1)
        self.channel = socket.socket(fileno=wire.CHANNEL)
        self.channel.setblocking(True)
        self.unread = b""
        # Process ID -> the host's number for the jail.
        self.jails: dict[int, int] = {}
        self.messages: list[Any] = []
        while not self.messages:
            self.receive()
        config = self.messages.pop(0)

        check_isolation(config["hostNamespaces"])
        os.umask(0o022)
        syscalls.SYSCALLS.update(config["syscalls"])
        take_steps(config["steps"])
        drop_capabilities()
        self.confinement = Confinement(config)
        if config["warm"]:
            warm_python.prepare(*config["warm"])
        # A signalfd reads the signals of whichever process reads it, so each jail uses this one too.
        syscalls.blocking_signals(WATCHED_SIGNALS)()
        self.signals = syscalls.signal_reader(WATCHED_SIGNALS)

        self.tell({"modules": sorted({name.partition(".")[0] for name in sys.modules})})
        prefork.freeze_heap()

    def tell(self, message: object) -> None:
        self.channel.sendall(json.dumps(message).encode() + b"\n")

    def receive(self) -> None:
        data = os.read(wire.CHANNEL, wire.CHUNK_BYTES)
        if not data:
            # The host has closed the sandbox, or died. Every jail dies with this process.
            os._exit(0)
        *lines, self.unread = (self.unread + data).split(b"\n")
        for line in lines:
            # Node acknowledges each handle.
            if not line.startswith(b'{"cmd":"NODE_'):
                self.messages.append(wire.parse(line))

    def reap(self) -> None:
        os.read(self.signals, 128)
        while self.jails:
            pid, status = os.waitpid(-1, os.WNOHANG)
            if pid == 0:
                return
            jail = self.jails.pop(pid, None)
            if jail and status:
                self.tell({"jail": jail, "failure": "its process ended"})

    def send_signal(self, jail: int, number: int) -> None:
        for pid, each in self.jails.items():
            if each == jail:
                os.kill(pid, number)

    def run(self) -> None:
        """Returns only in a warm Python that is about to run its program."""
        while True:
            for jail, number in self.messages:
                if number:
                    self.send_signal(jail, number)
                    continue
                try:
                    pid = self.confinement.clone()
                except OSError as error:
                    self.tell({"jail": jail, "failure": str(error)})
                    continue
                if pid == 0:
                    return run_jail(jail, self.channel, self.signals, self.confinement)
                self.jails[pid] = jail
            self.messages.clear()
            readable, _, _ = select.select([wire.CHANNEL, self.signals], [], [])
            if self.signals in readable:
                self.reap()
            if wire.CHANNEL in readable:
                self.receive()


def serve() -> None:
    try:
        server = Server()
        server.run()
    except BaseException as error:
        # `site` would swallow an exception and go on to run main.py.
        print(error if isinstance(error, SystemExit) else f"{type(error).__name__}: {error}", file=sys.stderr)
        os._exit(1)
