"""What a cell's `!` lines and `%` magics do. There are only the ones that people and models commonly write."""
from __future__ import annotations

import contextlib
import os
import re
import sys
import time
from typing import Any, Iterator

from glovebox_launcher.syscalls import libc

# `{expression}` and `$name`, each with the name that it starts with.
PLACEHOLDER = re.compile(r"(?<![${])\{(([A-Za-z_]\w*)[^{}]*)\}|\$(([A-Za-z_]\w*))")
# They set up Jupyter's front end, or what a session does anyway.
IGNORED = ("matplotlib", "config")
SHELL_COMMANDS = ("ls", "cat", "cp", "mv", "rm", "mkdir")
SUPPORTED = "%cd, %pwd, %env, %pip, %time, %timeit, %matplotlib, %%time, %%bash, %%sh and %%writefile"


class UsageError(Exception):
    __module__ = "builtins"


def flush_output() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        # The cell may have closed or replaced it.
        with contextlib.suppress(Exception):
            stream.flush()
    # What an extension has printed through the C library.
    libc.fflush(None)


@contextlib.contextmanager
def timing() -> Iterator[None]:
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    print(f"CPU time: {time.process_time() - cpu:.3f} s\nWall time: {time.perf_counter() - wall:.3f} s")


def run_shell(command: str, shell: str = "bash", **options: Any) -> Any:
    import shutil
    import subprocess

    flush_output()
    return subprocess.run([shutil.which(shell) or "/bin/sh", "-c", command], **options)


class Magics:
    def __init__(self, names: dict[str, Any]) -> None:
        self.names = names

    def expand(self, text: str) -> str:
        """Fills in the cell's variables. All else is the shell's, such as `$HOME` and awk's `{print $1}`."""
        # Above this frame are the magic's and then the cell's.
        local = dict(sys._getframe(2).f_locals)

        def fill(match: re.Match[str]) -> str:
            expression, name = match[1] or match[3], match[2] or match[4]
            if name in local or name in self.names:
                with contextlib.suppress(SyntaxError):
                    return str(eval(expression, self.names, local))
            return match[0]

        return PLACEHOLDER.sub(fill, text)

    def shell(self, command: str) -> None:
        self.names["_exit_code"] = run_shell(self.expand(command)).returncode

    def shell_lines(self, command: str) -> list[str]:
        import subprocess

        done = run_shell(self.expand(command), stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.names["_exit_code"] = done.returncode
        return list(done.stdout.decode(errors="replace").splitlines())

    def line(self, text: str) -> object:
        name, _, words = text.strip().partition(" ")
        if name == "time":
            return self.timed(words.strip(), sys._getframe(1).f_locals)
        if name == "timeit":
            return self.time_repeatedly(words.strip())
        words = self.expand(words).strip()
        if name == "pwd":
            return os.getcwd()
        if name == "cd":
            os.chdir(os.path.expanduser(words.strip("'\"") or "~"))
        elif name == "env":
            return self.environment(*re.split(r"\s*=\s*|\s+", words, maxsplit=1))
        elif name == "pip":
            run_shell(f"'{sys.executable}' -m pip {words}")
        elif name in SHELL_COMMANDS:
            run_shell(f"{name} {words}")
        elif name not in IGNORED:
            raise UsageError(f"There is no magic %{name} here. There are {SUPPORTED}.")
        return None

    def cell(self, name: str, words: str, body: str) -> None:
        if name in ("bash", "sh"):
            code = run_shell(body, name).returncode
            if code:
                raise UsageError(f"The script exited with code {code}")
        elif name == "writefile":
            path = self.expand(words).strip()
            with open(path.removeprefix("-a ").strip().strip("'\""), "a" if path.startswith("-a ") else "w") as file:
                file.write(body)
        else:
            raise UsageError(f"There is no magic %%{name} here. There are {SUPPORTED}.")

    def timed(self, statement: str, local: Any) -> object:
        try:
            code = compile(statement, "<timed>", "eval")
        except SyntaxError:
            code = None
        with timing():
            return eval(code or compile(statement, "<timed>", "exec"), self.names, local)

    def time_repeatedly(self, statement: str) -> object:
        import timeit

        loops, seconds = timeit.Timer(statement, globals=self.names).autorange()
        print(f"{seconds / loops * 1e6:.4g} microseconds per loop (mean of {loops} loops)")
        return None

    @staticmethod
    def environment(name: str, value: str | None = None) -> object:
        if value is None:
            return os.environ[name] if name else dict(os.environ)
        os.environ[name] = value
        return None
