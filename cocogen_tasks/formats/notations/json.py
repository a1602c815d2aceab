"""JSON.

Input: {"sentence": "Cows eat grass."}
Output:
{"facts": [["cows", "eat", "grass"]]}
"""

import json
import re
from collections.abc import Iterable
from typing import Any, NoReturn

from cocogen_tasks.core.shapes import Shape
from cocogen_tasks.formats.notation import Notation
from cocogen_tasks.formats.reading.literals import literals
from cocogen_tasks.formats.reading.marks import escape_marks
from cocogen_tasks.formats.reading.readings import Found

BRACKET = re.compile(r"(?P<value>[{\[])")


class Json(Notation):
    name = "json"
    is_json = True

    def query(self, document: Any) -> str:
        return super().query(document) if isinstance(document, str) else f"Input: {as_json(document)}\nOutput:"

    def write(self, document: Any, shape: Shape) -> str:
        return as_json(document)

    def load(self, text: str, shape: Shape) -> Any:
        return json.loads(text, parse_constant=_refuse)

    def find(self, text: str, shape: Shape) -> Iterable[Found]:
        return literals(text, BRACKET)


def as_json(value: Any) -> str:
    return escape_marks(json.dumps(value, ensure_ascii=False), as_json=True)


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


NOTATION = Json()
