"""A user's structure is a plain document already, so its codec only spells each value as the schema wants it."""

from typing import Any

from cocogen_tasks.benchmarks.schema import validity
from cocogen_tasks.benchmarks.schema.canonical import canonical
from cocogen_tasks.core.shapes import Schema, Shape
from cocogen_tasks.formats import Codec

_LONGEST_ANSWER = 500_000  # characters


class DocumentCodec(Codec[Any, Any]):
    longest = _LONGEST_ANSWER

    def __init__(self, schema: Schema, context: str) -> None:
        self._schema, self._context, self._shape = schema, context, Shape.of(schema)

    def schema(self, given: Any) -> Schema:
        return self._schema

    def context(self, given: Any) -> str:
        return self._context

    def input_document(self, given: Any) -> Any:
        return given

    def answer_document(self, given: Any, structure: Any) -> Any:
        return structure

    def structure(self, given: Any, document: Any) -> Any:
        return canonical(document, self._shape) if isinstance(document, dict | list) else None

    def repairs(self, document: Any, structure: Any) -> bool:
        return bool(structure != document and not validity.is_allowed(document, self._shape))

    def drops(self, given: Any, document: Any, kept: Any) -> bool:
        return False
