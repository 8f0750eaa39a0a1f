"""Parses a cell: Python, with IPython's `!`, `%` and `?` lines. Each line keeps its number."""
from __future__ import annotations

import ast
import re

# The built-in name under which a cell's code finds the `Magics`.
MAGICS = "__magics__"
# The built-in name of the function through which the result of each awaited call passes.
AWAITABLE = "__awaitable__"
LINE_END = re.compile(r"\r\n?")
FIRST_INDENT = re.compile(r"(?:[ \t]*(?:#.*)?\n)*([ \t]*)")
CELL_MAGIC = re.compile(r"(?:[ \t]*(?:#.*)?\n)*%%(\w+)(.*)\n?")
ESCAPED_LINE = re.compile(r"(\s*)([\w.]+\s*=\s*)?([!%])(.*)")
HELP_LINE = re.compile(r"(\s*)(\?{0,2})([A-Za-z_][\w.]*)(\?{0,2})\s*(?:#.*)?")
# Cell magics whose body is a cell like any other. See `Magics.around_cell`.
WRAPPERS = ("time", "capture")


def call_for(line: str) -> str | None:
    """The Python that stands for a `!`, `%` or `?` line."""
    asked = HELP_LINE.fullmatch(line)
    if asked and (marks := asked[2] or asked[4]):
        line = f"{asked[1]}%{'pinfo' if marks == '?' else 'pinfo2'} {asked[3]}"
    match = ESCAPED_LINE.fullmatch(line)
    if not match:
        return None
    indent, target, escape, rest = match.groups("")
    method = "line" if escape == "%" else "shell_lines" if target else "shell"
    return f"{indent}{target}{MAGICS}.{method}({rest!r})"


def parse_lines(lines: list[str], filename: str) -> ast.Module:
    """Only Python's parser knows whether a `!` or `%` starts a statement, or lies in a string or an expression.

    So a line is rewritten when the parser has stopped at it, and then the parser tries again.
    """
    while True:
        try:
            return ast.parse("\n".join(lines), filename)
        except SyntaxError as error:
            first = last = (error.lineno or 0) - 1
            if not 0 <= first < len(lines) or not call_for(lines[first]):
                raise
        while lines[last].endswith("\\") and last + 1 < len(lines):
            last += 1
        joined = " ".join(line.removesuffix("\\") for line in lines[first:last + 1])
        lines[first:last + 1] = [call_for(joined) or "", *[""] * (last - first)]


def wrap_awaited_calls(module: ast.Module) -> None:
    for node in list(ast.walk(module)):
        if isinstance(node, ast.Await) and isinstance(node.value, ast.Call):
            name = ast.copy_location(ast.Name(AWAITABLE, ast.Load()), node.value)
            node.value = ast.copy_location(ast.Call(name, [node.value], []), node.value)


class Source:
    def __init__(self, code: str) -> None:
        self.text = LINE_END.sub("\n", code.removeprefix("\ufeff"))
        # Code from a template in the host's source is often indented as a whole, which Python would refuse.
        found = FIRST_INDENT.match(self.text)
        if found and found[1]:
            self.text = "\n".join(line.removeprefix(found[1]) for line in self.text.split("\n"))
        # The name and the words of its cell magic, if that is one of WRAPPERS.
        self.wrapper: tuple[str, str] | None = None

    def parse(self, filename: str) -> tuple[ast.Module, ast.Expression | None]:
        """The statements, and apart from them the last one, if it is an expression that no semicolon silences."""
        text = self.text
        magic = CELL_MAGIC.match(text)
        if magic:
            name, words, body = magic[1], magic[2], text[magic.end():]
            self.wrapper = (name, words) if name in WRAPPERS else None
            above = "\n" * text.count("\n", 0, magic.start(1))
            text = above + (f"\n{body}" if self.wrapper else f"{MAGICS}.cell({name!r}, {words!r}, {body!r})")
        lines = text.split("\n")
        module = parse_lines(lines, filename)
        if "await" in text:
            wrap_awaited_calls(module)
        last = module.body[-1] if module.body else None
        if not isinstance(last, ast.Expr):
            return module, None
        after = lines[(last.end_lineno or 0) - 1].encode(errors="replace")[last.end_col_offset:]
        if after.lstrip().startswith(b";"):
            return module, None
        module.body.pop()
        return module, ast.Expression(last.value)
