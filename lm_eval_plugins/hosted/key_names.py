"""Stand-ins for the names of a function's parameters that Anthropic refuses, such as `año` or `first name`."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import Any

_ALLOWED = re.compile(r"[a-zA-Z0-9_.-]{1,64}")
_LONGEST_STEM = 60  # which leaves room for a number
#: In a schema, these hold values of the answer and not further schemas.
_VALUES = ("default", "const", "enum", "examples")


class KeyNames:
    """Renames them in a request, and back in its answer. It is false if these tools need none."""

    def __init__(self, tools: list[dict[str, Any]]) -> None:
        names = list(dict.fromkeys(name for tool in tools for name in _names_in(tool["function"]["parameters"])))
        taken = {*names, "name", "arguments"}
        self._stand_ins: dict[str, str] = {}
        for name in (name for name in names if not _ALLOWED.fullmatch(name)):
            letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
            stem = re.sub(r"[^a-zA-Z0-9_.-]+", "_", letters).strip("_")[:_LONGEST_STEM] or "field"
            numbered = (f"{stem}_{number}" if number > 1 else stem for number in range(1, len(taken) + 2))
            self._stand_ins[name] = next(stand_in for stand_in in numbered if stand_in not in taken)
            taken.add(self._stand_ins[name])

    def __bool__(self) -> bool:
        return bool(self._stand_ins)

    def in_tools(self, tools: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [self._in_schema(tool) for tool in tools]

    def _in_schema(self, part: Any) -> Any:
        if isinstance(part, list):
            return [self._in_schema(item) for item in part]
        if not isinstance(part, dict):
            return part
        renamed: dict[str, Any] = {}
        for keyword, value in part.items():
            if keyword == "properties":
                renamed[keyword] = {
                    self._stand_ins.get(name, name): self._member(name, member) for name, member in value.items()
                }
            elif keyword == "required" and isinstance(value, list):
                renamed[keyword] = [self._stand_ins.get(name, name) for name in value]
            else:
                renamed[keyword] = _renamed(value, self._stand_ins) if keyword in _VALUES else self._in_schema(value)
        return renamed

    def _member(self, name: str, schema: Any) -> Any:
        """Starts a renamed member's description with its real name, so that the model still reads that name."""
        schema = self._in_schema(schema)
        if name not in self._stand_ins or not isinstance(schema, dict):
            return schema
        return schema | {"description": ": ".join(filter(None, (name, schema.get("description"))))}

    def in_messages(self, messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Renames them in the earlier calls, which are the shots."""

        def renamed(call: dict[str, Any]) -> dict[str, Any]:
            function = call["function"]
            return call | {"function": function | {"arguments": _in_json(function["arguments"], self._stand_ins)}}

        return [
            message | {"tool_calls": list(map(renamed, message["tool_calls"]))}
            if message.get("tool_calls")
            else message
            for message in messages
        ]

    def restored(self, answer: str) -> str:
        """Gives the answer, which has a call on each line, with the real names."""
        real = {stand_in: name for name, stand_in in self._stand_ins.items()}
        return "\n".join(_in_json(line, real) for line in answer.split("\n")) if real else answer


def _names_in(schema: Any) -> Iterator[str]:
    for keyword, value in schema.items() if isinstance(schema, dict) else enumerate(schema):
        if keyword == "properties":
            yield from value
            yield from _names_in(list(value.values()))
        elif keyword not in _VALUES and isinstance(value, dict | list):
            yield from _names_in(value)


def _in_json(text: str, names: Mapping[str, str]) -> str:
    try:
        return json.dumps(_renamed(json.loads(text), names), ensure_ascii=False)
    except (ValueError, RecursionError):
        return text


def _renamed(value: Any, names: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {names.get(key, key): _renamed(member, names) for key, member in value.items()}
    return [_renamed(item, names) for item in value] if isinstance(value, list) else value
