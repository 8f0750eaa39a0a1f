"""Files into and out of a run. No link is followed: a writable mount can hold what an earlier run left there."""
from __future__ import annotations

import fnmatch
import os
import stat
from binascii import crc32
from typing import Any, Iterator, Tuple

from . import wire

FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
# Opening a FIFO would wait for its other end.
FILE = os.O_NOFOLLOW | os.O_NONBLOCK
MAX_DEPTH = 64
LEFT_OUT_NAME_BYTES = 1024

# What is left of a glob's parts, and whether all the parts before them were plain names.
Pattern = Tuple[Tuple[str, ...], bool]


def put(base: str, name: str, mode: int, chunks: Iterator[bytes]) -> None:
    *parents, leaf = name.split("/")
    try:
        folder = os.open(base, os.O_RDONLY | os.O_DIRECTORY)
        for part in parents:
            try:
                os.mkdir(part, dir_fd=folder)
            except FileExistsError:
                pass
            outer, folder = folder, os.open(part, FOLDER, dir_fd=folder)
            os.close(outer)
        file = os.open(leaf, FILE | os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode, dir_fd=folder)
        os.close(folder)
        for chunk in chunks:
            wire.write_all(file, chunk)
        os.close(file)
    except OSError as error:
        raise wire.Fault("files", f"cannot write {name}: {error.strerror}") from error


def advance(patterns: set[Pattern], name: str) -> set[Pattern]:
    """What is left of each glob once `name` has matched its first part. No parts left is a whole match."""
    left: set[Pattern] = set()
    hidden = name.startswith(".")
    for parts, is_plain in patterns:
        while parts and parts[0] == "**":
            if not hidden:
                left.update([(parts, False), ((), False)] if len(parts) == 1 else [(parts, False)])
            parts, is_plain = parts[1:], False
        if parts and parts[0] == name:
            left.add((parts[1:], is_plain))
        elif parts and (parts[0].startswith(".") or not hidden) and fnmatch.fnmatchcase(name, parts[0]):
            left.add((parts[1:], False))
    return left


def contents(file: int, size: int) -> Iterator[bytes]:
    at = 0
    while chunk := os.pread(file, min(size - at, wire.CHUNK_BYTES), at):
        at += len(chunk)
        yield chunk


class Collector:
    """Brings back what a run made. A mount, or an input that is unchanged, comes back only if a glob spells it out."""

    def __init__(self, wanted: dict[str, Any]) -> None:
        self.wanted = wanted
        # The name of each input in the folder -> its size and checksum.
        self.inputs: dict[str, tuple[int, int]] = {}

    def noting(self, folder: str, name: str, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """Passes an input on. Its times would not show a change: they are coarse, and miss a write through mmap()."""
        size = checksum = 0
        for chunk in chunks:
            size, checksum = size + len(chunk), crc32(chunk, checksum)
            yield chunk
        if folder == self.wanted["folder"]:
            self.inputs[name] = size, checksum

    def is_unchanged(self, name: str, file: int, size: int) -> bool:
        if name not in self.inputs or self.inputs[name][0] != size:
            return False
        checksum = 0
        for chunk in contents(file, size):
            checksum = crc32(chunk, checksum)
        return checksum == self.inputs[name][1]

    def matches(self, folder: int, patterns: set[Pattern], above: tuple[str, ...]) -> Iterator[tuple[str, int, int]]:
        """Yields the name, an open descriptor and the size of each regular file that is to come back."""
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        for entry in entries:
            name = "/".join((*above, entry.name))
            left = advance(patterns, entry.name)
            if name in self.wanted["mounts"]:
                left = {(parts, is_plain) for parts, is_plain in left if is_plain}
            descend = entry.is_dir(follow_symlinks=False) and any(parts for parts, _ in left) and len(above) < MAX_DEPTH
            is_named = ((), True) in left
            if not descend and not ((is_named or ((), False) in left) and entry.is_file(follow_symlinks=False)):
                continue
            try:
                opened = os.open(entry.name, FOLDER if descend else FILE, dir_fd=folder)
            except OSError:
                # In a shared mount it may have changed since the listing, or belong to someone else.
                continue
            if descend:
                yield from self.matches(opened, left, (*above, entry.name))
            elif stat.S_ISREG((found := os.fstat(opened)).st_mode):
                if is_named or not self.is_unchanged(name, opened, found.st_size):
                    yield name, opened, found.st_size
            os.close(opened)

    def send(self, link: int, output_bytes_left: int) -> bool:
        """Returns false if the files do not all fit. With a limit of their own, those that do not are named instead."""
        try:
            folder = os.open(self.wanted["folder"], os.O_RDONLY | os.O_DIRECTORY)
        except OSError:
            # The program has removed it.
            return True
        own_limit, files_left = self.wanted["ownLimit"], self.wanted["maxFiles"]
        bytes_left = output_bytes_left + self.wanted["extraBytes"] if own_limit is None else own_limit
        try:
            patterns = {(tuple(glob.split("/")), True) for glob in self.wanted["globs"]}
            for name, file, size in self.matches(folder, patterns, ()):
                label = os.fsencode(name)
                files_left -= 1
                fits = size + len(label) <= bytes_left
                if files_left < 0 or (not fits and own_limit is None):
                    os.close(file)
                    return False
                if not fits:
                    wire.write_all(link, wire.frame(wire.FILE_LEFT_OUT, label[-LEFT_OUT_NAME_BYTES:]))
                    continue
                bytes_left -= size + len(label)
                wire.write_all(link, wire.frame(wire.FILE, size.to_bytes(4, "little") + label))
                for chunk in contents(file, size):
                    wire.write_all(link, wire.frame(wire.FILE_DATA, chunk))
            return True
        finally:
            os.close(folder)
