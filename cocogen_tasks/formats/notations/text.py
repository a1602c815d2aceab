"""Labelled lines and indented lists, as a person would write them. Only a value that could be misread has quotes.

Input:
Sentence: Cows eat grass.
Output:
Facts:
  - Subject: cows
    Relation: eat
    Object: grass
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from cocogen_tasks.core.shapes import Shape
from cocogen_tasks.formats.codec import Notation
from cocogen_tasks.formats.notations.json import as_json
from cocogen_tasks.formats.reading.documents import Bare, reads_back
from cocogen_tasks.formats.reading.marks import STOP
from cocogen_tasks.formats.reading.outlines import outline, outlines
from cocogen_tasks.formats.reading.readings import Found
from cocogen_tasks.formats.reading.texts import without_markup

_NONE = "none"
_WORDS = {None: _NONE, True: "yes", False: "no"}
_LABEL = re.compile(r"(?!(?:In|Out)put$)\w[\w ./-]{0,60}(?<! )")
#: What would be taken for a quoted or bracketed value, an item, a comment, a tag, or the start of an example.
_MISREAD = re.compile(r"""^["'\u201c\u2018\[\]{}#|>*\u2022]|^-( |$)|^\d+[.)]( |$)|</[\w:-]+>$|`|(?:In|Out)put ?:""")
_EMPTY = re.compile(r"(?m)^[ \t]*(\{\}|\[\])[ \t]*$")


class Text(Notation):
    name = "text"

    def write(self, document: Any, shape: Shape) -> str:
        return "\n".join(outline(document, shape, _label, _inline)) or as_json(document)

    def write_input(self, document: Any) -> str:
        members = {key: {"type": "string"} if isinstance(value, str) else {} for key, value in document.items()}
        return self.write(document, Shape.of({"properties": members}))

    def load(self, text: str, shape: Shape) -> Any:
        """Accepts a text that is one whole document with nothing around it. Flat text has no standard parser."""
        found = list(islice(self.find(text, shape), 2))
        if text.rstrip().endswith(STOP):
            raise ValueError("the stop is no part of a value")
        if (
            len(found) != 1
            or found[0].has_gaps
            or not found[0].is_closed
            or text[found[0].start : found[0].end].strip() != text.strip()
        ):
            raise ValueError("not one document")
        if without_markup(unquoted := re.sub(r'"(?:[^"\\\n]|\\.)*"', "", text)) != unquoted:
            raise ValueError("marked up")
        return found[0].value

    def find(self, text: str, shape: Shape) -> Iterator[Found]:
        found = [replace(document, value=_plain(document.value, shape)) for document in outlines(text, shape)]
        empty = (Found(*match.span(), {} if match[1] == "{}" else []) for match in _EMPTY.finditer(text))
        return iter(found) if found else empty


def _plain(value: Any, shape: Shape) -> Any:
    """Replaces the labels by the schema's names, and `none` by null."""
    if isinstance(value, dict):
        shape = shape.narrowed(value)
        keys = [(None if shape.is_map else shape.key_for(label)) or label for label in value]
        return {key: _plain(member, shape.member(key)) for key, member in zip(keys, value.values(), strict=True)}
    if isinstance(value, list):
        return [_plain(item, shape.item(index)) for index, item in enumerate(value)]
    is_none = isinstance(value, Bare) and value.lower() == _NONE and value not in shape.choices
    return Bare("") if is_none and ("null" in shape.types or "string" not in shape.types) else value


def _label(key: str, shape: Shape) -> str:
    spelled = key.replace("_", " ").capitalize()
    if key in shape.keys and not shape.is_map and _is_label(spelled) and shape.key_for(spelled) == key:
        return spelled
    return key if _is_label(key) and (key in shape.keys or re.fullmatch(r"[a-z_]\w*", key)) else as_json(key)


def _is_label(text: str) -> bool:
    return bool(_LABEL.fullmatch(text)) and not _MISREAD.search(text)


def _inline(value: Any, shape: Shape) -> str | None:
    if isinstance(value, list | dict):
        return None if value else _NONE if reads_back("", value, shape) else as_json(value)
    if not isinstance(value, str):
        word = _WORDS[value] if value is None or isinstance(value, bool) else as_json(value)
        return word if reads_back(_plain(Bare(word), shape), value, shape) else as_json(value)
    is_plain = value.isprintable() and value == value.strip() == without_markup(value) and not _MISREAD.search(value)
    could_be_label = not shape.is_scalar and re.search(":( |$)", value)
    is_escaped = "\\u" in as_json(value)
    if (
        is_plain
        and value
        and not could_be_label
        and not is_escaped
        and reads_back(_plain(Bare(value), shape), value, shape)
    ):
        return value
    return as_json(value)


NOTATION = Text()
