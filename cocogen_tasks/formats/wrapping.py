"""Finds the answer inside what surrounds it: thinking, prose, fences, the query repeated, further examples."""

import re
from collections.abc import Iterator
from itertools import accumulate, islice

from cocogen_tasks import limits

STOP = "# END"
_THINKING_TAG = re.compile(r"(</?think>)")
_FENCE = re.compile(r"^[ \t]*(?:```|~~~)[`~]*[\w+-]*[ \t]*$|```[ \t]*$", re.MULTILINE)
_BRACKET = re.compile(r"[][(){}]")
_MOST_SECTIONS = 200  # a model that copies the whole prompt writes one for each shot
_MOST_FENCES = 8


def without_thinking(completion: str) -> str | None:
    """The text outside `<think>` blocks, or None for a completion past the limit.

    A lone `</think>` ends thinking that the chat template began. An unclosed `<think>` runs to the end.
    """
    if len(completion) > limits.COMPLETION_CHARACTERS:
        return None
    kept: list[str] = []
    thinking = False
    for piece in _THINKING_TAG.split(completion.replace("\r\n", "\n").replace("\r", "\n")):
        if piece == "</think>" and not thinking:
            kept.clear()
        elif piece in ("<think>", "</think>"):
            thinking = piece == "<think>"
        elif not thinking:
            kept.append(piece)
    return "\n".join(filter(None, kept))


def own_sections(text: str, query: str, opening: str, subject: str) -> Iterator[str]:
    """The text up to the first stop or new example, and then each example that is not about another input."""
    asked = _subject(query, subject)
    marks = re.finditer(rf"(?P<stop>(?<!`){STOP})|^[ \t]*(?:{opening})", text, re.MULTILINE)
    cuts = [(0, False), *((mark.start(), bool(mark["stop"])) for mark in islice(marks, _MOST_SECTIONS))]
    for index, (start, is_stop) in enumerate(cuts[:_MOST_SECTIONS]):
        section = text[start : cuts[index + 1][0] if index + 1 < len(cuts) else None]
        if index == 0 or (not is_stop and _subject(section, subject) in (None, asked)):
            yield section


def _subject(text: str, pattern: str) -> str | None:
    found = re.search(rf"^[ \t]*(?:{pattern})", text, re.MULTILINE)
    return "".join(filter(str.isalnum, found[1].casefold())) if found else None


def fenced_parts(section: str) -> Iterator[str]:
    """The section up to each Markdown fence in turn, and then all of it, without the fences."""
    pieces = _FENCE.split(section)
    for count in range(1, min(len(pieces), _MOST_FENCES)):
        yield "\n".join(pieces[:count]) + "\n"
    yield "\n".join(pieces)


def is_over_limit(answer: str) -> bool:
    return len(answer) > limits.ANSWER_CHARACTERS or any(
        depth > limits.NESTING
        for line in answer.split("\n")
        if len(line) > limits.NESTING
        for depth in accumulate(1 if bracket in "([{" else -1 for bracket in _BRACKET.findall(line))
    )


def is_finished_prose(text: str) -> bool:
    last_line = text.rstrip().rpartition("\n")[2].strip()
    return last_line[:1].isupper() and last_line.endswith((".", "!", "?"))


def escape_marks(literal: str) -> str:
    """Respells, inside a string literal, what a reader or a server would take for wrapping."""
    return re.sub(r"#(?= END)|<(?=/?think>)", lambda mark: f"\\x{ord(mark[0]):02x}", literal)


def one_line(text: str) -> str:
    """Text for a place without escapes, such as a comment: line breaks become spaces, and marks are broken up."""
    line = re.sub(r"\s*[\r\n]\s*", " ", text).strip()
    return _THINKING_TAG.sub(lambda tag: f"< {tag[0][1:]}", line.replace(STOP, "#END"))
