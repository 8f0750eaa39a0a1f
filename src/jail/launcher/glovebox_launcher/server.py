"""The process that is forked. It learns nothing of a run but a number: all else goes straight to the run's cell."""
from __future__ import annotations

import _socket as socket
import gc
import json
import os
import select
import signal
import sys
from typing import Any

from . import kernel, warm_python, wire
from .cell import run_cell
from .confine import Confinement

WATCHED_SIGNALS = kernel.signal_set(signal.SIGCHLD, signal.SIGTERM, signal.SIGINT)


def check_isolation(host_namespaces: dict[str, str]) -> None:
    """A back end's word is not enough: firejail runs its command bare when it believes that it is nested."""
    shared = [name for name, link in host_namespaces.items() if os.readlink(f"/proc/self/ns/{name}") == link]
    if shared:
        sys.exit(f"no jail was made: the launcher is in the host's {', '.join(shared)} namespaces")
    if 0 in os.getresuid():
        sys.exit("no jail was made: the launcher is root")


class Server:
    def __init__(self) -> None:
        # Neither Node nor bubblewrap closes what the host itself inherited, and it could be any file or socket.
        os.closerange(3, max(map(int, os.listdir("/proc/self/fd"))) + 1)
        self.channel = socket.socket(fileno=wire.CHANNEL)
        self.channel.setblocking(True)
        self.unread = b""
        self.cells: dict[int, int] = {}

    def receive(self) -> list[Any]:
        data = os.read(wire.CHANNEL, 65536)
        if not data:
            # The host has closed the sandbox, or died. Every cell dies with this process.
            os._exit(0)
        *lines, self.unread = (self.unread + data).split(b"\n")
        return [json.loads(line) for line in lines if not line.startswith(b'{"cmd":"NODE_')]

    def reap(self) -> None:
        while self.cells:
            pid, _ = os.waitpid(-1, os.WNOHANG)
            if pid == 0:
                return
            self.cells = {cell: each for cell, each in self.cells.items() if each != pid}

    def start(self, cell: int, confinement: Confinement, signals: int) -> bool:
        """Returns true in a warm Python that is about to run its program."""
        ours, theirs = socket.socketpair()
        wire.hand_over(self.channel, theirs, "net.Socket", cell)
        link = ours.detach()
        try:
            pid = confinement.clone()
        except OSError as error:
            wire.write_all(link, wire.failure(error))
        else:
            if pid == 0:
                run_cell(cell, link, self.channel, signals, confinement)
                return True
            self.cells[cell] = pid
        os.close(link)
        return False

    def run(self) -> None:
        messages: list[Any] = []
        while not messages:
            messages = self.receive()
        config = messages.pop(0)
        check_isolation(config["hostNamespaces"])
        os.umask(0o022)
        kernel.SYSCALLS.update(config["syscalls"])
        confinement = Confinement(config)
        if config["warm"]:
            warm_python.prepare(*config["warm"])

        # A signalfd reads the signals of whichever process reads it, so each cell uses this one too.
        kernel.block_signals(WATCHED_SIGNALS)
        signals = kernel.signal_reader(WATCHED_SIGNALS)
        # The collector would write to every object that it visits, and each page written is copied.
        gc.collect()
        loaded = sorted({name.partition(".")[0] for name in sys.modules})
        self.channel.sendall(json.dumps({"modules": loaded}).encode() + b"\n")
        gc.freeze()

        while True:
            for message in messages:
                cell = message["cell"]
                if "signal" not in message:
                    if self.start(cell, confinement, signals):
                        return
                elif cell in self.cells:
                    os.kill(self.cells[cell], message["signal"])
            readable, _, _ = select.select([wire.CHANNEL, signals], [], [])
            if signals in readable:
                os.read(signals, 4096)
                self.reap()
            messages = self.receive() if wire.CHANNEL in readable else []


def serve() -> None:
    try:
        Server().run()
    except BaseException as error:
        # `site` would swallow an exception and go on to run main.py.
        print(error if isinstance(error, SystemExit) else f"{type(error).__name__}: {error}", file=sys.stderr)
        os._exit(1)
