"""The arguments of one forced function call, which are JSON. A shot is an earlier call.

user: Input: {"sentence": "Cows eat grass."}
assistant: answer({"facts": [["cows", "eat", "grass"]]})
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from cocogen_tasks.core.shapes import Schema, Shape
from cocogen_tasks.core.strictness import WRAPPER, Dialect, for_servers, is_wrapped
from cocogen_tasks.formats.base import Message
from cocogen_tasks.formats.notations.json import Json, as_json
from cocogen_tasks.formats.reading.readings import Found

FUNCTION = "answer"
AFTER_RESULT: Message = {"role": "assistant", "content": "Ready for the next input."}


class Tool(Json):
    name = "tool"
    is_call = True

    def query(self, document: Any) -> str:
        return super().query(document).removesuffix(f"\n{self.output_label}")

    def write(self, document: Any, shape: Shape) -> str:
        return as_json({WRAPPER: document} if is_wrapped(shape) else document)

    def load(self, text: str, shape: Shape) -> Any:
        return _unwrapped(super().load(text, shape), shape)

    def find(self, text: str, shape: Shape) -> Iterable[Found]:
        return (replace(one, value=_unwrapped(one.value, shape)) for one in super().find(text, shape))


def _unwrapped(value: Any, shape: Shape) -> Any:
    is_wrapper = isinstance(value, dict) and WRAPPER in value and (len(value) == 1 or "object" not in shape.types)
    return value[WRAPPER] if is_wrapper and is_wrapped(shape) else value


def call_settings(schema: Schema, dialect: Dialect) -> dict[str, Any]:
    """What a request needs to force one call, in OpenAI's layout."""
    function = {"name": FUNCTION, "description": "Gives the answer.", "parameters": for_servers(schema, dialect)}
    return {
        "tools": [{"type": "function", "function": function | ({"strict": True} if dialect.keywords else {})}],
        "tool_choice": {"type": "function", "function": {"name": FUNCTION}},
        "parallel_tool_calls": False,
    }


def call_messages(arguments: str, number: int) -> list[Message]:
    """Servers refuse a call that has no result. Mistral's also want an id of nine signs, and a reply to the result."""
    name = f"call{number:05}"
    call = {"id": name, "type": "function", "function": {"name": FUNCTION, "arguments": arguments}}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": name, "content": "Recorded."},
        dict(AFTER_RESULT),
    ]


NOTATION = Tool()
