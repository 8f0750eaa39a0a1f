"""Turns a fork of the launcher into process 1 of a jail of its own, with no privilege left."""
from __future__ import annotations

import _socket as socket
import ctypes
import errno
import fcntl
import os
import resource
import signal
import struct
from typing import Any, Callable

from . import syscalls

PR_SET_PDEATHSIG, PR_SET_DUMPABLE, PR_CAPBSET_DROP, PR_SET_NO_NEW_PRIVS, PR_SET_THP_DISABLE = 1, 4, 24, 38, 41
SECCOMP_SET_MODE_FILTER, NEW_LISTENER, WAIT_KILLABLE_RECV = 1, 8, 32
SIOCSIFFLAGS = 0x8914
LOOPBACK_UP = struct.pack("16sH22x", b"lo", 1)
MNT_DETACH = 2

# The supervisor keeps CAP_DAC_READ_SEARCH and CAP_SYS_PTRACE, over its own jail only, to look into what the program
# has closed. Holding more than the program also stops the program from lowering the supervisor's priority.
SUPERVISOR_CAPABILITIES = 1 << 2 | 1 << 19

die_with_launcher = syscalls.setting(PR_SET_PDEATHSIG, signal.SIGKILL)
keep_supervisor_capabilities = syscalls.keeping_capabilities(SUPERVISOR_CAPABILITIES)
drop_capabilities = syscalls.keeping_capabilities(0)
close_own_proc, open_own_proc = syscalls.setting(PR_SET_DUMPABLE, 0), syscalls.setting(PR_SET_DUMPABLE, 1)
unblock_signals = syscalls.blocking_signals(syscalls.signal_set())


def pivot(root: str) -> None:
    os.chdir(root)
    syscalls.syscall("pivot_root", b".", b".")
    syscalls.check(syscalls.libc.umount2(b".", MNT_DETACH), "umount")


def restrict(path: str, flags: int, attributes: int) -> None:
    syscalls.set_mount_attributes(syscalls.AT_FDCWD, path, flags, attributes)


def expect(path: str, device: str) -> None:
    if not os.path.exists(path) or os.stat(path).st_dev != int(device):
        raise OSError(f"{path} is hidden by firejail")


# What the steps of src/jail/steps.ts can do.
STEPS: dict[str, Callable[..., None]] = {
    "mount": syscalls.mount,
    "mkdir": os.mkdir,
    "point": syscalls.make_mount_point,
    "write": syscalls.write_file,
    "link": os.symlink,
    "restrict": restrict,
    "expect": expect,
    "pivot": pivot,
    "chdir": os.chdir,
}


def set_limit(kind: int, wanted: int) -> None:
    """No higher than the host itself may go, and for good.

    Only the stack's can be raised again, as contest programs do. It is memory, and the memory limit still bounds it.
    """
    _, ceiling = resource.getrlimit(kind)
    value = wanted if ceiling == resource.RLIM_INFINITY else min(wanted, ceiling)
    resource.setrlimit(kind, (value, ceiling if kind == resource.RLIMIT_STACK else value))


def take_steps(steps: list[list[Any]]) -> None:
    for name, *args in steps:
        STEPS[name](*args)


class Filter:
    def __init__(self, hexadecimal: str, flags: int) -> None:
        code = bytes.fromhex(hexadecimal)
        self.code = ctypes.create_string_buffer(code)
        program = struct.pack("HP", len(code) // 8, ctypes.addressof(self.code))
        self.call = syscalls.prepared("seccomp", SECCOMP_SET_MODE_FILTER, flags, program)

    def install(self) -> int | None:
        """Returns the filter's listener, if it has one."""
        return self.call() or None


class Confinement:
    """Made once, in the launcher, so that a jail has the least left to do."""

    def __init__(self, config: dict[str, Any]) -> None:
        # Forks into new namespaces. fork() and then unshare() would need a second fork to enter the PID namespace.
        flags = config["namespaces"] | signal.SIGCHLD
        self.clone = syscalls.prepared("clone", flags, 0, 0, 0, 0)
        self.host_name: str = config["hostName"]
        self.maps = [
            ("/proc/self/setgroups", "deny"),
            ("/proc/self/uid_map", f"{config['user']} {os.geteuid()} 1"),
            ("/proc/self/gid_map", f"{config['user']} {os.getegid()} 1"),
            # If the machine itself runs out of memory, a run goes first.
            ("/proc/self/oom_score_adj", "1000"),
        ]
        self.filters = [
            # With the second flag, of Linux 5.19, no signal interrupts a call once the supervisor has heard of it.
            Filter(config["filter"], NEW_LISTENER | WAIT_KILLABLE_RECV),
            Filter(config["filter"], NEW_LISTENER),
            # A process can have only one listener, and WSL 2 or a container's runtime may have taken that place.
            Filter(config["filterWithoutReports"], 0),
        ]
        with open("/proc/sys/kernel/cap_last_cap", "rb") as last:
            self.capabilities = range(int(last.read()) + 1)
        syscalls.setting(PR_SET_NO_NEW_PRIVS, 1)()
        syscalls.setting(PR_SET_THP_DISABLE, 1)()

    def enter(self) -> None:
        die_with_launcher()
        for path, text in self.maps:
            syscalls.write_file(path, text)
        socket.sethostname(self.host_name)
        any_socket = socket.socket(socket.AF_UNIX)
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, LOOPBACK_UP)
        any_socket.close()

    def seal(self, steps: list[list[Any]], limits: list[tuple[str, int]]) -> int | None:
        """Builds the file system and gives up the right to change it. Returns the filter's listener, if it has one.

        The mounts need capabilities, so they come first. Emptying the bounding set needs one too, so it comes before
        they are given up. The filter is last, since it refuses most of these calls.
        """
        take_steps(steps)
        for name, wanted in limits:
            set_limit(getattr(resource, name), wanted)
        for number in self.capabilities:
            syscalls.check(syscalls.libc.prctl(PR_CAPBSET_DROP, ctypes.c_ulong(number)), "dropping a capability")
        keep_supervisor_capabilities()
        # The program has the same user ID. This closes /proc/1/mem and /proc/1/fd to it.
        close_own_proc()
        for each in self.filters[:-1]:
            try:
                return each.install()
            except OSError as error:
                if error.errno not in (errno.EINVAL, errno.EBUSY):
                    raise
        return self.filters[-1].install()


def become_program(descriptors: list[int]) -> None:
    """Does for a forked process what posix_spawn() does for the others."""
    for target, source in enumerate(descriptors):
        os.dup2(source, target)
    os.closerange(len(descriptors), 1024)
    drop_capabilities()
    open_own_proc()
    unblock_signals()
    os.setsid()
