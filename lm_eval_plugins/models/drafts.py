"""Guesses at a row's next tokens. Answers copy names and boilerplate, from the prompt and from themselves.

One pass checks a whole draft, and a token of it stays only if the model chooses that very token. No answer changes.
"""

from collections.abc import Iterable

#: By how many of the last tokens occurred before: the chance that the same token follows, before counting any.
_TRUST = {32: 0.95, 16: 0.8, 8: 0.6, 4: 0.4, 2: 0.2, 1: 0.0}
_WEIGHT_OF_TRUST = 1.5  # in occurrences
_OCCURRENCES = 4
_LONGEST_DRAFT, _DRAFTED_BY_FEW_ROWS = 10, 48
#: A drafted token costs its products whether or not it stays, so it must be this likely to.
_LEAST_CHANCE = 0.4


def longest_draft(rows: int) -> int:
    """Limits a draft's length. A pass of few tokens mostly waits for the weights, so few rows may draft further."""
    return max(_LONGEST_DRAFT, _DRAFTED_BY_FEW_ROWS // max(rows, 1))


class Drafter:
    """Guesses a row's next tokens from its own text. It holds tokens as characters, so that `str.rfind` can search."""

    def __init__(self, tokens: Iterable[int]) -> None:
        self._seen = "".join(map(chr, tokens))

    def add(self, token: int) -> None:
        self._seen += chr(token)

    def draft(self, at_most: int) -> list[int]:
        drafted, chance = "", 1.0
        while len(drafted) < at_most:
            token, own_chance = _guess(self._seen + drafted)
            if (chance := chance * own_chance) < _LEAST_CHANCE:
                break
            drafted += token
        return list(map(ord, drafted))


def _guess(seen: str) -> tuple[str, float]:
    """Finds the token that most often followed the longest ending that occurred before, and its chance."""
    for length, trust in _TRUST.items():
        followers: list[str] = []
        ending, end = seen[-length:], len(seen) - 1
        while len(followers) < _OCCURRENCES and (found := seen.rfind(ending, 0, end)) >= 0:
            followers.append(seen[found + length])
            end = found + length - 1
        if followers:
            token = max(followers, key=followers.count)
            return token, (followers.count(token) + _WEIGHT_OF_TRUST * trust) / (len(followers) + _WEIGHT_OF_TRUST)
    return "", 0.0
