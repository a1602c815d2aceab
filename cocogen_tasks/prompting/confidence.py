"""The values of an answer beside what its checkers say, and the rule that gives each a confidence.

A checker is another answer to the same input. None of this knows the gold, so a run and a program share it.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from cocogen_tasks.benchmarks.base import AnyBenchmark
from cocogen_tasks.benchmarks.with_fields import WithFields, has_fields
from cocogen_tasks.core.paths import Leaf, as_written, values_of
from cocogen_tasks.core.structures import fold
from cocogen_tasks.core.words import has_word
from cocogen_tasks.files.checksums import digest, frozen
from cocogen_tasks.prompting.shots import gist_of_input

#: Rows are dealt into so many folds. Each fold has weights of its own, which are fitted on the others.
FOLDS = 10
#: By a checker's name, its answers as plain data: one, or one for each vote. None is an unreadable one.
Checks = Mapping[str, Sequence[Any]]
Features = dict[str, float]


@dataclass(frozen=True)
class Claim:
    """One value of an answer. With no `value`, it is the answer's claim that there is none, where checkers have one."""

    #: Such as `items[2].price` and `items.price`. Both are empty for an answer that is judged as a whole.
    path: str
    field: str
    value: Any
    #: By a checker's name, the share of its answers that back the claim.
    support: Mapping[str, float]
    #: What is known of the value itself, such as whether it stands in the input.
    facts: Features
    #: The value that may be missing.
    suggested: Any = None

    def agreement(self, checkers: Sequence[str]) -> float:
        return fmean(self.support[name] for name in checkers) if checkers else 0.0


def claims_of(benchmark: AnyBenchmark, given: Any, answer: Any, checks: Checks) -> list[Claim]:
    """Lists an answer's values, and then those that it lacks and most checkers have."""
    text = fold(benchmark.input_text(given))
    claims = []
    if has_fields(benchmark):
        claims = list(_by_value(benchmark, text, answer, checks))
    elif answer is not None:
        support = {
            name: fmean(are_the_same(benchmark, answer, other) for other in checked) for name, checked in checks.items()
        }
        claims = [Claim("", "", answer, support, _facts(answer, text))]
    if answer is None and not claims:  # so that an unreadable answer is always listed
        return [Claim("", "", None, dict.fromkeys(checks, 0.0), {})]
    return claims


def _by_value(benchmark: WithFields, text: str, answer: Any, checks: Checks) -> Iterator[Claim]:
    leaves = _leaves_of(benchmark, answer)
    tables = {name: [_beside(benchmark, answer, vote, leaves) for vote in votes] for name, votes in checks.items()}
    backed = {
        name: [{leaf.path for leaf in other if leaf.outcome == "right"} for other in compared]
        for name, compared in tables.items()
    }
    for leaf in leaves:
        facts = _facts(leaf.answer, text) | {f"field: {leaf.field}": 1.0}
        if leaf.field in benchmark.classes:
            facts[f"class: {leaf.field}={as_written(leaf.answer)}"] = 1.0
        support = {name: fmean(leaf.path in paths for paths in votes) for name, votes in backed.items()}
        yield Claim(leaf.path, leaf.field, leaf.answer, support, facts)
    extras = {name: [_extras(other, leaves) for other in votes] for name, votes in tables.items()}
    firsts = {key: leaf for votes in reversed(extras.values()) for vote in votes for key, leaf in vote.items()}
    readable = [name for name, votes in checks.items() if any(vote is not None for vote in votes)]
    for key, leaf in sorted(firsts.items()):
        support = {name: fmean(key not in vote for vote in votes) for name, votes in extras.items()}
        if fmean(support[name] for name in readable) < 0.5:
            facts = _facts(leaf.answer, text) | {f"field: {leaf.field}": 1.0}
            yield Claim(leaf.path, leaf.field, None, support, facts, leaf.answer)


