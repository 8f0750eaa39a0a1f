"""Prepares the launcher so that a fork writes to few pages. Copying those is the largest cost of a run."""
from __future__ import annotations

import _socket as socket
import gc
import struct
import sys
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Iterable

from . import syscalls

# Besides modules and our own classes, what a jail looks up attributes on.
BUILT_IN = (bytes, str, list, dict, int, socket.socket, struct.Struct, type(syscalls.libc))
# What is never freed.
NEVER_FREED: list[object] = []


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


def keep_stack() -> None:
    """A program starts by returning from these calls. Freeing their code and variables would write to them all."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        NEVER_FREED.append(frame)
        frame = frame.f_back


def freeze_heap() -> None:
    keep_stack()
    fill_attribute_cache()
    # The collector would write to every object that it visits.
    gc.collect()
    gc.freeze()
    if hasattr(syscalls.libc, "malloc_trim"):
        syscalls.libc.malloc_trim(0)
