"""What a JSON Schema allows at one place in a document."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache, reduce
from itertools import islice
from typing import Any

import regex

from cocogen_tasks.core.structures import fold
from cocogen_tasks.core.unions import Schema, options_of

TYPES = ("object", "array", "string", "integer", "number", "boolean", "null")
_BELOW = ("properties", "items", "prefixItems", "additionalProperties")
_MOST_PLACES, _DEEPEST = 2_000, 20
#: Ours, in a member's schema: its other names, such as the field's own where it has an alias.
NAMES_KEY = "x-cocogen-names"
#: Ours, in a member's schema: the paths at which it may stand in place of its name, as with Pydantic's `AliasPath`.
PATHS_KEY = "x-cocogen-paths"
#: Ours, in a member's schema: the default that its factory makes. It is no `default`, which prompts would show.
DEFAULT_KEY = "x-cocogen-default"
#: Ours, in an object's schema: the names of the members that its class computes.
COMPUTED_KEY = "x-cocogen-computed"
#: Ours, in a text's schema: it must be a number, as that of a `Decimal` must.
NUMERIC_KEY = "x-cocogen-numeric"
#: Ours, at the top: whether the data's dates, such as 09/01/2019, have the day first.
DAY_FIRST_KEY = "x-cocogen-day-first"
#: Ours, at the top: the prompt is worded as before it told bounds and defaults, since it was measured so.
BRIEF_KEY = "x-cocogen-brief"
TEXT: Schema = {"type": "string"}
NUMBER: Schema = {"type": "integer"}


def object_of(**members: Schema) -> Schema:
    """Builds the schema of an object with exactly these members, all required, as OpenAI's strict mode demands."""
    return {"type": "object", "properties": members, "required": list(members), "additionalProperties": False}


def list_of(item: Schema, length: int | None = None) -> Schema:
    lengths = {"minItems": length, "maxItems": length} if length else {"minItems": 1}
    return {"type": "array", "items": item, **lengths}


