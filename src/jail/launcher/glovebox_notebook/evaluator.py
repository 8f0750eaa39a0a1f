"""Runs a cell's compiled code, on an event loop if it has a top-level `await`."""
from __future__ import annotations

import contextlib
from types import CodeType
from typing import Any

# The flag of such code. It is in `inspect`, which is slow to import.
CO_COROUTINE = 0x80


class Evaluator:
    def __init__(self, names: dict[str, Any]) -> None:
        self.names = names
        # One loop serves the whole session, so that a task or a connection of one cell can be awaited in the next.
        self.loop: Any = None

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
