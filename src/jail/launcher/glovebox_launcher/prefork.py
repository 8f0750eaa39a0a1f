"""Prepares the launcher so that a fork takes few page faults. Those are the largest cost of a run."""
from __future__ import annotations

import _socket as socket
import ctypes
import gc
import struct
import sys
from collections import deque
from json import JSONDecoder
from types import CodeType, FunctionType, ModuleType
from typing import Iterable

from . import syscalls

# Besides modules and our own classes, what a jail looks up attributes on.
BUILT_IN = (bytes, str, list, dict, int, deque, socket.socket, struct.Struct, JSONDecoder, type(syscalls.libc))
NEVER_FREED: list[object] = []

PROT_READ, PROT_WRITE, PROT_EXEC, MADV_POPULATE_WRITE = 1, 2, 4, 23
# The read-only mappings, as /proc/PID/maps shows them.
PROTECTIONS = {b"r--p": PROT_READ, b"r-xp": PROT_READ | PROT_EXEC}


class BecomeProgram(BaseException):
    """Raised in a fork that is to be a Python program, to leave all of the launcher's frames.

    Whoever catches it keeps it in NEVER_FREED. It holds those frames, and freeing their variables would write to them.
    """


def names_in(values: Iterable[object]) -> set[str]:
    codes: list[CodeType] = [value.__code__ for value in values if isinstance(value, FunctionType)]
    return {name for code in codes for name in code.co_names}


def fill_attribute_cache() -> None:
    """A first look-up writes to the interpreter's cache, and to the name that it pushes out of there."""
    ours = [vars(module) for name, module in sys.modules.items() if name.startswith(f"{__package__}.")]
    values = [value for names in ours for value in names.values()]
    classes = {value for value in values if isinstance(value, type) and value.__module__.startswith(f"{__package__}.")}
    modules = {value for value in values if isinstance(value, ModuleType)}
    used = names_in(values)
    for kind in classes:
        own = names_in(vars(kind).values())
        used |= own
        for name in own:
            hasattr(kind, name)
    for owner in (*BUILT_IN, *classes, *modules):
        for name in used.intersection(dir(owner)):
            hasattr(owner, name)


def pass_on_code_pages() -> None:
    """Has each fork inherit the page tables of Python's and the C library's code and constants.

    fork() leaves out those of a file mapping that was never written to, so each fork would take about 80 page faults to
    map the same code again. A write fault on one page, which changes no byte, makes it copy them, and that is cheaper.
    Where the host forbids making code writable, forks are only slower.
    """
    libc = syscalls.libc
    known = [ctypes.cast(each, ctypes.c_void_p).value or 0 for each in (libc.syscall, ctypes.pythonapi.Py_Exit)]
    with open("/proc/self/maps", "rb") as maps:
        rows = [line.split() for line in maps]
    mappings = [(range(*(int(edge, 16) for edge in row[0].split(b"-"))), row[1], row[4]) for row in rows]
    inodes = {inode for span, _, inode in mappings if any(address in span for address in known)}
    for span, access, inode in mappings:
        if inode in inodes and access in PROTECTIONS:
            start, size = ctypes.c_void_p(span.start), ctypes.c_size_t(len(span))
            if libc.mprotect(start, size, PROTECTIONS[access] | PROT_WRITE) == 0:
                libc.madvise(start, ctypes.c_size_t(1), MADV_POPULATE_WRITE)
                syscalls.check(libc.mprotect(start, size, PROTECTIONS[access]), "mprotect")


def prepare_for_forks() -> None:
    pass_on_code_pages()
    fill_attribute_cache()
    # The collector would write to every object that it visits.
    gc.collect()
    gc.freeze()
    if hasattr(syscalls.libc, "malloc_trim"):
        syscalls.libc.malloc_trim(0)
