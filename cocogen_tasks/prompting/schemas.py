"""What a request needs to hold an answer to its schema, or to ask for it as a function call, in OpenAI's layout."""

from collections.abc import Callable
from typing import Any

from cocogen_tasks.core.shapes import Schema
from cocogen_tasks.core.strictness import for_servers
from cocogen_tasks.formats import Format
from cocogen_tasks.formats.notations.tool import call_settings
from cocogen_tasks.prompting.backend import Settings


def response_format(schema: Schema) -> Settings:
    sent, is_strict = for_servers(schema)
    return {
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "answer", "strict": is_strict, "schema": sent},
        }
    }


def schema_settings(
    form: Format[Any, Any],
    given: Any,
    constrained: bool,
    constrain: Callable[[Schema], Settings] | None = response_format,
) -> Settings:
    if not (form.is_call or constrained) or (schema := form.schema(given)) is None:
        return {}
    if form.is_call:
        return call_settings(schema, constrained)
    return constrain(schema) if constrain else {}
