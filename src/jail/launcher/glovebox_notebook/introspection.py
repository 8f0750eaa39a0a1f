"""The texts of `name?`, `name??`, `%who` and `%whos`."""
from __future__ import annotations

import contextlib
from typing import Any, Callable

SHOWN_CHARS = 200


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length // 2]} <...> {text[-length // 2:]}"


def describe(name: str, value: Any, with_source: bool) -> str:
    import inspect

    fields: dict[str, str] = {}

    def add(label: str, read: Callable[[], str]) -> None:
        # A built-in has no source, and a value's own methods may fail.
        with contextlib.suppress(Exception):
            fields[label] = read()

    if callable(value):
        add("Signature", lambda: f"{name}{inspect.signature(value)}")
    else:
        add("String form", lambda: shortened(str(value), SHOWN_CHARS))
        add("Length", lambda: str(len(value)))
    if with_source:
        add("Source", lambda: inspect.getsource(value).rstrip())
    if "Source" not in fields:
        add("Docstring", lambda: inspect.getdoc(value) or "<no docstring>")
    add("File", lambda: inspect.getfile(value))
    add("Type", lambda: type(value).__name__)
    lines = (f"{label}:\n{text}" if "\n" in text else f"{label + ':':10} {text}" for label, text in fields.items())
    return "\n".join(lines)


def table_of(variables: dict[str, Any]) -> str:
    def summary(value: Any) -> str:
        shape = getattr(value, "shape", None) if hasattr(type(value), "shape") else None
        return f"shape {shape}" if shape else shortened(" ".join(repr(value).split()), 50)

    rows = [("Variable", "Type", "Data/Info")]
    rows += [(name, type(value).__name__, summary(value)) for name, value in variables.items()]
    first, second = (max(len(row[column]) for row in rows) for column in (0, 1))
    return "\n".join(f"{name:{first}}   {kind:{second}}   {info}" for name, kind, info in rows)
