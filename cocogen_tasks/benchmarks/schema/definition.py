"""Loads the JSON Schema of whatever a user names as their structure, and the comparers that it names."""

import importlib
import inspect
import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, urldefrag, urljoin

import regex
from pydantic import BaseModel, TypeAdapter

from cocogen_tasks.benchmarks.schema import COMPARERS_KEY, comparers_in, is_inline, loads_no_code
from cocogen_tasks.benchmarks.schema.classes import WithMeaning
from cocogen_tasks.benchmarks.schema.values import rule_of
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.shapes import Schema, Shape
from cocogen_tasks.files.checksums import checksum_of_files, digest
from cocogen_tasks.files.modules import load_file
from cocogen_tasks.files.records import read_json
from cocogen_tasks.files.sourcecode import imported_files
from cocogen_tasks.files.yaml_files import is_yaml, read_yaml

_HOW = "Name a Pydantic model or a dataclass as FILE.py:Name, or a JSON Schema file."


def schema_of(given: Any) -> tuple[Schema, Any]:
    """Gives a schema and its class, if it has one.

    `given` is a class, `FILE.py:Name`, `module:Name`, a JSON or YAML file, or the schema itself.
    """
    if is_inline(given):
        return _checked(given if isinstance(given, dict) else _parsed(given), "The schema"), None
    if not isinstance(given, str | Path):
        return _checked(_of_type(given), "The schema"), given
    place, _, name = str(given).rpartition(":")
    if not (place and name.replace(".", "").isidentifier()) or Path(given).expanduser().is_file():
        place, name = str(given), ""
    path = Path(place).expanduser()
    if path.suffix.lower() == ".py" or name:
        return _checked(_of_type(kind := _named_in(path, name)), f"The schema {given}"), kind
    if not path.is_file():
        raise CocogenError(f"The schema {given} does not exist. {_HOW}")
    content = read_yaml(path) if is_yaml(path) else read_json(path)
    return _checked(content, str(path)), None


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise CocogenError(f"The schema is not valid JSON: {error}.") from None


def _named_in(path: Path, name: str) -> Any:
    file = path if path.suffix.lower() == ".py" else Path(f"{str(path).replace('.', '/')}.py")
    if file is path and not file.is_file():
        raise CocogenError(f"The schema's file {path} does not exist.")
    try:
        module = load_file(file) if file.is_file() else importlib.import_module(str(path))
    except (Exception, SystemExit) as error:  # a user's own code
        raise CocogenError(f"Cannot load {path}: {error!r}") from None
    models = [
        class_name
        for class_name, kind in inspect.getmembers(module, inspect.isclass)
        if kind.__module__ == module.__name__ and (issubclass(kind, BaseModel) or is_dataclass(kind))
    ]
    if not hasattr(module, name := name or (models[0] if len(models) == 1 else "")):
        lacks = f"{path} has no {name}. " if name else ""
        raise CocogenError(f"{lacks}Name one of its classes, as in {path}:Name. It has: {', '.join(models) or 'none'}.")
    return getattr(module, name)


def _of_type(kind: Any) -> Any:
    try:
        return TypeAdapter(kind).json_schema(schema_generator=WithMeaning)
    except Exception as error:  # pydantic's, or that of a user's own annotations
        raise CocogenError(f"{kind!r} has no JSON Schema: {str(error).splitlines()[0]} {_HOW}") from None


def _without_nullable(schema: Any) -> Any:
    """Rewrites OpenAPI's `nullable` as JSON Schema says it."""
    if isinstance(schema, list):
        return list(map(_without_nullable, schema))
    if not isinstance(schema, dict):
        return schema
    cleaned = {
        key: _without_nullable(value) for key, value in schema.items() if not (key == "nullable" and value is True)
    }
    outer = {
        key: cleaned.pop(key)
        for key in ("default", "description", "title")
        if key in cleaned and len(cleaned) < len(schema)
    }
    return {"anyOf": [cleaned, {"type": "null"}], **outer} if schema.get("nullable") is True else cleaned


def _checked(content: Any, where: str) -> Schema:
    from jsonschema import SchemaError, validators

    schema = _without_nullable(json.loads(json.dumps(_unwrapped(content), default=str)))
    if not isinstance(schema, dict):
        raise CocogenError(f"{where} is not a JSON Schema, which is an object. {_HOW}")
    try:
        validators.validator_for(schema).check_schema(schema, format_checker=None)
    except SchemaError as error:
        raise CocogenError(f"{where} is not a valid JSON Schema, at {error.json_path}: {error.message}.") from None
    shape = Shape.of(schema := with_pointers(schema))
    if not shape.types - {"null"} <= {"object", "array"}:
        raise CocogenError(f'{where} must describe an object or a list, with "type" or "properties" at its top.')
    for path, place in shape.walk():  # which follows every reference too
        try:
            rule_of(place)
            for pattern in (place.note("pattern") or "", *(place.note("patternProperties") or ())):
                regex.compile(pattern)
        except (CocogenError, regex.error) as error:
            raise CocogenError(f"{where}, at {path or 'its top'}: {error}") from None
    if "$ref" in schema and len(shape.options) == 1:  # servers want the object itself at the top
        top = {key: value for key, value in shape.options[0].items() if key != "$name"}
        return top | {key: value for key, value in schema.items() if key != "$ref"}
    return schema


