"""Proofs through layers of kinds of people. Half of each layer holds for the person, and half does not.

Every kind is concluded by as many rules as any other, and is a condition about as often. So nothing but following the
rules tells a kind that holds from one that does not.
"""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from cocogen_tasks.benchmarks.entailmentbank.structures import HYPOTHESIS, Proof, ProofQuery, Step
from cocogen_tasks.benchmarks.fresh.making import FIRST_NAMES, Dice


@dataclass(frozen=True)
class ProofLevel:
    depth: int
    width: int
    #: The rules that conclude each kind, and those that conclude the hypothesis's. At most one of them applies.
    rules: int
    last_rules: int = 2
    #: The chance that a rule has two conditions.
    joint: float = 0.0


#: The kind that it concludes, and its conditions.
Rule = tuple[str, list[str]]
LEVELS = {
    1: ProofLevel(1, 2, 1, 1),
    2: ProofLevel(1, 2, 1),
    3: ProofLevel(2, 2, 1),
    4: ProofLevel(3, 4, 1, joint=0.4),
    5: ProofLevel(4, 4, 2, joint=0.6),
    6: ProofLevel(5, 4, 2, joint=0.6),
    7: ProofLevel(6, 4, 2, joint=0.65),
    8: ProofLevel(7, 4, 2, joint=0.75),
}
_KINDS = """
    baker sailor painter dancer singer farmer pilot tailor poet judge nurse miner potter rider runner swimmer teacher
    writer banker barber builder camper carver climber cook cyclist dentist diver driver drummer florist gardener
    golfer guard guide hiker hunter juggler lawyer mason mayor plumber porter printer ranger reader rower scout
    sculptor skater skier surfer tenant trader tutor voter waiter weaver welder clerk chemist courier doctor grocer
    jeweller knitter merchant pianist reporter shepherd student typist
""".split()
_FACTS = ("{who} is a {a}", "{who} is known to be a {a}", "{who} happens to be a {a}", "one of the {a}s is {who}")
_RULES = {
    1: (
        "every {a} is a {c}",
        "all {a}s are {c}s",
        "whoever is a {a} is also a {c}",
        "if someone is a {a}, then they are a {c}",
        "someone is a {c} if they are a {a}",
        "to be a {c}, it is enough to be a {a}",
        "the {c}s include every {a}",
        "you are a {c} whenever you are a {a}",
    ),
    2: (
        "every {a} who is a {b} is a {c}",
        "all {a}s who are {b}s are {c}s",
        "whoever is both a {a} and a {b} is a {c}",
        "if someone is a {a} and a {b}, then they are a {c}",
        "someone is a {c} if they are both a {a} and a {b}",
        "to be a {c}, it is enough to be both a {a} and a {b}",
        "the {c}s include every {a} who is a {b}",
        "you are a {c} whenever you are both a {a} and a {b}",
    ),
}


def make(dice: Dice, number: int) -> tuple[ProofQuery, Proof]:
    level, (person, other) = LEVELS[number], dice.some(FIRST_NAMES, 2)
    goal, *kinds = dice.some(_KINDS, level.depth * level.width + 1)
    layers = [kinds[start :: level.depth] for start in range(level.depth)] + [[goal]]
    holding = {kind for layer in layers for kind in layer[: max(len(layer) // 2, 1)]}
    #: For each kind that holds: the sentence that shows it, and that sentence's conditions.
    reasons: dict[str, tuple[str, list[str]]] = {}
    sentences = []
    for kind in layers[0]:
        sentences.append(dice.pick(_FACTS).format(who=person if kind in holding else other, a=kind))
        reasons[kind] = sentences[-1], []
    for below, layer in pairwise(layers):
        for kind, conditions in _rules(dice, level, below, layer, holding):
            sentences.append(dice.pick(_RULES[len(conditions)]).format(c=kind, a=conditions[0], b=conditions[-1]))
            reasons.setdefault(kind, (sentences[-1], conditions))
    claim = ProofQuery(f"{person} is a {goal}", tuple(dice.shuffled(sentences)))
    return claim, Proof.of(claim, _steps(claim, person, goal, reasons))


def _rules(dice: Dice, level: ProofLevel, below: list[str], layer: list[str], holding: set[str]) -> list[Rule]:
    """Makes the rules that conclude the kinds of a layer. A kind's first rule is the one that applies, if any does."""
    true, false = ([kind for kind in below if (kind in holding) == wanted] for wanted in (True, False))
    is_last = len(layer) == 1
    count, joint = (level.last_rules, float(level.joint > 0)) if is_last else (level.rules, level.joint)
    heads = [(kind, kind in holding and not number) for kind in layer for number in range(count)]
    while True:
        # A rule that must not apply has one condition that fails, and any second one is free to even out the counts.
        arities = [1 + dice.chance(joint) for _ in heads]
        free = [at for at, (_, applies) in enumerate(heads) if not applies and arities[at] == 2]
        lacking = sum(arities) / 2 - sum(arity for arity, (_, applies) in zip(arities, heads, strict=True) if applies)
        if level.rules > 1 and lacking not in range(len(free) + 1):
            continue
        hold, used, rules = dice.some(free, max(int(lacking), 0)), Counter[str](), list[Rule]()
        for at, (kind, applies) in enumerate(heads):
            conditions: list[str] = []
            for side in (true if applies else false, true if applies or at in hold else false)[: arities[at]]:
                left = [condition for condition in side if condition not in conditions]
                least = min(used[word] for word in left)
                conditions.append(dice.pick([word for word in left if used[word] == least]))
                used[conditions[-1]] += 1
            rules.append((kind, dice.shuffled(conditions)))
        if len({(kind, *sorted(conditions)) for kind, conditions in rules}) == len(rules):
            return rules


def _steps(claim: ProofQuery, person: str, goal: str, reasons: dict[str, tuple[str, list[str]]]) -> list[Step]:
    facts, steps = {text: name for name, text in claim.named_facts.items()}, list[Step]()
    names: dict[str, str] = {}

    def shown(kind: str) -> str:
        sentence, conditions = reasons[kind]
        if conditions and kind not in names:
            premises = (*map(shown, conditions), facts[sentence])
            names[kind] = HYPOTHESIS if kind == goal else f"int{len(steps) + 1}"
            steps.append(Step(premises, names[kind], f"{person} is a {kind}"))
        return names.get(kind, facts[sentence])

    shown(goal)
    return steps
