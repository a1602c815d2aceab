"""XML. A list's items are named for the list. A value that text alone can't hold is JSON, marked `type="json"`.

Input:
<input>
  <sentence>Cows eat grass.</sentence>
</input>
Output:
<output>
  <facts>
    <fact><item>cows</item><item>eat</item><item>grass</item></fact>
  </facts>
</output>
"""

import html
import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any
from xml.etree import ElementTree

from cocogen_tasks.core.shapes import Shape
from cocogen_tasks.formats.codec import Notation
from cocogen_tasks.formats.notations.json import as_json
from cocogen_tasks.formats.reading import marks
from cocogen_tasks.formats.reading.documents import Bare, reads_back, typed
from cocogen_tasks.formats.reading.readings import Found

_ROOT, _ITEM, _ENTRY = "output", "item", "entry"
_NAME = re.compile(r"(?!xml)[A-Za-z_][A-Za-z0-9_.-]*", re.IGNORECASE | re.ASCII)
_VALUE = r"""(?:"[^"<]*"|'[^'<]*'|\u201c[^\u201d<]*\u201d)"""
_TAG = re.compile(rf"<(/?)([^\W\d][\w.:-]*)((?:\s+[\w.:-]+\s*=\s*{_VALUE})*)\s*(/?)>")
_ATTRIBUTE = re.compile(rf"([\w.:-]+)\s*=\s*({_VALUE})")
_GAP = re.compile(r"(?:\s+|<!--(?s:.{0,2000}?)-->)*")
_ESCAPE = re.compile(r"<!\[CDATA\[(.*?)\]\]>|&(?:#\d{1,7}|#x[0-9a-fA-F]{1,6}|amp|lt|gt|quot|apos);", re.DOTALL)
_ILLEGAL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]")
_LONGEST_INLINE = 160


class Xml(Notation):
    name = "xml"
    budget_factor = 2

    def write(self, document: Any, shape: Shape) -> str:
        return "\n".join(_element(_ROOT, document, shape, is_root=True))

    def write_input(self, document: Any) -> str:
        members = {key: {"type": "string"} if isinstance(value, str) else {} for key, value in document.items()}
        return "\n".join(_element("input", document, Shape.of({"properties": members}), is_root=True))

    def own_tags(self, shape: Shape) -> Collection[str]:
        return _names_in(shape)

    def load(self, text: str, shape: Shape) -> Any:
        try:
            if "<!ENTITY" in text:
                raise ValueError("it declares entities")
            root = _parsed(ElementTree.fromstring(text.strip()))
        except ElementTree.ParseError as error:
            raise ValueError(str(error)) from None
        is_member = root.name != _ROOT and shape.key_for(root.name) is not None
        return _document(_Element("", children=[root]) if is_member else root, shape)

    def find(self, text: str, shape: Shape) -> Iterator[Found]:
        """Finds an element of any name that holds the schema's members, or those members side by side."""
        position, has_root = 0, f"<{_ROOT}>" in text
        while tag := _TAG.search(text, position):
            position, reader = tag.end(), _XmlReader(text, tag.end())
            child = _TAG.match(text, reader.skipped())
            if not tag[1] and _is_root(tag, child, shape):
                element = reader.element(tag, shape)
            elif not tag[1] and shape.key_for(tag[2]) is not None and not (child and child[2] == _ROOT):
                reader.position, element = tag.start(), _Element("")
                reader.children(element, shape)
                if has_root and len(element.children) < 2:
                    continue  # such as `<think>` before the answer, where that is a member too
            else:
                continue
            position = max(reader.position, position)
            yield Found(tag.start(), position, _document(element, shape), not reader.is_cut, reader.has_gaps)


def _is_root(tag: re.Match[str], child: re.Match[str] | None, shape: Shape) -> bool:
    if tag[2] == _ROOT:
        return bool(tag[4] or (child and (child[2] != _ROOT or child[1] or _ROOT in shape.keys)) or '"json"' in tag[3])
    if not child or child[1] or child[2] == _ROOT or shape.key_for(tag[2]) is not None:
        return False
    return shape.key_for(child[2]) is not None or not shape.keys


@dataclass
class _Element:
    name: str
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["_Element"] = field(default_factory=list)
    text: str = ""
    #: Whether the standard parser gave its text, whose outer spaces then count.
    is_exact: bool = False


