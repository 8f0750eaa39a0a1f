"""Runs the cells that the host sends, one after another, in one `__main__`."""
from __future__ import annotations

import builtins
import contextlib
import os
import sys
from types import ModuleType
from typing import Any, Callable, NoReturn

from . import figures, lone_cell, tracebacks
from .capture import flush_output
from .channel import Channel, Message
from .decode import decode, host_error
from .displays import bundle_of, normalized
from .encode import NOTHING, Wire, encode
from .evaluator import Evaluator
from .interrupts import Interrupts
from .magics import Magics
from .packets import CELL, DISPLAY, FINISHED, PARAMS, RAISED, RETURN
from .surroundings import Overlay, reopen_closed_outputs, replace_stdin
from .syntax import AWAITABLE, MAGICS, Source

# Where the result's `value` holds the whole, this much of its text is enough, and leaves the output limit to the value.
MAX_VALUE_TEXT = 100_000
INTERRUPTED_EXIT_CODE = 130


class Interpreter:
    def __init__(self, file: int) -> None:
        self.interrupts = Interrupts()
        self.channel = Channel(file, self.interrupts)
        # A real `__main__`, so that pickle and multiprocessing find a cell's functions and classes.
        main = ModuleType("__main__")
        self.names = vars(main)
        self.names.update(__builtins__=builtins, params={})
        self.old_main, sys.modules["__main__"] = sys.modules["__main__"], main
        self.run_names, self.run_variables = Overlay(self.names), Overlay(os.environ)
        self.cells: set[str] = set()
        self.count = 0
        self.evaluator = Evaluator(self.names)
        self.magics = Magics(self.names)
        vars(builtins).update({MAGICS: self.magics, AWAITABLE: self.evaluator.awaitable}, display=self.display)
        # Those of `site` would close standard input.
        vars(builtins).update(exit=sys.exit, quit=sys.exit)
        sys.path.insert(0, "")

    def serve(self) -> NoReturn:
        while True:
            request = self.channel.next_request()
            given = decode(request.wire, self.host_function)
            if request.kind == CELL:
                self.run_cell(request, *given)
                continue
            names = {"params": given} if request.kind == PARAMS else {name: given[name] for name in given}
            if request.number:
                self.names.update(names)
                self.magics.given.update(names)
            else:
                self.run_names.lay(names)

    def host_function(self, number: int, name: str) -> Callable[..., object]:
        def call(*args: object, **keywords: object) -> object:
            arguments = encode([*args, keywords] if keywords else args, "arguments", takes_arrays=True)
            reply = self.channel.call(number, arguments)
            answer = decode(reply.wire, self.host_function)
            if reply.kind == RETURN:
                return self.evaluator.note_host_answer(answer)
            raise host_error(answer["name"], answer["message"], answer.get("code"))

        call.__name__ = call.__qualname__ = name
        return call

    def display(self, *values: Any, raw: bool = False, **_options: object) -> None:
        """Shows each value in every form that it has. With `raw`, each is already a dict of MIME types."""
        for value in values:
            self.show(normalized(value) if raw else bundle_of(value))

    def show(self, bundle: Any) -> None:
        if bundle and self.magics.captured_displays is not None:
            self.magics.captured_displays.append(bundle)
        elif bundle and self.channel.is_forked:
            print(bundle.get("text/plain", ""))
        elif bundle:
            self.channel.send(DISPLAY, encode(bundle, "display"))

    def run_cell(
        self, request: Message, code: str, filename: str | None, args: list[str], env: dict[str, str], is_lone: bool
    ) -> None:
        self.count += 1
        sys.argv = ["", *args]
        self.run_variables.lay(env)
        reopen_closed_outputs()
        stdin = self.channel.take_stdin()
        if stdin is not None:
            replace_stdin(stdin)
        # The importer's list of the folder's files goes by a clock that is too coarse for a module written just now.
        with contextlib.suppress(OSError):
            sys.path_importer_cache.pop(os.getcwd(), None)

        self.interrupts.start_cell()
        self.channel.start_cell(request)
        if is_lone:
            lone_cell.begin(self.names, filename)
        kind, wire, exit_code = self.outcome_of(lambda: self.execute(code, filename or f"<cell {self.count}>"))
        if is_lone and exit_code != INTERRUPTED_EXIT_CODE:
            ending = self.outcome_of(self.end_lone_cell)
            if ending[0] == RAISED:
                kind, wire, exit_code = ending
        flush_output()
        if self.channel.is_forked:
            # The cell called fork(), and this is the child, which has run to the cell's end.
            os._exit(exit_code)

        self.run_names.lift()
        self.run_variables.lift()
        if stdin is not None:
            replace_stdin(os.open(os.devnull, os.O_RDONLY))
        self.channel.end_cell(kind, wire, exit_code)

    def end_lone_cell(self) -> Wire:
        lone_cell.end(self.names)
        return NOTHING

    def outcome_of(self, work: Callable[[], Wire]) -> tuple[int, Wire, int]:
        try:
            try:
                self.interrupts.allow()
                return FINISHED, work(), 0
            finally:
                self.interrupts.depth = 1
        except BaseException as error:
            return self.outcome_of_exception(error)

    def outcome_of_exception(self, error: BaseException) -> tuple[int, Wire, int]:
        exit_code = INTERRUPTED_EXIT_CODE if isinstance(error, KeyboardInterrupt) else 1
        exception = tracebacks.describe(error, self.cells)
        said = exception["stack"]
        if isinstance(error, SystemExit):
            said = exception["message"]
            if error.code is None or isinstance(error.code, int):
                exit_code, said = int(error.code or 0) & 0xFF, ""
                exception["message"] = str(exit_code)
        with contextlib.suppress(Exception):
            if said:
                flush_output()
                print(said, file=sys.stderr)
        with contextlib.suppress(Exception):
            # A chart that was left half drawn would become part of the next cell's.
            figures.flush(should_show=exit_code == 0)
        return (RAISED, encode(exception, "exception"), exit_code) if exit_code else (FINISHED, NOTHING, 0)

    def execute(self, code: str, filename: str) -> Wire:
        source = Source(code)
        self.cells.add(filename)
        tracebacks.remember(filename, source.text)
        statements, last = source.parse(filename)
        parts = self.evaluator.compile([statements, last] if last else [statements], filename)
        with self.magics.around_cell(source.wrapper):
            value = self.evaluator.evaluate(parts)
            wire = self.present(value) if last else NOTHING
            figures.flush()
        return wire

    def present(self, value: object) -> Wire:
        """Shows the last expression. Returns it as the cell's value, if it is data."""
        try:
            wire = encode(value, "value")
        except (TypeError, ValueError, OverflowError):
            wire = NOTHING
        if value is not None:
            self.names["_"] = value
            bundle = bundle_of(value) or {}
            text = bundle.get("text/plain")
            if wire is not NOTHING and isinstance(text, str) and len(text) > MAX_VALUE_TEXT:
                bundle["text/plain"] = f"{text[:MAX_VALUE_TEXT]}... ({len(text) - MAX_VALUE_TEXT} more characters)"
            self.show(bundle)
        return wire
