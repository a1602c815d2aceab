"""The one rule that chooses among candidates, by what they state."""

import re
from collections.abc import Hashable, Sequence

from cocogen_tasks.formats.reading.cues import share_in, telling_words, words_of_query
from cocogen_tasks.formats.reading.readings import CandidateSpan

_KEY = re.compile(r'"[^"]{1,80}": |\b(?:null|true|false)\b')


def choose(candidates: Sequence[CandidateSpan], query: str = "") -> CandidateSpan:
    """Picks the last complete candidate that is not a mere remark on another. Two candidates are never merged."""
    chosen = candidates[0]
    for later in candidates[1:]:
        is_unfinished = chosen.reading.complete and not later.reading.complete and not _is_remark(chosen, later)
        if not (is_unfinished or _is_remark(later, chosen) or _is_of_another_input(later, chosen, query)):
            chosen = later
    return chosen


def _is_remark(candidate: CandidateSpan, answer: CandidateSpan) -> bool:
    """Tells whether a candidate only comments on the answer: it quotes it, says little, or lists notes on it."""
    is_quoted, is_small = candidate.parts < answer.parts, 2 * len(candidate.parts) <= len(answer.parts)
    if candidate.is_headed:
        return is_quoted and is_small
    return (
        is_quoted
        or is_small
        or (candidate.is_loose and not answer.is_loose and len(candidate.parts) <= len(answer.parts))
    )


def _is_of_another_input(candidate: CandidateSpan, answer: CandidateSpan, query: str) -> bool:
    """Tells whether a candidate answers another input, as a quoted shot does: its words are not in the query."""
    if not query or not answer.reading.complete or candidate.cue == "correction":
        return False
    ours, theirs = (
        telling_words(_KEY.sub("", _text(part)) for part in its_candidate.parts)
        for its_candidate in (answer, candidate)
    )
    lost, new = ours - theirs, theirs - ours
    was, now = share_in(query, lost), share_in(query, new)
    if candidate.cue == "example":
        return now <= was
    if not new or now > 1 / 3 or not any(map(str.isalpha, new)):
        return False
    # A correction keeps most of what the answer had from the input, or else most of its parts.
    given = words_of_query(query)
    drops_the_input = len(lost & given) >= max(2, 2 * len(ours & theirs & given)) and was - now >= 1 / 3
    shares_little = 2 * len(candidate.parts & answer.parts) < len(candidate.parts) and any(
        map(str.isalpha, lost & given)
    )
    return drops_the_input or (shares_little and was >= 0.5 and now <= 0.25)


def _text(part: Hashable) -> str:
    """Gives what a part states, without the name of its member."""
    return str(part[-1] if isinstance(part, tuple) and part else part)


def doubts(chosen: CandidateSpan, candidates: Sequence[CandidateSpan]) -> set[str]:
    """Gives the flags for the candidates that were passed over. A quote or a repeat of the answer raises none."""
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
