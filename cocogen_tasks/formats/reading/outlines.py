"""Labelled lines and indented lists, which YAML and plain text share: where they stand, and what they hold."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from cocogen_tasks.core.shapes import Shape
from cocogen_tasks.formats.reading.documents import Bare
from cocogen_tasks.formats.reading.literals import STRING, read_literal, string_of
from cocogen_tasks.formats.reading.readings import Found

_BULLET = re.compile(r"(?:[-*\u2022]|\d{1,3}[.)])(?: +|$)")
_LABEL = re.compile(r"""("(?:[^"\\]|\\.)*"|'[^']*'|[^\s"'\[{#:`][^:]{0,100}?) ?:(?: +|$)""")
_LEAD_IN = re.compile(r"(?:[:.!>] +|[>\]]|```\w* )(?=\S)")
_QUOTED = re.compile(rf"({STRING})\s*(?:#.*)?")
_NAME = re.compile(r"[a-z_]\w*")


@dataclass(frozen=True)
class _Line:
    start: int
    end: int
    indent: int
    text: str
    follows_blank: bool = False

    def after(self, length: int) -> "_Line":
        return replace(self, start=self.start + length, indent=self.indent + length, text=self.text[length:])

    @property
    def bullet(self) -> int:
        return found.end() if (found := _BULLET.match(self.text)) else 0

    @property
    def label(self) -> tuple[str, str] | None:
        """The line's label and the text after it, if it has a label."""
        if self.bullet or not (found := _LABEL.match(self.text)):
            return None
        return string_of(found[1]) if found[1][0] in "\"'" else found[1], self.text[found.end() :]


def outlines(text: str, shape: Shape) -> Iterator[Found]:
    """Finds documents written as outlines. Each starts at a list, or at a label that the schema names."""
    lines, index = _lines(text), 0
    while index < len(lines):
        if (first := _opening(lines[index], shape)) is None:
            index += 1
            continue
        is_loose = bool(lines[index].bullet and (first.label or "array" not in shape.types))
        its_lines = _extent([first, *lines[index + 1 : index + 50_000]], lines[index], shape)
        index += len(its_lines)
        reader = _Reader(its_lines)
        value = reader.value(-1, shape)
        is_cut = reader.is_cut or (its_lines[-1].end == len(text) and _lacks_its_end(value, shape))
        start = its_lines[0].start - (its_lines[0].indent if first is lines[index - len(its_lines)] else 0)
        yield Found(start, its_lines[-1].end, value, not is_cut, reader.has_gaps or bool(reader.lines), is_loose)


def _lines(text: str) -> list[_Line]:
    """Splits a text into lines, leaving out a closing tag or fence at a line's end."""
    lines: list[_Line] = []
    for found in re.finditer(r"(?m)^([ \t]*)(\S.*)", text):
        written = re.sub(r"(?<=[^\s`])```$|(?<=.)</[\w:-]+>$", "", found[2].rstrip())
        follows_blank = bool(lines) and text.count("\n", lines[-1].end, found.start()) > 1
        lines.append(_Line(found.start(2), found.start(2) + len(written), len(found[1]), written, follows_blank))
    return lines


def _opening(line: _Line, shape: Shape) -> _Line | None:
    """Gives a line from the point where a document starts on it, or None."""
    for skipped in (0, line.bullet, *(lead_in.end() for lead_in in _LEAD_IN.finditer(line.text[:300]))):
        rest = line.after(skipped) if skipped else line
        if (label := rest.label) and "object" in shape.types and shape.key_for(label[0]) is not None:
            return rest
    if (label := line.label) and "object" in shape.types and shape.is_map:
        is_lead_in = " " in label[0] and not label[1] and line.text[0] != '"'
        return None if is_lead_in or line.text.startswith("Output:") else line
    lists = [shape, *map(shape.member, shape.keys if len(shape.keys) == 1 else ())]
    return line if line.bullet and any("array" in shape.types for shape in lists) else None


def _extent(lines: list[_Line], whole_first: _Line, shape: Shape) -> list[_Line]:
    """Picks the lines of one outline: indented lines, and labels beside the first until prose or a repeat."""
    first, its_lines, seen = (
        lines[0],
        [lines[0]],
        {shape.key_for(name) or name for name, _ in filter(None, [lines[0].label])},
    )
    margin, has_bullets = whole_first.indent, bool(whole_first.bullet and first.label)
    its_lines[0] = replace(first, indent=margin)
    is_list_beside = bool(first.bullet)
    for line in lines[1:]:
        if has_bullets and line.indent == margin and line.bullet and line.after(line.bullet).label:
            line = replace(line.after(line.bullet), indent=margin)
        if line.indent <= margin:
            if line.text.startswith(("]", "}", "# ")) and not line.follows_blank:
                pass
            elif line.bullet:
                opens_list = bool(its_lines[-1].label and not its_lines[-1].label[1] and its_lines[-1].indent <= margin)
                if not (opens_list or (is_list_beside and not line.follows_blank)):
                    break
                is_list_beside = True
            elif first.label and (key := _next_member(line, shape, seen)) is not None:
                seen.add(key)
                is_list_beside = False
            else:
                break
        its_lines.append(line)
    return its_lines


