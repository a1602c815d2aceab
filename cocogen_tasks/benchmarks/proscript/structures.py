"""A goal, the script that reaches it, and the merging of several votes into one script."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cocogen_tasks.core.structures import Drawable, digraph
from cocogen_tasks.core.voting import acyclic, commonest, elected

if TYPE_CHECKING:
    import networkx as nx


@dataclass(frozen=True)
class Goal:
    """A proScript query. `steps` is empty for script generation, and lists them for edge prediction."""

    text: str
    size: int
    steps: tuple[str, ...] = ()


@dataclass(frozen=True)
class Script(Drawable):
    """Steps, and edges between their positions. A step that only an edge names has no text."""

    steps: tuple[str, ...] = ()
    edges: tuple[tuple[int, int], ...] = ()

    def reordered(self, order: list[int]) -> Script:
        edges = tuple((order.index(a), order.index(b)) for a, b in self.edges)
        return Script(tuple(self.steps[old] for old in order), edges)

    def to_networkx(self) -> nx.DiGraph:
        return digraph(enumerate(self.steps), ((a, b, "") for a, b in self.edges))


_StepKey = tuple[str, int]  # the lower-cased text, and which occurrence of it in its script


def _labelled(steps: Sequence[str]) -> dict[int, _StepKey]:
    """Gives each step's key by its position. A step with no text, which only an edge names, has none."""
    seen: Counter[str] = Counter()
    labels = {}
    for position, text in enumerate(step.lower() for step in steps):
        if text:
            labels[position] = (text, seen[text])
            seen[text] += 1
    return labels


def merge_scripts(given: Goal, scripts: Sequence[Script], share: float) -> Script:
    """Makes one script of several votes. Steps match by their lower-cased text, wherever they stand."""
    labels = [_labelled(script.steps) for script in scripts]
    steps = {step: index for index, step in enumerate(elected([by_id.values() for by_id in labels], share))}
    ballots = [
        [
            (steps[label_of[a]], steps[label_of[b]])
            for a, b in script.edges
            if label_of.get(a) in steps and label_of.get(b) in steps
        ]
        for script, label_of in zip(scripts, labels, strict=True)
    ]
    spellings = defaultdict(list)
    for script, by_name in zip(scripts, labels, strict=True):
        for position, step in by_name.items():
            spellings[step].append(script.steps[position])
    texts = given.steps or tuple(commonest(spellings[step]) for step in steps)
    return Script(texts, tuple(acyclic(elected(ballots, share))))
