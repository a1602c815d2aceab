"""Words that the generators share."""

from collections.abc import Sequence

FIRST_NAMES = """
    Ada Amir Anya Ben Bruno Carla Chen Dara Diego Elena Emil Farah Felix Greta Hana Hugo Ines Ivan Jamal Jonas Kira
    Kofi Lena Liam Maya Mei Nadia Noah Olga Omar Paula Priya Rafael Rosa Sami Sofia Tara Tomas Vera Yuki
""".split()


def listed(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else items[0]
