"""Prepares the launcher so that a fork writes to few pages. Copying those is the largest cost of a run."""
from __future__ import annotations

import _socket as socket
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


def freeze_heap() -> None:
    fill_attribute_cache()
    # The collector would write to every object that it visits.
    gc.collect()
    gc.freeze()
    if hasattr(syscalls.libc, "malloc_trim"):
        syscalls.libc.malloc_trim(0)
