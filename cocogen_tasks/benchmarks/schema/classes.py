"""What a user's class means beyond its JSON Schema: other names, factories, computed fields and validators."""

import dataclasses
import datetime
import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel, RootModel
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import to_jsonable_python

from cocogen_tasks.benchmarks.schema.leaves import compared
from cocogen_tasks.benchmarks.schema.places import DocumentPlace
from cocogen_tasks.core.errors import adapter
from cocogen_tasks.core.paths import field_of, values_of
from cocogen_tasks.core.shapes import COMPUTED_KEY, DEFAULT_KEY, NAMES_KEY, NUMERIC_KEY, PATHS_KEY, Schema, Shape
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.files.live_code import LiveCode
from cocogen_tasks.files.sourcecode import checksum_of_code


class WithMeaning(GenerateJsonSchema):
    """Adds to a JSON Schema what scoring must know of a class, so that a stored run needs none of its code."""

    def model_fields_schema(self, schema: Any) -> Schema:
        return _with_names(super().model_fields_schema(schema), schema["fields"].items(), schema)

    def typed_dict_schema(self, schema: Any) -> Schema:
        return _with_names(super().typed_dict_schema(schema), schema["fields"].items(), schema)

    def dataclass_args_schema(self, schema: Any) -> Schema:
        fields = [(field["name"], field) for field in schema["fields"]]
        return _with_names(super().dataclass_args_schema(schema), fields, schema)

    def decimal_schema(self, schema: Any) -> Schema:
        written = super().decimal_schema(schema)
        for option in written.get("anyOf", ()):
            option |= {NUMERIC_KEY: True} if option.get("type") == "string" else {}
        return written

    def default_schema(self, schema: Any) -> Schema:
        """Gives a field the default that its factory makes, unless that varies, as an id or today's date does."""
        written = super().default_schema(schema)
        if "default_factory" not in schema or schema.get("default_factory_takes_data"):
            return written
        with suppress(Exception):  # a user's own code
            first, second = (_plain(schema["default_factory"](), None) for _ in range(2))
            is_today = datetime.date.today().isoformat() in json.dumps(first)
            if first == second and first not in (None, "", [], {}) and not is_today:
                return written | {DEFAULT_KEY: first}
        return written


def _with_names(written: Schema, fields: Iterable[tuple[str, Any]], core: Any) -> Schema:
    """Notes each field's other names, since `model_dump()` writes its own and an answer may use any alias."""
    members = written.get("properties", {})
    for name, field in fields:
        alias = field.get("validation_alias") or name
        paths = [[alias]] if isinstance(alias, str) else alias if isinstance(alias[0], list) else [alias]
        aliases = [path[0] for path in paths if len(path) == 1]
        if (key := next((key for key in (*aliases, name) if key in members), None)) is None:
            continue
        names = [
            spelling
            for spelling in dict.fromkeys([name, field.get("serialization_alias", name), *aliases])
            if spelling not in members
        ]
        marks = {NAMES_KEY: names, PATHS_KEY: [path for path in paths if len(path) > 1]}
        members[key] = members[key] | {mark: marked for mark, marked in marks.items() if marked}
    computed = [
        computed.get(key) for computed in core.get("computed_fields") or () for key in ("property_name", "alias")
    ]
    return written | {COMPUTED_KEY: list(dict.fromkeys(filter(None, computed)))} if computed else written


def checksum_of_validators(kind: type) -> str | None:
    """Gives a checksum of a class's code, if it has any that the JSON Schema does not show."""
    core = repr(adapter(kind).core_schema)
    if "'function-" not in core and "'post_init'" not in core:
        return None
    return checksum_of_code([kind]) or digest(LiveCode(kind).parts)  # a notebook's class has no file


def made_of(kind: Any, document: Any, shape: Shape, by_name: bool) -> Any:
    """Gives the values of the instance that a class makes of a document, or None if it refuses that.

    With `by_name`, a field may go by its own name where the class wants an alias.
    """
    try:
        instance = adapter(kind).validate_json(json.dumps(document), by_name=by_name or None)
    except Exception:  # a user's validator may raise anything, and their program would not get an instance then
        return None
    with suppress(Exception):  # a value of a type that JSON has no way to write
        return _plain(instance, shape)
    return document


