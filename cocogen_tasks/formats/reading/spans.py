"""Finds the spans that a plain parser can read, for a format or a notation that brings no search of its own."""

import re
from collections.abc import Callable, Iterator
from typing import Any

_FENCE = re.compile(r"^[ \t]*(?:```|~~~)[\w+-]*|```", re.MULTILINE)
_LEAD_IN = re.compile(r"[ \t]*(?:<[^<>\n]{1,40}>)+|[^:\n]*: +")
_CLOSING_TAGS = re.compile(r"(?:</[^<>\n]{1,40}>)")
_WORD = re.compile(r"[^\W\d_]+")
_MOST_CHARACTERS = 1_000_000  # that the parser is handed for one text


def readable_spans(
    text: str, read: Callable[[str], Any], write: Callable[[Any], str]
) -> Iterator[tuple[int, int, Any]]:
    """Finds the largest spans of a text that `read` accepts.

    `read` gives None for a text that holds no answer. `write` shows which words belong to an answer.
    """
    search = _SpanSearch(text, read)
    edges = [0, *(at for fence in _FENCE.finditer(text) for at in fence.span()), len(text)]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        while found := search.largest(start, end):
            first, start, value = found
            pieces = list(_between_prose(text, first, start, set(_WORD.findall(write(value).casefold())), search))
            yield from [piece for piece in pieces if piece[2] is not None] or [found]


class _SpanSearch:
    def __init__(self, text: str, read: Callable[[str], Any]) -> None:
        self._text, self._read, self._spent = text, read, 0

    def read(self, start: int, end: int) -> Any:
        if self._spent > _MOST_CHARACTERS or not self._text[start:end].strip():
            return None
        self._spent += end - start + 100
        return self._read(self._text[start:end])

    def largest(self, start: int, end: int) -> tuple[int, int, Any] | None:
        """Finds the longest readable span that begins first. It begins and ends at a line, a lead-in or a tag."""
        lines = list(re.compile(r".*\n|.+").finditer(self._text, start, end))
        ends = {line.end() for line in lines} | {tag.start() for tag in _CLOSING_TAGS.finditer(self._text, start, end)}
        last_first = sorted(ends, reverse=True)
        for line in lines:
            lead_in = _LEAD_IN.match(self._text, line.start(), line.end())
            for first in [line.start(), *([lead_in.end()] if lead_in else [])]:
                for last in last_first:
                    if last <= first or self._spent > _MOST_CHARACTERS:
                        break
                    if (value := self.read(first, last)) is not None:
                        return first, last, value
        return None


def _between_prose(
    text: str, start: int, end: int, answer_words: set[str], search: _SpanSearch
) -> Iterator[tuple[int, int, Any]]:
    """Splits a span at its prose. A lenient parser skips prose, and would merge the answers around it."""
    for line in re.compile(r".*\n|.+").finditer(text, start, end):
        words = _WORD.findall(line[0].casefold())
        is_sentence = len(words) >= 4 or line[0].rstrip().endswith((".", ":", "!", "?")) or "<" in line[0]
        is_foreign = 2 * sum(word not in answer_words for word in words) > len(words) and not line[0][0].isspace()
        if is_sentence and is_foreign and search.read(*line.span()) is None:
            yield start, line.start(), search.read(start, line.start())
            start = line.end()
    yield start, end, search.read(start, end)
