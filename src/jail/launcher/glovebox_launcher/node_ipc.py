"""Hands sockets to the host, in the form in which a Node child process sends a handle.

Node takes a descriptor from another process in no other way, and does not document the form. So it is used only after
the host's own Node has been seen to write exactly the same.
"""
from __future__ import annotations

import _socket as socket
import json
import os
import select

CHANNEL = 0
SAMPLE_WAIT_S = 5


def envelope(kind: bytes, jail: int) -> bytes:
    return b'{"cmd":"NODE_HANDLE","type":"%s","msg":{"jail":%d}}\n' % (kind, jail)


def is_as_expected(channel: socket.socket) -> bool:
    """Reads the sample that the host sends first: some socket, for jail 0."""
    if not select.select([channel], [], [], SAMPLE_WAIT_S)[0]:
        return False
    line, attached, _, _ = channel.recvmsg(4096, socket.CMSG_SPACE(4))
    for _, _, descriptor in attached:
        os.close(int.from_bytes(descriptor, "little"))
    try:
        is_same: bool = json.loads(line) == json.loads(envelope(b"net.Socket", 0))
    except ValueError:
        return False
    return is_same and len(attached) == 1 and line.endswith(b"\n")


def hand_over(channel: socket.socket, given: socket.socket, kind: bytes, jail: int) -> None:
    # Node uses a handle as it comes, and its event loop would stop on one that blocks.
    os.set_blocking(given.fileno(), False)
    attached = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, given.fileno().to_bytes(4, "little"))]
    channel.sendmsg([envelope(kind, jail)], attached)
    given.close()
