"""The checkers of the fresh sets. They read the text that the model read, and import nothing of the generators."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from cocogen_tasks.benchmarks.entailmentbank.structures import HYPOTHESIS, Proof, ProofQuery, Step
from cocogen_tasks.benchmarks.propara.structures import Paragraph, Place, StateTable

Pairs = frozenset[tuple[int, int]]
_UNUSED = re.compile(r"\b(?:without(?: touching)?|not use|leaving out|ignore|skipping) the \w+ \w+")
_MADE = re.compile(r"\b(?:make|prepare|cook|mix|build|assemble|produce|write|draft|compile|into) the (\w+ \w+)")
_NEEDED = re.compile(r"(\b(?:whatever is made|whatever comes|what you get) from )?\bthe (\w+ \w+)")


def implied(edges: Iterable[tuple[int, int]]) -> Pairs:
    """Gives each pair that the edges put in order, directly or not."""
    after: dict[int, set[int]] = {}
    for a, b in edges:
        after.setdefault(a, set()).add(b)
    for middle, later in after.items():
        for successors in after.values():
            if middle in successors:
                successors |= later
    return frozenset((a, b) for a, later in after.items() for b in later)


@lru_cache(maxsize=64)
def required_order(steps: Sequence[str]) -> Pairs:
    """Reads which steps must come before which. It raises `ValueError` if the steps leave that open."""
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
        named = [number for number, mentioned in enumerate(mentions) if ("", thing) in mentioned]
        (user,) = named or [number for number, mentioned in enumerate(mentions) if describes(mentioned, thing, depth)]
        return products[user]

    def describes(mentioned: list[tuple[str, str]], thing: str, depth: int) -> bool:
        """Tells whether a step needs the thing under a description, which names something that went into it."""
        went_in = (
            {meant(*mention, depth=depth + 1) for mention in mentions[makers[thing]]} if thing in makers else set()
        )
        return any(is_described and source in went_in for is_described, source in mentioned)

    needed = [(meant(*mention), number) for number, mentioned in enumerate(mentions) for mention in mentioned]
    return implied((makers[thing], number) for thing, number in needed if thing in makers)


def is_plan_solved(steps: Sequence[str], edges: Iterable[tuple[int, int]]) -> bool:
    return implied(edges) == required_order(tuple(steps))


_NOTHING_HAPPENS = re.compile(r"\b(?:not|never|without|wishes|refuses)\b")
_DESTINATION = re.compile(r"\b(?:to|into|in) the (\w+)", re.I)


class _House:
    """The room of each thing. A box takes along what it holds."""

    def __init__(self) -> None:
        self.rooms: dict[str, str] = {}
        self.holders: dict[str, str] = {}

    def move(self, thing: str, room: str) -> None:
        self.rooms[thing] = room
        for inner in [inner for inner, holder in self.holders.items() if holder == thing]:
            self.move(inner, room)

    def follow(self, sentence: str, things: list[str]) -> None:
        """Does what a sentence says. `things` are those that it names, in their order."""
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
    """Gives each participant's places. It raises `ValueError` or `LookupError` if the sentences leave them open."""
    named = re.compile(rf"\b(?:{'|'.join(map(re.escape, given.participants))})\b")
    house, (opening, *events) = _House(), given.sentences
    house.rooms = dict(re.findall(rf"({named.pattern}) is in the (\w+)", opening))
    states = [dict(house.rooms)] * 2
    for sentence in events:
        if not _NOTHING_HAPPENS.search(sentence):
            house.follow(sentence, named.findall(sentence))
        states.append(dict(house.rooms))
    return tuple(tuple(state.get(thing) for state in states) for thing in given.participants)


def wrong_places(given: Paragraph, answer: StateTable) -> set[tuple[int, int]]:
    """Finds the wrong cells, each as a participant and a step. `In the Attic.` is as right as `attic`."""
    return {
        (who, step)
        for who, (truth, row) in enumerate(zip(true_places(given), answer.tidied().places, strict=True))
        for step, (room, place) in enumerate(zip(truth, row, strict=True))
        if room != (place and re.sub(r"^(?:(?:in|at|inside) )?(?:the )?|\.$", "", place.lower()))
    }


_KIND = re.compile(r"\b(?:a|an|every|all|are|the) (?!an?\b|both\b|also\b)([a-z]+?)s?\b")
_CONCLUSION_FIRST = re.compile(r"^to be\b|\binclude\b|\bwhenever\b|. if\b")
_NEGATION = re.compile(r"\b(?:not|no|never|neither)\b|n't")


