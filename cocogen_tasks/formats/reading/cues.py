"""The words before a candidate that say what it is. They are English, and settle only what its content leaves open."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from cocogen_tasks.core.words import is_common, split_words
from cocogen_tasks.formats.reading.readings import CandidateSpan

_CORRECTS = re.compile(
    r"\b(?:wait|actually|sorry|apolog\w+|oops|correction|corrected|mistake|wrong|incorrect|instead|alternatively"
    r"|revis\w+|i meant|second thought"
    r"|(?:final|right|correct) (?:answer|version|output|result|list|json|one is)"
    r"|answer is|final(?=:))\b",
    re.IGNORECASE,
)
_QUOTES_AN_EXAMPLE = re.compile(
    r"\b(?:for (?:example|instance|comparison)|e\.g\.|if the input|example \d"
    r"|(?:earlier|previous|another|other|first|second|above|similar|different) (?:example|input)"
    r"|example (?:above|was))",
    re.IGNORECASE,
)
_LONGEST_LEAD = 300


def corrects(lead: str) -> bool:
    """Tells whether the words before something call it a correction."""
    return bool(_CORRECTS.search(lead[-_LONGEST_LEAD:]))


def quotes_an_example(lead: str) -> bool:
    return bool(_QUOTES_AN_EXAMPLE.search(lead[-_LONGEST_LEAD:]))


def with_cues(text: str, candidates: Sequence[CandidateSpan]) -> list[CandidateSpan]:
    """Marks each candidate by the words between it and the one before. Words of both kinds say nothing."""
    marked = list(candidates[:1])
    for candidate in candidates[1:]:
        lead = text[marked[-1].end : candidate.start]
        is_correction, is_example = corrects(lead), quotes_an_example(lead)
        marked.append(
            candidate
            if is_correction == is_example
            else replace(candidate, cue="example" if is_example else "correction")
        )
    return marked


def telling_words(texts: Iterable[str]) -> set[str]:
    """Gives the words and numbers by which a value can be found in an input."""
    words = (word for text in texts for word in split_words(text.casefold().replace("_", " ")))
    return {word for word in words if not is_common(word) and (len(word) > 2 or not word.isascii() or word.isdecimal())}


@lru_cache(maxsize=8)
def words_of_query(query: str) -> frozenset[str]:
    return frozenset(telling_words([query]))


def share_in(query: str, words: set[str]) -> float:
    return len(words & words_of_query(query)) / len(words) if words else 0.0
