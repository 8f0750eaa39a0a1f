"""Makes a fork of the launcher look to its program like a Python that has just been started.

The host checks that it does, with the interpreter in use, before any run relies on it: see warm-check.ts.
"""
from __future__ import annotations

import ctypes
import gc
import io
import os
import resource
import site
import sys
from types import ModuleType
from typing import Any, Callable, TextIO

from . import preload, stdout_batching, wire
from .confine import set_limit
from .main_script import MainScript
from .syscalls import libc

SCRIPT = MainScript()
# The socket on which a fork says that it is ready, and then hears of its run.
HANDOFF = 3
# That of a run with the default limits.
USUAL_STACK_BYTES = 512 << 20
# Room for a pthread_attr_t.
THREAD_ATTRIBUTES = ctypes.create_string_buffer(128)


def prepare(warm: dict[str, Any], step_aside: Callable[[], None]) -> None:
    """Runs once, in the launcher."""
    SCRIPT.prepare()
    # The script's folder is on PYTHONPATH for the sake of subinterpreters. This one gets it when the script starts.
    sys.path.remove(os.environ["PYTHONPATH"])
    sys.path_importer_cache.pop(os.environ["PYTHONPATH"], None)
    os.environ.clear()
    os.environ.update(warm["env"])
    stdout_batching.install()
    step_aside()
    # This is the step that `site` would take next, in every run.
    if site.ENABLE_USER_SITE:
        site.execusercustomize()
    site.execusercustomize = lambda: None
    preload.import_modules(warm["preload"])
    exec(warm["rehearsal"], {})
    preload.check_forkable()
    sys.stdout.flush()
    libc.pthread_attr_init(THREAD_ATTRIBUTES)
    set_thread_stacks(USUAL_STACK_BYTES)
    # A stream remembers whether it can seek, and the launcher's own input is a socket. Most runs' input is a file.
    channel = os.dup(0)
    with open("/proc/self/stat", "rb") as any_file:
        os.dup2(any_file.fileno(), 0)
    reopen("stdin", 0, "r")
    os.dup2(channel, 0)
    os.close(channel)


def set_thread_stacks(size: int) -> None:
    """The C library takes a new thread's stack size from the limit that was in force when the process started."""
    libc.pthread_attr_setstacksize(THREAD_ATTRIBUTES, ctypes.c_size_t(size))
    libc.pthread_setattr_default_np(THREAD_ATTRIBUTES)


def reopen(name: str, descriptor: int, mode: str) -> None:
    """Makes a standard stream as the interpreter does when it starts, with a buffer."""
    old: TextIO = getattr(sys, name)
    binary: Any = open(descriptor, f"{mode}b", closefd=False)
    binary.raw.name = old.name
    new = io.TextIOWrapper(binary, old.encoding, old.errors, "\n", write_through=old.write_through)  # type: ignore
    setattr(new, "mode", mode)
    setattr(sys, name, new)
    setattr(sys, f"__{name}__", new)


def await_job(is_input_file: bool, is_joined: bool) -> None:
    """Runs in the fork, where each page that is written to must first be copied. So it does only what it must."""
    preload.reseed()
    if not is_input_file:
        reopen("stdin", 0, "r")
    if is_joined:
        sys.stdout.reconfigure(write_through=False)  # type: ignore
        reopen("stdout", 1, "w")
    # What is frozen is not the program's, and never calls for a teardown. The program's globals must not be frozen, or
    # what they hold would never be finalized.
    gc.freeze()
    main = ModuleType("__main__")
    vars(main).update(vars(sys.modules["__main__"]))
    sys.modules["__main__"] = main
    SCRIPT.arm()

    os.write(HANDOFF, b".")
    handoff = b""
    while chunk := os.read(HANDOFF, wire.CHUNK_BYTES):
        handoff += chunk
    os.close(HANDOFF)
    args, env, stack_bytes = wire.parse(handoff)
    set_limit(resource.RLIMIT_STACK, stack_bytes)
    if stack_bytes != USUAL_STACK_BYTES:
        set_thread_stacks(stack_bytes)
    sys.argv.extend(args)
    # It is new in Python 3.10.
    getattr(sys, "orig_argv", []).extend(args)
    for name, value in env.items():
        os.environ[name] = value