def _plain(value: Any, shape: Shape | None) -> Any:
    """Writes an instance as a document, with none of the class's own ways to write it, which may hide a value."""
    if isinstance(value, RootModel):
        return _plain(value.root, shape)
    if isinstance(value, BaseModel):
        fields = type(value).model_fields
        derived = [name for name in fields if fields[name].default_factory_takes_validated_data]
        return _members({name: member for name, member in value if name in (*value.model_fields_set, *derived)}, shape)
    if dataclasses.is_dataclass(value):
        return _members(
            {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.init}, shape
        )
    if isinstance(value, Mapping):
        return _members({str(to_jsonable_python(key)): member for key, member in value.items()}, shape)
    if isinstance(value, list | tuple | set | frozenset):
        items = sorted(value, key=repr) if isinstance(value, set | frozenset) else value
        return [_plain(item, shape and shape.item(index)) for index, item in enumerate(items)]
    return to_jsonable_python(value.get_secret_value() if hasattr(value, "get_secret_value") else value)


def _members(values: dict[str, Any], shape: Shape | None) -> dict[str, Any]:
    keys = {name: (shape and shape.name_of(name)) or name for name in values}
    return {keys[name]: _plain(value, shape and shape.member(keys[name])) for name, value in values.items()}


def steady_part(first: Any, second: Any) -> Any:
    """Gives what two instances of one document have in common, which leaves out a new id."""
    if isinstance(first, dict) and isinstance(second, dict):
        members = {key: steady_part(member, second.get(key)) for key, member in first.items()}
        return {key: member for key, member in members.items() if member is not None or first[key] is None}
    if isinstance(first, list) and isinstance(second, list) and len(first) == len(second):
        return list(map(steady_part, first, second))
    return first if first == second else None


@dataclass(frozen=True)
class InstancePair:
    #: What is compared.
    gold: Any
    answer: Any
    #: Whether the class takes the answer as the model wrote it, and whether it takes it at all.
    is_valid: bool
    is_taken: bool


def as_instances(kind: Any, shape: Shape, gold: Any, answer: Any, written: Any) -> InstancePair:
    """Passes an answer and its gold through the user's class.

    `answer` has our repairs. `written` has none, and is None if no standard parser takes it.
    """
    as_written = None if written is None else made_of(kind, written, shape, by_name=False)
    source, made = written, as_written
    if as_written is None or written != answer:
        repaired = made_of(kind, answer, shape, by_name=True)
        # A class that ignores strange members takes an envelope too, and makes nothing of it.
        if repaired is not None and (as_written is None or _fields(as_written) < _fields(repaired)):
            source, made = answer, repaired
    if made is None:
        return InstancePair(gold, answer, is_valid=False, is_taken=False)
    unchanged = InstancePair(gold, answer, is_valid=as_written is not None, is_taken=True)
    if gold == answer == made:
        return unchanged
    made_gold = _steady(kind, shape, gold, made_of(kind, gold, shape, by_name=True), source=gold)
    if made_gold is None or (made_gold is not gold and not _fields(gold) <= _fields(made_gold)):
        return unchanged  # the class would drop some of the gold, so it is not what the gold was written for
    return replace(unchanged, gold=made_gold, answer=_steady(kind, shape, answer, made, source))


def _steady(kind: Any, shape: Shape, document: Any, made: Any, source: Any) -> Any:
    """Gives the document itself if the class changes nothing that is scored, and else what it always makes of it."""
    if made is None:
        return None
    if made == document or (_are_equal(document, made, shape) and _fields(document) == _fields(made)):
        return document
    return steady_part(made, made_of(kind, source, shape, by_name=True))


def _are_equal(first: Any, other: Any, shape: Shape) -> bool:
    return all(leaf.outcome == "right" for leaf in compared(first, other, DocumentPlace.top(shape)))


def _fields(document: Any) -> set[str]:
    return {field_of(path) for path, value in values_of(document) if value not in (None, "", [], {})}
