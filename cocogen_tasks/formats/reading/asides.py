"""Sets aside what does not answer the query: an echo of it, examples about another input, and all after a stop."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from cocogen_tasks.formats.reading.marks import STOP, is_quoted
from cocogen_tasks.formats.reading.readings import CandidateSpan

#: Before an example's first line there may be a label, such as `Input:` or `**Example 2.**`.
_LINE_START = r"^[ \t]*(?:[\w *#:.-]{0,30}[:.*#-] *)??"
_STOP = rf"^[ \t]*{STOP}\b|{STOP}(?=[^\w\n]*$)"
_NEXT_TAG = re.compile(r"<(/?)[A-Za-z][\w:-]*>|\[(/)[A-Z_]+\]")
_MOST_MARKS = 1000  # a model that copies the whole prompt writes three for each shot


@dataclass
class Sorted:
    answers: list[CandidateSpan] = field(default_factory=list)
    #: Those after a stop, which a back end that honours stops would never have sent.
    late: list[CandidateSpan] = field(default_factory=list)
    #: The spans that are about this input, and where a stop ended the last of them.
    spans: list[tuple[int, int]] = field(default_factory=list)
    stop: int | None = None


@dataclass(frozen=True)
class Section:
    start: int
    end: int
    #: The stop, or the start of an example, that follows it.
    mark: re.Match[str] | None


def sections(text: str, opening: str, subject: str) -> Iterator[Section]:
    """Splits a text at each stop and each start of an example. No candidate answer reaches across a split."""
    # A format's own groups are closed before ours, so `lastgroup` is always ours.
    pattern = rf"(?P<stop>{_STOP})|{_LINE_START}(?P<subject>{subject})|{_LINE_START}(?P<opening>{opening})"
    start = 0
    for mark in islice(re.finditer(pattern, text, re.MULTILINE), _MOST_MARKS):
        if mark.lastgroup != "stop" or not is_quoted(text, *mark.span()):
            yield Section(start, mark.start(), mark)
            start = mark.start() if mark.lastgroup == "opening" else mark.end()
    yield Section(start, len(text), None)


def sort_out(text: str, query: str, subject: str, searched: Iterable[tuple[Section, list[CandidateSpan]]]) -> Sorted:
    """Sorts each section's candidates into answers to our input, late ones, and answers to other inputs."""
    asked, found, is_foreign = _subject(query, subject), Sorted(), False
    for section, candidates in searched:
        start, end, mark = section.start, section.end, section.mark
        if is_foreign:
            # An example has one answer. What follows it may be ours, if ours has not been given yet.
            candidates = (
                [] if found.answers else [candidate for candidate in candidates[1:] if candidate.reading.complete]
            )
        elif found.stop is None:
            found.spans.append((start, end))
        (found.answers if found.stop is None else found.late).extend(candidates)
        if mark is None:
            break
        if found.stop is None and found.answers and _ends_the_answer(text, mark, found.answers[-1]):
            found.stop = end
        if mark.lastgroup == "subject":
            shown = _subject(text[mark.start("subject") :], subject)
            is_foreign = shown not in asked and (asked not in shown if asked else bool(found.answers))
        elif mark.lastgroup == "stop":
            is_foreign = False
    return found


def _ends_the_answer(text: str, mark: re.Match[str], last: CandidateSpan) -> bool:
    """Tells whether a mark ends the whole answer.

    A stop inside a fence or a tag ends only that part, because a chat model that corrects itself ends each try with
    one.
    """
    is_next = not text[last.end : mark.start()].strip()
    if mark.lastgroup != "stop":
        return is_next and last.reading.complete  # a base model that runs on
    tag = _NEXT_TAG.search(text, mark.end())
    is_enclosed = text.count("```", 0, mark.start()) % 2 or (tag and (tag[1] or tag[2]))
    starts_its_line = text[mark.start() - 1] == "\n"
    return (is_next or starts_its_line) and not is_enclosed


def _subject(text: str, pattern: str) -> str:
    found = re.search(rf"{_LINE_START}(?:{pattern})", text, re.MULTILINE)
    return "".join(filter(str.isalnum, found[1].casefold())) if found else ""
