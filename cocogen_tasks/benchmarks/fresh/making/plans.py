"""Plans: each step makes one thing from others, and the last makes the goal."""

from collections import Counter
from dataclasses import dataclass

from cocogen_tasks.benchmarks.fresh.making import Dice
from cocogen_tasks.benchmarks.proscript.structures import Goal, Script
from cocogen_tasks.core.notes import listed


@dataclass(frozen=True)
class PlanLevel:
    steps: int
    #: How many steps ahead a thing may be needed. With 1 the plan is a chain.
    reach: int = 1
    #: The chances that a thing is needed by a second step, that a step names a thing which it does not use,
    #: and that a thing is named only by what it was made from.
    shared: float = 0.0
    decoys: float = 0.0
    described: float = 0.0
    #: Whether things share words, as lemon paste does with lemon syrup and almond paste.
    alike: bool = False


LEVELS = {
    1: PlanLevel(2),
    2: PlanLevel(3),
    3: PlanLevel(4, 2),
    4: PlanLevel(6, 3, 0.15, 0.2),
    5: PlanLevel(11, 4, 0.4, 0.4, 0.45, True),
    6: PlanLevel(14, 5, 0.4, 0.45, 0.55, True),
    7: PlanLevel(18, 6, 0.4, 0.5, 0.65, True),
    8: PlanLevel(24, 7, 0.4, 0.5, 0.75, True),
}
#: Verbs, and the first and second words of the things' names.
_THEMES = (
    (
        "make prepare cook mix",
        "lemon almond mint honey ginger plum cocoa garlic pepper vanilla cherry walnut basil maple apple coconut "
        "peach sesame coffee orange lime hazelnut pear rose fennel mango fig caramel",
        "paste syrup glaze dough batter sauce cream filling butter crumble custard jam broth puree topping crust "
        "foam jelly dressing powder oil spread mousse relish icing stock wafer fudge",
    ),
    (
        "make build assemble produce",
        "brass oak steel tin copper pine iron glass rubber bronze cedar nylon zinc bamboo maple clay cork silver "
        "birch chrome wicker marble leather slate nickel walnut plastic stone",
        "frame panel bracket hinge lever rail wheel shaft cover base handle clamp spring gear plate beam casing "
        "valve arm stand drum socket ring joint shelf rod pulley block",
    ),
    (
        "write draft prepare compile",
        "budget safety sales travel hiring spring winter board client museum harbour school health energy water "
        "traffic housing library farm market festival tax airport research staff repair export weather",
        "report summary memo survey plan review outline letter forecast proposal chart schedule brief list guide "
        "notice table estimate agenda digest analysis handbook bulletin checklist timeline overview index pitch",
    ),
)
_STEPS = (
    "{verb} {made} from {needs}",
    "{verb} {made} out of {needs}",
    "{verb} {made} using {needs}",
    "{verb} {made}, which needs {needs}",
    "{verb} {made} once you have {needs}",
    "use {needs} to {verb} {made}",
    "take {needs}, then {verb} {made}",
    "gather {needs}, and then {verb} {made}",
    "turn {needs} into {made}",
    "work {needs} into {made}",
)
_DECOYS = (
    "{step}, without {other}",
    "{step}, but do not use {other}",
    "{step}, leaving out {other}",
    "without touching {other}, {step}",
    "ignore {other} and {step}",
    "skipping {other}, {step}",
)
_DESCRIBED = ("whatever is made from {source}", "whatever comes from {source}", "what you get from {source}")
_MOST_NEEDS = 3


def make(dice: Dice, number: int) -> tuple[Goal, Script]:
    """Makes a plan of a level. Step `n` makes thing `n`. The things after those are there from the start."""
    level, (verbs, firsts, seconds) = LEVELS[number], map(str.split, dice.pick(_THEMES))
    needs = _needs(dice, level)
    names = [f"the {name}" for name in _names(dice, level, firsts, seconds, max(map(max, needs)) + 1)]
    takers = Counter(thing for needed in needs for thing in needed)
    before: list[set[int]] = []
    for step_needs in needs:
        before.append({earlier for thing in step_needs if thing < level.steps for earlier in (thing, *before[thing])})

    def called(thing: int) -> str:
        # What only its own step needs leaves no doubt as to which thing is meant.
        sources = [need for need in needs[thing] if takers[need] == 1] if thing < level.steps else []
        if sources and dice.chance(level.described):
            return dice.pick(_DESCRIBED).format(source=names[dice.pick(sources)])
        return names[thing]

    texts = []
    for step, step_needs in enumerate(needs):
        # Only the last may be described, or the things after it would seem a part of the description.
        *others, last = sorted(dice.shuffled(step_needs), key=lambda thing: thing < level.steps and level.described > 0)
        needed = listed([*(names[thing] for thing in others), called(last)])
        text = dice.pick(_STEPS).format(verb=dice.pick(verbs), made=names[step], needs=needed)
        unrelated = [other for other in range(level.steps) if other != step and other not in before[step]]
        if unrelated and dice.chance(level.decoys):
            text = dice.pick(_DECOYS).format(step=text, other=names[dice.pick(unrelated)])
        texts.append(text)
    edges = [
        (thing, step)
        for step, needed in enumerate(needs)
        for thing in needed
        if thing < level.steps and not any(thing in before[other] for other in needed if other < level.steps)
    ]
    script = Script(tuple(texts), tuple(edges)).reordered(dice.shuffled(range(level.steps)))
    return Goal(f"{verbs[0]} {names[level.steps - 1]}", level.steps, script.steps), script


def _needs(dice: Dice, level: PlanLevel) -> list[list[int]]:
    """Chooses what each step needs. Every step's thing is needed later, so all steps lead to the goal."""
    needs: list[list[int]] = [[] for _ in range(level.steps)]
    for step in range(level.steps - 1):
        later = [later for later in range(step + 1, level.steps) if len(needs[later]) < _MOST_NEEDS][: level.reach]
        for taker in dice.some(later, 1 + dice.chance(level.shared)) or [level.steps - 1]:
            needs[taker].append(step)
    raw = level.steps
    for needed in needs:
        if not needed or (len(needed) == 1 and dice.chance(level.described)):
            needed.append(raw)
            raw += 1
    return needs


def _names(dice: Dice, level: PlanLevel, firsts: list[str], seconds: list[str], count: int) -> list[str]:
    if not level.alike:
        return list(map(" ".join, zip(dice.some(firsts, count), dice.some(seconds, count), strict=True)))
    side = next(side for side in range(count + 1) if side * side >= 1.3 * count)
    firsts, seconds = dice.some(firsts, side), dice.some(seconds, side)
    return dice.some([f"{first} {second}" for first in firsts for second in seconds], count)
