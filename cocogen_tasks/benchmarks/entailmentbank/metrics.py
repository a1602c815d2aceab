"""The official scores of a proof, the faults that its form can have, and proofs that need no model."""

from itertools import combinations

from cocogen_tasks.benchmarks.entailmentbank.structures import FACT, HYPOTHESIS, Proof, ProofQuery, Step
from cocogen_tasks.core.metric import Metric, Statistic, harmonic_mean, overlap
from cocogen_tasks.core.words import content_words

#: A step as it is compared: its sorted premises, and its conclusion.
StepKey = tuple[tuple[str, ...], str]
_NO_MATCH = "(no match)"

METRICS = (
    Metric("leaves_f1", about="F1 between the facts that the two proofs use."),
    Metric("leaves_correct", about="The share of proofs that use just the gold proof's facts."),
    Metric("steps_f1", about="F1 between the two proofs' steps, once conclusions are matched by the facts under them."),
    Metric("steps_correct", about="The share of proofs whose steps are all right."),
)
FAULTS = {
    "unknown_fact": "A premise names a fact that is not given.",
    "unknown_premise": "A premise is neither a fact nor concluded earlier.",
    "concluded_twice": "Two steps have the same name for their conclusion.",
    "unused_conclusion": "No later step uses a conclusion.",
    "no_hypothesis": "No step concludes the hypothesis.",
}


def _supports(proof: Proof) -> list[tuple[str, set[str]]]:
    """Lists each step's conclusion, with the facts under it."""
    known: dict[str, set[str]] = {}
    supports = []
    for step in proof.steps:
        under = [{name} if name.startswith(FACT) else known.get(name, set()) for name in step.premises]
        known[step.conclusion] = set().union(*under)
        supports.append((step.conclusion, known[step.conclusion]))
    return supports


def gold_names(predicted: Proof, gold: Proof) -> dict[str, str]:
    """Finds for each conclusion the gold one that rests on the most similar facts. In a tie it takes the first."""
    theirs, names = _supports(gold), {}
    for name, support in _supports(predicted):
        likeness = [len(support & other) / (len(support | other) or 1) for _, other in theirs]
        names[name] = theirs[likeness.index(max(likeness))][0] if any(likeness) else _NO_MATCH
    return names


def keys(proof: Proof, names: dict[str, str]) -> list[StepKey]:
    return [
        (tuple(sorted(names.get(name, name) for name in step.premises)), names.get(step.conclusion, step.conclusion))
        for step in proof.steps
    ]


def steps_f1(predicted: Proof, gold: Proof) -> float:
    shared = len(set(keys(predicted, gold_names(predicted, gold))) & set(keys(gold, {})))
    return harmonic_mean(shared / len(predicted.steps), shared / len(gold.steps)) if shared else 0.0


def statistics(predicted: Proof, gold: Proof) -> dict[str, Statistic]:
    leaves, steps = overlap(predicted.leaves, gold.leaves)[2], steps_f1(predicted, gold)
    return {
        "leaves_f1": leaves,
        "leaves_correct": float(leaves == 1),
        "steps_f1": steps,
        "steps_correct": float(steps == 1),
    }


def faults(given: ProofQuery, proof: Proof) -> list[str]:
    found: set[str] = set()
    concluded: set[str] = set()
    unused: set[str] = set()
    for step in proof.steps:
        for name in set(step.premises) - given.named_facts.keys() - concluded:
            found.add("unknown_fact" if name.startswith(FACT) else "unknown_premise")
        if step.conclusion in concluded:
            found.add("concluded_twice")
        concluded.add(step.conclusion)
        unused = (unused - set(step.premises)) | {step.conclusion}
    if proof.steps and HYPOTHESIS not in concluded:
        found.add("no_hypothesis")
    elif unused - {HYPOTHESIS}:
        found.add("unused_conclusion")
    return [name for name in FAULTS if name in found]


_STEM = 5  # letters
_MOST_JOINED = 20


def guessed_proofs(given: ProofQuery) -> dict[str, Proof]:
    wanted, facts = _stems(given.hypothesis), {name: _stems(text) for name, text in given.named_facts.items()}
    nearest = sorted(facts, key=lambda name: -overlap(facts[name], wanted)[2])
    premises = {
        "all facts in one step": list(facts),
        "the 2 facts most like the hypothesis": nearest[:2],
        "the 4 facts most like the hypothesis": nearest[:4],
    }
    joined = {name: fact for name, fact in facts.items() if name in nearest[: 3 if len(facts) > _MOST_JOINED else None]}
    return {name: Proof.of(given, [Step(tuple(chosen), HYPOTHESIS)]) for name, chosen in premises.items()} | {
        "the listed facts as a chain": Proof.chain(given, list(facts)),
        "facts joined by their shared words": Proof.of(given, _join(joined, wanted)),
    }


def _stems(text: str) -> set[str]:
    return {word[:_STEM] for word in content_words(text)}


def _join(known: dict[str, set[str]], wanted: set[str]) -> list[Step]:
    """Guesses a proof. Each step joins the two texts that share the most words which the hypothesis lacks."""
    steps: list[Step] = []
    while len(known) > 1:
        pair = max(
            combinations(known, 2),
            key=lambda names: (
                len(known[names[0]] & known[names[1]] - wanted),
                overlap(*map(known.__getitem__, names))[2],
            ),
        )
        a, b = map(known.pop, pair)
        steps.append(Step(pair, f"int{len(steps) + 1}" if known else HYPOTHESIS))
        known[steps[-1].conclusion] = (a | b) - (a & b - wanted)
    return steps
