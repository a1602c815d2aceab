"""What the JSON formats share: the input is one document, and the answer another."""

import json
from abc import abstractmethod
from typing import Any, ClassVar

from cocogen_tasks.answers.marks import STOP, escape_marks
from cocogen_tasks.core.structures import Input, Structure
from cocogen_tasks.formats.base import Format, Reading
from cocogen_tasks.formats.documents import documents, member

Schema = dict[str, Any]
TEXT: Schema = {"type": "string"}
NUMBER: Schema = {"type": "integer"}


def object_of(**members: Schema) -> Schema:
    """Closed, with every member required, as OpenAI's strict mode demands."""
    return {"type": "object", "properties": members, "required": list(members), "additionalProperties": False}


def list_of(item: Schema, length: int | None = None) -> Schema:
    lengths = {"minItems": length, "maxItems": length} if length else {"minItems": 1}
    return {"type": "array", "items": item, **lengths}


class JsonFormat(Format[Input, Structure]):
    name = "json"
    opening = r"Input ?:"
    subject = r"Input ?:(.*)"
    stops = (STOP, "\nInput:")
    #: The answer's main member. A bare list is taken for it.
    key: ClassVar[str]

    @abstractmethod
    def input_document(self, given: Input) -> dict[str, Any]: ...

    @abstractmethod
    def answer_document(self, given: Input, structure: Structure) -> dict[str, Any]: ...

    @abstractmethod
    def structure(self, given: Input, document: dict[Any, Any]) -> Structure | None:
        """From whatever a model wrote, which may be cut short or of any shape. None if that holds no answer."""

    def query(self, given: Input) -> str:
        return f"Input: {_written(self.input_document(given))}\nOutput:"

    def target(self, given: Input, structure: Structure) -> str:
        return f"\n{_written(self.answer_document(given, structure))}\n"

    def parse(self, given: Input, answer: str) -> Reading[Structure]:
        is_closed = False
        for document, is_closed in documents(answer):
            if isinstance(wrapped := member(document, "output", "answer", "result"), dict | list):
                document = wrapped
            found = self.structure(given, document if isinstance(document, dict) else {self.key: document})
            if found is not None:
                return Reading(found, is_closed)
        return Reading(None, is_closed)


def _written(document: dict[str, Any]) -> str:
    return escape_marks(json.dumps(document, ensure_ascii=False), as_json=True)