def _parsed(node: ElementTree.Element) -> _Element:
    if len(node) and any((text or "").strip() for text in (node.text, *(child.tail for child in node))):
        raise ValueError("text stands between elements")
    attributes = {name.rpartition("}")[2]: value for name, value in node.attrib.items()}
    return _Element(node.tag.rpartition("}")[2], attributes, list(map(_parsed, node)), node.text or "", True)


class _XmlReader:
    """Forgives a raw `&` or `<` in text, and a closing tag that is missing or misspelt."""

    def __init__(self, text: str, position: int) -> None:
        self.text, self.position = text, position
        self.is_cut = self.has_gaps = False
        self._open: list[str] = []

    def skipped(self) -> int:
        gap = _GAP.match(self.text, self.position)
        return gap.end() if gap else self.position

    def element(self, tag: re.Match[str], shape: Shape) -> _Element:
        element = _Element(tag[2], {name: _unescaped(value[1:-1]) for name, value in _ATTRIBUTE.findall(tag[3])})
        self.position = tag.end()
        if tag[4]:
            return element
        child = _TAG.match(self.text, self.skipped())
        is_parent = (
            child
            and not child[1]
            and (not shape.is_scalar or f"</{child[2]}>" in self.text[child.end() : child.end() + 500])
        )
        if is_parent or (not shape.is_scalar and not self.text[self.skipped() :].strip("<")):
            self.children(element, shape)
        else:
            element.text = _unescaped(self._text(tag[2]).strip())
        return element

    def _text(self, name: str) -> str:
        """Reads an element's text up to its closing tag, or up to the next tag if it is never closed."""
        start, closing = self.position, re.compile(rf"(</?){re.escape(name)}\s*>", re.IGNORECASE)
        if (end := closing.search(self.text, start, start + 200_000)) and end[1] == "</":
            self.position = end.end()
            return self.text[start : end.start()]
        if following := _TAG.search(self.text, start):
            is_misspelt = following[1] and following[2] not in self._open
            self.position = following.end() if is_misspelt else following.start()
            return self.text[start : following.start()]
        self.is_cut = True
        return ""

    def children(self, parent: _Element, shape: Shape) -> None:
        self._open.append(parent.name)
        while not self.is_cut:
            tag = _TAG.match(self.text, self.skipped())
            if not tag and parent.name and (tag := _TAG.search(self.text, self.position)):
                stray = self.text[self.position : tag.start()]
                is_remark = "```" not in stray and (tag[2] != _ROOT or tag[1])
                self.has_gaps |= bool(re.search("[<>]", stray))
                tag = tag if is_remark else None
            if not tag or (tag[2] == _ROOT and not tag[1] and _ROOT not in _names_in(shape)):
                self.is_cut = bool(parent.name)
                break
            if tag[1]:
                if parent.name and (tag[2] == parent.name or tag[2] not in self._open):
                    self.position = tag.end()
                break
            if not parent.name and shape.key_for(tag[2]) is None:
                break
            child = self.element(tag, _shape_of(tag[2], dict(_ATTRIBUTE.findall(tag[3])), len(parent.children), shape))
            # Half of an edge is no edge.
            is_half = not child.children or (
                "array" in shape.types and not any(element.children for element in child.children)
            )
            if not (self.is_cut and is_half):
                parent.children.append(child)
        self._open.pop()


def _shape_of(name: str, attributes: dict[str, str], index: int, shape: Shape) -> Shape:
    if "key" in attributes:
        return shape.member(_unescaped(attributes["key"][1:-1]))
    if "array" in shape.types and ("object" not in shape.types or name == _ITEM):
        return shape.item(index)
    return shape.member(shape.key_for(name) or name)


def _document(root: _Element, shape: Shape) -> Any:
    is_one_item = shape.types <= {"array", "null"} and shape.item().keys and _is_item(root, shape)
    value = _value(root, shape.item() if is_one_item else shape)
    return typed(value, shape) if isinstance(value, Bare) else value