class Shape:
    """What a schema allows at one place of a document.

    A value must fit one of the schemas in `options`. Each of them has one `type`, or none if it allows anything.
    """

    def __init__(self, schemas: list[Any], root: Schema) -> None:
        self.root = root
        self.options = [option for schema in schemas for option in options_of(schema, root)]
        self._below: dict[Any, Shape] = {}

    @staticmethod
    def of(schema: Schema) -> "Shape":
        return _shape_of(json.dumps(schema))

    @cached_property
    def types(self) -> frozenset[str]:
        named = {option.get("type") for option in self.options}
        if None in named or not named:
            return frozenset(TYPES)
        return frozenset({*map(str, named), *(["integer"] if "number" in named else [])})

    @cached_property
    def is_scalar(self) -> bool:
        return not self.types & {"object", "array"}

    @cached_property
    def objects(self) -> list[Schema]:
        return [option for option in self.options if option.get("type", "object") == "object"]

    @cached_property
    def keys(self) -> list[str]:
        """The members that it names."""
        return list(dict.fromkeys(key for option in self.objects for key in option.get("properties", ())))

    @cached_property
    def is_map(self) -> bool:
        """Whether this is an object whose members may have any names."""
        return any(
            not option.get("properties") or option.get("additionalProperties") or option.get("patternProperties")
            for option in self.objects
        )

    @cached_property
    def choices(self) -> list[Any]:
        return [value for option in self.options for value in option.get("enum", ())]

    @cached_property
    def sole_value(self) -> str | None:
        """The name of its one member, if that is all of it and holds a plain value, such as a label."""
        return self.keys[0] if len(self.keys) == 1 and self.member(self.keys[0]).is_scalar else None

    def choices_like(self, written: Any) -> list[Any]:
        """Gives the choices that a value could mean: itself, or else those like it but for case and spacing."""
        if written in self.choices:
            return [written]
        same_letters = [choice for choice in self.choices if fold(str(choice)) == fold(str(written))]
        alike = same_letters or [choice for choice in self.choices if _as_words(choice) == _as_words(written)]
        return alike if len(set(map(str, alike))) == 1 else []

    def option_of(self, document: dict[str, Any]) -> "Shape":
        """Gives the one option of a union that an object is of: the first that it fits, with most of its members."""
        if len(self.objects) < 2:
            return self

        def fit(option: Schema) -> tuple[int, bool, int]:
            alone = self._alone(option)
            limited = [key for key in alone.keys if key in document and alone.member(key).choices]
            refused = sum(not alone.member(key).choices_like(document[key]) for key in limited)
            return -refused, alone.has_required(document), sum(key in document for key in alone.keys)

        return self._alone(max(self.objects, key=fit))

    def _alone(self, option: Schema) -> "Shape":
        if (name := ("option", id(option))) not in self._below:
            self._below[name] = Shape([option], self.root)
        return self._below[name]

    @cached_property
    def default(self) -> Any:
        """The value that a member has when it is left out."""
        return self.note("default") if self.note(DEFAULT_KEY) is None else self.note(DEFAULT_KEY)

    def has_required(self, names: Iterable[str]) -> bool:
        return any(set(names) >= set(option.get("required", ())) for option in self.objects)

    def key_for(self, written: str) -> str | None:
        """Finds the member that a written name means, whatever its case and spacing."""
        return written if written in self._exact_keys else self._loose_keys.get(_loosely(written))

    def name_of(self, written: str) -> str | None:
        """Gives the member that a key stands for. In a map any key is meant, so only an alias stands for another."""
        if not self.is_map:
            return self.key_for(written)
        return next((key for key in self.keys if written in (self.member(key).note(NAMES_KEY) or ())), None)

    def has_name(self, written: str) -> bool:
        """Tells whether a text is a member's name, or the first step of a path that a member may stand at."""
        return self.key_for(written) is not None or any(path[0] == written for _, path in self._paths)

    @cached_property
    def _paths(self) -> list[tuple[str, list[str | int]]]:
        return [(key, path) for key in self.keys for path in self.member(key).note(PATHS_KEY) or ()]

    def gathered(self, document: dict[str, Any]) -> dict[str, Any]:
        """Moves each member that stands at one of its paths to its own name. With none, it gives the same object."""
        found: dict[str, Any] = {}
        for key, path in self._paths:
            with suppress(LookupError, TypeError):
                found.setdefault(key, reduce(_step, path, document))
        starts = {path[0] for key, path in self._paths if key in found} - self._exact_keys
        return {key: member for key, member in document.items() if key not in starts} | found if found else document

    def without_computed(self, document: dict[str, Any]) -> dict[str, Any]:
        """Drops the members that a class computes, which `model_dump()` writes and no answer is asked for."""
        computed = {name for option in self.objects for name in option.get(COMPUTED_KEY, ())}
        computed -= set(self.option_of(document).keys) if computed else set()
        return {key: member for key, member in document.items() if key not in computed}

    @cached_property
    def _exact_keys(self) -> frozenset[str]:
        return frozenset(self.keys)

    @cached_property
    def _loose_keys(self) -> dict[str, str]:
        others = {name: key for key in self.keys for name in self.member(key).note(NAMES_KEY) or ()}
        return {
            _loosely(name): key
            for name, key in (others | {key: key for key in reversed(self.keys)}).items()
            if _loosely(name)
        }

    def member(self, key: str) -> "Shape":
        has_patterns = any("patternProperties" in option for option in self.objects)
        name = ("member", key if key in self._exact_keys or has_patterns else None)
        if name not in self._below:
            owners = self.objects
            if key in self._exact_keys:  # an option that does not name it has no say, unless it is a map
                owners = [
                    owner for owner in owners if key in owner.get("properties", ()) or Shape([owner], self.root).is_map
                ]
            self._below[name] = Shape([_member(option, key) for option in owners], self.root)
        return self._below[name]

    def narrowed(self, document: Any) -> "Shape":
        """Narrows a union to the options that agree with the document's constants, such as a call's `name`."""
        if not isinstance(document, dict) or len(self.objects) < 2:
            return self
        left = tuple(at for at, option in enumerate(self.objects) if _has_constants_of(document, option))
        if (name := ("options", left)) not in self._below:
            self._below[name] = Shape([self.objects[at] for at in left], self.root) if left else self
        return self._below[name]

    def item(self, index: int = 0) -> "Shape":
        name = ("item", min(index, self._longest_tuple))
        if name not in self._below:
            schemas = [_item(option, index) for option in self.options if option.get("type", "array") == "array"]
            self._below[name] = Shape(schemas, self.root)
        return self._below[name]

    @cached_property
    def _longest_tuple(self) -> int:
        return max((len(_positions(option)) for option in self.options), default=0)

    def walk(self, once: bool = True) -> Iterator[tuple[str, "Shape"]]:
        """Yields this shape and every shape below it, each with a path such as `items.price`.

        With `once`, a definition is entered a single time. Otherwise it is entered at every use, except inside itself.
        """
        return islice(self._walk("", set(), once), None if once else _MOST_PLACES)

    def _walk(self, path: str, seen: set[int], once: bool) -> Iterator[tuple[str, "Shape"]]:
        yield path, self
        inner = (option.get(key) for option in self.options for key in _BELOW)
        inner_ids = {id(part) for part in inner if isinstance(part, dict | list) and part}
        if inner_ids <= seen or path.count(".") > _DEEPEST:
            return
        seen = seen if once else set(seen)
        seen |= inner_ids
        for key in self.keys:
            yield from self.member(key)._walk(f"{path}.{key}" if path else key, seen, once)
        if any(isinstance(option.get("additionalProperties"), dict) for option in self.objects):
            yield from self.member("\0")._walk(f"{path}.*" if path else "*", seen, once)
        if any(option.get("type") == "array" for option in self.options):
            for index in range(max(self._longest_tuple, 1)):
                yield from self.item(index)._walk(path, seen, once)

    @property
    def title(self) -> Any:
        """The title of the schema, or else of its items."""
        return self.note("title") or self.item().note("title")

    def note(self, keyword: str) -> Any:
        """Looks up a keyword, such as `description`, in the first option that has it."""
        return next((option[keyword] for option in self.options if keyword in option), None)


