"""Runs a cell's compiled code, on an event loop if it has a top-level `await`."""
from __future__ import annotations

import __future__
import ast
import contextlib
from types import CodeType
from typing import Any

# The flag of such code. It is in `inspect`, which is slow to import.
CO_COROUTINE = 0x80


async def at_once(value: object) -> object:
    return value


class Evaluator:
    def __init__(self, names: dict[str, Any]) -> None:
        self.names = names
        # One loop serves the whole session, so that a task or a connection of one cell can be awaited in the next.
        self.loop: Any = None
        self.flags: int = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        self.last_answer_id = 0

    def compile(self, trees: list[ast.Module | ast.Expression], filename: str) -> list[CodeType]:
        """All are compiled before any runs, so that a cell with a syntax error does nothing."""
        parts: list[CodeType] = []
        for tree in trees:
            mode = "exec" if isinstance(tree, ast.Module) else "eval"
            parts.append(compile(tree, filename, mode, self.flags, dont_inherit=True))
            # Like any other import, this one lasts for the session.
            self.flags |= parts[-1].co_flags & __future__.annotations.compiler_flag
        return parts

    def note_host_answer(self, answer: object) -> object:
        self.last_answer_id = id(answer)
        return answer

    def awaitable(self, value: object) -> object:
        """Lets `await tool()` pass. A TypeError there would come after the call, and a retry would make it twice."""
        return at_once(value) if id(value) == self.last_answer_id and not hasattr(value, "__await__") else value

    def evaluate(self, parts: list[CodeType]) -> object:
        """Gives the value of the last part."""
        if any(part.co_flags & CO_COROUTINE for part in parts):
            return self.evaluate_on_loop(parts)
        return [eval(part, self.names) for part in parts][-1]

    async def await_parts(self, parts: list[CodeType]) -> object:
        for part in parts:
            value = eval(part, self.names)
            if part.co_flags & CO_COROUTINE:
                value = await value
        return value

    def evaluate_on_loop(self, parts: list[CodeType]) -> object:
        import asyncio

        if self.loop is None or self.loop.is_closed():
            self.loop = asyncio.new_event_loop()
        asyncio.set_event_loop(self.loop)
        task = self.loop.create_task(self.await_parts(parts))
        try:
            return self.loop.run_until_complete(task)
        finally:
            # An interrupt that came while the loop waited would leave the cell to go on during a later one.
            if task.cancel():
                with contextlib.suppress(BaseException):
                    self.loop.run_until_complete(task)