def _leaves_of(benchmark: WithFields, answer: Any) -> list[Leaf]:
    """Gives an answer's values with their own paths. A word for no value, such as `n/a`, is none."""
    if answer is None:
        return []
    counted = {frozen(leaf.field, leaf.answer) for leaf in benchmark.beside(benchmark.nothing(None), answer)}
    leaves = benchmark.beside(answer, answer)
    return [leaf for leaf in leaves if leaf.answer is not None and frozen(leaf.field, leaf.answer) in counted]


def _beside(benchmark: WithFields, answer: Any, other: Any, leaves: list[Leaf]) -> list[Leaf]:
    if other is None:
        return []
    if frozen(other) == frozen(answer):
        return leaves
    return benchmark.beside(benchmark.nothing(None) if answer is None else answer, other)


def _extras(table: Sequence[Leaf], leaves: Sequence[Leaf]) -> dict[str, Leaf]:
    """Gives the values that only the checker has. One in a list is known by what it says, since its place may vary."""
    paths = {leaf.path for leaf in leaves}  # a word for no value has none
    extras = (leaf for leaf in table if leaf.outcome == "extra" or (leaf.outcome == "wrong" and leaf.path not in paths))
    return {frozen(leaf.field, fold(str(leaf.answer))) if "[" in leaf.path else leaf.path: leaf for leaf in extras}


def _facts(value: Any, text: str) -> Features:
    plain = [fold(as_written(member)) for _, member in values_of(value)]
    stands = fmean(bool(written) and written in text and has_word(text, written) for written in plain)
    return {"in the input": stands, "length": math.log(1 + sum(len(written.split()) for written in plain))}


def are_the_same(benchmark: AnyBenchmark, a: Any, b: Any) -> bool:
    """Says whether two answers can both be read, and say the same throughout."""
    if a is None or b is None:
        return False
    if has_fields(benchmark):
        return frozen(a) == frozen(b) or all(leaf.outcome == "right" for leaf in benchmark.beside(a, b))
    return bool(_plainly(a) == _plainly(b))


def _plainly(value: Any) -> Any:
    """Drops case, spacing, the type of a number, and the order of a list of calls, edges or other compound items."""
    if isinstance(value, dict):
        return {key: _plainly(member) for key, member in value.items()}
    if isinstance(value, list):
        items = list(map(_plainly, value))
        return sorted(items, key=frozen) if all(isinstance(item, dict | list) for item in items) else items
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return fold(value) if isinstance(value, str) else value


def features_of(claims: Sequence[Claim], checkers: Sequence[str]) -> list[Features]:
    """Gives the numbers from which the confidence of each claim of one answer is computed."""
    agreements, found = [claim.agreement(checkers) for claim in claims], []
    of_the_row = {"its row's agreement": fmean(agreements)} if claims else {}
    for claim, agreement in zip(claims, agreements, strict=True):
        features = {"any": 1.0, "all agree": float(agreement == 1), **of_the_row, **claim.facts}
        features |= {f"checker: {name}": claim.support[name] for name in checkers}
        found.append(
            features if claim.value is not None else {f"lacks, {name}": number for name, number in features.items()}
        )
    return found


def fold_of(benchmark: AnyBenchmark, given: Any) -> int:
    """Deals an input into a fold by its checksum, so that copies share one, and a new input has one too."""
    return int(digest("fold", gist_of_input(benchmark, given)), 16) % FOLDS


@dataclass(frozen=True)
class ConfidenceRule:
    """A logistic regression for each fold, and the confidence from which a value is accepted."""

    checkers: list[str]
    weights: list[Features]
    #: None if the precision can't be promised, so that nothing is accepted.
    threshold: float | None = None

    def confidences(self, claims: Sequence[Claim], fold: int) -> list[float]:
        return [self.confidence(features, fold) for features in features_of(claims, self.checkers)]

    def confidence(self, features: Features, fold: int) -> float:
        weights = self.weights[fold]
        total = math.fsum(weights.get(name, 0.0) * number for name, number in features.items())
        return round(0.5 + 0.5 * math.tanh(total / 2), 4)

    def accepts(self, claim: Claim, confidence: float) -> bool:
        return claim.value is not None and self.threshold is not None and confidence >= self.threshold
