"""The interpreter's socket to the host, which all of its threads share."""
from __future__ import annotations

import _socket as socket
import os
import struct
import threading
from collections import deque
from itertools import count
from typing import NamedTuple

from .encode import Wire
from .interrupts import Interrupts
from .packets import CALL, CELL, HEADER, MORE, PACKET_BYTES, RETURN, THROW

# A thread that waits for the host looks this often for an interrupt that was held back.
WAKE_S = 0.05
ROOM_FOR_A_FILE = socket.CMSG_SPACE(4)
# The host takes no more unanswered calls than this, as in src/protocol/limits.ts. Further threads wait here.
MAX_CALLS_IN_FLIGHT, MAX_BYTES_IN_FLIGHT = 4096, 16 << 20


class Message(NamedTuple):
    kind: int
    number: int
    wire: Wire


class Channel:
    """No thread of ours reads the socket. One of the threads that wait does, and hands the others what is theirs."""

    def __init__(self, file: int, interrupts: Interrupts) -> None:
        os.set_inheritable(file, False)
        self.socket = socket.socket(fileno=file)
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", 0, int(WAKE_S * 1e6)))
        self.interrupts = interrupts
        self.pid = os.getpid()
        # The main thread holds this between cells, so that whatever is sent belongs to the cell that is running.
        self.sending = threading.RLock()
        self.sending.acquire()
        # The lock is used bare and `waiters` is counted here, since a Condition's own methods are slow Python.
        self.lock = threading.Lock()
        self.arrival = threading.Condition(self.lock)
        self.waiters = 0
        self.has_reader = False
        self.parts: list[bytes] = []
        self.requests: deque[Message] = deque()
        # The calls that threads are waiting on, each with a list that takes its reply.
        self.replies: dict[int, deque[Message]] = {}
        self.calls_in_flight = self.bytes_in_flight = 0
        # To an odd number the host would also reply that the answer is a promise, which Python has no use for.
        self.call_numbers = count(2, 2)
        self.stdin: int | None = None

    @property
    def is_forked(self) -> bool:
        return os.getpid() != self.pid

    def send(self, kind: int, wire: Wire, first: int = 0, second: int = 0) -> None:
        with self.interrupts, self.sending:
            self.write(kind, wire, first, second)

    def write(self, kind: int, wire: Wire, first: int, second: int) -> None:
        head, tail = wire
        body = b"".join((HEADER.pack(first, second, len(head)), head, tail))
        for at in range(0, len(body), PACKET_BYTES):
            end = at + PACKET_BYTES
            self.socket.send(b"%c%b" % (MORE if end < len(body) else kind, body[at:end]))

    def call(self, function: int, arguments: Wire) -> Message:
        if self.is_forked:
            raise RuntimeError("A host function cannot be called from a child process. Use threads instead.")
        number = next(self.call_numbers)
        reply: deque[Message] = deque()
        size = sum(map(len, arguments))
        with self.interrupts:
            self.wait_for_room(size)
            try:
                with self.sending:
                    self.replies[number] = reply
                    self.write(CALL, arguments, number, function)
                message = self.take(reply)
            finally:
                self.replies.pop(number, None)
                with self.lock:
                    self.bytes_in_flight -= size
                    self.calls_in_flight -= 1
                    self.wake_waiters()
        if message.kind == CELL:
            raise RuntimeError("The run that made this host call ended before the answer came")
        return message

    def wait(self) -> None:
        self.waiters += 1
        try:
            self.arrival.wait(WAKE_S)
        finally:
            self.waiters -= 1

    def wake_waiters(self) -> None:
        if self.waiters:
            self.arrival.notify_all()

    def wait_for_room(self, size: int) -> None:
        with self.lock:
            while self.calls_in_flight >= MAX_CALLS_IN_FLIGHT or self.bytes_in_flight >= MAX_BYTES_IN_FLIGHT:
                self.interrupts.raise_pending()
                self.wait()
            self.calls_in_flight += 1
            self.bytes_in_flight += size

    def next_request(self) -> Message:
        return self.take(self.requests)

    def take_stdin(self) -> int | None:
        """The descriptor of the next cell's input, if it has any."""
        stdin, self.stdin = self.stdin, None
        return stdin

    def start_cell(self, cell: Message) -> None:
        """The host drops a run's calls when the run ends, so a thread that still waits for one is woken."""
        with self.lock:
            for reply in list(self.replies.values()):
                reply.append(cell)
            self.wake_waiters()
        self.sending.release()

    def end_cell(self, kind: int, wire: Wire, exit_code: int) -> None:
        self.sending.acquire()
        self.write(kind, wire, exit_code, 0)

    def take(self, queue: deque[Message]) -> Message:
        with self.lock:
            while not queue:
                if queue is not self.requests:
                    self.interrupts.raise_pending()
                if self.has_reader:
                    self.wait()
                    continue
                self.has_reader = True
                self.lock.release()
                try:
                    self.read_packet()
                finally:
                    self.lock.acquire()
                    self.has_reader = False
                    self.wake_waiters()
        return queue.popleft()

    def read_packet(self) -> None:
        try:
            packet, files, _, _ = self.socket.recvmsg(1 + PACKET_BYTES, ROOM_FOR_A_FILE)
        except BlockingIOError:
            return
        if not packet:
            os._exit(1)
        if files:
            # This packet is the supervisor's own.
            self.stdin = int.from_bytes(files[0][2], "little")
            return
        self.parts.append(packet[1:])
        kind = packet[0]
        if kind == MORE:
            return
        body, self.parts = b"".join(self.parts), []
        number, _, head_bytes = HEADER.unpack_from(body)
        tail_at = HEADER.size + head_bytes
        queue = self.replies.get(number) if kind in (RETURN, THROW) else self.requests
        if queue is not None:
            queue.append(Message(kind, number, (body[HEADER.size:tail_at], body[tail_at:])))
