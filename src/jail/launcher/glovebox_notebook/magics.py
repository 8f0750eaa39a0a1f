"""What a cell's `!` lines and `%` magics do. There are only the ones that people and models commonly write."""
from __future__ import annotations

import builtins
import contextlib
import os
import re
import sys
import time
from typing import Any, Iterator

from . import introspection
from .autoreload import Autoreload
from .capture import Captured, flush_output

# `{expression}` and `$name`, each with the name that it starts with.
PLACEHOLDER = re.compile(r"(?<![${])\{(([A-Za-z_]\w*)[^{}]*)\}|\$(([A-Za-z_]\w*))")
TIMEIT_OPTION = re.compile(r"\s*-(?:([nrp]) ?(\d+)|([oq]+))(?:\s+|$)")
# They set up Jupyter's front end, or what a session does anyway.
IGNORED = ("matplotlib", "config")
SHELL_COMMANDS = ("ls", "cat", "cp", "mv", "rm", "mkdir")
# Cell magics whose body is shown as it is.
MARKUP = {"html": "text/html", "markdown": "text/markdown", "latex": "text/latex", "svg": "image/svg+xml"}


class UsageError(Exception):
    __module__ = "builtins"


def unknown(magic: str) -> UsageError:
    lines = [*(name[5:] for name in vars(Magics) if name.startswith("line_")), "time", "timeit", *IGNORED]
    cells = [*(name[5:] for name in vars(Magics) if name.startswith("cell_")), "time", "capture", *MARKUP]
    known = [*(f"%{name}" for name in sorted(lines)), *(f"%%{name}" for name in sorted(cells))]
    return UsageError(f"There is no magic {magic} here. There are {', '.join(known)}.")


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
    """`%name` is the method `line_name`, and `%%name` is `cell_name`."""

    def __init__(self, names: dict[str, Any]) -> None:
        self.names = names
        # What the interpreter and the host have put there, which `%who` leaves out and `%reset` keeps.
        self.given = dict(names)
        self.autoreload = Autoreload()
        # Where displays go while a `%%capture` takes them.
        self.captured_displays: list[Any] | None = None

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
        # These two take Python, in which braces are not placeholders.
        if name == "time":
            return self.timed(words.strip(), sys._getframe(1).f_locals)
        if name == "timeit":
            return self.cell_timeit(words, "")
        words = self.expand(words).strip()
        if name in SHELL_COMMANDS:
            run_shell(f"{name} {words}")
        elif hasattr(self, f"line_{name}"):
            return getattr(self, f"line_{name}")(words)
        elif name not in IGNORED:
            raise unknown(f"%{name}")
        return None

    def cell(self, name: str, words: str, body: str) -> object:
        if name in MARKUP:
            return getattr(builtins, "display")({"text/plain": body, MARKUP[name]: body}, raw=True)
        if not hasattr(self, f"cell_{name}"):
            raise unknown(f"%%{name}")
        return getattr(self, f"cell_{name}")(words if name == "timeit" else self.expand(words).strip(), body)

    @contextlib.contextmanager
    def around_cell(self, wrapper: tuple[str, str] | None) -> Iterator[None]:
        """`wrapper` is the name and the words of a cell magic whose body runs as any cell does."""
        name, words = wrapper or ("", "")
        with contextlib.ExitStack() as stack:
            stack.enter_context(self.autoreload.around_cell())
            if name == "time":
                stack.enter_context(timing())
            elif name == "capture":
                self.start_capture(words.split(), stack)
            yield

    def start_capture(self, words: list[str], stack: contextlib.ExitStack) -> None:
        captured = Captured()
        for stream in ("stdout", "stderr"):
            if f"--no-{stream}" not in words:
                stack.enter_context(captured.taking(stream))
        if "--no-display" not in words:
            self.captured_displays = captured.outputs
            stack.callback(setattr, self, "captured_displays", None)
        stack.callback(self.names.update, {word: captured for word in words if word.isidentifier()})

    def timed(self, statement: str, local: Any) -> object:
        try:
            code = compile(statement, "<timed>", "eval")
        except SyntaxError:
            code = None
        with timing():
            return eval(code or compile(statement, "<timed>", "exec"), self.names, local)

    def variables(self, types: str = "") -> dict[str, Any]:
        own = (name for name in sorted(self.names) if name not in self.given and not name.startswith("_"))
        return {name: self.names[name] for name in own if not types or type(self.names[name]).__name__ in types.split()}

    def line_pwd(self, _words: str) -> str:
        return os.getcwd()

    def line_cd(self, words: str) -> None:
        os.chdir(os.path.expanduser(words.strip("'\"") or "~"))

    def line_env(self, words: str) -> object:
        name, *value = re.split(r"\s*=\s*|\s+", words, maxsplit=1)
        if not value:
            return os.environ[name] if name else dict(os.environ)
        os.environ[name] = value[0]
        return None

    def line_pip(self, words: str) -> None:
        run_shell(f"'{sys.executable}' -m pip {words}")

    def line_run(self, words: str) -> None:
        """Runs a script as `__main__`, and gives the cell its names. With `-i`, the script also sees the cell's."""
        import runpy
        import shlex

        args = shlex.split(words)
        seen = self.variables() if args[:1] == ["-i"] else None
        args = args if seen is None else args[1:]
        if not args or args[0].startswith("-"):
            raise UsageError("Write %run [-i] FILE [ARGUMENTS]")
        path = args[0] if os.path.exists(args[0]) or args[0].endswith(".py") else f"{args[0]}.py"
        folder = os.path.dirname(os.path.abspath(path))
        argv, sys.argv = sys.argv, args
        sys.path.insert(0, folder)
        try:
            made = runpy.run_path(path, seen, "__main__")
            self.names.update({name: value for name, value in made.items() if not name.startswith("__")})
        except SystemExit as end:
            if end.code:
                raise
        finally:
            sys.argv = argv
            with contextlib.suppress(ValueError):
                sys.path.remove(folder)

    def line_load_ext(self, words: str) -> None:
        if words != "autoreload":
            raise UsageError(f"{words} is an extension of IPython, which does not run here. There is only autoreload.")

    line_reload_ext = line_load_ext

    def line_autoreload(self, words: str) -> None:
        if words not in ("", "now"):
            self.autoreload.is_on = words not in ("0", "off")
        if words not in ("0", "off"):
            self.autoreload.reload_changed()

    def line_pinfo(self, words: str, with_source: bool = False) -> None:
        try:
            value = eval(words, self.names)
        except (NameError, AttributeError):
            return print(f"Object `{words}` not found.")
        print(introspection.describe(words, value, with_source))

    def line_pinfo2(self, words: str) -> None:
        self.line_pinfo(words, with_source=True)

    def line_who(self, words: str) -> None:
        print("\t".join(self.variables(words)) or "There are no such variables.")

    def line_whos(self, words: str) -> None:
        print(introspection.table_of(self.variables(words)))

    def line_reset(self, words: str) -> None:
        if not re.fullmatch(r"(-[fs]+\s*)*", words):
            raise UsageError("Write %reset -f")
        self.names.clear()
        self.names.update(self.given)

    def cell_bash(self, words: str, body: str, shell: str = "bash") -> None:
        code = run_shell(body, shell).returncode
        if code and "--no-raise-error" not in words:
            raise UsageError(f"The script exited with code {code}")

    def cell_sh(self, words: str, body: str) -> None:
        self.cell_bash(words, body, "sh")

    def cell_writefile(self, words: str, body: str) -> None:
        appends = words.startswith("-a ")
        path = os.path.expanduser(words.removeprefix("-a ").strip().strip("'\""))
        doing = "Writing" if not os.path.exists(path) else "Appending to" if appends else "Overwriting"
        with open(path, "a" if appends else "w") as file:
            file.write(body if body.endswith("\n") else f"{body}\n")
        print(doing, path)

    def cell_timeit(self, words: str, body: str) -> object:
        """With a body, the first line's code is the set-up. It times once by default, to spare the cell's time."""
        import timeit
        from types import SimpleNamespace

        options: dict[str, int] = {}
        while option := TIMEIT_OPTION.match(words):
            options.update({option[1]: int(option[2])} if option[1] else dict.fromkeys(option[3], 1))
            words = words[option.end():]
        timer = timeit.Timer(body or words.strip(), words.strip() if body else "pass", globals=self.names)
        loops, first = (options["n"], timer.timeit(options["n"])) if options.get("n") else timer.autorange()
        timings = [seconds / loops for seconds in (first, *timer.repeat(options.get("r", 1) - 1, loops))]
        average = sum(timings) / len(timings)
        if "q" not in options:
            print(f"{average * 1e6:.4g} microseconds per loop (mean of {loops * len(timings)} loops)")
        figures = {"average": average, "best": min(timings), "worst": max(timings), "timings": timings}
        return SimpleNamespace(loops=loops, repeat=len(timings), **figures) if "o" in options else None
