"""The one rule that chooses among candidates, by what they state and never by the words around them."""

import re
from collections.abc import Sequence

from cocogen_tasks.formats.reading.readings import Candidate

_WORD = re.compile(r"[^\W\d_]{3,}")


def choose(candidates: Sequence[Candidate], query: str = "") -> Candidate:
    """The last complete one that is no mere remark on another. Two candidates are never merged."""
    chosen = candidates[0]
    for later in candidates[1:]:
        is_unfinished = chosen.reading.complete and not later.reading.complete and not _is_remark(chosen, later)
        if not (is_unfinished or _is_remark(later, chosen) or _is_of_another_input(later, chosen, query)):
            chosen = later
    return chosen


def _is_remark(one: Candidate, answer: Candidate) -> bool:
    """It quotes the answer, or states little and does not open as an answer does, or is a list of notes on it."""
    is_quoted, is_small = one.parts < answer.parts, 2 * len(one.parts) <= len(answer.parts)
    if one.is_headed:
        return is_quoted and is_small
    return is_quoted or is_small or (one.is_loose and not answer.is_loose and len(one.parts) <= len(answer.parts))


def _is_of_another_input(one: Candidate, answer: Candidate, query: str) -> bool:
    """As a shot's answer is that is quoted afterwards: it says other things, in words that the input lacks."""
    if not query or not answer.reading.complete or 2 * len(one.parts & answer.parts) >= len(one.parts):
        return False
    given, ours, theirs = (
        set(_WORD.findall(str(own).casefold()))
        for own in (query, sorted(map(str, answer.parts)), sorted(map(str, one.parts)))
    )
    ours, theirs = ours - theirs, theirs - ours
    return bool(ours and theirs) and 2 * len(ours & given) >= len(ours) and 4 * len(theirs & given) <= len(theirs)


def doubts(chosen: Candidate, candidates: Sequence[Candidate]) -> set[str]:
    """The flags for what was passed over. To quote the answer, or to say it twice, is no second answer."""
    flags = set()
    for other in candidates:
        if other.reading.structure == chosen.reading.structure:
            continue
        is_large = 2 * len(other.parts) > len(chosen.parts)
        is_answer = other.reading.complete and (other.is_headed or is_large)
        if not other.parts <= chosen.parts:
            flags.add("several_answers" if is_answer else "unread_parts")
        elif is_answer and is_large and other.parts < chosen.parts and not other.is_loose:
            flags.add("several_answers")  # it may be a draft, or a correction that drops a part
    return flags
