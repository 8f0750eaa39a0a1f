"""The option `cutOutput`: keeps the two ends of a stream of any length, in bounded memory."""
from __future__ import annotations

import codecs


def as_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


class CutStream:
    """It counts characters, so that it never cuts one in two. A byte that is not UTF-8 counts as one, and is kept."""

    def __init__(self, kept_chars: int) -> None:
        self.decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
        self.tail_chars = kept_chars // 2
        self.head_chars_left = kept_chars - self.tail_chars
        self.tail = ""
        self.left_out = 0

    def add(self, data: bytes, is_last: bool = False) -> bytes:
        """Returns the part that belongs to the head, which can be sent at once."""
        text = self.decoder.decode(data, is_last)
        head = text[: self.head_chars_left]
        self.head_chars_left -= len(head)
        rest = self.tail + text[len(head):]
        self.tail = rest[-self.tail_chars:]
        self.left_out += len(rest) - len(self.tail)
        return as_bytes(head)

    def end(self) -> bytes:
        """Returns all that has yet to be sent."""
        head = self.add(b"", is_last=True)
        gap = f"\n[{self.left_out} characters left out]\n" if self.left_out else ""
        return head + as_bytes(gap + self.tail)
