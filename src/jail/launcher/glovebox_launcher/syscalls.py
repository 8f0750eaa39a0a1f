"""The kernel's calls that Python's standard library lacks."""
from __future__ import annotations

import ctypes
import os
import struct
from typing import Callable

CLONE_NEWNS = 0x00020000
CLONE_NEWUSER = 0x10000000
AT_FDCWD = -100
AT_EMPTY_PATH = 0x1000
AT_RECURSIVE = 0x8000
SIG_SETMASK = 2
CAPABILITY_VERSION_3 = 0x20080522

# Name -> number on this architecture, from the host's table.
NUMBERS: dict[str, int] = {}

# PyDLL keeps the interpreter's lock during a call, so a child of clone() starts in a consistent state.
libc = ctypes.PyDLL(None, use_errno=True)
for _name in ("unshare", "mount", "umount2", "fflush", "syscall"):
    # Looked up once here, not again in each run.
    getattr(libc, _name)


def check(result: int, what: str) -> int:
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number), what)
    return result


def prepared(what: str, *args: int | bytes) -> Callable[[], int]:
    """A call whose arguments are converted once, so that the launcher can do that for all of its forks."""
    # Where the C library may have no function, the host has given a number.
    function, first = (libc.syscall, (NUMBERS[what],)) if what in NUMBERS else (getattr(libc, what), ())
    # A variadic function reads whole registers, and ctypes would pass a plain number as 32 bits.
    words = tuple(ctypes.c_long(arg) if isinstance(arg, int) else arg for arg in (*first, *args))
    return lambda: check(function(*words), what)


def syscall(name: str, *args: int | bytes) -> int:
    return prepared(name, *args)()


def setting(option: int, value: int) -> Callable[[], int]:
    return prepared("prctl", option, value, 0, 0, 0)


def mount(source: str, target: str, kind: str, flags: int, data: str) -> None:
    result = libc.mount(source.encode(), target.encode(), kind.encode(), ctypes.c_ulong(flags), data.encode())
    check(result, f"mount {target}")


def set_mount_attributes(folder: int, path: str, flags: int, attributes: int, namespace: int = 0) -> None:
    change = struct.pack("4Q", attributes, 0, 0, namespace)
    syscall("mount_setattr", folder, path.encode(), flags, change, len(change))


def make_mount_point(path: str, is_folder: bool) -> None:
    if os.path.lexists(path):
        return
    os.makedirs(path if is_folder else os.path.dirname(path), exist_ok=True)
    if not is_folder:
        write_file(path, "")


def write_file(path: str, text: str) -> None:
    file = os.open(path, os.O_WRONLY | os.O_CREAT, 0o644)
    os.write(file, text.encode())
    os.close(file)


def keeping_capabilities(mask: int) -> Callable[[], int]:
    return prepared("capset", struct.pack("Ii", CAPABILITY_VERSION_3, 0), struct.pack("6I", mask, mask, 0, 0, 0, 0))


def signal_set(*numbers: int) -> bytes:
    return sum(1 << (number - 1) for number in numbers).to_bytes(128, "little")


def blocking_signals(signals: bytes) -> Callable[[], int]:
    return prepared("sigprocmask", SIG_SETMASK, signals, 0)


def signal_reader(signals: bytes) -> int:
    return check(libc.signalfd(-1, signals, os.O_CLOEXEC), "signalfd")
