"""The rule `fuzzy`: texts are the same if they are spelt alike, and have the same numbers and negations."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process

_COUNTING = "zero one two three four five six seven eight nine ten eleven twelve"
_NUMBER_WORDS = {word: str(at) for at, word in enumerate(_COUNTING.split())} | {"once": "1", "twice": "2"}
_OTHER_NUMBERS = (
    r"(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|[mb]illion"
)
_NUMBER = re.compile(rf"(?:(?<![\w-])-)?\d+(?:[.,]\d+)*|\b(?:{'|'.join(_NUMBER_WORDS)}|{_OTHER_NUMBERS})\b")
_NEGATION = re.compile(
    r"n't\b|\b(?:not|no(?!\.? ?\d)|non|never|none|nor|neither|nothing|nobody|without|cannot"
    r"|(?:do|does|did|ca|wo|is|was|are|were|has|have|had|could|would|should)nt"
    # German, Dutch, French, Spanish, Italian, Portuguese and Russian, and then Chinese and Japanese
    r"|nicht|kein\w*|nie|ohne|niet|geen|pas|sans|jamais|sin|nunca|senza|n\u00e3o|sem|\u043d\u0435|\u043d\u0435\u0442"
    r"|\u0431\u0435\u0437)\b|[\u4e0d\u6ca1\u672a\u65e0]|\u306a\u3044|\u307e\u305b\u3093"
)
#: The starts that turn a word into its opposite, each with the start that the opposite may have instead.
_OPPOSITES = {"un": "", "in": "", "im": "", "il": "", "ir": "", "dis": "en", "de": "in", "non": "", "under": "over"}


def are_alike(gold: Sequence[str], answer: Sequence[str], least: float) -> NDArray[np.bool_]:
    """Says for each pair of texts in lower case whether they are the same, from a similarity of `least`."""
    kinds: dict[object, int] = {}
    ours, theirs = (np.array([kinds.setdefault(_facts(text), len(kinds)) for text in side]) for side in (gold, answer))
    alike = (process.cdist(gold, answer, scorer=fuzz.ratio) >= 100 * least - 1e-4) & (ours[:, None] == theirs)
    may_oppose = [np.array([bool(_words(text)[1]) for text in side]) for side in (gold, answer)]
    for row, column in np.argwhere(alike & (may_oppose[0][:, None] | may_oppose[1])):
        alike[row, column] = not (_opposes(gold[row], answer[column]) or _opposes(answer[column], gold[row]))
    return np.asarray(alike)


@lru_cache(maxsize=10_000)
def _facts(text: str) -> tuple[tuple[str, ...], int]:
    """Gives what a slip of the pen must not change: the numbers in their order, and the count of negations."""
    return tuple(map(_plain_number, _NUMBER.findall(text))), len(_NEGATION.findall(text))


def _plain_number(written: str) -> str:
    """`1,500.00` is `1500`, and `two` is `2`."""
    return _NUMBER_WORDS.get(written) or re.sub(r",(?=\d{3}\b)|\.00?$", "", written)


@lru_cache(maxsize=10_000)
def _words(text: str) -> tuple[frozenset[str], tuple[tuple[str, str], ...]]:
    """Gives a text's words, and those of them that may be an opposite, each with what it would be the opposite of."""
    words = frozenset(re.findall(r"\w+", text))
    opposites = (
        (word, other + word.removeprefix(start))
        for word in words
        for start, instead in _OPPOSITES.items()
        for other in {"", instead}
        if word.startswith(start) and len(word) > len(start) + 2
    )
    return words, tuple(opposites)


def _opposes(text: str, other: str) -> bool:
    """Whether it has a word such as `unpaid` where the other has `paid`."""
    (ours, opposites), theirs = _words(text), _words(other)[0]
    return any(word not in theirs and plain in theirs and plain not in ours for word, plain in opposites)