@lru_cache(maxsize=256)
def _shape_of(written: str) -> Shape:
    schema = json.loads(written)
    return Shape([schema], schema)


def _has_constants_of(document: dict[str, Any], option: Schema) -> bool:
    members = {key.lower(): value for key, value in document.items() if isinstance(key, str)}
    choices = {
        key: member.get("enum", ()) for key, member in option.get("properties", {}).items() if isinstance(member, dict)
    }
    constants = {
        key.lower(): allowed[0] for key, allowed in choices.items() if len(allowed) == 1 and isinstance(allowed[0], str)
    }
    return bool(constants) and all(members.get(key) == value for key, value in constants.items())


def _step(holder: Any, step: str | int) -> Any:
    if isinstance(holder, str):
        raise TypeError("a text has no items")
    return holder[step]


def _as_words(choice: Any) -> str:
    """Folds a choice so that `Card lost` equals `card_lost`, while `C` still differs from `C-`."""
    return re.sub(r"(?<=[^\W\d])[_-](?=[^\W\d])", " ", fold(str(choice)))


def _loosely(key: str) -> str:
    return re.sub(r"[\s_-]+|:$", "", key).casefold()


def _member(option: Schema, key: str) -> Any:
    if key in option.get("properties", ()):
        return option["properties"][key]
    matching = (member for pattern, member in option.get("patternProperties", {}).items() if regex.search(pattern, key))
    return next(matching, option.get("additionalProperties", True))


def _positions(option: Schema) -> list[Any]:
    return list(option.get("prefixItems") or (option["items"] if isinstance(option.get("items"), list) else ()))


def _item(option: Schema, index: int) -> Any:
    positions, rest = _positions(option), option.get("items", True)
    return positions[index] if index < len(positions) else True if isinstance(rest, list) else rest
