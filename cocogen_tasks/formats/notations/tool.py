"""The arguments of one forced function call, which are JSON. A shot is an earlier call.

user: Input: {"sentence": "Cows eat grass."}
assistant: answer({"facts": [["cows", "eat", "grass"]]})
"""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from cocogen_tasks.core.calls import are_calls, as_tool_name, function_called, functions_of
from cocogen_tasks.core.shapes import Schema, Shape
from cocogen_tasks.core.strictness import WRAPPER, Dialect, for_servers, is_wrapped
from cocogen_tasks.formats.base import Message
from cocogen_tasks.formats.notations.json import Json, as_json
from cocogen_tasks.formats.reading.readings import Found

FUNCTION = "answer"
#: With one function this is the same as to name it, which llama.cpp would ignore.
TOOL_CHOICE = "required"
AFTER_RESULT: Message = {"role": "assistant", "content": "Ready for the next input."}


class Tool(Json):
    name = "tool"
    is_call = True

    def query(self, document: Any) -> str:
        return super().query(document).removesuffix(f"\n{self.output_label}")

    def query_with_functions(self, question: str, shape: Shape) -> str:
        return question.strip()  # they are its tools

    def write(self, document: Any, shape: Shape) -> str:
        return as_json({WRAPPER: document} if is_wrapped(shape) and not are_calls(shape.root) else document)

    def load(self, text: str, shape: Shape) -> Any:
        value = super().load(text, shape)
        if are_calls(shape.root) and isinstance(value, list):
            return [_with_own_name(call, shape.root) for call in value]
        return _unwrapped(value, shape)

    def find(self, text: str, shape: Shape) -> Iterable[Found]:
        return (replace(found, value=_unwrapped(found.value, shape)) for found in super().find(text, shape))


def _with_own_name(call: Any, schema: Schema) -> Any:
    function = function_called(call.get("name"), schema) if isinstance(call, dict) else None
    return call | {"name": function["name"]} if function else call


def _unwrapped(value: Any, shape: Shape) -> Any:
    is_wrapper = isinstance(value, dict) and WRAPPER in value and (len(value) == 1 or "object" not in shape.types)
    return value[WRAPPER] if is_wrapper and is_wrapped(shape) else value


def call_settings(schema: Schema, dialect: Dialect) -> dict[str, Any]:
    """Builds a request's `tools` in OpenAI's layout. It forces one call, unless the example has its own functions."""

    def tool(name: str, description: str, parameters: Schema) -> dict[str, Any]:
        function = {
            "name": as_tool_name(name),
            "description": description,
            "parameters": for_servers(parameters, dialect),
        }
        return {"type": "function", "function": function | ({"strict": True} if dialect.keywords else {})}

    if are_calls(schema):
        return {"tools": [tool(**function) for function in functions_of(schema)]}
    return {
        "tools": [tool(FUNCTION, "Gives the answer.", schema)],
        "tool_choice": TOOL_CHOICE,
        "parallel_tool_calls": False,
    }


def call_messages(written: str, number: int) -> list[Message]:
    """Writes a shot's answer as chat messages: the calls, a result for each, and a reply to the results.

    Servers refuse a call that has no result. Mistral's also want an id of nine characters, and the reply.
    """
    own_calls = json.loads(written) if written.startswith("[") else None
    functions = [
        {"name": as_tool_name(call["name"]), "arguments": as_json(call["arguments"])} for call in own_calls or ()
    ]
    calls = [
        {"id": f"call{1000 * at + number:05}", "type": "function", "function": function}
        for at, function in enumerate([{"name": FUNCTION, "arguments": written}] if own_calls is None else functions)
    ]
    results = [{"role": "tool", "tool_call_id": call["id"], "content": "Recorded."} for call in calls]
    calling = [{"role": "assistant", "content": None, "tool_calls": calls}] if calls else []
    return [*calling, *results, dict(AFTER_RESULT)]


NOTATION = Tool()
