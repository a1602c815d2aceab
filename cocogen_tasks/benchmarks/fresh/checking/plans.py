"""Which steps must come before which, read from the steps' own words."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

Pairs = frozenset[tuple[int, int]]
_UNUSED = re.compile(r"\b(?:without(?: touching)?|not use|leaving out|ignore|skipping) the \w+ \w+")
_MADE = re.compile(r"\b(?:make|prepare|cook|mix|build|assemble|produce|write|draft|compile|into) the (\w+ \w+)")
_NEEDED = re.compile(r"(\b(?:whatever is made|whatever comes|what you get) from )?\bthe (\w+ \w+)")


def implied(edges: Iterable[tuple[int, int]]) -> Pairs:
    """Each pair that the edges put in order, directly or not."""
    after: dict[int, set[int]] = {}
    for a, b in edges:
        after.setdefault(a, set()).add(b)
    for middle, later in after.items():
        for own in after.values():
            if middle in own:
                own |= later
    return frozenset((a, b) for a, own in after.items() for b in own)


@lru_cache(maxsize=64)
def required_order(steps: Sequence[str]) -> Pairs:
    """`ValueError` for steps that do not determine one."""
    makers, mentions = dict[str, int](), list[list[tuple[str, str]]]()
    for number, text in enumerate(_UNUSED.sub("", step) for step in steps):
        (thing,) = _MADE.findall(text)
        makers[thing] = number
        mentions.append(_NEEDED.findall(_MADE.sub("", text)))
    if len(makers) < len(steps):
        raise ValueError("two steps make one thing")
    products = list(makers)

    def meant(is_described: str, thing: str, *, depth: int = 0) -> str:
        if not is_described:
            return thing
        if depth > len(steps):
            raise ValueError("a description rests on itself")
        named = [number for number, own in enumerate(mentions) if ("", thing) in own]
        (user,) = named or [number for number, own in enumerate(mentions) if describes(own, thing, depth)]
        return products[user]

    def describes(own: list[tuple[str, str]], thing: str, depth: int) -> bool:
        """Whether a step needs the thing under a description, which names something that went into it."""
        went_in = (
            {meant(*mention, depth=depth + 1) for mention in mentions[makers[thing]]} if thing in makers else set()
        )
        return any(is_described and source in went_in for is_described, source in own)

    needed = [(meant(*mention), number) for number, own in enumerate(mentions) for mention in own]
    return implied((makers[thing], number) for thing, number in needed if thing in makers)


def is_solved(steps: Sequence[str], edges: Iterable[tuple[int, int]]) -> bool:
    return implied(edges) == required_order(tuple(steps))
