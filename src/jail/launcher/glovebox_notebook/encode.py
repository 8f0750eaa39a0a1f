"""Writes a Python value in the format of src/protocol/value/format.ts, which holds data and nothing that runs."""
from __future__ import annotations

import datetime
import json
import math
import sys
from collections.abc import Mapping, MappingView
from decimal import Decimal
from fractions import Fraction
from typing import Any

Wire = tuple[bytes, bytes]

NOTHING: Wire = (b"", b"")
PLAIN_JSON = b"J"
MARK = "~"
UNDEFINED, NUMBER, BIGINT, SEEN, ARRAY, SPARSE_ARRAY, DATE, REGEXP, MAP, SET, BYTES, ERROR, BOXED, FUNCTION = range(14)

# The abstract ones come last, since they are slow to check.
CONTAINERS = (list, dict, tuple, set, frozenset, bytes, bytearray, datetime.date, Mapping, MappingView)
ONLY_TEXT = frozenset([str])

MAX_SAFE_INTEGER = 2**53 - 1
MAX_ARRAY_INDEX = 2**32 - 2
EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc)
MILLISECOND = datetime.timedelta(milliseconds=1)
ODD_NUMBERS = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity", "-0.0": "-0"}

write_json = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


class NotData(TypeError):
    """A part of a value cannot cross. `path` leads to that part."""

    def __init__(self, problem: str) -> None:
        self.problem = problem
        self.path = ""


def key_order(key: str) -> int:
    """JavaScript lists the keys that are array indexes first, in rising order, and then the rest as they came."""
    is_index = key.isascii() and key.isdigit() and len(key) <= 10 and str(int(key)) == key
    return min(int(key), MAX_ARRAY_INDEX + 1) if is_index else MAX_ARRAY_INDEX + 1


def epoch_ms(value: datetime.date) -> int | None:
    """A date is midnight UTC, and a time with no zone is local time, as when JavaScript reads their ISO text."""
    if value != value:
        # pandas' NaT, which becomes an invalid Date.
        return None
    if not isinstance(value, datetime.datetime):
        return (value - EPOCH.date()) // MILLISECOND
    # A plain datetime, since pandas' Timestamp has rules of its own for a time with no zone.
    plain = datetime.datetime.combine(value.date(), value.timetz())
    return ((plain if plain.tzinfo else plain.astimezone()) - EPOCH) // MILLISECOND


class Encoder:
    def __init__(self, takes_arrays: bool) -> None:
        self.takes_arrays = takes_arrays
        self.has_nodes = False
        # The reader numbers objects in the order in which it meets them. Each is kept, so that its id stays its own.
        self.seen: dict[int, tuple[int, object]] = {}
        self.tail = bytearray()

    def node(self, tag: int, *parts: object) -> list[object]:
        self.has_nodes = True
        return [MARK, tag, *parts]

    def tree(self, value: Any) -> object:
        if value is None or isinstance(value, (str, bool)):
            return value
        if isinstance(value, int):
            return value if abs(value) <= MAX_SAFE_INTEGER else self.node(BIGINT, format(int(value), "x"))
        if isinstance(value, float):
            is_odd = not math.isfinite(value) or (value == 0 and math.copysign(1, value) < 0)
            return self.node(NUMBER, ODD_NUMBERS[repr(float(value))]) if is_odd else value
        if isinstance(value, CONTAINERS):
            if id(value) in self.seen:
                return self.node(SEEN, self.seen[id(value)][0])
            self.seen[id(value)] = len(self.seen), value
            return self.container(value)
        return self.other(value)

    def container(self, value: Any) -> object:
        if isinstance(value, (list, tuple)):
            return self.array(value)
        if isinstance(value, (dict, Mapping)):
            if ONLY_TEXT.issuperset(map(type, value)) or all(isinstance(key, str) for key in value):
                return self.fields(value)
            return self.node(MAP, self.items([part for pair in value.items() for part in pair]))
        if isinstance(value, (set, frozenset)):
            return self.node(SET, self.items(value))
        if isinstance(value, (bytes, bytearray)):
            self.tail += value
            return self.node(BYTES, "Uint8Array", len(self.tail) - len(value), len(value))
        if isinstance(value, datetime.date):
            return self.node(DATE, epoch_ms(value))
        return self.array(value)

    def array(self, value: Any) -> object:
        items = self.items(value)
        return self.node(ARRAY, items) if items and items[0] == MARK else items

    def items(self, values: Any) -> list[object]:
        items: list[object] = []
        try:
            for item in values:
                items.append(item if type(item) is str else self.tree(item))
        except NotData as error:
            error.path = f"[{len(items)}]{error.path}"
            raise
        return items

    def fields(self, value: Mapping[str, object]) -> dict[str, object]:
        fields: dict[str, object] = {}
        # Objects and bytes are numbered as they are written, which must be the order in which they will be read.
        for key in sorted(value, key=key_order) if any(map(str.isdigit, value)) else value:
            try:
                field = value[key]
                fields[key] = field if type(field) is str else self.tree(field)
            except NotData as error:
                error.path = f"[{key!r}]{error.path}"
                raise
        return fields

    def other(self, value: Any) -> object:
        if isinstance(value, (Decimal, Fraction)):
            # A JavaScript number would round it.
            return str(value)
        numpy = sys.modules.get("numpy")
        if numpy and isinstance(value, numpy.generic):
            if isinstance(value, numpy.datetime64):
                moment = value.astype("datetime64[ms]").item()
                return self.tree(moment) if isinstance(moment, datetime.date) else None
            if isinstance(value, (numpy.bool_, numpy.integer, numpy.floating)) and value.dtype.kind != "m":
                return self.tree(float(value) if isinstance(value, numpy.floating) else value.item())
        pandas = sys.modules.get("pandas")
        if pandas and value is getattr(pandas, "NA", None):
            return None
        if self.takes_arrays and numpy and isinstance(value, numpy.ndarray):
            if not value.ndim:
                return self.tree(value[()])
            # tolist() would turn times in nanoseconds into integers.
            return self.tree(list(value) if value.dtype.kind in "mM" else value.tolist())
        hint = next((f"; try its .{name}()" for name in ("tolist", "to_dict") if hasattr(type(value), name)), "")
        raise NotData(f"is of the type {type(value).__name__}, which is not data{hint}")


def encode(value: object, name: str, takes_arrays: bool = False) -> Wire:
    """Raises TypeError, with the path from `name` to the part that is not data.

    With `takes_arrays`, a NumPy array is a list. A cell's value does without, so that a large one is cheap to show.
    """
    encoder = Encoder(takes_arrays)
    try:
        text = write_json(encoder.tree(value))
    except NotData as error:
        raise TypeError(f"{name}{error.path[:200]} {error.problem}") from None
    except RecursionError:
        raise TypeError(f"{name} is nested too deeply") from None
    # Half a character is written as \udXXX, which is also JSON's escape for it.
    data = text.encode(errors="backslashreplace")
    return (data, bytes(encoder.tail)) if encoder.has_nodes else (PLAIN_JSON, data)
