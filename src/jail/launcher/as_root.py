"""Run by a host that is root, ahead of the jail: lets an unprivileged user reach the jail's mounts, then becomes it.

All mounts are made in a mount namespace of this process's own, so the host's are unchanged.
"""
from __future__ import annotations

import json
import os
import sys

from glovebox_launcher import syscalls

OPEN_TREE_CLONE = 1
MOVE_MOUNT_F_EMPTY_PATH = 4
MOUNT_ATTR_IDMAP = 0x100000
MS_REC_SLAVE = 0x84000


def namespace_mapping(owner: os.stat_result, user: int) -> int:
    """Opens a user namespace that turns the owner's IDs into the user's."""
    made, done = os.pipe(), os.pipe()
    pid = os.fork()
    if pid == 0:
        os.close(done[1])
        syscalls.libc.unshare(syscalls.CLONE_NEWUSER)
        os.write(made[1], b".")
        os.read(done[0], 1)
        os._exit(0)
    os.read(made[0], 1)
    syscalls.write_file(f"/proc/{pid}/uid_map", f"{owner.st_uid} {user} 1")
    syscalls.write_file(f"/proc/{pid}/gid_map", f"{owner.st_gid} {user} 1")
    namespace = os.open(f"/proc/{pid}/ns/user", os.O_RDONLY)
    os.close(done[1])
    os.waitpid(pid, 0)
    return namespace


def copy_tree(path: str, lend_to: int | None) -> int:
    tree = syscalls.syscall(
        "open_tree", syscalls.AT_FDCWD, os.fsencode(path), OPEN_TREE_CLONE | syscalls.AT_RECURSIVE | os.O_CLOEXEC
    )
    if lend_to is not None:
        try:
            namespace = namespace_mapping(os.stat(path), lend_to)
            syscalls.set_mount_attributes(tree, "", syscalls.AT_EMPTY_PATH, MOUNT_ATTR_IDMAP, namespace)
        except OSError as error:
            sys.exit(f"{path} is closed to user {lend_to}, and cannot be ID-mapped ({error.strerror})")
    return tree


def main() -> None:
    # The plan can come in pieces. The command follows it.
    end = sys.argv.index("--")
    plan, command = json.loads("".join(sys.argv[1:end])), sys.argv[end + 1:]
    user = plan["user"]
    syscalls.NUMBERS.update(plan["syscalls"])
    os.umask(0o022)
    if plan["paths"]:
        syscalls.check(syscalls.libc.unshare(syscalls.CLONE_NEWNS), "unshare")
        syscalls.mount("", "/", "", MS_REC_SLAVE, "")
    # Every tree is copied before any folder is covered.
    trees = [(path, os.path.isdir(path), copy_tree(path, user if lend else None)) for path, lend in plan["paths"]]
    for folder in plan["cover"]:
        syscalls.mount("tmpfs", folder, "tmpfs", 0, "mode=755")
    for path, is_folder, tree in trees:
        syscalls.make_mount_point(path, is_folder)
        syscalls.syscall("move_mount", tree, b"", syscalls.AT_FDCWD, os.fsencode(path), MOVE_MOUNT_F_EMPTY_PATH)
    os.setgroups([])
    os.setresgid(user, user, user)
    os.setresuid(user, user, user)
    os.execv(command[0], command)


main()
