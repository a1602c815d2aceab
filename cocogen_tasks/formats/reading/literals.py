"""The one lenient reader of bracketed values: JSON, Python's literals and calls, and YAML's inline lists."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import regex

from cocogen_tasks.formats.reading.documents import Bare, UnclosedList, UnclosedObject
from cocogen_tasks.formats.reading.python import Caller, unquote
from cocogen_tasks.formats.reading.readings import Found

_AFTER = r"""(?=[ \t]*(?:[,:;)\]}#\n]|//|\Z)|[ \t]+["'])"""
#: The first of these that fits: a sound string, one with inner or curly quotes, and one that spans lines.
STRING = (
    r'''(?:(?:\b[rRuU])?"""(?s:.{0,20000}?)"""'''
    r"""|(?:\b[rRuU])?'''(?s:.{0,20000}?)'''|\b[rRuUf](?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')"""
    rf"""|"(?:[^"\\\n]|\\.)*"{_AFTER}|'(?:[^'\\\n]|\\.)*'{_AFTER}"""
    rf"""|["\u201c].{{0,400}}?["\u201d]{_AFTER}|['\u2018].{{0,400}}?['\u2019]{_AFTER}"""
    r"""|"(?:[^"\\\n]|\\.)*"|"(?:[^"\\]|\\.){0,5000}"(?=\s*[,}\])]))"""
)
#: Python joins strings that stand side by side.
_SOUND = r"""(?:"(?:[^"\\\n]|\\.)+"|'(?:[^'\\\n]|\\.)+')"""
PYTHON_STRING = rf"(?:{_SOUND}(?:[ \t]+{_SOUND})++{_AFTER}|{STRING})"
#: A member's number with commas in it, which is no list.
_AMOUNT = re.compile(r"[ \t]*(-?\d{1,3}(?:[,.]\d{3})*,\d+(?:\.\d+)?)(?=\s*[,})])")
_TOKEN = re.compile(
    r"(?:[\s,]+|//.*|#(?!#).*|/\*.{0,500}?\*/|\.\.\.)*"
    r"(?:(?P<open>[{\[]|(?:[^\W\d][\w.]*)?\()|(?P<close>[}\])])"
    rf"|(?P<string>{STRING})(?P<is_key>\s*:)?|(?P<key>[\w-]+)[ \t]*(?:=|:(?![\d/]\d*[:/]))"
    # Only what follows a bare word shows that it was not cut short.
    r"""|(?P<word>[^\s,\[\]{}()"'#:`][^,\[\]{}()"\n#:]{0,300}?)(?=[ \t]*(?:,|#|//)|\s*[}\])]))"""
)
_INSIDE = r"""(?:[^()\n"]|"(?:[^"\\\n]|\\.)*+"|(?&round)){0,300}+"""
_ROUND = rf"(?(DEFINE)(?P<round>\({_INSIDE}\)))"
#: A value that is no literal, such as `110 / (5.2 ** 2)` or `10:30`, up to where the next one begins.
_EXPRESSION = regex.compile(
    rf"""{_ROUND}(?P<text>(?:[^,\[\]{{}}()"\n]|"(?:[^"\\\n]|\\.)*+"|(?&round)|\[[^\[\]\n]{{0,80}}\]){{1,300}}+)"""
    r"""(?=\s*[,}\])]|\n\s*["'])"""
)
_GOES_ON = regex.compile(rf"{_ROUND}[\w.]*(?&round)[ \t]*(?:[-+*%^]|/(?![/*])|\.\w)")
_JOINED = re.compile(r'"[^"\n]*" ?\+ ?[\w(]')
_BEFORE_A_MEMBER, _BEFORE_AN_ITEM = re.compile(r"[ \t]*"), re.compile(r"[\s,]*")
_MOST_NAMES = 200
_CONSTANTS = {"null": None, "None": None, "true": True, "True": True, "false": False, "False": False}


@dataclass
class _Open:
    opening: str
    items: list[Any] = field(default_factory=list)
    members: dict[str, Any] = field(default_factory=dict)
    key: str | None = None
    has_gaps: bool = False

    def add(self, value: Any) -> None:
        last = next(reversed(self.members.values()), None)
        if self.key is not None:
            self.has_gaps |= self.members.get(self.key, value) != value
            self.members[self.key], self.key = value, None
        elif self.opening != "{" or not self.members:
            self.items.append(value)
        elif isinstance(last, list) and isinstance(value, list | dict):  # a list that was closed early
            is_more = isinstance(value, list) and all(isinstance(item, list | dict) for item in value)
            last += value if is_more else [value]
        else:
            self.has_gaps = True

    def value(self, call: Caller | None) -> Any:
        if len(self.opening) > 1 and call:
            return call(self.opening[:-1], self.items, self.members)
        if self.opening == "{":
            self.has_gaps |= bool(self.members and self.items)
            return self.members or self.items or {}  # braces with no names in them are a set, or a box
        return self.members if self.members and not self.items else self.items


