"""The two halves of most formats: a `Codec` makes plain data of a structure, and a `Notation` writes that data."""

import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterable
from contextlib import suppress
from typing import Any, Generic

from cocogen_tasks.core import limits
from cocogen_tasks.core.calls import functions_of
from cocogen_tasks.core.errors import adapter
from cocogen_tasks.core.shapes import Schema, Shape
from cocogen_tasks.core.structures import Input, Structure
from cocogen_tasks.formats.reading.marks import STOP, one_line
from cocogen_tasks.formats.reading.readings import CandidateSpan, Found, Reading
from cocogen_tasks.formats.reading.spans import readable_spans


class Codec(ABC, Generic[Input, Structure]):
    """Converts a benchmark's inputs and answers to and from JSON documents.

    A benchmark with a codec gets a format in every notation, such as JSON and YAML.
    """

    #: What its documents can't express.
    loses: str = "Nothing."
    #: Whether Markdown inside a value is part of that value.
    keeps_markup: bool = True
    #: The most characters that an answer may have.
    longest: int = limits.ANSWER_CHARACTERS

    @abstractmethod
    def schema(self, given: Input) -> Schema:
        """Gives the JSON Schema of the answer to this input."""

    @abstractmethod
    def input_document(self, given: Input) -> Any:
        """Converts an input to an object, or to a plain text that every notation shows as it is."""

    @abstractmethod
    def answer_document(self, given: Input, structure: Structure) -> Any: ...

    @abstractmethod
    def structure(self, given: Input, document: Any) -> Structure | None:
        """Builds the structure from a model's document, or gives None if the document holds no answer.

        The document may be cut short or break the schema.
        """

    def is_complete(self, given: Input, document: Any) -> bool:
        """Tells whether a document that may have been cut short has every part of an answer."""
        return True

    def context(self, given: Input) -> str:
        """Words that stand above the examples in every notation."""
        return ""

    def schema_in_words(self, given: Input) -> str:
        """Describes the answer's fields, for the notations that do not show the schema itself."""
        return ""

    def parts(self, document: Any) -> frozenset[Hashable]:
        """Splits a document into its statements: each item of its lists, and each of its other members."""
        members = document.items() if isinstance(document, dict) else [("", document)]
        return frozenset(
            (key, json.dumps(part, sort_keys=True, default=str, ensure_ascii=False))
            for key, value in members
            for part in (value if isinstance(value, list | tuple) else [value])
            if part is not None
        )

    def drops(self, given: Input, document: Any, kept: Any) -> bool:
        """Tells whether building the structure lost values. `kept` is the document of the structure that was built."""
        return _values(document, kept) > _values(kept, kept)

    def repairs(self, document: Any, structure: Structure) -> bool:
        """Tells whether the document broke the schema and had to be changed to make the structure."""
        return False

    def candidate(
        self, given: Input, document: Any, span: tuple[int, int], complete: bool, flags: Iterable[str], **marks: Any
    ) -> CandidateSpan | None:
        """Turns a document into a candidate answer, with flags for values that were dropped or repaired."""
        if (structure := self.structure(given, document)) is None:
            return None
        kept, complete = self.answer_document(given, structure), complete and self.is_complete(given, document)
        unread = ["unread_parts"] if complete and self.drops(given, document, kept) else []
        repaired = ["repaired"] if self.repairs(document, structure) else []
        reading = Reading(structure, complete, flags=(*flags, *unread, *repaired))
        return CandidateSpan(*span, reading, self.parts(kept), **marks)


def _values(document: Any, kept: Any) -> int:
    """Counts a document's values under the members that an answer has. A repeated item counts once."""

    def count(value: Any) -> int:
        parts = value.values() if isinstance(value, dict) else value
        return sum(map(count, parts)) if isinstance(value, dict | list | tuple) else 1

    members = [document[key] for key in kept if key in document] if isinstance(document, dict) else [document]
    distinct = [
        list({repr(item): item for item in member}.values()) if isinstance(member, list) else member
        for member in members
    ]
    return count(distinct)


class TypeCodec(Codec[Input, Structure]):
    """A codec for types that pydantic can validate, such as dataclasses. An invalid answer is unreadable."""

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


class Notation(ABC):
    """A way to write any JSON document as text, such as YAML or Python.

    A subclass sets `name` and defines `write` and `load`. Every benchmark then gets a format in that notation.
    """

    name: str
    #: What starts an example, and what starts its answer.
    input_label: str = "Input:"
    output_label: str = "Output:"
    #: How many times a benchmark's budget of tokens its answers need.
    budget_factor: int = 1
    #: Whether a back end can hold an answer to its JSON Schema.
    is_json: bool = False
    is_call: bool = False
    #: Whether its preamble says all that the schema does.
    shows_schema: bool = False

    @abstractmethod
    def write(self, document: Any, shape: Shape) -> str: ...

    @abstractmethod
    def load(self, text: str, shape: Shape) -> Any:
        """Parses a whole text as the notation's standard parser does, or raises `ValueError`.

        It never executes text.
        """

    def find(self, text: str, shape: Shape) -> Iterable[Found]:
        """Finds the documents in a text that may hold prose too. By default they are the largest spans that load."""

        def read(span: str) -> Any:
            with suppress(ValueError):
                value = self.load(span, shape)
                is_named = isinstance(value, dict) and (shape.is_map or any(map(shape.key_for, map(str, value))))
                return value if is_named or (isinstance(value, list) and value) else None
            return None

        return [Found(*found) for found in readable_spans(text, read, lambda value: self.write(value, shape))]

    def query(self, document: Any) -> str:
        written = as_given(document) if isinstance(document, str) else self.write_input(document)
        return f"{self.input_label}\n{written}\n{self.output_label}"

    def query_with_functions(self, question: str, shape: Shape) -> str:
        """Writes the query of an example that brings its own functions and is answered by calls to them."""
        functions = (json.dumps(function, ensure_ascii=False) for function in functions_of(shape.root))
        return self.query("\n".join(["Functions:", *functions, f"Question: {question}"]))

    def write_input(self, document: Any) -> str:
        return self.write(document, Shape.of({}))

    def preamble(self, context: str, shape: Shape) -> str:
        """Writes what stands above the examples, given the codec's description of the task."""
        return context

    def own_tags(self, shape: Shape) -> Collection[str]:
        return ()


def as_given(text: str) -> str:
    """Prepares an input's text for a prompt. Its lines are kept, and anything that looks like a stop is broken up."""
    lines = text.replace("\r\n", "\n").strip().split("\n")
    indents = (line[: len(line) - len(line.lstrip())] for line in lines)
    return "\n".join(indent + one_line(line) for indent, line in zip(indents, lines, strict=True)).replace(STOP, "#END")
