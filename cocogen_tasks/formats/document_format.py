"""The format that a codec and a notation make."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from cocogen_tasks.core import limits
from cocogen_tasks.core.calls import are_calls
from cocogen_tasks.core.conformance import depth_of, validator
from cocogen_tasks.core.shapes import Schema, Shape
from cocogen_tasks.core.structures import Input, Structure
from cocogen_tasks.formats.base import SearchingFormat
from cocogen_tasks.formats.codec import Codec, Notation
from cocogen_tasks.formats.functions import with_quoted_calls
from cocogen_tasks.formats.reading.documents import Bare, Typing, Unclosed, as_written
from cocogen_tasks.formats.reading.envelopes import Inside, answers_in, sole_list
from cocogen_tasks.formats.reading.finding import without_fence
from cocogen_tasks.formats.reading.labels import label_in
from cocogen_tasks.formats.reading.lists import ListBlock, across_prose, side_by_side, without_strays
from cocogen_tasks.formats.reading.marks import KNOWN, STOP
from cocogen_tasks.formats.reading.readings import CandidateSpan, Found, OverLimit, Reading
from cocogen_tasks.formats.reading.texts import has_plain_markup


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
        """Gives the shape of an input's answer. The last one is remembered, since most inputs share a schema."""
        schema, last = self.codec.schema(given), self._last
        if schema is not last[0]:
            last = self._last = schema, Shape.of(schema)
        return last[1]

    def query(self, given: Input) -> str:
        document, shape = _as_lists(self.codec.input_document(given)), self.shape(given)
        if are_calls(shape.root):
            return self.notation.query_with_functions(document, shape)
        return self.notation.query(document)

    def target(self, given: Input, structure: Structure) -> str:
        document = _as_lists(self.codec.answer_document(given, structure))
        return f"\n{self.notation.write(document, self.shape(given))}\n"

    def preamble(self, given: Input) -> str:
        if are_calls(self.codec.schema(given)):
            return ""
        words = self.codec.context(given), "" if self.notation.shows_schema else self.codec.schema_in_words(given)
        return self.notation.preamble("\n".join(filter(None, words)), self.shape(given))

    def schema(self, given: Input) -> Schema | None:
        return self.codec.schema(given) if self.notation.is_json else None

    def own_tags(self, given: Input) -> Collection[str]:
        return self.notation.own_tags(self.shape(given))

    def standard(self, given: Input, text: str) -> Reading[Structure] | None:
        shape, typing = self.shape(given), Typing()
        try:
            value = self.notation.load(text, shape)
            if depth_of(value) > limits.NESTING or _holds_prose(value, shape, text):
                return None
            # A schema that requires nothing allows a call's envelope too.
            if [answer.value for answer in answers_in(value, shape)] != [value]:
                return None
            document = typing.typed(value, shape)
            structure = (
                None
                if typing.flags or not validator(shape).is_valid(document)
                else self.codec.structure(given, document)
            )
        except (ValueError, RecursionError):
            return None
        if structure is None or not self.codec.is_complete(given, document) or self.codec.repairs(document, structure):
            return None
        if self.codec.drops(given, document, self.codec.answer_document(given, structure)):
            return None
        if not self.keeps_markup and has_plain_markup(text):
            return None
        return Reading(structure, True, well_formed=True, as_written=document)

    def is_well_formed(self, given: Input, text: str, structure: Structure) -> bool:
        return False

    def search(self, given: Input, text: str) -> Iterator[CandidateSpan]:
        shape, query = self.shape(given), self.query(given)
        blocks = without_strays(text, self._blocks(text, shape))
        # An echoed schema has the right names, and none of its values has a place under them.
        has_fit = any(answer.fit for block in blocks for answer in block.answers)
        for block in across_prose(text, list(side_by_side(text, blocks, shape, self.is_call)), shape, query):
            for answer in (
                its_answer for its_answer in block.answers if its_answer.fit or not (has_fit and its_answer.value)
            ):
                if candidate := self._candidate(given, block, answer, Typing(query, set(block.flags))):
                    yield candidate

    def _blocks(self, text: str, shape: Shape) -> list[ListBlock]:
        found = self._found(text, shape)
        if not found and not are_calls(shape.root) and (whole := sole_list(shape)[1]) and whole.item().keys:
            found = self._found(text, whole.item())  # items without their list
        if not found and (label := label_in(without_fence(text), shape)):
            found = [(Found(0, len(text), label), False)]
        values = [
            with_quoted_calls(document.value, shape) if are_calls(shape.root) else document.value
            for document, _ in found
        ]
        return [ListBlock(*block, answers_in(value, shape)) for block, value in zip(found, values, strict=True)]

    def _found(self, text: str, shape: Shape) -> list[tuple[Found, bool]]:
        """Finds the documents in a text, each with whether the standard parser accepts it."""
        with suppress(ValueError):
            whole = self.notation.load(without_fence(text), shape)
            is_envelope = any(answer.value is not whole and not answer.is_part for answer in answers_in(whole, shape))
            if (
                (is_envelope or are_calls(shape.root))
                and not KNOWN.match(text.lstrip())
                and not _holds_prose(whole, shape, text)
            ):
                return [(Found(0, len(text), whole), True)]
        found = list(islice(self.notation.find(text, shape), limits.CANDIDATES + 1))
        if len(found) > limits.CANDIDATES:
            raise OverLimit
        results = []
        for document in found:
            try:
                value = self.notation.load(text[document.start : document.end], shape)
            except ValueError:
                results.append((document, False))
                continue
            is_alike = document.is_closed and type(value) is type(document.value)
            results.append((replace(document, value=value, has_gaps=False) if is_alike else document, True))
        return results

    def _candidate(self, given: Input, block: ListBlock, answer: Inside, typing: Typing) -> CandidateSpan | None:
        shape, found, value = self.shape(given), block.found, answer.value
        document, span = typing.typed(value, shape), (found.start, found.end)
        if not block.is_standard or value is not found.value:
            typing.flags.add("repaired")
        is_inside = value is not found.value and isinstance(found.value, Unclosed)
        complete = found.is_closed or (is_inside and not answer.is_part and _is_whole(value))
        is_headed = not answer.is_part and not found.is_loose and _has_most_members(document, shape)
        marks = {"is_headed": is_headed, "is_loose": found.is_loose}
        candidate = self.codec.candidate(given, document, span, complete, typing.flags, **marks)
        if candidate is None or not block.is_standard:
            return candidate
        return replace(candidate, reading=replace(candidate.reading, as_written=as_written(found.value, shape)))


