"""Whether each step of a proof follows from its premises, read from the sentences' own words."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

from cocogen_tasks.benchmarks.entailmentbank.structures import HYPOTHESIS, Claim, Proof, Step

_KIND = re.compile(r"\b(?:a|an|every|all|are|the) (?!an?\b|both\b|also\b)([a-z]+?)s?\b")
_CONCLUSION_FIRST = re.compile(r"^to be\b|\binclude\b|\bwhenever\b|. if\b")
_NEGATION = re.compile(r"\b(?:not|no|never|neither)\b|n't")


@dataclass(frozen=True)
class Clause:
    """Whoever has the conditions is of the kind. With a person, it speaks of that one alone."""

    person: str | None
    conditions: frozenset[str]
    kind: str


def _clause(text: str, person: str | None, kinds: list[str]) -> Clause:
    kind, *conditions = kinds if _CONCLUSION_FIRST.search(text) else kinds[::-1]
    return Clause(person, frozenset(conditions), kind)


@lru_cache(maxsize=64)
def given_clauses(given: Claim) -> dict[str, Clause]:
    """By name, the hypothesis too. `ValueError` for a sentence that names no kind."""
    return {
        name: _clause(text, next(iter(re.findall(r"[A-Z]\w+", text)), None), _KIND.findall(text))
        for name, text in (given.named_facts | {HYPOTHESIS: given.hypothesis}).items()
    }


def _stated(text: str, known: Collection[Clause], person: str | None) -> list[Clause]:
    """What a model's own sentence says, in whatever words. Nothing, if it can't be understood."""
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
    """For a step with no words: what its premises lead to."""
    concluded = {clause.kind for clause in premises}
    needed = {kind for clause in premises for kind in clause.conditions}
    person = next((clause.person for clause in premises if clause.person), None)
    return [Clause(person, frozenset(needed - concluded), kind) for kind in concluded - needed]


def _follows(claimed: Clause, premises: list[Clause]) -> bool:
    usable, holds = [one for one in premises if one.person in (None, claimed.person)], set(claimed.conditions)
    while more := {one.kind for one in usable if one.conditions <= holds} - holds:
        holds |= more
    return claimed.kind in holds


def _is_sound(claimed: list[Clause], premises: dict[str, list[Clause]]) -> bool:
    """It follows, and would not without any one premise. Else to cite every fact at once would prove anything."""

    def follows_without(left_out: str | None) -> bool:
        kept = [clause for name, own in premises.items() if name != left_out for clause in own]
        return all(_follows(one, kept) for one in claimed)

    return bool(claimed) and follows_without(None) and not any(map(follows_without, premises))


def unsound_steps(given: Claim, proof: Proof) -> list[Step]:
    """A step may rest on what an unsound one claims, so that each fault is counted once."""
    clauses = given_clauses(given)
    goal, known, unsound = clauses[HYPOTHESIS], {name: [clauses[name]] for name in given.named_facts}, []
    for step in proof.steps:
        premises = {name: known.get(name, []) for name in step.premises}
        if step.conclusion == HYPOTHESIS:
            claimed = [goal]
        elif step.text.strip():
            claimed = _stated(step.text, clauses.values(), goal.person)
        else:
            claimed = _unstated([clause for own in premises.values() for clause in own])
        if not _is_sound(claimed, premises):
            unsound.append(step)
        known[step.conclusion] = claimed
    return unsound


def reaches_hypothesis(given: Claim, proof: Proof) -> bool:
    """The last step may give it by its name or in words."""
    if not proof.steps:
        return False
    clauses, last = given_clauses(given), proof.steps[-1]
    goal = clauses[HYPOTHESIS]
    return last.conclusion == HYPOTHESIS or goal in _stated(last.text, clauses.values(), goal.person)


def is_solved(given: Claim, proof: Proof) -> bool:
    return reaches_hypothesis(given, proof) and not unsound_steps(given, proof)
