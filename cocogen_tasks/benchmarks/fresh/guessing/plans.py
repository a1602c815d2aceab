"""Orders guessed from the steps' positions, and from the words that they share."""

import re
from collections import Counter
from itertools import combinations, pairwise

from cocogen_tasks.benchmarks.proscript.structures import Goal, Script

Edges = list[tuple[int, int]]
_LEFT_OUT = re.compile(r"(?:without|touching|not use|leaving out|ignore|skipping) the \w+ \w+")


def guesses(given: Goal) -> dict[str, Script]:
    things = [re.findall(r"\bthe (\w+ \w+)", step) for step in given.steps]
    words = [set(" ".join(own).split()) for own in things]
    counts, pairs = Counter(word for own in words for word in own), list(combinations(range(given.size), 2))
    by_word = [(a, b) for a, b in pairs if any(counts[word] == 2 for word in words[a] & words[b])]
    by_thing = [(a, b) for a, b in pairs if set(things[a]) & set(things[b])]
    kept = [re.findall(r"\bthe (\w+ \w+)", _LEFT_OUT.sub("", step)) for step in given.steps]
    by_kept = [(a, b) for a, b in pairs if set(kept[a]) & set(kept[b])]
    last = next((number for number, own in enumerate(kept) if any(map(given.text.endswith, own))), 0)
    after_a_verb = [re.findall(r"(?:^|, |to |and |then |into )(?:\w+ )?the (\w+ \w+)", step) for step in given.steps]
    found = {
        "the listed order": list(pairwise(range(given.size))),
        "no edges": [],
        "a shared rare word, as listed": by_word,
        "a shared rare word, toward the goal": _toward(last, by_word),
        "a shared thing, toward the goal": _toward(last, by_thing),
        "a shared thing that is not left out, toward the goal": _toward(last, by_kept),
        "a step makes its first thing": _by_product(kept, [own[:1] for own in kept]),
        "a step makes its last thing": _by_product(kept, [own[-1:] for own in kept]),
        "a step makes the thing after its last verb": _by_product(things, [own[-1:] for own in after_a_verb]),
    }
    return {name: Script(given.steps, tuple(edges)) for name, edges in found.items()}


def _toward(goal: int, links: Edges) -> Edges:
    """Each link points to its end that is fewer links from the goal."""
    reached, edges = [goal], []
    for step in reached:
        further = [
            a + b - step for a, b in links if step in (a, b) and a + b - step not in reached[: reached.index(step)]
        ]
        edges += [(other, step) for other in further]
        reached += [other for other in further if other not in reached]
    return edges


def _by_product(things: list[list[str]], made: list[list[str]]) -> Edges:
    return [(a, b) for a, own in enumerate(made) for b, named in enumerate(things) if a != b and set(own) & set(named)]
