"""The Python classes that a schema gives: their definitions, and the documents that calls of them stand for."""

import datetime
import json
import keyword
import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic_core import to_jsonable_python

from cocogen_tasks.core.shapes import BRIEF_KEY, Schema, Shape
from cocogen_tasks.formats.reading.marks import escape_marks, one_line
from cocogen_tasks.formats.spelling import capitalized_words, distinct_identifiers, identifier, literal

_HINTS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
_TIMES: dict[str, Any] = {
    kind.__name__: kind for kind in (datetime.date, datetime.datetime, datetime.time, datetime.timedelta)
}
_TAKEN = ("Any", "Literal", "dataclass", "dict", "list", "date", *_HINTS.values())


@dataclass(frozen=True)
class Class:
    name: str
    schema: Schema
    #: The name of each member as a field.
    fields: dict[str, str]
    #: The members that have one value only, which the class's name says.
    constants: dict[str, Any]


class Classes:
    #: Whether a name that nothing defines is taken as text.
    takes_any_name = False

    def __init__(self, shape: Shape) -> None:
        self._root = shape.root
        self._is_brief = BRIEF_KEY in shape.root
        self._defined: set[str] = set()
        self._by_schema: dict[str, Class] = {}
        self._by_shape: dict[Shape, list[tuple[Schema, Class | None]]] = {}
        #: Texts that have a name of their own in the schema, such as the concepts of an ontology.
        self._kinds: dict[str, str] = {}
        for path, place in shape.walk():
            for option in place.options:
                if option.get("type") == "object" and option.get("properties"):
                    self._add(option, path)
                elif option.get("type") == "string" and "$name" in option and "enum" not in option:
                    self._kinds.setdefault(option["$name"], "")
        for kind in self._kinds:
            self._kinds[kind] = self._free(_name(kind))

    @property
    def names(self) -> list[str]:
        return [known_class.name for known_class in self._by_schema.values()]

    def _free(self, name: str) -> str:
        while name in (*self.names, *self._kinds.values(), *_TAKEN):
            name += "_"
        return name

    def _add(self, option: Schema, path: str) -> None:
        if _key(option) in self._by_schema:
            return
        members = option["properties"]
        choices = {key: Shape([member], self._root).options for key, member in members.items()}
        constants = {
            key: options[0]["enum"][0]
            for key, options in choices.items()
            if key in option.get("required", ()) and len(options) == 1 and len(options[0].get("enum", ())) == 1
        }
        from_path = identifier(path.rpartition(".")[2].removesuffix("s") or "answer").title().replace("_", "")
        name = self._free(_name(option.get("$name") or option.get("title") or from_path))
        self._by_schema[_key(option)] = Class(name, option, python_names(members), constants)

    def class_for(self, document: dict[str, Any], shape: Shape) -> Class | None:
        """Finds the class that can hold an object. Gives None for a map, or if no class has the object's members."""
        if shape not in self._by_shape:
            self._by_shape[shape] = [(option, self._by_schema.get(_key(option))) for option in shape.objects]
        for option, known_class in self._by_shape[shape]:
            has_fields = known_class and known_class.fields.keys() >= document.keys() >= set(option.get("required", ()))
            if (
                known_class
                and has_fields
                and all(document[key] == value for key, value in known_class.constants.items())
            ):
                return known_class
        return None

    def called(self, name: str, arguments: list[Any], named: dict[str, Any]) -> Any:
        """Gives the value that a call stands for. An unknown class is read as the known one that has its fields."""
        name = name.rpartition(".")[2]
        known_class = next((other for other in self._by_schema.values() if other.name == name), None)
        if known_class is None and name in _TIMES:
            with suppress(TypeError, ValueError, OverflowError):
                numbers = {
                    key: float(str(number)) if name == "timedelta" else int(str(number))
                    for key, number in named.items()
                }
                return to_jsonable_python(_TIMES[name](*(int(str(argument)) for argument in arguments), **numbers))
        if known_class is None and len(arguments) == 1 and not named:
            return arguments[0]  # such as Decimal("1.5")
        like = known_class or next(
            (other for other in self._by_schema.values() if _could_be(other, arguments, named)), None
        )
        if like is None:
            return named or arguments
        keys = {field: key for key, field in like.fields.items() if key not in like.constants}
        given = dict(zip(keys.values(), arguments, strict=False)) | {
            keys.get(at, at): value for at, value in named.items()
        }
        constants = like.constants if known_class else dict.fromkeys(like.constants, name)
        return constants | given

    @cached_property
    def definitions(self) -> str:
        kinds = "\n".join(f"class {name}(str): ..." for name in self._kinds.values())
        return "\n\n".join(filter(None, [kinds, *map(self._definition, reversed(self._by_schema.values()))]))

    def _definition(self, known_class: Class) -> str:
        lines, are_optional = [], []
        for key, field in known_class.fields.items():
            if key not in known_class.constants:
                shape = Shape([known_class.schema["properties"][key]], self._root)
                are_optional.append(key not in known_class.schema.get("required", ()))
                default = f" = {self._default(shape)}" if are_optional[-1] else ""
                lines.append(
                    f"    {field}: {self._hint(shape, 0)}{default}" + ("" if field == key else f"  # {one_line(key)}")
                )
        self._defined.add(known_class.name)
        # Python wants the fields that have a default last, unless all are given by name.
        is_in_order = self._is_brief or are_optional == sorted(are_optional)
        return "\n".join(
            [
                "@dataclass" if is_in_order else "@dataclass(kw_only=True)",
                f"class {known_class.name}:",
                *(lines or ["    pass"]),
            ]
        )

    def _default(self, shape: Shape) -> str:
        default = shape.note("default")
        if self._is_brief or (default is None and shape.types != {"array"}):
            return "None"
        if isinstance(default, list | dict) or default is None:
            factory = f"lambda: {escape_marks(repr(default))}" if default else "dict" if default == {} else "list"
            return f"field(default_factory={factory})"
        return literal(default) if isinstance(default, str) else repr(default)

    def _hint(self, shape: Shape, depth: int) -> str:
        hints = [self._option_hint(option, depth) for option in shape.options] if depth < 8 else []
        hint = " | ".join(dict.fromkeys(hints)) or "Any"
        is_ahead = any(re.search(rf"\b{name}\b", hint) for name in set(self.names) - self._defined)
        return repr(hint) if is_ahead and not depth and not self._is_brief else hint

    def _option_hint(self, option: Schema, depth: int) -> str:
        kind, alone = option.get("type"), Shape([option], self._root)
        if "enum" in option and kind != "null":
            written = (literal(choice) if isinstance(choice, str) else repr(choice) for choice in option["enum"])
            return f"Literal[{', '.join(written)}]"
        if kind == "array":
            hints = [self._hint(alone.item(index), depth + 1) for index in range(len(option.get("prefixItems", [0])))]
            if "prefixItems" in option and not self._is_brief:
                return f"tuple[{', '.join(hints)}]"
            return f"list[{' | '.join(dict.fromkeys(hints))}]"
        if kind == "object":
            known_class = self._by_schema.get(_key(option))
            return known_class.name if known_class else f"dict[str, {self._hint(alone.member(''), depth + 1)}]"
        return self._kinds.get(option.get("$name", "")) or _HINTS.get(str(kind), "Any")


def python_names(keys: Collection[str]) -> dict[str, str]:
    spelled = iter(distinct_identifiers([key for key in keys if not _is_name(key)], reserved=keys))
    return {key: key if _is_name(key) else next(spelled) for key in keys}


def _key(option: Schema) -> str:
    return json.dumps([option.get("title"), option.get("properties"), option.get("required")])


def _could_be(known_class: Class, arguments: list[Any], named: dict[str, Any]) -> bool:
    fields = [field for key, field in known_class.fields.items() if key not in known_class.constants]
    return bool(known_class.constants) and len(arguments) + len(named) == len(fields) and named.keys() <= set(fields)


def _is_name(text: str) -> bool:
    is_normal = unicodedata.normalize("NFKC", text) == text and re.fullmatch(r"\w+", text)
    return text.isidentifier() and bool(is_normal) and not keyword.iskeyword(text)


def _name(title: str) -> str:
    joined = capitalized_words(title)
    return title if _is_name(title) else joined if _is_name(joined) else f"Kind{joined}"
