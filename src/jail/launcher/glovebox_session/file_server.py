"""Answers the host's requests for a session's files. The other end is src/host/programs/sessions/files.ts.

The guest may be running meanwhile, and may put a link in the place of any part of a path. So a path is walked from the
root a part at a time, each opened from the descriptor of the part before, and no link is ever followed.
"""
from __future__ import annotations

import contextlib
import errno
import io
import json
import os
import stat
import struct
from typing import BinaryIO, Iterator

OPEN, LIST, READ, CREATE, APPEND, COMMIT, CLOSE, REMOVE = range(8)
# The operation, and the host's number for the transfer. A path or a piece of the file follows.
REQUEST = struct.Struct("<BI")
PIECE_BYTES = 256 * 1024

FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
MAX_ENTRIES = 100_000
TYPES = {stat.S_IFREG: "file", stat.S_IFDIR: "directory", stat.S_IFLNK: "link"}


def refusal(number: int) -> OSError:
    return OSError(number, os.strerror(number))


def open_child(folder: int, name: bytes, make: bool = False) -> int:
    try:
        return os.open(name, FOLDER, dir_fd=folder)
    except FileNotFoundError:
        if not make:
            raise
    except NotADirectoryError:
        # With O_DIRECTORY the kernel says this of a link too.
        is_link = stat.S_ISLNK(os.lstat(name, dir_fd=folder).st_mode)
        raise refusal(errno.ELOOP if is_link else errno.ENOTDIR) from None
    os.mkdir(name, dir_fd=folder)
    return open_child(folder, name)


@contextlib.contextmanager
def opened_folder(path: bytes, make: bool = False) -> Iterator[int]:
    """`path` is absolute."""
    folder = os.open("/", FOLDER)
    try:
        for name in filter(None, path.split(b"/")):
            outer, folder = folder, open_child(folder, name, make)
            os.close(outer)
        yield folder
    finally:
        os.close(folder)


def remove(folder: int, name: bytes) -> None:
    try:
        os.unlink(name, dir_fd=folder)
    except IsADirectoryError:
        inner = open_child(folder, name)
        try:
            for each in os.listdir(inner):
                remove(inner, os.fsencode(each))
        finally:
            os.close(inner)
        os.rmdir(name, dir_fd=folder)


def listing(folder: int) -> bytes:
    entries = []
    with os.scandir(folder) as found:
        for entry in found:
            with contextlib.suppress(FileNotFoundError):
                status = entry.stat(follow_symlinks=False)
                kind = TYPES.get(stat.S_IFMT(status.st_mode), "other")
                entries.append((entry.name, kind, status.st_size if kind == "file" else 0, status.st_mtime * 1000))
            if len(entries) > MAX_ENTRIES:
                raise refusal(errno.E2BIG)
    return json.dumps(sorted(entries)).encode()


class Upload:
    """It is written under another name and then renamed, so that one which fails leaves an older file whole."""

    def __init__(self, path: bytes, mode: int = 0o644) -> None:
        parent, self.name = os.path.split(path)
        self.draft = b".upload-" + os.urandom(8).hex().encode()
        with opened_folder(parent, make=True) as folder:
            self.file = open(os.open(self.draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode, dir_fd=folder), "wb")
            self.folder = os.dup(folder)

    def commit(self) -> None:
        self.file.flush()
        os.rename(self.draft, self.name, src_dir_fd=self.folder, dst_dir_fd=self.folder)

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self.file.close()
        with contextlib.suppress(OSError):
            os.unlink(self.draft, dir_fd=self.folder)
        os.close(self.folder)


class FileServer:
    def __init__(self, cwd: str) -> None:
        self.cwd_as_given = cwd
        # With the links resolved that were on its way before any guest ran.
        self.cwd = os.getcwdb()
        self.downloads: dict[int, BinaryIO] = {}
        self.uploads: dict[int, Upload] = {}

    def path_of(self, folder: str, name: str) -> bytes:
        return os.path.join(self.cwd if folder == self.cwd_as_given else os.fsencode(folder), os.fsencode(name))

    def put(self, folder: str, name: str, mode: int, chunks: Iterator[bytes]) -> None:
        """Writes one of a run's own files."""
        with contextlib.closing(Upload(self.path_of(folder, name), mode)) as upload:
            upload.file.writelines(chunks)
            upload.commit()

    def discard(self, folder: str, name: str) -> None:
        """Removes one of a run's own files, unless the run has done that or has closed its folder."""
        parent, leaf = os.path.split(self.path_of(folder, name))
        with contextlib.suppress(OSError, RecursionError), opened_folder(parent) as opened:
            remove(opened, leaf)

    def answer(self, request: bytes) -> bytes:
        """The answer starts with an error number, or 0."""
        operation, transfer = REQUEST.unpack_from(request)
        try:
            return b"\0" + self.perform(operation, transfer, memoryview(request)[REQUEST.size:])
        except OSError as error:
            return bytes([error.errno or errno.EIO])
        except RecursionError:
            return bytes([errno.ENAMETOOLONG])
        except KeyError:
            # The host sends ahead, so this follows a request that has failed.
            return bytes([errno.EBADF])

    def perform(self, operation: int, transfer: int, data: memoryview) -> bytes:
        if operation == READ:
            return self.downloads[transfer].read(PIECE_BYTES)
        if operation == APPEND:
            self.uploads[transfer].file.write(data)
        elif operation == COMMIT:
            self.uploads[transfer].commit()
        elif operation == CLOSE:
            if each := self.downloads.pop(transfer, None) or self.uploads.pop(transfer, None):
                each.close()
        else:
            return self.perform_on_path(operation, transfer, os.path.join(self.cwd, bytes(data)))
        return b""

    def perform_on_path(self, operation: int, transfer: int, path: bytes) -> bytes:
        parent, name = os.path.split(path)
        if operation == CREATE:
            self.uploads[transfer] = Upload(path)
            return b""
        with opened_folder(path if operation == LIST else parent) as folder:
            if operation == REMOVE:
                remove(folder, name)
                return b""
            self.downloads[transfer] = io.BytesIO(listing(folder)) if operation == LIST else self.open(folder, name)
        size = self.downloads[transfer].seek(0, os.SEEK_END)
        self.downloads[transfer].seek(0)
        return struct.pack("<d", size)

    @staticmethod
    def open(folder: int, name: bytes) -> BinaryIO:
        # Without O_NONBLOCK, opening a FIFO would wait for its other end.
        file = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        mode = os.fstat(file).st_mode
        if not stat.S_ISREG(mode):
            os.close(file)
            raise refusal(errno.EISDIR if stat.S_ISDIR(mode) else errno.ENXIO)
        return open(file, "rb", buffering=0)
