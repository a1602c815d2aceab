"""The format that a codec and a notation make."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from cocogen_tasks.core.shapes import Schema, Shape
from cocogen_tasks.core.structures import Input, Structure
from cocogen_tasks.formats.base import SearchingFormat
from cocogen_tasks.formats.codec import Codec
from cocogen_tasks.formats.notation import Notation
from cocogen_tasks.formats.reading.documents import Unclosed, answers_in, typed
from cocogen_tasks.formats.reading.marks import STOP
from cocogen_tasks.formats.reading.readings import Candidate, Found, OverLimit

_WORDS = re.compile(r"\w|```")


class DocumentFormat(SearchingFormat[Input, Structure]):
    def __init__(self, codec: Codec[Input, Structure], notation: Notation) -> None:
        self.codec, self.notation = codec, notation
        self.name, self.budget_factor, self.is_call = notation.name, notation.budget_factor, notation.is_call
        self.loses, self.keeps_markup, self.longest = codec.loses, codec.keeps_markup, codec.longest
        self._last: tuple[Schema | None, Shape] = None, Shape.of({})
        self.stops = (STOP, f"\n{notation.input_label}")
        self.opening, output = (
            re.escape(label).replace(":", " ?:") for label in (notation.input_label, notation.output_label)
        )
        # The input is all up to the label of its answer, or without one the first line.
        self.subject = rf"{self.opening}\s*(.*(?:\n(?!\W*{self.opening}).*){{0,2000}}?(?=\n\W*{output})|.*)"

    def shape(self, given: Input) -> Shape:
        """Inputs that follow one another mostly share their schema."""
        schema, last = self.codec.schema(given), self._last
        if schema is not last[0]:
            last = self._last = schema, Shape.of(schema)
        return last[1]

    def query(self, given: Input) -> str:
        return self.notation.query(_as_lists(self.codec.input_document(given)))

    def target(self, given: Input, structure: Structure) -> str:
        document = _as_lists(self.codec.answer_document(given, structure))
        return f"\n{self.notation.write(document, self.shape(given))}\n"

    def preamble(self, given: Input) -> str:
        words = self.codec.context(given), "" if self.notation.shows_schema else self.codec.schema_in_words(given)
        return self.notation.preamble("\n".join(filter(None, words)), self.shape(given))

    def schema(self, given: Input) -> Schema | None:
        return self.codec.schema(given) if self.notation.is_json else None

    def own_tags(self, given: Input) -> Collection[str]:
        return self.notation.own_tags(self.shape(given))

    def search(self, given: Input, text: str) -> Iterator[Candidate]:
        shape = self.shape(given)
        try:
            found = list(self.notation.find(text, shape))
            for one, following in zip(found, [*found[1:], None], strict=False):
                # What follows with not a word between is the rest of a document that was closed too early.
                is_split = following and not _WORDS.search(text, one.end, following.start)
                has_gaps = one.has_gaps or bool(following and is_split and not any(answers_in(following.value, shape)))
                yield from self._candidates(given, one, shape, has_gaps)
        except RecursionError:
            raise OverLimit from None

    def _candidates(self, given: Input, found: Found, shape: Shape, has_gaps: bool) -> Iterator[Candidate]:
        for value, is_named in answers_in(found.value, shape):
            document = typed(value, shape)
            complete = found.is_closed or (
                value is not found.value and isinstance(found.value, Unclosed) and _is_whole(value)
            )
            is_headed = is_named and not found.is_loose and _has_most_members(document, shape)
            span = found.start, found.end
            if one := self.codec.candidate(
                given, document, span, complete, has_gaps, is_headed=is_headed, is_loose=found.is_loose
            ):
                yield one

    def accepts(self, given: Input, text: str) -> bool:
        with suppress(ValueError, RecursionError):
            self.notation.load(text, self.shape(given))
            return True
        return False

    def allows(self, given: Input, text: str, structure: Structure) -> bool:
        shape = self.shape(given)
        with suppress(ValueError, RecursionError):
            value = self.notation.load(text, shape)
            is_same = self.codec.structure(given, typed(value, shape)) == structure
            return is_same and bool(validator(shape).is_valid(typed(value, shape, strictly=True)))
        return False


@lru_cache(maxsize=256)
def validator(shape: Shape) -> Any:
    from jsonschema import validators

    return validators.validator_for(shape.root)(shape.root)


def _is_whole(value: Any) -> bool:
    """For an answer inside a wrapper that was never closed."""
    return (
        isinstance(value, dict)
        and not isinstance(value, Unclosed)
        and not any(isinstance(one, Unclosed) for one in value.values())
    )


def _has_most_members(document: Any, shape: Shape) -> bool:
    if not isinstance(document, dict) or not shape.keys:
        return False  # a list or a map has no opening to be known by
    return shape.has_required(document) and 2 * sum(key in document for key in shape.keys) >= len(shape.keys)


def _as_lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_lists(member) for key, member in value.items()}
    return [_as_lists(item) for item in value] if isinstance(value, list | tuple) else value
