"""The generators of the fresh sets. A change to what they write needs a new `VERSION`, and new tasks' versions."""

import hashlib
import json
import random
from collections.abc import Sequence
from typing import TypeVar

VERSION = 1
Item = TypeVar("Item")


class Dice:
    """A source of chance that falls the same way on every machine. Python promises that of `random()` alone."""

    def __init__(self, *parts: str | int) -> None:
        """Hashes the parts into one seed, so that neighbouring seeds have nothing in common."""
        digest = hashlib.sha256(json.dumps([VERSION, *parts]).encode()).digest()
        self._random = random.Random(int.from_bytes(digest, "big")).random

    def chance(self, share: float) -> bool:
        return self._random() < share

    def pick(self, items: Sequence[Item]) -> Item:
        return items[int(self._random() * len(items))]

    def some(self, items: Sequence[Item], count: int) -> list[Item]:
        """Draws so many different items, or all of them if there are too few."""
        left = list(items)
        return [left.pop(int(self._random() * len(left))) for _ in range(min(count, len(left)))]

    def shuffled(self, items: Sequence[Item]) -> list[Item]:
        return self.some(items, len(items))


FIRST_NAMES = """
    Ada Amir Anya Ben Bruno Carla Chen Dara Diego Elena Emil Farah Felix Greta Hana Hugo Ines Ivan Jamal Jonas Kira
    Kofi Lena Liam Maya Mei Nadia Noah Olga Omar Paula Priya Rafael Rosa Sami Sofia Tara Tomas Vera Yuki
""".split()
