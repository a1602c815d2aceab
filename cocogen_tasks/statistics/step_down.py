"""Shaffer's step-down (1986), which says from the p-values of all pairs who beats whom."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.bool_]


def who_beats_whom(contestants: int, is_clear: Callable[[int], Matrix]) -> Matrix:
    """Says whether the row beats the column. Each gap that is found makes the test of the others less strict.

    `is_clear` says which gaps pass the test that allows for so many equal pairs.
    """
    beats = np.zeros((contestants, contestants), bool)
    while (found := is_clear(_most_equal_pairs(contestants, int(beats.sum()))) & ~beats & ~beats.T).any():
        for winner, loser in np.argwhere(found):
            if not beats[loser, winner]:
                # Whoever beats the winner then beats the loser too, and all that the loser beats.
                above, below = beats[:, winner].copy(), beats[loser].copy()
                above[winner] = below[loser] = True
                beats |= above[:, None] & below
    return beats


def _most_equal_pairs(contestants: int, decided: int) -> int:
    """Counts the open pairs that can all be equal. If A differs from B, then C can't equal both."""
    open_pairs = math.comb(contestants, 2) - decided
    return max((counts_of_equal_pairs(contestants) & (2 << open_pairs) - 1).bit_length() - 1, 1)


@cache
def counts_of_equal_pairs(contestants: int) -> int:
    """Gives the numbers of equal pairs that so many contestants can have, as the bits of a number."""
    counts = [1]
    for total in range(1, contestants + 1):
        counts.append(0)
        for alike in range(1, total + 1):
            counts[total] |= counts[total - alike] << math.comb(alike, 2)
    return counts[contestants]
