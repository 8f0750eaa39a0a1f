"""What the launcher and a jail say to the host. The other end is src/host/programs/launcher.ts and jail.ts."""
from __future__ import annotations

import _socket as socket
import json
import os
import struct
from typing import Any, Iterator

# The host's IPC channel: lines of JSON, which can carry a descriptor.
CHANNEL = 0
# What a pipe holds. A larger read would also make malloc() map and unmap its buffer each time.
CHUNK_BYTES = 64 * 1024

READY, STDOUT, STDERR, WAITING, WORKING, EXITED, FILE, FILE_DATA, DONE, FAILED = range(10)
HEADER = struct.Struct("<BI")
# The wait status, wall and CPU milliseconds, and bytes of memory. The name of the limit that was hit follows.
REPORT = struct.Struct("<4d")
# What json.loads() comes down to. In a new fork, each layer of Python that is skipped is pages not copied.
SCAN_JSON = json.JSONDecoder().scan_once  # type: ignore[attr-defined]


def frame(kind: int, payload: bytes = b"") -> bytes:
    return HEADER.pack(kind, len(payload)) + payload


def failure(error: OSError) -> bytes:
    return frame(FAILED, str(error).encode(errors="replace"))


def parse(data: bytes) -> Any:
    return SCAN_JSON(data.decode(), 0)[0]


def write_all(file: int, data: bytes) -> None:
    while data:
        data = data[os.write(file, data):]


def hand_over(channel: socket.socket, given: socket.socket, kind: bytes, jail: int) -> None:
    """Moves a socket to the host, in the form in which a Node child sends a handle."""
    # Node uses a handle as it comes, and its event loop would stop on one that blocks.
    os.set_blocking(given.fileno(), False)
    line = b'{"cmd":"NODE_HANDLE","type":"%s","msg":{"jail":%d}}\n' % (kind, jail)
    channel.sendmsg([line], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, given.fileno().to_bytes(4, "little"))])
    given.close()


class Inbox:
    """The bytes that the host sends to a jail: its set-up, a job, the job's files, and then standard input."""

    def __init__(self, file: int) -> None:
        self.file = file
        self.unread = b""

    def chunks(self, size: int) -> Iterator[bytes]:
        while size > 0:
            data = self.unread or os.read(self.file, CHUNK_BYTES)
            if not data:
                raise EOFError
            chunk, self.unread = data[:size], data[size:]
            size -= len(chunk)
            yield chunk

    def message(self) -> Any:
        size = int.from_bytes(b"".join(self.chunks(4)), "little")
        return parse(b"".join(self.chunks(size)))
