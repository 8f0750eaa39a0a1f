"""What the launcher and a cell say to the host. The other end is src/host/programs/launcher.ts and cell.ts."""
from __future__ import annotations

import json
import os
import socket
import struct
from typing import Any, Iterator

# The host's IPC channel: lines of JSON, which can carry a descriptor.
CHANNEL = 0
CHUNK_BYTES = 256 * 1024

READY, STDOUT, STDERR, WAITING, WORKING, EXITED, FILE, FILE_DATA, DONE, FAILED = range(10)
HEADER = struct.Struct("<BI")


def frame(kind: int, payload: bytes = b"") -> bytes:
    return HEADER.pack(kind, len(payload)) + payload


def json_frame(kind: int, value: object) -> bytes:
    return frame(kind, json.dumps(value).encode())


def write_all(file: int, data: bytes) -> None:
    while data:
        data = data[os.write(file, data):]


def hand_over(channel: socket.socket, given: socket.socket, kind: str, cell: int) -> None:
    """Moves a socket to the host, in the form in which a Node child sends a handle."""
    line = '{"cmd":"NODE_HANDLE","type":"%s","msg":{"cell":%d}}\n' % (kind, cell)
    channel.sendmsg([line.encode()], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack("i", given.fileno()))])
    given.close()


class Inbox:
    """The bytes that the host sends to a cell: its set-up, a job, the job's files, and then standard input."""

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
        return json.loads(b"".join(self.chunks(size)).decode())
