"""Where each thing is after each sentence, read from the sentences' own words."""

import re
from functools import lru_cache

from cocogen_tasks.benchmarks.propara.structures import Paragraph, Place, StateTable

_NOTHING_HAPPENS = re.compile(r"\b(?:not|never|without|wishes|refuses)\b")
_DESTINATION = re.compile(r"\b(?:to|into|in) the (\w+)", re.I)


class _House:
    """Each thing has its own room, and a box takes along what it holds."""

    def __init__(self) -> None:
        self.rooms: dict[str, str] = {}
        self.holders: dict[str, str] = {}

    def move(self, thing: str, room: str) -> None:
        self.rooms[thing] = room
        for inner in [inner for inner, holder in self.holders.items() if holder == thing]:
            self.move(inner, room)

    def follow(self, sentence: str, things: list[str]) -> None:
        """`things` are those that it names, in their order."""
        rooms = self.rooms

        def says(words: str) -> bool:
            return bool(re.search(rf"\b(?:{words})\b", sentence))

        if says("everything"):
            (source,), (target,) = (re.findall(rf"\b{word} the (\w+)", sentence) for word in ("in", "to"))
            rooms |= {thing: target for thing, room in rooms.items() if room == source}
        elif says("destroys|burns|dust"):
            del rooms[things[0]]
        elif len(things) == 1:
            self.move(things[0], _DESTINATION.findall(sentence)[0])
        elif says("turns|reshaped|remakes"):
            rooms[things[1]] = rooms.pop(things[0])
        elif says("out of|removes"):
            del self.holders[things[0]]
        elif says("swaps|trade|switch"):
            for thing, room in zip(things, (rooms[things[1]], rooms[things[0]]), strict=True):
                self.move(thing, room)
        else:
            self.move(things[0], rooms[things[1]])
            if says("puts|packs|inside"):
                self.holders[things[0]] = things[1]


@lru_cache(maxsize=64)
def true_places(given: Paragraph) -> tuple[tuple[Place, ...], ...]:
    """A row for each participant. `ValueError` or `LookupError` for sentences that do not determine them."""
    named = re.compile(rf"\b(?:{'|'.join(map(re.escape, given.participants))})\b")
    house, (opening, *events) = _House(), given.sentences
    house.rooms = dict(re.findall(rf"({named.pattern}) is in the (\w+)", opening))
    states = [dict(house.rooms)] * 2
    for sentence in events:
        if not _NOTHING_HAPPENS.search(sentence):
            house.follow(sentence, named.findall(sentence))
        states.append(dict(house.rooms))
    return tuple(tuple(state.get(thing) for state in states) for thing in given.participants)


def wrong_cells(given: Paragraph, answer: StateTable) -> set[tuple[int, int]]:
    """By participant and step. `In the Attic.` is as right as `attic`."""
    return {
        (who, step)
        for who, (truth, row) in enumerate(zip(true_places(given), answer.tidied().places, strict=True))
        for step, (room, place) in enumerate(zip(truth, row, strict=True))
        if room != (place and re.sub(r"^(?:(?:in|at|inside) )?(?:the )?|\.$", "", place.lower()))
    }
