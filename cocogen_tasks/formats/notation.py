"""A syntax in which any document can be written, given its schema."""

import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any

from cocogen_tasks.core.calls import functions_of
from cocogen_tasks.core.shapes import Shape
from cocogen_tasks.formats.reading.marks import STOP, one_line
from cocogen_tasks.formats.reading.readings import Found
from cocogen_tasks.formats.reading.spans import readable_spans


class Notation(ABC):
    """A subclass has a `name`, and writes `write` and `load`. It then gives every benchmark a format."""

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
        """The standard parser. It raises `ValueError` for a text that it refuses, and never executes one."""

    def find(self, text: str, shape: Shape) -> Iterable[Found]:
        """The documents in a text, whatever is around them. By default, the largest spans that `load` takes."""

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
        """For an answer that is a list of calls, whose functions are the example's own."""
        functions = (json.dumps(one, ensure_ascii=False) for one in functions_of(shape.root))
        return self.query("\n".join(["Functions:", *functions, f"Question: {question}"]))

    def write_input(self, document: Any) -> str:
        return self.write(document, Shape.of({}))

    def preamble(self, context: str, shape: Shape) -> str:
        """What stands above the examples, given the codec's words."""
        return context

    def own_tags(self, shape: Shape) -> Collection[str]:
        return ()


def as_given(text: str) -> str:
    """An input's text keeps its lines. Only what would end the example early is broken up."""
    lines = text.replace("\r\n", "\n").strip().split("\n")
    indents = (line[: len(line) - len(line.lstrip())] for line in lines)
    return "\n".join(indent + one_line(line) for indent, line in zip(indents, lines, strict=True)).replace(STOP, "#END")
