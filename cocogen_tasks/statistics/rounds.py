"""The rounds of a race. They follow from the number of examples, so stored runs give the verdict that the race had."""

from functools import cache

import numpy as np
from scipy import special

_MOST_ROUNDS = 16
#: A round of fewer new examples is not worth its start.
_FEWEST = 16


def rounds(size: int) -> tuple[int, ...]:
    """The number of examples after each."""
    count = min(max(size // _FEWEST, 1), _MOST_ROUNDS)
    return tuple(size * number // count for number in range(1, count + 1))


@cache
def level_of_a_round(level: float, sizes: tuple[int, ...]) -> float:
    """The p-value that a gap must be under, for two equals to fall under it in any round with at most this chance.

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