@dataclass(frozen=True)
class Clause:
    """A rule that whoever has the conditions is of the kind. With a person, it speaks of that one alone."""

    person: str | None
    conditions: frozenset[str]
    kind: str


def _clause(text: str, person: str | None, kinds: list[str]) -> Clause:
    kind, *conditions = kinds if _CONCLUSION_FIRST.search(text) else kinds[::-1]
    return Clause(person, frozenset(conditions), kind)


@lru_cache(maxsize=64)
def given_clauses(given: ProofQuery) -> dict[str, Clause]:
    """Reads the facts and the hypothesis, by name. It raises `ValueError` for a sentence that names no kind."""
    return {
        name: _clause(text, next(iter(re.findall(r"[A-Z]\w+", text)), None), _KIND.findall(text))
        for name, text in (given.named_facts | {HYPOTHESIS: given.hypothesis}).items()
    }


def _stated(text: str, known: Collection[Clause], person: str | None) -> list[Clause]:
    """Reads what a model's sentence says, in whatever words. It gives nothing if that can't be understood."""
    text = re.split(r"\b(?:so|therefore|thus|hence)\b", text.lower())[-1].strip(" ,.")
    text = re.sub(r" (?:because|since)\b.*", "", text)
    words = re.findall(r"\w+", text)
    every = {kind for clause in known for kind in (clause.kind, *clause.conditions)}
    kinds = [word.removesuffix("s") for word in words if word.removesuffix("s") in every]
    named = {clause.person for clause in known if clause.person and clause.person.lower() in words}
    is_rule = len(kinds) > 1 and (not named or bool({"if", "whenever"} & set(words)))
    has_subject = named or is_rule or words[:1] in (["he"], ["she"], ["they"])
    if not kinds or len(named) > 1 or not has_subject or _NEGATION.search(text):
        return []
    if is_rule:
        return [_clause(text, next(iter(named), None), kinds)]
    return [Clause(next(iter(named), person), frozenset(), kind) for kind in kinds]


def _unstated(premises: list[Clause]) -> list[Clause]:
    """Gives what the premises of a step with no words lead to."""
    concluded = {clause.kind for clause in premises}
    needed = {kind for clause in premises for kind in clause.conditions}
    person = next((clause.person for clause in premises if clause.person), None)
    return [Clause(person, frozenset(needed - concluded), kind) for kind in concluded - needed]


def _follows(claimed: Clause, premises: list[Clause]) -> bool:
    usable, holds = [clause for clause in premises if clause.person in (None, claimed.person)], set(claimed.conditions)
    while more := {clause.kind for clause in usable if clause.conditions <= holds} - holds:
        holds |= more
    return claimed.kind in holds


def _is_sound(claimed: list[Clause], premises: dict[str, list[Clause]]) -> bool:
    """Says whether a step follows and needs every premise. Else to cite all facts at once would prove anything."""

    def follows_without(left_out: str | None) -> bool:
        kept = [clause for name, clauses in premises.items() if name != left_out for clause in clauses]
        return all(_follows(clause, kept) for clause in claimed)

    return bool(claimed) and follows_without(None) and not any(map(follows_without, premises))


def unsound_steps(given: ProofQuery, proof: Proof) -> list[Step]:
    """Lists the unsound steps. A step may rest on what an unsound one claims, so each fault is counted once."""
    clauses = given_clauses(given)
    goal, known, unsound = clauses[HYPOTHESIS], {name: [clauses[name]] for name in given.named_facts}, []
    for step in proof.steps:
        premises = {name: known.get(name, []) for name in step.premises}
        if step.conclusion == HYPOTHESIS:
            claimed = [goal]
        elif step.text.strip():
            claimed = _stated(step.text, clauses.values(), goal.person)
        else:
            claimed = _unstated([clause for its_clauses in premises.values() for clause in its_clauses])
        if not _is_sound(claimed, premises):
            unsound.append(step)
        known[step.conclusion] = claimed
    return unsound


def reaches_hypothesis(given: ProofQuery, proof: Proof) -> bool:
    """Says whether the last step gives the hypothesis, by its name or in words."""
    if not proof.steps:
        return False
    clauses, last = given_clauses(given), proof.steps[-1]
    goal = clauses[HYPOTHESIS]
    return last.conclusion == HYPOTHESIS or goal in _stated(last.text, clauses.values(), goal.person)


def is_proof_solved(given: ProofQuery, proof: Proof) -> bool:
    return reaches_hypothesis(given, proof) and not unsound_steps(given, proof)
