"""Makes `python3 -u` as quick as a buffered Python when it prints a flood, and keeps its output live.

Standard output starts unbuffered: each write is a system call, so nothing is lost to a crash or a kill, and it keeps
its order with what child processes write. When writes come so fast that their cost would show, a batch begins: the
stream buffers, as a pipe's does without -u. A timer's signal soon ends the batch, and flushes. So does any call that
starts another writer or ends the process. If the run is stopped in the middle of a batch, the supervisor's last call
flushes, and so does a crash. Only the program's first process batches, since the others are often ended by a signal.

A Python that was started for one run imports this file, so it imports nothing slow before the first batch.
"""
from __future__ import annotations

import _signal  # type: ignore
import io
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

# A batch lasts this long. It begins when there have been this many writes in as short a time.
BATCH_S, FLOOD_WRITES = 0.05, 200
# It is ignored where nothing catches it. The other signal is the supervisor's: see outputs.py.
BATCH_ENDS, LAST_CALL = _signal.SIGURG, 62
# The functions of `os` that write past the stream, start a process, or end this one. `subprocess` calls pipe().
ENDING_CALLS = "write", "system", "pipe", "posix_spawn", "posix_spawnp", "execv", "execve", "_exit", "abort", "kill"
# The text layer hands on pieces of about 8 KiB. A much smaller one is from the program itself.
SMALL_WRITE = 4096
CRASHES = _signal.SIGSEGV, _signal.SIGBUS, _signal.SIGFPE, _signal.SIGILL, _signal.SIGABRT
# SA_ONSTACK, SA_NODEFER and SA_RESETHAND: the second time, the signal kills.
CRASH_FLAGS = 0x08000000 | 0x40000000 | 0x80000000
HANDLER_STACK_BYTES = 64 * 1024


class Timer:
    """A POSIX timer, which leaves alarm() and setitimer() to the program."""

    def __init__(self) -> None:
        import ctypes

        self.library = ctypes.PyDLL("librt.so.1")
        self.id = ctypes.c_void_p()
        self.span = (ctypes.c_long * 4)(0, 0, 0, int(BATCH_S * 1e9))
        event = (ctypes.c_int * 16)(0, 0, BATCH_ENDS)
        if self.library.timer_create(time.CLOCK_MONOTONIC, event, ctypes.byref(self.id)):
            raise OSError("no timer")

    def start(self) -> None:
        self.library.timer_settime(self.id, 0, self.span, None)


class LastWords:
    """Handlers that flush as the process dies.

    A handler that Python's `signal` installs would wait for the end of a long call in C. These run at once, wherever
    the program is, which is safe only since the process does not go on.
    """

    def __init__(self, flush: Callable[[], None]) -> None:
        import ctypes

        self.flush = flush
        self.libc = ctypes.PyDLL(None)
        self.handler = ctypes.CFUNCTYPE(None, ctypes.c_int)(self.on_signal)
        self.libc.signal(LAST_CALL, self.handler)
        # A struct sigaction is the handler, a mask of 16 words, the flags and one more word.
        action = ctypes.c_size_t * 19
        self.ours, self.default, self.found = action(), action(), action()
        self.ours[0], self.ours[17] = ctypes.cast(self.handler, ctypes.c_void_p).value or 0, CRASH_FLAGS
        # After a stack overflow, a handler needs a stack of its own.
        current = (ctypes.c_size_t * 3)()
        if self.libc.sigaltstack(None, current) == 0 and not current[0]:
            self.stack = ctypes.create_string_buffer(HANDLER_STACK_BYTES)
            self.libc.sigaltstack((ctypes.c_size_t * 3)(ctypes.addressof(self.stack), 0, HANDLER_STACK_BYTES), None)

    def catch_crashes(self, is_wanted: bool) -> None:
        """They are caught only while output is held back. A handler of the program's own is left alone."""
        old, new = (self.default, self.ours) if is_wanted else (self.ours, self.default)
        for number in CRASHES:
            self.libc.sigaction(number, None, self.found)
            if self.found[0] == old[0]:
                self.libc.sigaction(number, new, None)

    def on_signal(self, number: int) -> None:
        try:
            # What has crashed may hold a lock that the flush needs.
            self.libc.signal(_signal.SIGALRM, None)
            self.libc.alarm(1)
            self.flush()
        finally:
            self.libc.kill(os.getpid(), _signal.SIGKILL if number == LAST_CALL else number)


