"""A schema in words, the same for every format, and as a document of placeholders."""

import json
from collections.abc import Mapping
from typing import Any

from cocogen_tasks.core.shapes import BRIEF_KEY, Schema, Shape
from cocogen_tasks.formats.reading.marks import one_line

_KINDS = {"string": "text", "integer": "whole number", "number": "number", "boolean": "true or false"}
_FORMATS = {
    "date": "date as YYYY-MM-DD",
    "date-time": "date and time as YYYY-MM-DDTHH:MM:SS",
    "time": "time as HH:MM:SS",
}
_LIMITS = {
    "minimum": "at least {}",
    "exclusiveMinimum": "above {}",
    "maximum": "at most {}",
    "exclusiveMaximum": "below {}",
    "minLength": "at least {} characters",
    "maxLength": "at most {} characters",
    "pattern": "matching {}",
    "minItems": "at least {} items",
    "maxItems": "at most {} items",
    "uniqueItems": "no item twice",
    "multipleOf": "a multiple of {}",
}
_PLACEHOLDERS = {"integer": 1, "number": 1.5, "boolean": True, "date": "2000-01-31", "time": "12:00:00"}
_PLACEHOLDERS |= {"date-time": "2000-01-31T12:00:00", "duration": "PT1H30M"}


def described(shape: Shape) -> str:
    title = shape.title
    lines = [f"Fill in {f'the {title}' if title else 'the answer'} from the input. {shape.note('description') or ''}"]
    places: dict[str, list[Shape]] = {}
    for path, place in shape.walk(once=False):
        places.setdefault(path, []).append(place)
    for path, shapes in places.items():
        parents = places.get(path.rpartition(".")[0], [])
        key = path.rpartition(".")[2]
        if path and path.isprintable():
            objects = [option for parent in parents for option in parent.objects if key in option.get("properties", ())]
            is_optional = "null" in shapes[0].types or any(key not in option.get("required", ()) for option in objects)
            kind = _kind(shapes[0]) + (", optional" if is_optional else "")
            if (default := shapes[0].note("default")) not in (None, [], {}) and BRIEF_KEY not in shape.root:
                kind += f", by default {json.dumps(default, ensure_ascii=False)}"
            lines.append(f"- {path} ({kind}){_remarks(key, shapes)}")
    return "\n".join(map(one_line, lines))


def descriptions_of(shape: Shape) -> dict[str, str]:
    named = (
        (f"{path}.{key}".lstrip("."), place.member(key)) for path, place in shape.walk(once=False) for key in place.keys
    )
    return {field: member.note("description") or "" for field, member in named}


def with_descriptions(schema: Schema, texts: Mapping[str, str]) -> Schema:
    """Gives a copy of a schema in which these fields have these descriptions."""
    changed: Schema = json.loads(json.dumps(schema))
    for path, place in list(Shape([changed], changed).walk(once=False)):
        for key, member in (pair for option in place.objects for pair in option.get("properties", {}).items()):
            if (field := f"{path}.{key}".lstrip(".")) in texts and isinstance(member, dict):
                member["description"] = texts[field]
    return changed


def _remarks(key: str, places: list[Shape]) -> str:
    """Gives a field's title and description. A title that only repeats its name, as Pydantic's do, is left out."""
    titles = (option.get("title", "") for place in places for option in place.options if "$name" not in option)
    telling = [title for title in titles if title.casefold().replace(" ", "") != key.casefold().replace("_", "")]
    descriptions = (option.get("description") for place in places for option in place.options)
    said = [text.rstrip(".") for text in dict.fromkeys([*telling, *descriptions]) if text]
    return f": {'. '.join(said)}." if said else ""


def _kind(shape: Shape, depth: int = 0) -> str:
    kinds, in_full = [], BRIEF_KEY not in shape.root
    for option in (option for option in shape.options if option.get("type") != "null"):
        if "enum" in option:
            kinds += [f'"{choice}"' if isinstance(choice, str) else str(choice) for choice in option["enum"]]
        elif option.get("prefixItems") and in_full and depth <= 2:
            parts = (_kind(Shape([item], shape.root), depth + 1) for item in option["prefixItems"])
            kinds.append(f"list of exactly these, in order: {'; '.join(parts)}")
            continue
        elif option.get("format") == "duration" and in_full:
            kinds.append("duration in ISO 8601, as PT1H30M")
        elif option.get("type") == "array":
            kinds.append(
                "list" if depth > 2 else f"list, each item: {_kind(Shape([option], shape.root).item(), depth + 1)}"
            )
        elif option.get("type") == "object":
            kinds.append("object" if option.get("properties") else "object with any names")
        else:
            kinds.append(_FORMATS.get(option.get("format", "")) or _KINDS.get(option.get("type", ""), "anything"))
        if limits := [
            words.format(option[key])
            for key, words in _LIMITS.items()
            if in_full and option.get(key, False) is not False
        ]:
            kinds[-1] += f" [{', '.join(limits)}]"
    return " or ".join(dict.fromkeys(kinds)) or "nothing"


def placeholder(shape: Shape, name: str = "text", above: tuple[Schema, ...] = ()) -> Any:
    """Makes a document of placeholders. A recursive member is shown once, and is then left empty."""
    option = next((option for option in shape.options if option.get("type") != "null" and option not in above), None)
    if option is None:
        return None
    alone, above = Shape([option], shape.root), (*above, option)
    if "enum" in option:
        return option["enum"][0]
    if option.get("type") == "array":
        items = [placeholder(alone.item(at), name, above) for at in range(len(option.get("prefixItems", [0])))]
        return [item for item in items if item is not None]
    if option.get("type") == "object":
        return {key: placeholder(alone.member(key), key, above) for key in alone.keys or ["name"]}
    kind = option.get("format") if option.get("format") in _PLACEHOLDERS else option.get("type", "")
    return _PLACEHOLDERS.get(str(kind), f"the {name.replace('_', ' ')}")
