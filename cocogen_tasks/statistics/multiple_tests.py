"""Corrections for many tests: over the pairs of a contest (Shaffer 1986), over a race's rounds, and over a list."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import special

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


#: A race has at most one round for every so many examples, and its first round has no fewer.
_FEWEST = 16
_MOST_ROUNDS = 16


def rounds(size: int) -> tuple[int, ...]:
    """Gives the number of examples after each round. Each round adds the same share to the one before."""
    if (count := min(size // _FEWEST, _MOST_ROUNDS)) < 2:
        return (size,)
    return tuple(round(examples) for examples in np.geomspace(max(_FEWEST, math.sqrt(size)), size, count))


@cache
def level_of_a_round(level: float, sizes: tuple[int, ...]) -> float:
    """Gives the p-value that two equal contestants fall under, in any of these rounds, with at most this chance.

    That is Pocock's boundary. A round mostly repeats the examples of the one before, so it adds only the chance
    of crossing the boundary between the two (Hunter 1976), which Owen's T gives.
    """
    if len(sizes) < 2:
        return level
    correlation = np.sqrt(np.divide(sizes[:-1], sizes[1:]))
    slopes = np.sqrt((1 - correlation) / (1 + correlation))
    tried = np.geomspace(level / len(sizes), level, 50)
    chance = tried + 4 * special.owens_t(-special.ndtri(tried / 2)[:, None], slopes).sum(axis=1)
    return float(np.interp(level, chance, tried))


def holm(p_values: list[float]) -> list[float]:
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(float(value), 1.0) for value in adjusted]
