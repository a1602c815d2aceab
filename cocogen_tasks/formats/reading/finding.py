"""What is taken off a completion before a format sees it, and what is said of the text around its answer."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, islice

from cocogen_tasks.core import limits
from cocogen_tasks.formats.reading import marks
from cocogen_tasks.formats.reading.readings import CandidateSpan, OverLimit

#: The flags by which a reading shows that it took leniency, in the order in which a sample lists them.
LENIENCY = ("several_answers", "unread_parts", "repaired", "ambiguous_number", "unknown_mark")
_BRACKET = re.compile(r"[][(){}]")
#: Markdown's quotation mark, and the invisible characters that come with copied text.
MARGIN = re.compile(r"^(?:>(?: |$)|[\ufeff\u200b]+)", re.MULTILINE)
_TAGGED = re.compile("|".join(f"{opening}(?s:.*?)(?:{closing}|\\Z)" for opening, closing in marks.ANSWER))
_FENCED = re.compile(r"\s*(```+|~~~+)[\w+-]*[ \t]*\n(.*?)(?:(?P<closed>\1)\s*)?", re.DOTALL)
_OPENS, _CLOSES = re.compile(rf"\s*(?:{marks.OPENS_THINKING})"), re.compile(marks.CLOSES_THINKING)
_END_TOKEN = marks.any_of(marks.END)
_LAST_END = re.compile(rf"(?:{_END_TOKEN})\Z")
_MOST_TRIES = 6


def whole_texts(completion: str, opening: str, own_tags: Collection[str]) -> Iterator[tuple[str, bool]]:
    """Yields each way to take a whole completion as one document, with whether nothing follows it.

    Only three things are taken off: thinking before it, one fence around it, and a stop or an end token after it.
    """
    if (last := _LAST_END.search(completion[-40:])) and marks.is_mark(last, own_tags, completion):
        completion = completion.removesuffix(last[0])
    is_thinking = (opened := _OPENS.match(completion)) and marks.is_mark(opened, own_tags)
    closings = [match for match in islice(_CLOSES.finditer(completion), 100) if marks.is_mark(match, own_tags)]
    starts = [mark.end() for mark in (*closings[:2], *closings[-1:])]
    for start in dict.fromkeys(starts if is_thinking else [0, *starts]):
        text = completion[start:]
        stops = islice(re.finditer(rf"(?m)^(?:{marks.STOP}\b|{opening})", text), _MOST_TRIES)
        tokens = islice(re.finditer(_END_TOKEN, text), _MOST_TRIES)
        # A stop at the start of a line ends a document. Elsewhere, and an end token too, only if it is in no value.
        ends = [*(match.start() for match in stops), len(text), len(text.rstrip().removesuffix(marks.STOP))]
        for end in dict.fromkeys([*ends, *(match.start() for match in tokens)]):
            rest, fenced = text[end:].strip().removeprefix(marks.STOP).strip(), _FENCED.fullmatch(text[:end])
            is_in_fence = fenced and not fenced["closed"] and rest not in ("", fenced[1])
            if not is_in_fence and not (closings and closings[-1].start() >= start + end):
                yield fenced[2] if fenced else text[:end], rest in ("", fenced and fenced[1])


def without_fence(text: str) -> str:
    bare = fenced[2] if (fenced := _FENCED.fullmatch(text)) else text
    return bare.rstrip().removesuffix(marks.STOP)


def within_limits(text: str, longest: int, opening: str) -> str:
    """Cuts a text that is too long at its last stop or example within the limit. Raises `OverLimit` if it can't."""
    if len(text) > longest:
        ends = [found.start() for found in re.finditer(f"{marks.STOP}|\n(?:{opening})", text[:longest])]
        if not ends:
            raise OverLimit
        text = text[: ends[-1]]
    for line in text.split("\n"):
        if len(line) > limits.NESTING:
            depths = accumulate(1 if bracket in "([{" else -1 for bracket in _BRACKET.findall(line))
            if max(depths, default=0) > limits.NESTING:
                raise OverLimit
    return text


def in_answer_tags(text: str, candidates: list[CandidateSpan]) -> list[CandidateSpan]:
    spans = [tagged.span() for tagged in islice(_TAGGED.finditer(text), 100)]
    return [
        candidate
        for candidate in candidates
        if any(start < candidate.start and candidate.end <= end for start, end in spans)
    ]


def passed_over(text: str, spans: Sequence[tuple[int, int]], candidates: Sequence[CandidateSpan]) -> set[str]:
    """Collects the lines of these spans that are in no candidate."""
    lines = set()
    for start, end in spans:
        for candidate in candidates:
            if start <= candidate.start < end:
                lines.update(text[start : candidate.start].split("\n"))
                start = candidate.end
        lines.update(text[start:end].split("\n"))
    return lines


def looks_cut(text: str) -> bool:
    """Tells whether a text that holds no answer was cut off. A refusal leaves nothing open, however it ends."""
    last = text.rstrip().rpartition("\n")[2]
    is_open = (
        sum(map(text.count, "([{<")) > sum(map(text.count, ")]}>")) or text.count("```") % 2 or last.count('"') % 2
    )
    return bool(is_open or last.endswith((",", ":", "=", "-", "&", "->")))
