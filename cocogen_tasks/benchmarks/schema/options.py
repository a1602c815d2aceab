"""The options of `cocogen_schema`. Every command reads this file, so it imports nothing heavy."""

from typing import Any

from cocogen_tasks.core.options import Name, Option


def is_inline(schema: Any) -> bool:
    return isinstance(schema, dict) or (isinstance(schema, str) and schema.lstrip().startswith("{"))


def _names(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


OPTIONS = (
    Option(
        "schema",
        Any,
        None,
        "examples",
        "Your own structure: a Pydantic model or dataclass as FILE.py:Name, or a JSON Schema file.",
        task="cocogen_schema",
        is_inert=is_inline,
    ),
    Option("input_field", Name | None, None, "examples", "With --schema: the input's fields, with commas.", _names),
    Option("answer_field", Name | None, None, "examples", "With --schema: the field of the right answer.", _names),
)
