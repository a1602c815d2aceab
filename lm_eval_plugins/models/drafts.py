"""Guesses at a row's next tokens. Answers copy names and boilerplate, from the prompt and from themselves.

One pass checks a whole draft, and a token of it stays only if the model chooses that very token. No answer changes.
"""

from collections.abc import Iterable

#: How many of the last tokens must have occurred before, and how many are then drafted from what followed them.
_LENGTHS = ((32, 8), (16, 5), (8, 4), (4, 3), (2, 2))


class Drafter:
    """It holds tokens as characters, so that `str.rfind` does the search."""

    def __init__(self, tokens: Iterable[int]) -> None:
        self._seen = "".join(map(chr, tokens))

    def add(self, token: int) -> None:
        self._seen += chr(token)

    def draft(self, at_most: int) -> list[int]:
        seen = self._seen
        for matched, length in _LENGTHS:
            if (found := seen.rfind(seen[-matched:], 0, -1)) >= 0:
                following = seen[found + matched : found + matched + length]
                # What is shorter than that reaches the end of the text, so it is a loop's whole period.
                return list(map(ord, (following * length)[: min(length, at_most)]))
        return []
