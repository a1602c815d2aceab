"""A benchmark's input and answer as plain documents: objects, lists, texts, numbers and null."""

import json
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable
from typing import Any, Generic

from cocogen_tasks.core import limits
from cocogen_tasks.core.shapes import Schema
from cocogen_tasks.core.structures import Input, Structure
from cocogen_tasks.core.validation import adapter
from cocogen_tasks.formats.reading.readings import Candidate, Reading


class Codec(ABC, Generic[Input, Structure]):
    """A benchmark has one, and with it a format in every notation."""

    #: What its documents can't express.
    loses: str = "Nothing."
    #: Whether Markdown inside a value is part of that value.
    keeps_markup: bool = True
    #: The most characters that an answer may have.
    longest: int = limits.ANSWER_CHARACTERS

    @abstractmethod
    def schema(self, given: Input) -> Schema:
        """The JSON Schema of the answer to this input."""

    @abstractmethod
    def input_document(self, given: Input) -> Any:
        """An object, or a plain text, which every notation shows as it is."""

    @abstractmethod
    def answer_document(self, given: Input, structure: Structure) -> Any: ...

    @abstractmethod
    def structure(self, given: Input, document: Any) -> Structure | None:
        """From whatever a model wrote, which may be cut short or break the schema. None if that holds no answer."""

    def is_complete(self, given: Input, document: Any) -> bool:
        """Whether a document that may have been cut short has all that an answer has."""
        return True

    def context(self, given: Input) -> str:
        """Words that stand above the examples in every notation."""
        return ""

    def schema_in_words(self, given: Input) -> str:
        """They follow the context, in each notation that does not show the schema itself."""
        return ""

    def parts(self, document: Any) -> frozenset[Hashable]:
        """What an answer's document states: each item of its lists, and each of its other members."""
        members = document.items() if isinstance(document, dict) else [("", document)]
        return frozenset(
            (key, json.dumps(part, sort_keys=True, default=str, ensure_ascii=False))
            for key, value in members
            for part in (value if isinstance(value, list | tuple) else [value])
            if part is not None
        )

    def drops(self, given: Input, document: Any, kept: Any) -> bool:
        """Whether the document holds values that are not in `kept`, the document of the structure that it gave."""
        return _values(document, kept) > _values(kept, kept)

    def candidate(
        self, given: Input, document: Any, span: tuple[int, int], complete: bool, flags: Iterable[str], **marks: bool
    ) -> Candidate | None:
        """It gets a further flag if the document holds values that the structure does not."""
        if (structure := self.structure(given, document)) is None:
            return None
        kept, complete = self.answer_document(given, structure), complete and self.is_complete(given, document)
        unread = ["unread_parts"] if complete and self.drops(given, document, kept) else []
        return Candidate(*span, Reading(structure, complete, flags=(*flags, *unread)), self.parts(kept), **marks)


def _values(document: Any, kept: Any) -> int:
    """Under the members that an answer has. An item that is said twice counts once."""

    def count(value: Any) -> int:
        parts = value.values() if isinstance(value, dict) else value
        return sum(map(count, parts)) if isinstance(value, dict | list | tuple) else 1

    members = [document[key] for key in kept if key in document] if isinstance(document, dict) else [document]
    distinct = [list({repr(item): item for item in one}.values()) if isinstance(one, list) else one for one in members]
    return count(distinct)


class TypeCodec(Codec[Input, Structure]):
    """For any types that pydantic can validate, such as dataclasses. An answer that breaks them is unreadable."""

    def __init__(self, input_type: type, structure_type: type) -> None:
        self._input, self._structure = adapter(input_type), adapter(structure_type)
        self._schema: Schema = self._structure.json_schema()

    def schema(self, given: Input) -> Schema:
        return self._schema

    def input_document(self, given: Input) -> Any:
        return self._input.dump_python(given, mode="json", by_alias=True)

    def answer_document(self, given: Input, structure: Structure) -> Any:
        return self._structure.dump_python(structure, mode="json", by_alias=True)

    def structure(self, given: Input, document: Any) -> Structure | None:
        try:
            structure: Structure = self._structure.validate_python(document)
        except ValueError:
            return None
        return structure