def _next_member(line: _Line, shape: Shape, seen: set[str]) -> str | None:
    if (label := line.label) is None:
        return None
    name, key = label[0], label[0] if shape.is_map else shape.key_for(label[0])
    if line.follows_blank and (name not in shape.keys and (label[1] or key is None or shape.is_map)):
        return None  # such as a remark that opens with `Note:`
    if key is None and (_NAME.fullmatch(name) or line.text[0] == '"'):
        key = name
    return None if key in seen else key


class _Reader:
    """Takes its lines from the front. A line that has no place in the document is left as a gap."""

    def __init__(self, lines: list[_Line]) -> None:
        self.lines = [line for line in reversed(lines) if not line.text.startswith("# ")]
        self.is_cut = self.has_gaps = False

    def value(self, floor: int, shape: Shape) -> Any:
        """Reads the value that starts on the next line and has the lines indented more than `floor`."""
        line = self.lines[-1]
        if line.bullet and "array" in shape.types | ({"array"} if floor < 0 else set()):
            return self._list(line.indent, shape if "array" in shape.types else shape.member(shape.keys[0]))
        if line.label and (not shape.is_scalar or (floor >= 0 and line.label[0] == "type")):
            return self._object(floor, shape)
        return self._inline(self.lines.pop().text, floor)

    def _list(self, indent: int, shape: Shape) -> list[Any]:
        found: list[Any] = []
        while self.lines and (line := self.lines[-1]).bullet and line.indent == indent:
            self.lines.pop()
            if rest := line.text[line.bullet :]:
                self.lines.append(line.after(line.bullet))
            if rest or (self.lines and self.lines[-1].indent > indent):
                item = self.value(indent, shape.item(len(found)))
                found += [] if self.is_cut and not self.lines and not _has_lists(item) else [item]
            else:
                self.is_cut = not self.lines
        return found

    def _object(self, floor: int, shape: Shape) -> dict[str, Any]:
        found: dict[str, Any] = {}
        while self.lines and self.lines[-1].indent > floor:
            line = self.lines.pop()
            if (label := line.label) is None or label[0] in found:
                self.has_gaps = True
                continue
            name, rest = label
            below = self.lines[-1] if self.lines else None
            if rest:
                found[name] = self._inline(rest, line.indent)
            elif below and below.indent + bool(below.bullet) > line.indent:
                found[name] = self.value(
                    line.indent, (its_shape := shape.narrowed(found)).member(its_shape.key_for(name) or name)
                )
            else:
                found[name], self.is_cut = Bare(""), below is None
        return found

    def _inline(self, text: str, floor: int) -> Any:
        """Reads a value that goes on in the deeper lines, unless those are labels or items."""
        parts, is_bracketed = [text], text.startswith(("[", "{"))
        while self.lines and (line := self.lines[-1]).indent + line.text.startswith(("]", "}")) > floor:
            if (line.label or line.bullet) and text not in ("|", ">", "[", "{"):
                break
            parts.append(self.lines.pop().text)
        text = "\n".join(parts[1:] if text in ("|", ">") and parts[1:] else parts)
        if is_bracketed:
            found = read_literal(text, 0)
            self.is_cut = not found.is_closed and not self.lines
            if self.is_cut or (found.is_closed and not re.match(r"\s*\w", text[found.end :])):
                return found.value
        if quoted := _QUOTED.fullmatch(text):
            return string_of(quoted[1])
        self.is_cut = text.startswith('"') and text.count('"') == 1 and not self.lines
        return Bare(text)


def _has_lists(item: Any) -> bool:
    return isinstance(item, dict) and any(isinstance(member, list) for member in item.values())


def _lacks_its_end(value: Any, shape: Shape) -> bool:
    """Tells whether the object that the text ends in lacks a member that would have come later."""
    if isinstance(value, list):
        return bool(value) and _lacks_its_end(value[-1], shape.item(len(value) - 1))
    if not isinstance(value, dict) or not value:
        return False
    written, last = next(reversed(value.items()))
    key, present = shape.key_for(written) or written, dict.fromkeys(map(shape.key_for, value))
    earlier = shape.keys[: shape.keys.index(key)] if key in shape.keys else shape.keys
    return not shape.has_required({str(name): None for name in (*present, *earlier)}) or _lacks_its_end(
        last, shape.member(key)
    )


def outline(
    value: Any, shape: Shape, label: Callable[[str, Shape], str], inline: Callable[[Any, Shape], str | None]
) -> list[str]:
    """Writes a document as indented lines.

    `label(key, shape)` writes a name. `inline(value, shape)` writes a value on one line, or gives None.
    """
    lines = []
    if isinstance(value, dict):
        shape = shape.narrowed(value)
        for key, member in value.items():
            name, its_shape = label(key, shape), shape.member(key)
            if (written := inline(member, its_shape)) is not None:
                lines.append(f"{name}: {written}")
            else:
                lines += [f"{name}:", *(f"  {line}" for line in outline(member, its_shape, label, inline))]
        return lines
    for index, item in enumerate(value):
        written = inline(item, shape.item(index))
        first, *rest = outline(item, shape.item(index), label, inline) if written is None else [written]
        lines += [f"- {first}", *(f"  {line}" for line in rest)]
    return lines