class Batching:
    def __init__(self, unbuffered: io.TextIOWrapper) -> None:
        # "direct" between batches, or "off" for good. In a batch of "text", the text layer gathers writes, which is
        # quickest. In one of "bytes", it hands each on, so that they keep their order with those to `stdout.buffer`.
        self.state = "direct"
        self.timer: Timer | None = None
        self.writes = 0
        self.counted_from = 0.0
        # A finalizer may print when this module's names are gone.
        self.clock, self.flood_writes = time.monotonic, FLOOD_WRITES
        self.binary = io.BufferedWriter(unbuffered.buffer)  # type: ignore
        self.text = io.TextIOWrapper(self.binary, unbuffered.encoding, unbuffered.errors, "\n", write_through=True)
        # The old stream would close the file that both use, if it were freed.
        self.unbuffered = unbuffered
        setattr(self.text, "mode", "w")
        self.write_to_buffer = self.binary.write
        setattr(self.binary, "write", self.write)
        self.handler = self.on_timer
        _signal.signal(BATCH_ENDS, self.handler)
        _signal.siginterrupt(BATCH_ENDS, False)

    def __repr__(self) -> str:
        return "<Glovebox's standard output>"

    def write(self, data: bytes) -> int:
        """Stands in for the buffer's own method."""
        try:
            if self.state == "bytes":
                return self.write_to_buffer(data)
            if self.state == "text":
                self.hand_on_text(len(data) < SMALL_WRITE)
            size = self.write_to_buffer(data)
            if self.state in ("direct", "off"):
                self.binary.flush()
                self.writes += 1
                if self.writes >= self.flood_writes and self.state == "direct":
                    self.note_many_writes()
            return size
        except BaseException as error:
            # The program's traceback ends at its own call.
            error.__traceback__ = None
            raise

    def hand_on_text(self, from_now_on: bool) -> None:
        """What the text layer holds was written first. If it is the caller, it holds nothing."""
        self.state = "bytes"
        # The timer may have ended the batch just before that line, and this one needs an end too.
        if self.timer:
            self.timer.start()
        try:
            if from_now_on:
                self.text.reconfigure(write_through=True)
            else:
                self.text.flush()
        except ValueError:
            # The program has detached the buffer from the text layer.
            return
        if not from_now_on and self.state == "bytes":
            self.state = "text"

    def note_many_writes(self) -> None:
        since, self.counted_from, self.writes = self.counted_from, self.clock(), 0
        try:
            # The program may have taken the signal for itself.
            is_ours = _signal.getsignal(BATCH_ENDS) is self.handler and not sys.is_finalizing()
            if is_ours and os.getppid() == 1 and self.counted_from - since < BATCH_S:
                self.begin_batch()
        except Exception:
            # Unbuffered output is slow, but right.
            self.state = "off"

    def begin_batch(self) -> None:
        if not self.timer:
            self.timer = Timer()
            self.install_hooks()
        self.last_words.catch_crashes(True)
        self.text.reconfigure(write_through=False)
        self.state = "text"
        self.timer.start()

    def install_hooks(self) -> None:
        import atexit

        self.last_words = LastWords(self.text.flush)
        atexit.register(self.end_batch, "off")
        # Both processes would write what is buffered.
        os.register_at_fork(before=self.end_batch, after_in_child=lambda: self.end_batch("off"))
        for name in ENDING_CALLS:
            if hasattr(os, name):
                setattr(os, name, self.ending_batch(getattr(os, name)))

    def ending_batch(self, function: Callable[..., object]) -> Callable[..., object]:
        def call(*args: object, **keywords: object) -> object:
            self.end_batch()
            return function(*args, **keywords)

        return call

    def end_batch(self, state: str = "direct") -> None:
        was_batching = self.state in ("text", "bytes")
        if was_batching or state == "off":
            self.state = state
        if not was_batching:
            return
        self.counted_from = self.clock()
        try:
            self.binary.flush()
            self.text.reconfigure(write_through=True)
        except (OSError, ValueError, RuntimeError):
            # The program has closed or detached the stream, or will meet this error at its next write.
            pass
        self.last_words.catch_crashes(False)

    def on_timer(self, number: int, frame: object) -> None:
        try:
            self.binary.flush()
        except RuntimeError:
            # The signal has come in the middle of a write. Flushing the text now would lose it.
            if self.timer:
                self.timer.start()
            return
        except (OSError, ValueError):
            pass
        self.end_batch()


def install() -> None:
    """Call it before the program starts. It leaves alone a Python that was not given -u."""
    if isinstance(sys.stdout, io.TextIOWrapper) and isinstance(sys.stdout.buffer, io.FileIO):
        stream = Batching(sys.stdout).text
        sys.stdout = stream
        setattr(sys, "__stdout__", stream)
