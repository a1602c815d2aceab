"""The one reader of JSON. It keeps what came before a cut, and forgives Python's spellings, commas and comments."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from cocogen_tasks.formats.statements import unquote

_START = re.compile(r"\{|(?:^|(?<=:))[ \t]*\[", re.MULTILINE)
_TOKEN = re.compile(
    r"(?P<gap>[\s,:]+|//.*|#.*|/\*.{0,500}?\*/)|(?P<open>[{\[(])|(?P<close>[}\])])"
    r"""|(?P<string>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\u201c[^\u201d\n]*\u201d)"""
    # Only what follows a bare word shows that it was not cut short.
    r"|(?P<word>(?:null|None|true|false|-?[0-9]{1,9}(?:\.0)?|[A-Za-z]+_?[0-9]{1,9})(?=\s*[,}\])])|\w+(?=\s*:))"
)
_CONSTANTS = {"null": None, "None": None, "true": True, "false": False}


@dataclass
class _Open:
    is_object: bool
    items: list[Any] = field(default_factory=list)

    def value(self) -> Any:
        if not self.is_object:
            return self.items
        keys, values = self.items[::2], self.items[1::2]
        return {key if isinstance(key, str | int) else "": value for key, value in zip(keys, values, strict=False)}


def documents(text: str) -> Iterator[tuple[Any, bool]]:
    """Each object, and each list that starts a line or follows a colon, and whether it was written to its end."""
    position = 0
    while start := _START.search(text, position):
        value, is_closed, position = _document(text, start.end() - 1)
        yield value, is_closed


def _document(text: str, position: int) -> tuple[Any, bool, int]:
    stack: list[_Open] = []
    while token := _TOKEN.match(text, position):
        position = token.end()
        if token["open"]:
            stack.append(_Open(token[0] == "{"))
        elif token["close"]:
            value = stack.pop().value()
            if not stack:
                return value, True, position
            stack[-1].items.append(value)
        elif not token["gap"]:
            stack[-1].items.append(_string(token[0]) if token["string"] else _word(token[0]))
    # Half of an edge is no edge, as half of a line of code is no statement.
    is_flat = not any(isinstance(item, list | dict) for item in stack[-1].items)
    if len(stack) > 1 and is_flat and not stack[-2].is_object:
        stack.pop()
    while len(stack) > 1:
        value = stack.pop().value()
        stack[-1].items.append(value)
    return stack[0].value(), False, position


def _string(written: str) -> str:
    try:
        return str(json.loads(written, strict=False)).encode(errors="replace").decode()
    except ValueError:
        return unquote(written) or written[1:-1]


def _word(written: str) -> Any:
    if re.fullmatch(r"-?[0-9]{1,9}(\.0)?", written):
        return int(float(written))
    return _CONSTANTS.get(written, written)


def member(value: Any, *names: str) -> Any:
    """What an object holds under the first of these names, in any case. None if it has none, or is no object."""
    members = {str(key).lower(): item for key, item in value.items()} if isinstance(value, dict) else {}
    return next((members[name] for name in names if name in members), None)


def items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def is_word(value: Any) -> bool:
    """Text, or a number that stands for a name."""
    return isinstance(value, str | int) and not isinstance(value, bool)
