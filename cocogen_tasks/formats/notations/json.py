"""JSON.

Input: {"sentence": "Cows eat grass."}
Output:
{"facts": [["cows", "eat", "grass"]]}
"""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NoReturn

from cocogen_tasks.core.shapes import Shape
from cocogen_tasks.formats.codec import Notation
from cocogen_tasks.formats.reading.documents import Spelled
from cocogen_tasks.formats.reading.literals import literals
from cocogen_tasks.formats.reading.marks import escape_marks
from cocogen_tasks.formats.reading.readings import Found

BRACKET = re.compile(r"(?P<value>[{\[])")
#: A document that was written as JSON twice.
_ENCODED = re.compile(r'\s*("[{\[].*[}\]]")\s*', re.DOTALL)


class Json(Notation):
    name = "json"
    is_json = True

    def query(self, document: Any) -> str:
        return super().query(document) if isinstance(document, str) else f"Input: {as_json(document)}\nOutput:"

    def write(self, document: Any, shape: Shape) -> str:
        return as_json(document)

    def load(self, text: str, shape: Shape) -> Any:
        value = json.loads(text, parse_float=Spelled, parse_constant=_refuse, object_pairs_hook=_members)
        # Half of a surrogate pair is JSON, but no file could hold it.
        return (
            json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
            if "\\ud" in text.lower()
            else value
        )

    def find(self, text: str, shape: Shape) -> Iterable[Found]:
        if encoded := _ENCODED.fullmatch(text):
            with suppress(ValueError):
                return [Found(*encoded.span(1), json.loads(encoded[1]))]
        return literals(text, BRACKET)


def as_json(value: Any) -> str:
    return escape_marks(json.dumps(value, ensure_ascii=False), as_json=True)


def _members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs) and any(members[key] != value for key, value in pairs):
        raise ValueError("a key is given twice")
    return members


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


NOTATION = Json()
