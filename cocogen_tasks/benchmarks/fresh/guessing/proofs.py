"""Proofs guessed from positions, shared words and counts. None checks whether a rule applies.

A proof of one step with just the needed facts is right, so most of them only choose facts.
"""

from collections import Counter
from collections.abc import Callable

from cocogen_tasks.benchmarks.entailmentbank.structures import HYPOTHESIS, Claim, Proof, Step
from cocogen_tasks.benchmarks.fresh.checking.proofs import Clause, given_clauses


def guesses(given: Claim) -> dict[str, Proof]:
    facts = dict(given_clauses(given))
    goal, names = facts.pop(HYPOTHESIS), list(facts)
    words = {name: {own.kind, *own.conditions, own.person} - {None} for name, own in facts.items()}
    mentions = Counter(word for own in words.values() for word in own)
    concluded = Counter(own.kind for own in facts.values())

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
    found = {name: Proof.of(given, [Step(tuple(own), HYPOTHESIS)]) for name, own in chosen.items()}
    return found | {"a chain in listed order": Proof.chain(given, names)}


def _shortest_chain(words: dict[str, set[str | None]], goal: Clause) -> list[str]:
    paths = [[name] for name, own in words.items() if goal.person in own]
    seen = {path[0] for path in paths}
    for path in paths:
        if goal.kind in words[path[-1]]:
            return path
        further = [name for name, own in words.items() if name not in seen and own & words[path[-1]]]
        seen.update(further)
        paths += [[*path, name] for name in further]
    return []


def _backward(facts: dict[str, Clause], goal: Clause, rank: Callable[[str], float]) -> list[str]:
    """From the hypothesis, it takes one rule for each kind that is wanted. It does see which kinds are given."""
    given = {own.kind for own in facts.values() if own.person == goal.person}
    wanted, chosen = [goal.kind], []
    for kind in wanted:
        if options := [name for name, own in facts.items() if own.kind == kind]:
            chosen.append(min(options, key=lambda name: (not facts[name].conditions <= given, rank(name))))
            wanted += sorted(facts[chosen[-1]].conditions - set(wanted))
    return chosen
