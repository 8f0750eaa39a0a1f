"""A program's standard input: a file where it is given whole, and a pipe where it comes while the program runs."""
from __future__ import annotations

import fcntl
import os
from typing import Iterator

from . import syscalls, wire

# A Python that was built for an old C library, as conda-forge's are, has no names for these.
MFD_CLOEXEC, MFD_ALLOW_SEALING, F_ADD_SEALS = 1, 2, 1033
# No shrinking, growing or writing, and no further seal.
SEALS = 0b1111


class InputFile:
    """A regular file in no folder, so that it takes none of the disk limit. Make it before the filter is installed."""

    # As /proc/PID/maps shows it.
    MAPPED_NAME = b"/memfd:stdin (deleted)"

    def __init__(self) -> None:
        self.writer = syscalls.syscall("memfd_create", b"stdin", MFD_CLOEXEC | MFD_ALLOW_SEALING)
        self.reader = os.open(f"/proc/self/fd/{self.writer}", os.O_RDONLY)
        self.size = 0

    def fill(self, size: int, chunks: Iterator[bytes]) -> None:
        self.size = size
        for chunk in chunks:
            wire.write_all(self.writer, chunk)
        # The program can open the file again through /dev/stdin, and would have storage that no limit counts.
        fcntl.fcntl(self.writer, F_ADD_SEALS, SEALS)

    def unread_bytes(self) -> int:
        """The program shares this descriptor's position."""
        return max(0, self.size - os.lseek(self.reader, 0, os.SEEK_CUR))


class InputPipe:
    """Takes the host's INPUT frames, one at a time, as fast as the program reads them."""

    def __init__(self) -> None:
        self.reader, self.writer = os.pipe()
        os.set_blocking(self.writer, False)
        self.unsent = b""

    def add(self, data: bytes) -> None:
        self.unsent = data
        if data:
            self.flush()
        else:
            self.close()

    def flush(self) -> None:
        try:
            self.unsent = self.unsent[os.write(self.writer, self.unsent):]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            # What is unsent stays so, and no more is taken from the host.
            self.close()

    def close(self) -> None:
        os.close(self.writer)
        self.writer = -1
