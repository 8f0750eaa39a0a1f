"""Reads a value that the host wrote in the format of src/protocol/value/format.ts."""
from __future__ import annotations

import builtins
import json
import struct
from typing import Any, Callable, Iterator

from . import encode as tags
from .encode import EPOCH, MARK, MILLISECOND, PLAIN_JSON, Wire

MakeFunction = Callable[[int, str], object]

# The typed arrays that become lists of numbers, with their letters in `struct`. Any other buffer becomes bytes.
ITEM_FORMATS = {
    "Int8Array": "b",
    "Int16Array": "h",
    "Uint16Array": "H",
    "Int32Array": "i",
    "Uint32Array": "I",
    "BigInt64Array": "q",
    "BigUint64Array": "Q",
    "Float16Array": "e",
    "Float32Array": "f",
    "Float64Array": "d",
}


class HostObject:
    """An object that holds host functions. As a dict, its own `get` or `update` would hide the host's."""

    def __init__(self, fields: dict[str, object]) -> None:
        self.__dict__ = fields

    def __getitem__(self, name: str) -> object:
        return vars(self)[name]

    def __iter__(self) -> Iterator[str]:
        return iter(vars(self))

    def __repr__(self) -> str:
        return f"<host object with {', '.join(vars(self))}>"


def host_error(name: str, message: str, code: object = None) -> Exception:
    """An exception whose class has the error's name: a built-in one of that name, or else a kind of RuntimeError."""
    known = getattr(builtins, name, None)
    is_usable = isinstance(known, type) and issubclass(known, Exception) and not issubclass(known, UnicodeError)
    base: Any = known if is_usable and name.endswith("Error") else RuntimeError
    error: Exception = type(name, (base,), {"__module__": "builtins", "name": name, "code": code})(message)
    return error


def hashable(value: Any) -> object:
    if isinstance(value, list):
        return tuple(map(hashable, value))
    return frozenset(value) if isinstance(value, set) else value


class Decoder:
    def __init__(self, tail: bytes, make_function: MakeFunction) -> None:
        self.tail = tail
        self.make_function = make_function
        # In the order of their first appearance, which is how the writer refers to one again.
        self.objects: list[Any] = []
        self.functions_met = 0

    def keep(self, value: Any) -> Any:
        self.objects.append(value)
        return value

    def read(self, tree: Any) -> Any:
        if isinstance(tree, dict):
            return self.fields(tree)
        if not isinstance(tree, list):
            return tree
        return self.node(*tree[1:]) if tree and tree[0] == MARK else self.items(self.keep(tree))

    def items(self, items: list[Any]) -> list[Any]:
        items[:] = map(self.read, items)
        return items

    def fields(self, fields: dict[str, Any]) -> object:
        number, functions_before = len(self.objects), self.functions_met
        self.keep(fields)
        for key, field in fields.items():
            fields[key] = self.read(field)
        if self.functions_met > functions_before:
            self.objects[number] = HostObject(fields)
        return self.objects[number]

    def node(self, tag: int, first: Any = None, *rest: Any) -> Any:
        if tag == tags.NUMBER:
            return float(first)
        if tag == tags.BIGINT:
            return int(first, 16)
        if tag == tags.SEEN:
            self.functions_met += isinstance(self.objects[first], HostObject)
            return self.objects[first]
        if tag == tags.FUNCTION:
            self.functions_met += 1
            return self.make_function(first, rest[0])
        return None if tag == tags.UNDEFINED else self.instance(tag, first, *rest)

    def instance(self, tag: int, first: Any, *rest: Any) -> Any:
        if tag == tags.ARRAY:
            return self.items(self.keep(first))
        if tag == tags.SPARSE_ARRAY:
            items = self.keep([None] * first)
            for key, item in rest[0].items():
                value = self.read(item)
                if key.isdigit():
                    items[int(key)] = value
            return items
        if tag == tags.DATE:
            return self.keep(None if first is None else EPOCH + first * MILLISECOND)
        if tag == tags.REGEXP:
            return self.keep(f"/{first}/{rest[0]}")
        if tag == tags.MAP:
            mapping = self.keep({})
            mapping.update(zip(map(hashable, self.items(first)[::2]), first[1::2]))
            return mapping
        if tag == tags.SET:
            members = self.keep(set())
            members.update(map(hashable, self.items(first)))
            return members
        if tag == tags.BYTES:
            data, letter = self.tail[rest[0]:rest[0] + rest[1]], ITEM_FORMATS.get(first)
            return self.keep([item for item, in struct.iter_unpack(letter, data)] if letter else data)
        if tag == tags.ERROR:
            error = self.keep(host_error(first, rest[0]))
            vars(error).update({key: self.read(field) for key, field in rest[2].items()})
            return error
        return self.keep(self.read(first))


def decode(wire: Wire, make_function: MakeFunction) -> Any:
    head, tail = wire
    if not head:
        return None
    if head == PLAIN_JSON:
        return json.loads(tail.decode())
    return Decoder(tail, make_function).read(json.loads(head.decode()))
