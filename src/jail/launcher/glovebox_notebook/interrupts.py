"""Turns the supervisor's SIGINT into a KeyboardInterrupt in the cell's code, and never in ours."""
from __future__ import annotations

import signal
from _thread import get_ident


class Interrupts:
    """An exception in the middle of a message would tear it, so `with interrupts:` holds one back until the block ends.

    Python runs signal handlers only in the main thread. In any other thread the block does nothing.
    """

    def __init__(self) -> None:
        self.main_thread = get_ident()
        # How many blocks the main thread is in. All that lies outside a cell's code counts as one.
        self.depth = 1
        self.pending = False

    def start_cell(self) -> None:
        # An earlier cell, or a library that it used, may have put its own handler in place.
        signal.signal(signal.SIGINT, self.handle)
        self.pending = False

    def allow(self) -> None:
        self.depth = 0
        self.raise_pending()

    def handle(self, _number: int, _frame: object) -> None:
        self.pending = True
        if self.depth == 0:
            self.raise_pending()

    def raise_pending(self) -> None:
        if self.pending and get_ident() == self.main_thread:
            self.pending = False
            raise KeyboardInterrupt

    def __enter__(self) -> None:
        if get_ident() == self.main_thread:
            self.depth += 1

    def __exit__(self, *_: object) -> None:
        if get_ident() == self.main_thread:
            self.depth -= 1
            if self.depth == 0:
                self.raise_pending()
