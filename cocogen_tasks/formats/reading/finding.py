"""The one way from a completion to its reading: thinking off, candidates found, asides set aside, and one chosen."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import accumulate, islice
from typing import Any, Protocol

from cocogen_tasks.core import limits
from cocogen_tasks.formats.reading import marks, thinking
from cocogen_tasks.formats.reading.asides import Sorted, sort_out
from cocogen_tasks.formats.reading.choice import choose, doubts
from cocogen_tasks.formats.reading.readings import Candidate, OverLimit, Reading
from cocogen_tasks.formats.reading.texts import has_plain_markup, is_undecoded, without_markup

#: The flags by which a reading shows that it took leniency, in the order in which a sample lists them.
LENIENCY = ("several_answers", "unread_parts", "repaired", "unknown_mark")
_BRACKET = re.compile(r"[][(){}]")
#: Markdown's quotation mark, and the invisible characters that come with copied text.
_MARGIN = re.compile(r"^(?:>(?: |$)|[\ufeff\u200b]+)", re.MULTILINE)
_TAGGED = re.compile("|".join(f"{opening}(?s:.*?)(?:{closing}|\\Z)" for opening, closing in marks.ANSWER))
_FENCED = re.compile(r"\s*(```|~~~)[\w+-]*[ \t]*\n(.*?)(?:\1\s*)?", re.DOTALL)


class Readable(Protocol):
    """What this needs of a format. `Format` explains each."""

    opening: str
    subject: str
    answer_like: str
    keeps_markup: bool
    longest: int

    def query(self, given: Any) -> str: ...

    def target(self, given: Any, structure: Any) -> str: ...

    def candidates(self, given: Any, text: str) -> Iterable[Candidate]: ...

    def accepts(self, given: Any, text: str) -> bool: ...

    def allows(self, given: Any, text: str, structure: Any) -> bool: ...

    def own_tags(self, given: Any) -> Collection[str]: ...


def find_answer(form: Readable, given: Any, completion: str) -> Reading[Any]:
    try:
        if len(completion) > limits.COMPLETION_CHARACTERS:
            raise OverLimit
        completion = completion.replace("\r\n", "\n").replace("\r", "\n")
        text, still_thinking = thinking.without_thinking(completion, form.own_tags(given))
        if is_undecoded(text):
            return Reading(None, complete=True, flags=("undecoded_tokens",))
        reading = _read_leniently(form, given, _within_limits(form, text))
    except OverLimit:
        return Reading(None, complete=True, over_limit=True)
    if reading.structure is None and still_thinking:
        return Reading(None, complete=False, flags=("still_thinking",))
    return replace(reading, flags=tuple(flag for flag in LENIENCY if flag in reading.flags))


def _within_limits(form: Readable, text: str) -> str:
    """A text that is too long is read up to the last stop or example within the limit, if it has one."""
    if len(text) > form.longest:
        ends = [found.start() for found in re.finditer(f"{marks.STOP}|\n(?:{form.opening})", text[: form.longest])]
        if not ends:
            raise OverLimit
        text = text[: ends[-1]]
    for line in text.split("\n"):
        if len(line) > limits.NESTING:
            depths = accumulate(1 if bracket in "([{" else -1 for bracket in _BRACKET.findall(line))
            if max(depths, default=0) > limits.NESTING:
                raise OverLimit
    return text


def _read_leniently(form: Readable, given: Any, written: str) -> Reading[Any]:
    """As it is written, or without Markdown and LaTeX if that reads otherwise and they are not part of a value."""
    text = _MARGIN.sub("", written)
    reading = _read(form, given, text)
    is_clear = reading.structure is not None and reading.complete and not reading.flags
    is_suspect = not is_clear or (not form.keeps_markup and has_plain_markup(text))
    if is_suspect and (plain := without_markup(text)) != text:
        other = _read(form, given, plain)
        if other.structure is not None and (other.structure, other.complete) != (reading.structure, reading.complete):
            return replace(other, flags=(*other.flags, "repaired"), well_formed=False)
    return reading if text == written else replace(reading, well_formed=False)


def _read(form: Readable, given: Any, text: str) -> Reading[Any]:
    query = form.query(given)
    found = sort_out(text, query, form.opening, form.subject, partial(_candidates, form, given))
    if not found.own:
        unknown = ("unknown_mark",) if thinking.unknown_tags(text, query)[0] else ()
        # Such as a refusal, which was not short of tokens.
        return Reading(None, complete=text.rstrip().endswith((".", "!", "?", "}", "```")), flags=unknown)
    chosen = choose(_in_answer_tags(text, found.own) or found.own)
    reading = chosen.reading
    flags = {*reading.flags, *doubts(chosen, found.own + found.late)}
    if not form.accepts(given, text[chosen.start : chosen.end]):
        flags.add("repaired")
    if form.answer_like and any(
        re.search(form.answer_like, line) and line.strip() not in query for line in _passed_over(text, found)
    ):
        flags.add("unread_parts")
    around = text[: chosen.start] + text[chosen.end : found.stop]
    has_tags, is_unclosed = thinking.unknown_tags(around, _written(form, given, reading.structure))
    if is_unclosed or (has_tags and (flags or not reading.complete)):
        flags.add("unknown_mark")
    bare = fenced[2] if (fenced := _FENCED.fullmatch(text[: found.stop])) else text[: found.stop]
    bare = bare.rstrip().removesuffix(marks.STOP)
    well_formed = reading.complete and not flags and form.allows(given, bare, reading.structure)
    return Reading(reading.structure, reading.complete, flags=tuple(flags), well_formed=well_formed)


def _candidates(form: Readable, given: Any, text: str) -> list[Candidate]:
    found = list(islice(form.candidates(given, text), limits.CANDIDATES + 1))
    if len(found) > limits.CANDIDATES:
        raise OverLimit
    return found


def _in_answer_tags(text: str, candidates: list[Candidate]) -> list[Candidate]:
    spans = [tagged.span() for tagged in islice(_TAGGED.finditer(text), 100)]
    return [one for one in candidates if any(start < one.start and one.end <= end for start, end in spans)]


def _passed_over(text: str, found: Sorted) -> set[str]:
    """The lines about this input that are in no candidate."""
    lines = set()
    for start, end in found.spans:
        for one in found.own:
            if start <= one.start < end:
                lines.update(text[start : one.start].split("\n"))
                start = one.end
        lines.update(text[start:end].split("\n"))
    return lines


def _written(form: Readable, given: Any, structure: Any) -> str:
    with suppress(Exception):  # a writer need not cope with all that its reader lets through
        return form.query(given) + form.target(given, structure)
    return form.query(given)
