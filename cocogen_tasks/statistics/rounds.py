"""The rounds of a race, and what it costs a test to be repeated in each."""

import math
from functools import cache

import numpy as np
from scipy import special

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
