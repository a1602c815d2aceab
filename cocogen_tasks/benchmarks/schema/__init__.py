"""A benchmark that is made from a user's schema and a file of examples."""

import json
from typing import Any

from cocogen_tasks.core.options import Name, Option

#: Ours, at the top of a schema that a run has stored: by each comparer's name, the checksum of its code.
COMPARERS_KEY = "x-cocogen-comparers"


def is_inline(schema: Any) -> bool:
    return isinstance(schema, dict) or (isinstance(schema, str) and schema.lstrip().startswith("{"))


def comparers_in(schema: Any) -> list[str]:
    """Lists the functions that a schema names with the rule `same`."""
    if not isinstance(schema, dict | list):
        return []
    rule = schema.get("x-cocogen") if isinstance(schema, dict) else None
    named = [rule["same"]] if isinstance(rule, dict) and isinstance(rule.get("same"), str) else []
    parts = schema.values() if isinstance(schema, dict) else schema
    return list(dict.fromkeys([*named, *(name for part in parts for name in comparers_in(part))]))


def loads_no_code(given: Any) -> bool:
    """Says whether a schema is written out, and either names no comparer or is one that a run has stored."""
    if not is_inline(given):
        return False
    try:
        schema = json.loads(given) if isinstance(given, str) else given
    except ValueError:
        return True  # it is refused when it is read
    return not comparers_in(schema) or COMPARERS_KEY in schema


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
        is_inert=loads_no_code,
    ),
    Option("input_field", Name | None, None, "examples", "With --schema: the input's fields, with commas.", _names),
    Option("answer_field", Name | None, None, "examples", "With --schema: the field of the right answer.", _names),
)