def _value(element: _Element, shape: Shape) -> Any:
    attributes = {name: value for name, value in element.attributes.items() if name != "key" or element.name != _ENTRY}
    if attributes.get("type") == "json":
        with suppress(ValueError):
            return json.loads(element.text)
    names = [
        child.attributes.get("key", child.name) if child.name == _ENTRY else child.name for child in element.children
    ]
    if not names and not (attributes and not shape.is_scalar):
        is_text = shape.types == {"string"} or (
            "string" in shape.types and isinstance(typed(Bare(element.text), shape), str)
        )
        return element.text if element.is_exact and is_text else Bare(element.text.strip())
    is_list = all(child.name == _ITEM for child in element.children) and _ITEM not in shape.keys
    if "object" not in shape.types:
        is_list = len(set(names)) == 1 or not shape.item().is_scalar
    if names and is_list and shape.types != {"object"}:
        return [_value(child, shape.item(index)) for index, child in enumerate(element.children)]
    members: dict[str, Any] = {name: Bare(value) for name, value in attributes.items() if not name.startswith("xmlns")}
    for name, child in zip(names, element.children, strict=True):
        known = shape.narrowed(members)
        its_shape = known.member((None if known.is_map else known.key_for(name)) or name)
        is_item = its_shape.types <= {"array", "null"} and _is_item(child, its_shape)
        value = [_value(child, its_shape.item())] if is_item else _value(child, its_shape)
        is_more = isinstance(value, list) and isinstance(members.get(name), list)
        members[name] = members[name] + value if is_more else value
    return members


def _is_item(element: _Element, shape: Shape) -> bool:
    """Tells whether an element with a list's name is one item of it, as when the element is repeated for each."""
    if element.children:
        return all(shape.item().key_for(child.name) is not None for child in element.children) and element.children[
            0
        ].name != _item_name(element.name, shape)
    text = element.text.strip()
    return shape.item().is_scalar and text not in ("", "null") and not element.attributes and not text.startswith("[")


def _unescaped(text: str) -> str:
    def plain(found: re.Match[str]) -> str:
        return html.unescape(found[0]) if found[1] is None else found[1]

    return _ESCAPE.sub(plain, text)


@lru_cache(maxsize=256)
def _names_in(shape: Shape) -> frozenset[str]:
    return frozenset(key for _, shape in Shape.of(shape.root).walk() for key in shape.keys)


def _escaped(text: str) -> str:
    text = html.escape(text, quote=False).replace("\n", "&#10;").replace("\t", "&#9;")
    return re.sub(rf"{marks.STOP}|{marks.KNOWN.pattern}|```", lambda mark: f"&#{ord(mark[0][0])};{mark[0][1:]}", text)


def _item_name(name: str, shape: Shape) -> str:
    is_plural = len(name) > 3 and re.search("[^s]s$", name) and "object" not in shape.types
    singular = re.sub("ies$", "y", name).removesuffix("s")
    return singular if is_plural and _is_free(singular) else _ITEM


def _is_free(name: str) -> bool:
    return name not in (_ROOT, _ENTRY) and not marks.KNOWN.search(f"<{name}></{name}>")


def _element(name: str, value: Any, shape: Shape, attributes: str = "", is_root: bool = False) -> list[str]:
    opening, closing = f"<{name}{attributes}>", f"</{name}>"
    if isinstance(value, dict) and value and not any(_ILLEGAL.search(key) for key in value):
        children = [_member(key, member, shape.narrowed(value)) for key, member in value.items()]
    elif isinstance(value, list) and value and not (_ITEM in shape.keys and "object" in shape.types):
        children = [_element(_item_name(name, shape), item, shape.item(at)) for at, item in enumerate(value)]
    else:
        text = value if isinstance(value, str) else "" if isinstance(value, list | dict) else as_json(value)
        is_plain = text == text.strip() and not _ILLEGAL.search(text) and (value is not None or "null" in shape.types)
        if is_plain and reads_back(text, value, shape):
            return [f"{opening}{_escaped(text)}{closing}"]
        written = _ILLEGAL.sub(lambda found: f"\\u{ord(found[0]):04x}", as_json(value))
        return [f'<{name}{attributes} type="json">{_escaped(written)}{closing}']
    lines = [line for child in children for line in child]
    is_flat = not any(isinstance(part, list | dict) for part in (value.values() if isinstance(value, dict) else value))
    if is_flat and not is_root and sum(map(len, lines)) <= _LONGEST_INLINE:
        return [opening + "".join(lines) + closing]
    return [opening, *(f"  {line}" for line in lines), closing]


def _member(key: str, value: Any, shape: Shape) -> list[str]:
    is_named = key in shape.keys and key != _ENTRY
    if _NAME.fullmatch(key) and (is_named or (_is_free(key) and key != _ITEM)):
        return _element(key, value, shape.member(key))
    quoted = _escaped(key).replace('"', "&quot;")
    return _element(_ENTRY, value, shape.member(key), f' key="{quoted}"')


NOTATION = Xml()
