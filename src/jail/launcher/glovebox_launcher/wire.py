"""What passes between the host and one run's jail, over the socket that links them. The other end is frames.ts."""
from __future__ import annotations

import json
import os
import struct
from collections import deque
from typing import Any, Iterator, NoReturn

# What a pipe holds. A larger read would also make malloc() map and unmap its buffer each time.
CHUNK_BYTES = 64 * 1024

# A frame is a kind, a length and a payload. These go to the host.
READY, STDOUT, STDERR, WAITING, WORKING, EXITED, FILE, FILE_DATA, DONE, FAILED = range(10)
DELAYED, PING, DISK, FILE_LEFT_OUT = range(10, 14)
# These come from the host while the program runs. An empty INPUT ends standard input.
INPUT, PONG = range(2)
HEADER = struct.Struct("<BI")
# The wait status; milliseconds of the program's own time, of CPU time, of waiting for us, and on the monotonic clock at
# its end; and bytes of memory. The name of what stopped the program follows.
REPORT = struct.Struct("<6d")

DECODER = json.JSONDecoder()


class Fault(Exception):
    """A step of the set-up has failed, by no fault of the program's. The host decides what to do by `step`."""

    def __init__(self, step: str, message: str) -> None:
        super().__init__(message)
        self.step = step


def describe(error: BaseException, step: str) -> dict[str, str]:
    """A failure for the host. `step` is the one that was under way, unless the error names its own."""
    if isinstance(error, (Fault, OSError)):
        return {"step": error.step if isinstance(error, Fault) else step, "message": str(error)}
    # Nothing else is expected, so it is a bug here, and the host is told where.
    places = []
    trace = error.__traceback__
    while trace:
        places.append(f"{os.path.basename(trace.tb_frame.f_code.co_filename)}:{trace.tb_lineno}")
        trace = trace.tb_next
    return {"step": step, "message": f"{type(error).__name__}: {error} (at {' < '.join(reversed(places))})"}


def frame(kind: int, payload: bytes = b"") -> bytes:
    return HEADER.pack(kind, len(payload)) + payload


def parse(data: bytes) -> Any:
    # It is what json.loads() comes down to. In a new fork, each layer of Python that is skipped is pages not copied.
    return DECODER.raw_decode(data.decode())[0]


def write_all(file: int, data: bytes) -> None:
    while data:
        data = data[os.write(file, data):]


def exit_with_link(link: int) -> NoReturn:
    """Waits for the host to close the link. Closing first could fail its write, and lose it our last frames."""
    try:
        while os.read(link, CHUNK_BYTES):
            pass
    finally:
        os._exit(0)


class Inbox:
    """What the host sends: the jail's set-up, a job, the bytes of the job's files and whole input, and then frames."""

    def __init__(self, file: int) -> None:
        self.file = file
        self.unread = b""

    def receive(self) -> None:
        data = os.read(self.file, CHUNK_BYTES)
        if not data:
            raise EOFError
        self.unread += data

    def chunks(self, size: int) -> Iterator[bytes]:
        while size > 0:
            if not self.unread:
                self.receive()
            chunk, self.unread = self.unread[:size], self.unread[size:]
            size -= len(chunk)
            yield chunk

    def message(self) -> Any:
        size = int.from_bytes(b"".join(self.chunks(4)), "little")
        return parse(b"".join(self.chunks(size)))

    def next_frame(self) -> tuple[int, bytes] | None:
        """A frame that has been received whole. It never waits."""
        if len(self.unread) < HEADER.size:
            return None
        kind, size = HEADER.unpack_from(self.unread)
        end = HEADER.size + size
        if len(self.unread) < end:
            return None
        payload, self.unread = self.unread[HEADER.size:end], self.unread[end:]
        return kind, payload


class Outbox:
    """Frames that the host has yet to take. They wait here, so that a slow host never makes the program wait."""

    def __init__(self, file: int) -> None:
        self.file = file
        self.unsent: deque[bytes] = deque()

    def add(self, kind: int, payload: bytes = b"") -> None:
        data = frame(kind, payload)
        # Small frames share a write, which wakes the host once, and a stalled host cannot make them many.
        if self.unsent and len(self.unsent[-1]) + len(data) < CHUNK_BYTES // 4:
            data = self.unsent.pop() + data
        self.unsent.append(data)

    def flush(self) -> None:
        """Sends all, or as much as a link that does not block will take."""
        try:
            while self.unsent:
                rest = self.unsent[0][os.write(self.file, self.unsent[0]):]
                if rest:
                    self.unsent[0] = rest
                else:
                    self.unsent.popleft()
        except BlockingIOError:
            pass
