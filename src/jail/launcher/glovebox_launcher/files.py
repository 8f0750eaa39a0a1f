"""Files into and out of a run. No link is followed: a writable mount can hold what an earlier run left there."""
from __future__ import annotations

import fnmatch
import os
import stat
from typing import Iterator

from . import wire

FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
# Opening a FIFO would wait for its other end.
FILE = os.O_NOFOLLOW | os.O_NONBLOCK
MAX_FILES, MAX_DEPTH = 10_000, 64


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
        raise OSError(f"cannot write {name}: {error.strerror}") from error


def advance(patterns: set[tuple[str, ...]], name: str) -> set[tuple[str, ...]]:
    """What is left of each glob once `name` has matched its first part. An empty tuple is a whole match."""
    left: set[tuple[str, ...]] = set()
    hidden = name.startswith(".")
    for parts in patterns:
        while parts and parts[0] == "**":
            if not hidden:
                left.update([parts, ()] if len(parts) == 1 else [parts])
            parts = parts[1:]
        if parts and (parts[0].startswith(".") or not hidden) and fnmatch.fnmatchcase(name, parts[0]):
            left.add(parts[1:])
    return left


def matches(folder: int, patterns: set[tuple[str, ...]], above: tuple[str, ...]) -> Iterator[tuple[str, int]]:
    """Yields the name and an open descriptor of each regular file that matches."""
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        left = advance(patterns, entry.name)
        descend = entry.is_dir(follow_symlinks=False) and any(left) and len(above) < MAX_DEPTH
        if not descend and not (() in left and entry.is_file(follow_symlinks=False)):
            continue
        try:
            opened = os.open(entry.name, FOLDER if descend else FILE, dir_fd=folder)
        except OSError:
            # In a shared mount it may have changed since the listing, or belong to someone else.
            continue
        if descend:
            yield from matches(opened, left, (*above, entry.name))
        elif stat.S_ISREG(os.fstat(opened).st_mode):
            yield "/".join((*above, entry.name)), opened
        os.close(opened)


def collect(link: int, base: str, globs: list[str], leave: list[str], budget: int) -> bool:
    """Sends the files that match, but for those in `leave`. Returns false if they do not all fit."""
    try:
        folder = os.open(base, os.O_RDONLY | os.O_DIRECTORY)
    except OSError:
        # The program has removed it.
        return True
    count = 0
    for name, file in matches(folder, {tuple(glob.split("/")) for glob in globs}, ()):
        if name in leave:
            continue
        size, label = os.fstat(file).st_size, os.fsencode(name)
        budget -= size + len(label)
        count += 1
        if budget < 0 or count > MAX_FILES:
            return False
        wire.write_all(link, wire.frame(wire.FILE, size.to_bytes(4, "little") + label))
        while chunk := os.read(file, min(size, wire.CHUNK_BYTES)):
            size -= len(chunk)
            wire.write_all(link, wire.frame(wire.FILE_DATA, chunk))
    return True
