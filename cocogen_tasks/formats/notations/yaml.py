"""YAML. A value has the type that the schema gives it, so `NO` and `010` stay text where text is wanted.

Input:
sentence: Cows eat grass.
Output:
facts:
  - [cows, eat, grass]
"""

import math
import re
from collections.abc import Iterator
from typing import Any

import yaml
from yaml.constructor import SafeConstructor

from cocogen_tasks.core.shapes import Shape
from cocogen_tasks.formats.codec import Notation
from cocogen_tasks.formats.notations.json import as_json
from cocogen_tasks.formats.reading.documents import Bare, Resolved, reads_back
from cocogen_tasks.formats.reading.literals import literals
from cocogen_tasks.formats.reading.outlines import outline, outlines
from cocogen_tasks.formats.reading.readings import Found
from cocogen_tasks.formats.reading.texts import without_markup

_PLAIN = re.compile(r"(?!(?:In|Out)put$)\w[\w ./()'!?&+@%;,-]*(?<! )")
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_FLOW = re.compile(r"(?m)(?:^|: |>)[ \t]*(?P<value>[{\[])")
_EXPONENT = re.compile(r"[-+]?[\d.]+[eE][-+]?\d+")
_RESOLVER = yaml.resolver.Resolver()
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_LONGEST_INLINE = 80
_DEEPEST, _MOST_COPIED = 200, 200_000
_CORE = "tag:yaml.org,2002:"
_BUILDERS = {kind: getattr(SafeConstructor(), f"construct_yaml_{kind}") for kind in ("null", "bool", "int", "float")}
_TAGS = ("!", "str", "map", "seq", "timestamp", *_BUILDERS)


class Yaml(Notation):
    name = "yaml"

    def write(self, document: Any, shape: Shape) -> str:
        return "\n".join(outline(document, shape, _label, _inline)) or as_json(document)

    def load(self, text: str, shape: Shape) -> Any:
        try:
            return _value(yaml.parse(text, _LOADER))
        except yaml.YAMLError as error:
            raise ValueError(str(error)) from None

    def find(self, text: str, shape: Shape) -> Iterator[Found]:
        """Documents in brackets, and between them the indented ones."""
        position = 0
        for block in [*outlines(text, shape), Found(len(text), len(text), None)]:
            for found in literals(text, _FLOW, within=(position, block.start)):
                if found.is_closed or found.end <= block.start:
                    position = found.end
                    yield found
            if block.value is not None and block.start >= position:
                position = block.end
                yield block


def _value(events: Iterator[Any]) -> Any:
    """Builds a value from the parser's events, so that no tag makes an object and aliases can't multiply the text."""
    stack: list[list[Any]] = [[]]
    anchors: dict[str | None, Any] = {}
    opened: list[str | None] = []
    copied = 0
    for event in events:
        if isinstance(event, yaml.AliasEvent):
            copied += len(repr(anchors.get(event.anchor)))
            if event.anchor not in anchors or copied > _MOST_COPIED:
                raise ValueError("an alias of nothing, or of too much")
            stack[-1].append(anchors[event.anchor])
        elif len(stack) > _DEEPEST or (getattr(event, "tag", None) or "!").removeprefix(_CORE) not in _TAGS:
            raise ValueError("too deep, or a tag that builds an object")
        elif isinstance(event, yaml.ScalarEvent):
            stack[-1].append(scalar := _scalar(event))
            anchors[event.anchor] = scalar
        elif isinstance(event, yaml.CollectionStartEvent):
            stack.append([])
            opened.append(event.anchor)
        elif isinstance(event, yaml.CollectionEndEvent):
            parts, is_list = stack.pop(), isinstance(event, yaml.SequenceEndEvent)
            built = parts if is_list else dict(zip(map(str, parts[::2]), parts[1::2], strict=True))
            if not is_list and 2 * len(built) < len(parts):
                raise ValueError("a key is given twice")
            stack[-1].append(built)
            anchors[opened.pop()] = built
    if len(stack[0]) != 1:
        raise ValueError("not one document")
    return stack[0][0]


def _scalar(event: Any) -> str:
    text, tag = event.value.encode(errors="replace").decode(), event.tag
    if tag == f"{_CORE}str" or (event.style and not tag):
        return str(text)
    kind = (tag if tag not in (None, "!") else _RESOLVER.resolve(yaml.ScalarNode, text, (True, False))).removeprefix(
        _CORE
    )
    if kind == "str" and _EXPONENT.fullmatch(text):
        return Bare(text)  # a number since YAML 1.2
    scalar = Resolved(text)
    try:
        scalar.value = _BUILDERS[kind](yaml.ScalarNode(tag, text)) if kind in _BUILDERS else text
    except (KeyError, IndexError) as error:
        raise ValueError(f"{text} is no {kind}") from error
    return Bare(text) if isinstance(scalar.value, float) and not math.isfinite(scalar.value) else scalar


def _is_plain(text: str) -> bool:
    """Tells whether every YAML parser, not only ours, reads this as text when it has no quotes."""
    is_text = _RESOLVER.resolve(yaml.ScalarNode, text, (True, False)) == _RESOLVER.DEFAULT_SCALAR_TAG
    return (
        bool(_PLAIN.fullmatch(text))
        and is_text
        and not re.match(r"\d+[.)]( |$)", text)
        and without_markup(text) == text
    )


def _quoted(value: Any) -> str:
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", as_json(value))


def _label(key: str, shape: Shape) -> str:
    return key if _is_plain(key) and len(key) < _LONGEST_INLINE and " " not in key else _quoted(key)


def _inline(value: Any, shape: Shape, in_brackets: bool = False) -> str | None:
    """Writes a value on one line, or gives None if it needs several. A short list of plain values takes one."""
    if isinstance(value, str):
        is_plain = (
            _is_plain(value) and reads_back(value, value, shape) and not (in_brackets and re.search("[,?]", value))
        )
        return value if is_plain else _quoted(value)
    if isinstance(value, list) and not any(isinstance(item, list | dict) for item in value):
        line = ", ".join(_inline(item, shape.item(index), True) or "" for index, item in enumerate(value))
        return f"[{line}]" if len(line) <= _LONGEST_INLINE else None
    return None if value and isinstance(value, list | dict) else as_json(value)


NOTATION = Yaml()