def _unwrapped(content: Any) -> Any:
    """Takes a schema out of the `response_format` or the function in which people keep it."""
    for key in ("json_schema", "function", "schema", "parameters", "input_schema"):
        if isinstance(content, dict) and isinstance(content.get(key), dict) and "properties" not in content:
            content = content[key]
    return content


#: These hold values, and no schemas.
_DATA = ("const", "default", "enum", "examples")
#: These hold schemas under any names.
_NAMED = ("properties", "patternProperties", "$defs", "definitions")


def with_pointers(schema: Schema) -> Schema:
    """Rewrites each such reference in place, and drops the inner `$id`s, under which a pointer would mean another."""
    places = list(_places(schema, "", ""))
    pointers = {base: pointer for part, base, pointer in reversed(places) if not pointer or _id_of(part)}
    if len(pointers) == 1 and not any(str(part.get("$ref", "#"))[:1] != "#" for part, _, _ in places):
        return schema
    for subschema, base, pointer in places:
        if isinstance(written := subschema.get("$ref"), str):
            address, fragment = urldefrag(_joined(base, written))
            if (target := pointers.get(_joined(base, written))) is not None:
                subschema["$ref"] = f"#{target}"
            elif address in pointers:
                subschema["$ref"] = f"#{pointers[address]}{fragment}" if fragment[:1] in ("", "/") else f"#{fragment}"
        if pointer and _id_of(subschema):
            del subschema["$id"]
    return schema


def _id_of(schema: Schema) -> str:
    return schema["$id"].removesuffix("#") if isinstance(schema.get("$id"), str) else ""


def _joined(base: str, reference: str) -> str:
    return urldefrag(base).url + reference if reference.startswith("#") else urljoin(base, reference)


def _places(schema: Any, base: str, pointer: str) -> Iterator[tuple[Schema, str, str]]:
    """Yields each schema inside one, with the address that its references start from, and its own pointer."""
    if isinstance(schema, list):
        for index, item in enumerate(schema):
            yield from _places(item, base, f"{pointer}/{index}")
    elif isinstance(schema, dict):
        base = _joined(base, _id_of(schema)) if _id_of(schema) else base
        yield schema, base, pointer
        for key, member in schema.items():
            if key in _NAMED and isinstance(member, dict):
                for name, inner in member.items():
                    yield from _places(
                        inner, base, f"{pointer}/{key}/{quote(name.replace('~', '~0').replace('/', '~1'))}"
                    )
            elif key not in _DATA:
                yield from _places(member, base, f"{pointer}/{key}")


#: Each function with its name, `FILE.py:NAME`.
Comparers = tuple[tuple[str, Callable[[Any, Any], Any]], ...]


def with_comparers(schema: Schema, given: Any, kind: Any, will_score: bool) -> tuple[Schema, Comparers]:
    """Adds the checksums of its comparers to a schema, so that no score outlives an edit of one.

    A schema that a run has stored has those already, and its comparers are never loaded.
    """
    if not (names := comparers_in(schema)) or loads_no_code(given):
        return schema, ()
    files = {name: _file_of(name, _folder_of(given, kind)) for name in names}
    checksums = {
        name: digest(name.rpartition(":")[2], checksum_of_files(sorted(imported_files([file]))))
        for name, file in files.items()
    }
    loaded = tuple((name, _function(name, file)) for name, file in files.items() if will_score)
    return schema | {COMPARERS_KEY: checksums}, loaded


def _folder_of(given: Any, kind: Any) -> Path:
    """Gives the folder of the schema's own file."""
    if file := getattr(sys.modules.get(getattr(kind, "__module__", "")), "__file__", None):
        return Path(file).parent
    return Path(given).expanduser().parent if isinstance(given, str | Path) and not is_inline(given) else Path()


def _file_of(name: str, folder: Path) -> Path:
    written = Path(name.rpartition(":")[0]).expanduser()
    if not (file := next((path for path in (folder / written, written) if path.is_file()), None)):
        raise CocogenError(f"The comparer {name} is neither beside the schema nor in the working directory.")
    return file


def _function(name: str, file: Path) -> Callable[[Any, Any], Any]:
    try:
        module = load_file(file)
    except (Exception, SystemExit) as error:  # a user's own code
        raise CocogenError(f"Cannot load the comparer {name}: {error!r}") from None
    function: Any = getattr(module, name.rpartition(":")[2], None)
    if not callable(function):
        raise CocogenError(f"The comparer {name} does not exist: {file} has no function of that name.")
    return function
