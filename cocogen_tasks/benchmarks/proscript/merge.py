"""Votes on a script. Steps match by their lower-cased text, wherever they stand."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from cocogen_tasks.benchmarks.proscript.structures import Goal, Script
from cocogen_tasks.core.voting import acyclic, commonest, elected

Step = tuple[str, int]  # the lower-cased text, and which occurrence of it in its script


def _labelled(steps: Sequence[str]) -> dict[int, Step]:
    """By position. A step with no text, which only an edge names, matches nothing."""
    seen: Counter[str] = Counter()
    labels = {}
    for position, text in enumerate(step.lower() for step in steps):
        if text:
            labels[position] = (text, seen[text])
            seen[text] += 1
    return labels


def merge_scripts(given: Goal, scripts: Sequence[Script], share: float) -> Script:
    labels = [_labelled(script.steps) for script in scripts]
    steps = {step: index for index, step in enumerate(elected([own.values() for own in labels], share))}
    ballots = [
        [(steps[own[a]], steps[own[b]]) for a, b in script.edges if own.get(a) in steps and own.get(b) in steps]
        for script, own in zip(scripts, labels, strict=True)
    ]
    spellings = defaultdict(list)
    for script, own in zip(scripts, labels, strict=True):
        for position, step in own.items():
            spellings[step].append(script.steps[position])
    texts = given.steps or tuple(commonest(spellings[step]) for step in steps)
    return Script(texts, tuple(acyclic(elected(ballots, share))))
