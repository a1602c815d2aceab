"""Prints a table for docs/measurements.md: each headline metric's score for gold answers, spoiled in known ways."""

import random
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from cocogen_tasks import Explanation, Script, StateTable
from cocogen_tasks.benchmarks import BENCHMARKS
from cocogen_tasks.benchmarks.entailmentbank.structures import Proof, ProofQuery, Step
from cocogen_tasks.scoring.floors import compute_floors
from lm_eval_plugins.harness.catalog import Catalog

KINDS = ("gold", "reversed", "shuffled", "halved", "padded", "swapped")
draw = random.Random(0)


def shuffled(items: Any) -> list[Any]:
    return draw.sample(list(items), len(items))


def half(items: Any) -> Any:
    return items[: (len(items) + 1) // 2]


def scripts(given: Any, gold: Script, other: Script) -> list[Script]:
    size = len(gold.steps)
    order = shuffled(range(size))
    moved = replace(gold, edges=tuple((order[a], order[b]) for a, b in gold.edges))
    turned = replace(gold, edges=tuple((b, a) for a, b in gold.edges))
    if given.steps:
        borrowed = tuple(edge for edge in other.edges if max(edge) < size)
        edges = half(gold.edges), tuple(dict.fromkeys(gold.edges + borrowed)), borrowed
        return [turned, moved, *(replace(gold, edges=own) for own in edges)]
    kept = half(gold.steps)
    added = ((size - 1, size), *((a + size, b + size) for a, b in other.edges))
    halved = Script(kept, tuple(edge for edge in gold.edges if max(edge) < len(kept)))
    return [turned, moved, halved, Script(gold.steps + other.steps, gold.edges + added), other]


def tables(given: Any, gold: StateTable, other: StateTable) -> list[StateTable]:
    steps, count = len(gold.places[0]), len(gold.places)
    borrowed = [(own + own[-1:] * steps)[:steps] for own in (other.places * count)[:count]]
    versions = (
        [row[::-1] for row in gold.places],
        shuffled(gold.places),
        [(half(row) + half(row)[-1:] * steps)[:steps] for row in gold.places],
        [
            [ours or theirs for ours, theirs in zip(*rows, strict=True)]
            for rows in zip(gold.places, borrowed, strict=True)
        ],
        borrowed,
    )
    return [StateTable(gold.participants, tuple(map(tuple, places))) for places in versions]


def explanations(given: Any, gold: Explanation, other: Explanation) -> list[Explanation]:
    renamed = dict(zip(gold.concepts, shuffled(gold.concepts), strict=True))
    versions = (
        [edge[::-1] for edge in gold.edges],
        [(renamed[a], relation, renamed[b]) for a, relation, b in gold.triples],
        half(gold.edges),
        [*gold.edges, (gold.concepts[-1], "causes", other.concepts[0]), *other.edges],
        other.edges,
    )
    return [replace(gold, edges=tuple(edges)) for edges in versions]


def proofs(given: ProofQuery, gold: Proof, other: Proof) -> list[Proof]:
    def renamed(steps: Any, names: dict[str, str]) -> list[Step]:
        return [
            Step(tuple(names.get(n, n) for n in one.premises), names.get(one.conclusion, one.conclusion))
            for one in steps
        ]

    leaves = list(dict.fromkeys(name for step in gold.steps for name in step.premises if name in gold.leaves))
    apart = {step.conclusion: f"other_{step.conclusion}" for step in other.steps}
    versions = (
        renamed(gold.steps, dict(zip(leaves, leaves[::-1], strict=True))),
        renamed(gold.steps, dict(zip(leaves, shuffled(leaves), strict=True))),
        half(gold.steps),
        [*renamed(other.steps, apart), *gold.steps],
        other.steps,
    )
    return [Proof.of(given, steps) for steps in versions]


SPOILERS: dict[type, Callable[..., list[Any]]] = {
    Script: scripts,
    StateTable: tables,
    Explanation: explanations,
    Proof: proofs,
}


def main() -> None:
    catalog = Catalog()
    print(f"| Task and metric | {' | '.join(kind.title() for kind in KINDS)} | Floor |\n{'|---' * (len(KINDS) + 2)}|")
    for benchmark in (one for one in BENCHMARKS.values() if one.origin.sample):
        setup = catalog.setup(catalog.task_of(benchmark.name, "code"))
        examples, spoil = setup.split.examples, SPOILERS[benchmark.structure_type]
        rows = [
            [
                benchmark.measure(one, own, setup.split.rules)
                for own in (one.gold, *spoil(one.input, one.gold, other.gold))
            ]
            for one, other in zip(examples, shuffled(examples), strict=True)
        ]
        floors = compute_floors(setup, examples).values()
        for metric in (one for one in benchmark.metrics if one.name in benchmark.headline):
            values = [metric.value([one.statistics[metric.name] for one in kind]) for kind in zip(*rows, strict=True)]
            values.append(max(floor[metric.name] for floor in floors))
            print(f"| {benchmark.name}, `{metric.name}` | {' | '.join(f'{value:.3f}' for value in values)} |")


if __name__ == "__main__":
    main()
