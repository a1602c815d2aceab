"""Solvers for the fresh sets that do not reason. The best of them gives the floor."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import combinations, pairwise

from cocogen_tasks.benchmarks.entailmentbank.structures import HYPOTHESIS, Proof, ProofQuery, Step
from cocogen_tasks.benchmarks.fresh.checking import Clause, given_clauses
from cocogen_tasks.benchmarks.propara.structures import Paragraph, Place, StateTable
from cocogen_tasks.benchmarks.proscript.structures import Goal, Script

Edges = list[tuple[int, int]]
_LEFT_OUT = re.compile(r"(?:without|touching|not use|leaving out|ignore|skipping) the \w+ \w+")


def plan_guesses(given: Goal) -> dict[str, Script]:
    things = [re.findall(r"\bthe (\w+ \w+)", step) for step in given.steps]
    words = [set(" ".join(named).split()) for named in things]
    counts, pairs = (
        Counter(word for step_words in words for word in step_words),
        list(combinations(range(given.size), 2)),
    )
    by_word = [(a, b) for a, b in pairs if any(counts[word] == 2 for word in words[a] & words[b])]
    by_thing = [(a, b) for a, b in pairs if set(things[a]) & set(things[b])]
    kept = [re.findall(r"\bthe (\w+ \w+)", _LEFT_OUT.sub("", step)) for step in given.steps]
    by_kept = [(a, b) for a, b in pairs if set(kept[a]) & set(kept[b])]
    last = next((number for number, endings in enumerate(kept) if any(map(given.text.endswith, endings))), 0)
    after_a_verb = [re.findall(r"(?:^|, |to |and |then |into )(?:\w+ )?the (\w+ \w+)", step) for step in given.steps]
    found = {
        "the listed order": list(pairwise(range(given.size))),
        "no edges": [],
        "a shared rare word, as listed": by_word,
        "a shared rare word, toward the goal": _toward(last, by_word),
        "a shared thing, toward the goal": _toward(last, by_thing),
        "a shared thing that is not left out, toward the goal": _toward(last, by_kept),
        "a step makes its first thing": _by_product(kept, [named[:1] for named in kept]),
        "a step makes its last thing": _by_product(kept, [named[-1:] for named in kept]),
        "a step makes the thing after its last verb": _by_product(things, [named[-1:] for named in after_a_verb]),
    }
    return {name: Script(given.steps, tuple(edges)) for name, edges in found.items()}


def _toward(goal: int, links: Edges) -> Edges:
    """Turns each link into an edge that points to the end which is nearer to the goal."""
    reached, edges = [goal], []
    for step in reached:
        further = [
            a + b - step for a, b in links if step in (a, b) and a + b - step not in reached[: reached.index(step)]
        ]
        edges += [(other, step) for other in further]
        reached += [other for other in further if other not in reached]
    return edges


def _by_product(things: list[list[str]], made: list[list[str]]) -> Edges:
    return [
        (a, b)
        for a, products in enumerate(made)
        for b, named in enumerate(things)
        if a != b and set(products) & set(named)
    ]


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


def state_guesses(given: Paragraph) -> dict[str, StateTable]:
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


def proof_guesses(given: ProofQuery) -> dict[str, Proof]:
    """Guesses proofs. One step with just the needed facts is right, so most guesses only choose facts."""
    facts = dict(given_clauses(given))
    goal, names = facts.pop(HYPOTHESIS), list(facts)
    words = {name: {clause.kind, *clause.conditions, clause.person} - {None} for name, clause in facts.items()}
    mentions = Counter(word for fact_words in words.values() for word in fact_words)
    concluded = Counter(clause.kind for clause in facts.values())

    def often(counts: Counter[str] | Counter[str | None], name: str) -> float:
        return sum(counts[kind] for kind in facts[name].conditions) / max(len(facts[name].conditions), 1)

    chosen = {
        "all facts in one step": names,
        "the facts most like the hypothesis": sorted(names, key=lambda n: -len(words[n] & {goal.person, goal.kind}))[
            :2
        ],
        "the shortest chain of shared words": _shortest_chain(words, goal),
        "backward, by the first rule listed": _backward(facts, goal, names.index),
        "backward, by the fewest conditions": _backward(facts, goal, lambda name: len(facts[name].conditions)),
        "backward, by the most conditions": _backward(facts, goal, lambda name: -len(facts[name].conditions)),
        "backward, by the commonest words": _backward(facts, goal, lambda name: -often(mentions, name)),
        "backward, by the rarest words": _backward(facts, goal, lambda name: often(mentions, name)),
        "backward, by the most concluded words": _backward(facts, goal, lambda name: -often(concluded, name)),
    }
    found = {name: Proof.of(given, [Step(tuple(premises), HYPOTHESIS)]) for name, premises in chosen.items()}
    return found | {"a chain in listed order": Proof.chain(given, names)}


def _shortest_chain(words: dict[str, set[str | None]], goal: Clause) -> list[str]:
    paths = [[name] for name, fact_words in words.items() if goal.person in fact_words]
    seen = {path[0] for path in paths}
    for path in paths:
        if goal.kind in words[path[-1]]:
            return path
        further = [name for name, fact_words in words.items() if name not in seen and fact_words & words[path[-1]]]
        seen.update(further)
        paths += [[*path, name] for name in further]
    return []


def _backward(facts: dict[str, Clause], goal: Clause, rank: Callable[[str], float]) -> list[str]:
    """Chooses facts backward from the hypothesis, with one rule for each kind that is wanted."""
    given = {clause.kind for clause in facts.values() if clause.person == goal.person}
    wanted, chosen = [goal.kind], []
    for kind in wanted:
        if options := [name for name, clause in facts.items() if clause.kind == kind]:
            chosen.append(min(options, key=lambda name: (not facts[name].conditions <= given, rank(name))))
            wanted += sorted(facts[chosen[-1]].conditions - set(wanted))
    return chosen
