"""The one way from a completion to its reading: thinking, then tags, then stops and fences, then the last try."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import accumulate
from typing import Any, ClassVar, Protocol

from cocogen_tasks.answers import blocks, thinking
from cocogen_tasks.answers.reading import Reading
from cocogen_tasks.answers.texts import straightened
from cocogen_tasks.answers.tries import read_tries
from cocogen_tasks.core import limits

_BRACKET = re.compile(r"[][(){}]")
#: Markdown's quotation mark, and the invisible characters that come with copied text.
_MARGIN = re.compile(r"^(?:>(?: |$)|[\ufeff\u200b]+)", re.MULTILINE)
_OVER_LIMIT: Reading[Any] = Reading(None, complete=True, over_limit=True)


class Readable(Protocol):
    """What this needs of a format."""

    opening: ClassVar[str]
    subject: ClassVar[str]

    def query(self, given: Any) -> str: ...

    def target(self, given: Any, structure: Any) -> str: ...

    def parse(self, given: Any, answer: str) -> Reading[Any]: ...


def find_answer(form: Readable, given: Any, completion: str) -> Reading[Any]:
    if len(completion) > limits.COMPLETION_CHARACTERS:
        return _OVER_LIMIT
    text, still_thinking = thinking.without_thinking(completion.replace("\r\n", "\n").replace("\r", "\n"))
    text = _MARGIN.sub("", text)
    readings = (_last_try(form, given, candidate) for candidate in _candidates(text))
    reading = first = next(readings)
    if first.structure is None and not first.over_limit:
        reading = next((later for later in readings if later.structure is not None), first)
    if reading.structure is None and still_thinking:
        return Reading(None, complete=False, flags=("still_thinking",))
    if reading.structure is None and _is_finished_prose(text):
        reading = replace(reading, complete=True)  # such as a refusal, which was not short of tokens
    is_clear = reading.structure is not None and reading.complete and not reading.flags
    if not is_clear and thinking.has_unknown_mark(text, _written(form, given, reading.structure)):
        return replace(reading, flags=(*reading.flags, "unknown_mark"))
    return reading


def _candidates(text: str) -> list[str]:
    """What answer tags hold, or else all of the text, or else that with its curly quotes made straight."""
    tagged, whole = blocks.tagged(text), blocks.untagged(text)
    return list(dict.fromkeys(one for one in (tagged, whole, straightened(whole)) if one is not None))


def _last_try(form: Readable, given: Any, text: str) -> Reading[Any]:
    @cache
    def parse(answer: str) -> Reading[Any]:
        return _OVER_LIMIT if _is_over_limit(answer) else form.parse(given, answer)

    def is_readable(answer: str) -> bool:
        return parse(answer).structure is not None

    own = blocks.own_blocks(text, form.query(given), form.opening, form.subject, is_readable)
    whole = parse("".join(block.text for block in own))
    if whole.over_limit:
        return whole
    return _choose(read_tries(own, parse, _written(form, given, whole.structure)))


def _choose(tries: Sequence[Reading[Any]]) -> Reading[Any]:
    """The last complete try, or else the last. To say the same thing twice is no second try."""
    complete = [one for one in tries if one.complete and one.structure is not None]
    chosen = (complete or tries)[-1]
    if any(one.structure != chosen.structure for one in complete):
        return replace(chosen, flags=("several_answers",))
    return chosen


def _written(form: Readable, given: Any, structure: Any) -> str:
    if structure is not None:
        with suppress(Exception):  # a writer need not cope with all that its reader lets through
            return form.query(given) + form.target(given, structure)
    return form.query(given)


def _is_over_limit(answer: str) -> bool:
    if len(answer) > limits.ANSWER_CHARACTERS:
        return True
    for line in answer.split("\n"):
        if len(line) > limits.NESTING:
            depths = accumulate(1 if bracket in "([{" else -1 for bracket in _BRACKET.findall(line))
            if max(depths, default=0) > limits.NESTING:
                return True
    return False


def _is_finished_prose(text: str) -> bool:
    last_line = text.rstrip().rpartition("\n")[2].strip()
    return last_line[:1].isupper() and last_line.endswith((".", "!", "?"))
