"""Tables guessed from the names in each sentence, with no idea of what holds what."""

import re
from collections.abc import Callable

from cocogen_tasks.benchmarks.propara.structures import Paragraph, Place, StateTable

Places = dict[str, Place]
_NEGATED = re.compile(r"\b(?:not|never|without|wishes|refuses)\b")
#: From a sentence, the things and the rooms that it names, and the places before it, to the places that change.
Guess = Callable[[str, list[str], list[str], Places], Places]


def _last_room(sentence: str, things: list[str], rooms: list[str], before: Places) -> Places:
    return dict.fromkeys(things, rooms[-1]) if rooms else {}


def _by_keywords(sentence: str, things: list[str], rooms: list[str], before: Places) -> Places:
    if _NEGATED.search(sentence) or not things:
        return {}
    if re.search("destroys|burns|dust", sentence):
        return {things[0]: None}
    if len(things) == 1:
        return {things[0]: next(iter(re.findall(r"\b(?:to|into|[Ii]n) the (\w+)", sentence)), None)}
    if before[things[1]] is None:
        return {things[0]: None, things[1]: before[things[0]]}
    return {things[0]: before[things[1]]}


_GUESSES: dict[str, Guess] = {
    "nothing ever moves": lambda *_: {},
    "the last place named with it": _last_room,
    "the last place named with it, but for denials": lambda sentence, *rest: (
        {} if _NEGATED.search(sentence) else _last_room(sentence, *rest)
    ),
    "only the things that a sentence names change": _by_keywords,
}


def guesses(given: Paragraph) -> dict[str, StateTable]:
    named = re.compile(rf"\b(?:{'|'.join(map(re.escape, given.participants))})\b")
    start: Places = dict.fromkeys(given.participants)
    start |= dict(re.findall(rf"({named.pattern}) is in the (\w+)", given.sentences[0]))
    parts = [
        (sentence, named.findall(sentence), re.findall(r"\b(?:to|into|[Ii]n|from) the (\w+)", named.sub("-", sentence)))
        for sentence in given.sentences[1:]
    ]
    tables = {}
    for name, guess in _GUESSES.items():
        states = [start, start]
        for sentence, things, rooms in parts:
            states.append(states[-1] | guess(sentence, things, rooms, states[-1]))
        rows = tuple(tuple(state[thing] for state in states) for thing in given.participants)
        tables[name] = StateTable(given.participants, rows)
    return tables
