"""The arguments of one forced function call, which are JSON. A shot is an earlier call.

user: Input: {"sentence": "Cows eat grass."}
assistant: answer({"facts": [["cows", "eat", "grass"]]})
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from cocogen_tasks.core.shapes import Schema, Shape, object_of
from cocogen_tasks.core.strictness import for_servers
from cocogen_tasks.formats.base import Message
from cocogen_tasks.formats.notations.json import Json, as_json
from cocogen_tasks.formats.reading.readings import Found

FUNCTION = "answer"
#: Arguments are an object, so a list is passed under this name.
_ITEMS = "items"


class Tool(Json):
    name = "tool"
    is_call = True

    def query(self, document: Any) -> str:
        return super().query(document).removesuffix(f"\n{self.output_label}")

    def write(self, document: Any, shape: Shape) -> str:
        return as_json(document if shape.types == {"object"} else {_ITEMS: document})

    def load(self, text: str, shape: Shape) -> Any:
        return _unwrapped(super().load(text, shape), shape)

    def find(self, text: str, shape: Shape) -> Iterable[Found]:
        return (replace(one, value=_unwrapped(one.value, shape)) for one in super().find(text, shape))


def _unwrapped(value: Any, shape: Shape) -> Any:
    return value[_ITEMS] if shape.types != {"object"} and isinstance(value, dict) and _ITEMS in value else value


def call_settings(schema: Schema, constrained: bool) -> dict[str, Any]:
    """What a request needs to force the call, in OpenAI's layout."""
    if Shape.of(schema).types != {"object"}:
        shared = {key: value for key, value in schema.items() if key in ("$defs", "definitions")}
        schema = object_of(**{_ITEMS: {key: value for key, value in schema.items() if key not in shared}}) | shared
    sent, is_strict = for_servers(schema, constrained)
    function = {"name": FUNCTION, "description": "Gives the answer.", "parameters": sent}
    return {
        "tools": [{"type": "function", "function": function | ({"strict": True} if is_strict else {})}],
        "tool_choice": {"type": "function", "function": {"name": FUNCTION}},
    }


def call_messages(arguments: str, number: int) -> list[Message]:
    """Servers refuse a call that has no result. Mistral's also demand an id of nine letters or digits."""
    name = f"call{number:05}"
    call = {"id": name, "type": "function", "function": {"name": FUNCTION, "arguments": arguments}}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": name, "content": "Recorded."},
    ]


NOTATION = Tool()