def _holds_prose(value: Any, shape: Shape, text: str) -> bool:
    """Tells whether a parser took prose for data, as YAML takes `Here it is:` for a member."""
    if not isinstance(value, dict) or not value:
        return False
    strange = {key: member for key, member in value.items() if isinstance(member, Bare) and key not in shape.keys}
    is_lead_in = (
        strange.get(next(iter(value))) == "" and "<" not in text and not (shape.is_map and " " not in next(iter(value)))
    )
    is_remark = not shape.is_map and not all(re.fullmatch(r"[a-z_]\w*", key) for key in strange)
    is_lead_in &= text.lstrip().partition("\n")[0].rstrip().endswith(":")
    return is_lead_in or is_remark or text.rstrip(" ").endswith((":", "\n-", " -"))


def _is_whole(value: Any) -> bool:
    """Tells whether an answer is complete, although the wrapper around it may never have been closed."""
    return (
        isinstance(value, dict)
        and not isinstance(value, Unclosed)
        and not any(isinstance(member, Unclosed) for member in value.values())
    )


def _has_most_members(document: Any, shape: Shape) -> bool:
    if not isinstance(document, dict) or not shape.keys:
        return False  # a list or a map has no opening to be known by
    return shape.has_required(document) and 2 * sum(key in document for key in shape.keys) >= len(shape.keys)


def _as_lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_lists(member) for key, member in value.items()}
    return [_as_lists(item) for item in value] if isinstance(value, list | tuple) else value
