"""The life of process 1 of one run's jail, from the launcher's fork until its occupant has finished."""
from __future__ import annotations

import _socket as socket
import json
import os
from typing import Any, Callable, NamedTuple, NoReturn, Protocol, Tuple

from . import node_ipc, wire
from .confine import Confinement, Filter
from .meter import Meter
from .prefork import BecomeProgram


class Occupant(Protocol):
    """What a jail is for. It is made while the jail still has its privileges, and serves after it has none."""

    def serve(self, signals: int, meter: Meter) -> None:
        ...


# It is given the link from the host, the set-up message, and the pipes from and to a joined jail if there is one.
OccupantType = Callable[[wire.Inbox, Any, Tuple[int, ...]], Occupant]


class Inheritance(NamedTuple):
    """What each jail has from the launcher."""

    confinement: Confinement
    occupant: OccupantType
    control: int
    channel: socket.socket
    can_hand_over: bool
    signals: int


def open_link(number: int, inherited: Inheritance) -> int:
    if not inherited.can_hand_over:
        # The host then starts a launcher for each jail.
        return os.dup(2)
    ours, theirs = socket.socketpair()
    node_ipc.hand_over(inherited.channel, theirs, b"net.Socket", number)
    return ours.detach()


def open_bridge(number: int, channel: socket.socket, port: int) -> None:
    """A listener stays in this network namespace wherever it goes, so the host accepts the program's connections."""
    listener = socket.socket()
    listener.bind(("127.0.0.1", port))
    listener.listen()
    node_ipc.hand_over(channel, listener, b"net.Native", number)


def build_and_serve(number: int, inherited: Inheritance, link: int, peer: tuple[int, ...]) -> None:
    """The whole order of confinement. No byte of a run is read before its end."""
    confinement = inherited.confinement
    confinement.enter()
    inbox = wire.Inbox(link)
    setup = inbox.message()
    if setup["bridgePort"]:
        open_bridge(number, inherited.channel, setup["bridgePort"])
    # No program runs while this process can still speak as the launcher. The standard descriptors stay taken, so that
    # no pipe is given one of their numbers.
    os.close(inherited.control)
    inherited.channel.detach()
    for standard in range(3):
        os.dup2(inherited.signals, standard)
    occupant = inherited.occupant(inbox, setup, peer)
    reports = confinement.seal(setup["steps"], setup["limits"])
    if setup["extraFilter"]:
        Filter(setup["extraFilter"], 0).install()
    occupant.serve(inherited.signals, Meter(reports, setup["hasOwnProc"]))


def run_jail(number: int, inherited: Inheritance, peer: tuple[int, ...]) -> NoReturn:
    link = -1
    try:
        link = open_link(number, inherited)
        build_and_serve(number, inherited, link, peer)
    except BecomeProgram:
        raise
    except BaseException as error:
        try:
            os.set_blocking(link, True)
            wire.write_all(link, wire.frame(wire.FAILED, json.dumps(wire.describe(error, "jail")).encode()))
        except OSError:
            # The host has dropped this jail, or never had it. The launcher reports this exit.
            os._exit(1)
    wire.exit_with_link(link)
