"""Describes a cell's exception with the cell's own frames, and none of ours."""
from __future__ import annotations

import linecache
import os
import traceback
from typing import Any

OUR_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep


def remember(filename: str, text: str) -> None:
    """Lets tracebacks, warnings and `inspect` show a cell's lines. With no time of change, the entry is never stale."""
    linecache.cache[filename] = (len(text), None, [f"{line}\n" for line in text.split("\n")], filename)


def keep_authors_frames(report: traceback.TracebackException, cells: set[str]) -> None:
    kept, is_ours = [], False
    for frame in report.stack:
        # What we call, such as asyncio's loop or `subprocess`, counts as ours too, until it calls a cell's code.
        is_ours = frame.filename.startswith(OUR_FOLDER) or (is_ours and frame.filename not in cells)
        if not is_ours:
            kept.append(frame)
    report.stack[:] = kept


def describe(error: BaseException, cells: set[str]) -> dict[str, Any]:
    """The exception's `name`, `message` and `stack`. `cells` has the file name of each cell so far."""
    report = traceback.TracebackException.from_exception(error)
    left: list[Any] = [report]
    while left:
        each = left.pop()
        keep_authors_frames(each, cells)
        left += filter(None, [each.__cause__, each.__context__, *(getattr(each, "exceptions", None) or ())])
    fields = {"name": type(error).__name__, "message": str(report), "stack": "".join(report.format()).rstrip("\n")}
    code = getattr(error, "code", None)
    return {**fields, "code": code} if type(code) in (str, int) else fields