def literals(
    text: str, start: re.Pattern[str], call: Caller | None = None, within: tuple[int, int] | None = None
) -> Iterator[Found]:
    """Yields each value that opens at a match of `start`. With `call`, a name stands for its last assigned value."""
    (position, end), names = within or (0, len(text)), dict[str, Any]()
    starts: dict[str, int] = {}
    while found := start.search(text, position, end):
        value = read_literal(text, found.start("value"), call, names)
        position = max(value.end, found.end())
        # A value's text begins with that of the names which it uses.
        used = [starts.pop(name) for name in list(starts) if name not in names]
        if call and found["name"] and len(names) < _MOST_NAMES:
            names[found["name"]], starts[found["name"]] = value.value, min([found.start("name"), *used])
        yield replace(value, start=min([value.start, *used]))


def read_literal(text: str, start: int, call: Caller | None = None, names: dict[str, Any] | None = None) -> Found:
    """Reads a JSON or Python literal. It forgives wrong quotes, commas and comments, and keeps what precedes a cut."""
    stack: list[_Open] = []
    position, has_gaps = start, False
    while True:
        token = _TOKEN.match(text, position)
        if stack and (expression := _expression(text, position, token, stack)):
            stack[-1].add(Bare(expression["text"].strip()))
            position = expression.end()
            continue
        if not token or (token["key"] and stack[-1].opening == "["):
            break
        position = token.end()
        if token["open"]:
            stack.append(_Open(token["open"]))
        elif token["key"] or token["is_key"]:
            stack[-1].key = token["key"] or string_of(token["string"])
            if amount := _AMOUNT.match(text, position):
                stack[-1].add(Bare(amount[1]))
                position = amount.end()
        elif token["close"]:
            value = stack[-1].value(call)
            has_gaps |= stack.pop().has_gaps
            if not stack:
                return Found(start, position, value, has_gaps=has_gaps)
            stack[-1].add(value)
        elif token["string"]:
            stack[-1].add(string_of(token["string"]))
        else:
            word = token["word"].strip()
            stack[-1].add(names.pop(word) if names and word in names else _CONSTANTS.get(word, Bare(word)))
    # Half of an edge is no edge, as half of a line of code is no statement.
    is_flat = not any(isinstance(item, list | dict) for item in (*stack[-1].items, *stack[-1].members.values()))
    if len(stack) > 1 and is_flat and stack[-2].opening == "[":
        stack.pop()
    while True:
        value = stack.pop().value(call)
        value = (
            UnclosedObject(value)
            if isinstance(value, dict)
            else UnclosedList(value)
            if isinstance(value, list)
            else value
        )
        if not stack:
            return Found(start, position, value, is_closed=False)
        stack[-1].add(value)


def _expression(text: str, position: int, token: re.Match[str] | None, stack: list[_Open]) -> Any:
    """Finds a value that is no literal at a position, so that it costs only itself and not all that follows."""
    inner = stack[-1]
    is_member = inner.key is not None
    # Brackets in prose hold anything, so they must first have shown that they are a document.
    if not is_member and (inner.opening == "{" or not (inner.items or len(stack) > 1)):
        return None
    before = (_BEFORE_A_MEMBER if is_member else _BEFORE_AN_ITEM).match(text, position)
    start = before.end() if before else position
    is_odd: object
    if token and token["open"]:
        is_odd = token["open"].endswith("(") and _GOES_ON.match(text, token.start("open"))
    elif token and token["string"]:
        is_odd = _JOINED.match(text, token.start("string"))
    elif token and is_member:
        is_odd = (token["key"] and token.start("key") == start) or re.match(r"#\w", text[start : start + 2])
    else:
        is_odd = not token
    return _EXPRESSION.match(text, start) if is_odd else None


def string_of(written: str) -> str:
    """Gives the value of a match of `STRING`."""
    if written[0].isalpha() or written[0] in written[1:-1]:
        text = unquote(written.removeprefix("f"))
        if text is not None or (len(written) >= 6 and written.startswith('"""')):
            return written[3:-3] if text is None else text
    inner = written[1:-1]
    if "\\" not in inner:
        return inner
    try:
        return str(json.loads(f'"{inner}"', strict=False)).encode(errors="replace").decode()
    except ValueError:
        return unquote(written) or inner
