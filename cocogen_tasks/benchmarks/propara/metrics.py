"""ProPara's document-level evaluation, as on the official leaderboard (Tandon et al. 2018), oddities included."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from cocogen_tasks.benchmarks.propara.structures import UNKNOWN, Place, StateTable, action
from cocogen_tasks.core.metric import Measurement, Metric, Vector, harmonic_mean
from cocogen_tasks.core.words import stem

QUESTIONS = ("inputs", "outputs", "conversions", "moves")
_LEADING_WORDS = ("a", "an", "the", "your", "his", "their", "my", "another", "other", "this", "that")

Terms = tuple[frozenset[str], ...]  # each term is a set of alternatives


@dataclass(frozen=True)
class _Item:
    step: int
    parts: tuple[Terms, ...]
    participants: tuple[str, ...]

    def likeness(self, other: "_Item") -> float:
        if self.step != other.step:
            return 0.0
        return sum(map(_compare, self.parts, other.parts)) / len(self.parts)


def _compare(a: Terms, b: Terms) -> float:
    if a == b:
        return 1.0
    # Oddity: this counts pairs, not terms. Participants that share a name can even leave nothing to divide by.
    shared = sum(1 for ours in a for theirs in b if ours & theirs)
    return shared / max(len(a) + len(b) - shared, 1)


def _names(participants: Iterable[str]) -> Terms:
    return tuple(frozenset(name.strip() for name in participant.split(";")) for participant in participants)


def _places(places: Iterable[Place]) -> Terms:
    """Gives places as terms. Equal ones count once, unlike in the official scorer, whose score can then exceed 1."""
    return tuple(frozenset([word]) for word in sorted({place_word(place) for place in places}))


def place_word(place: Place) -> str:
    text = "null" if place is None else "unk" if place == UNKNOWN else place.lower()
    first, _, rest = text.partition(" ")
    # Oddity: a place of several words is stemmed as if it were one.
    return stem(rest if rest and first in _LEADING_WORDS else text)


def _boundaries(table: StateTable, event: str, opposite: str, backwards: bool) -> list[_Item]:
    """Finds the inputs, which are destroyed and neither created nor later moved. Outputs mirror that in time."""
    items = []
    for name, stated in zip(table.participants, table.actions(), strict=True):
        row = stated[::-1] if backwards else stated
        if opposite not in row and any(now == event and "MOVE" not in row[step:] for step, now in enumerate(row)):
            items.append(_Item(0, (_names([name]),), (name,)))
    return items


def _moves(table: StateTable) -> list[_Item]:
    return [
        _Item(step, (_names([name]), _places([row[step - 1]]), _places([row[step]])), (name,))
        for name, row, stated in zip(table.participants, table.places, table.actions(), strict=True)
        for step in range(1, len(row))
        # Oddity: a row marked MOVE is a move even where its places are equal.
        if "MOVE" in (stated[step - 1], action(row[step - 1], row[step]))
    ]


def _conversions(table: StateTable) -> list[_Item]:
    def changes(step: int) -> tuple[dict[str, Place], dict[str, Place]]:
        rows = [(name, *row[step - 1 : step + 1]) for name, row in zip(table.participants, table.places, strict=True)]
        return (
            {str(name): before for name, before, after in rows if action(before, after) == "DESTROY"},
            {str(name): after for name, before, after in rows if action(before, after) == "CREATE"},
        )

    items = []
    steps = len(table.places[0]) - 1 if table.places else 0
    for step in range(1, steps + 1):
        destroyed, created = changes(step)
        places = [*destroyed.values(), *created.values()]
        # Oddity: the last two steps are never joined.
        if bool(destroyed) != bool(created) and step < steps - 1:
            next_destroyed, next_created = changes(step + 1)
            if destroyed and not next_destroyed:
                created = {name: place for name, place in next_created.items() if name not in destroyed}
            elif created and not next_created:
                destroyed = {name: place for name, place in next_destroyed.items() if name not in created}
            # Oddity: the places of those who were just left out still count.
            places += [*next_destroyed.values(), *next_created.values()]
        if destroyed and created:
            items.append(_Item(step, (_places(places), _names(destroyed), _names(created)), (*destroyed, *created)))
    return items


def _answers(table: StateTable) -> list[list[_Item]]:
    inputs = _boundaries(table, "DESTROY", "CREATE", backwards=False)
    outputs = _boundaries(table, "CREATE", "DESTROY", backwards=True)
    return [inputs, outputs, _conversions(table), _moves(table)]


def _precision_recall(predicted: Sequence[_Item], gold: Sequence[_Item]) -> tuple[float, float]:
    if not predicted or not gold:
        # Oddity: to predict nothing earns full precision.
        return float(not predicted), float(not gold)
    found = sum(max(item.likeness(other) for other in gold) for item in predicted)
    # Oddity: lists of equal length reuse precision's sum for recall.
    if len(predicted) == len(gold):
        return found / len(predicted), found / len(gold)
    return found / len(predicted), sum(max(item.likeness(other) for other in predicted) for item in gold) / len(gold)


def _overall(which: int, digits: int | None, totals: Vector, count: int) -> float:
    # Oddity: each question's means are rounded to 3 places before they are averaged.
    means = [total / count if digits is None else round(total / count, digits) for total in map(float, totals)]
    precision, recall = sum(means[0::2]) / len(QUESTIONS), sum(means[1::2]) / len(QUESTIONS)
    return (precision, recall, harmonic_mean(precision, recall))[which]


STATE_METRICS = tuple(
    Metric(
        f"state_{name.lower()}",
        corpus=partial(_overall, which, 3),
        unrounded=partial(_overall, which, None),
        about=f"The leaderboard's {name} over four questions: the inputs, outputs, conversions and moves.",
    )
    for which, name in enumerate(("precision", "recall", "F1"))
)


def measure_states(predicted: StateTable, gold: StateTable) -> Measurement:
    """Scores a table. Each metric's statistic is the precision and the recall for each of `QUESTIONS`."""
    scores = map(_precision_recall, _answers(predicted.tidied()), _answers(gold.tidied()))
    statistic = [score for pair in scores for score in pair]
    return Measurement({metric.name: statistic for metric in STATE_METRICS})


def count_mistakes(predicted: StateTable, gold: StateTable) -> dict[str, int]:
    mistakes: Counter[str] = Counter()
    for kind, ours, theirs in (("invented", predicted, gold), ("missing", gold, predicted)):
        for question, _, likeness in unmatched(ours, theirs):
            mistakes["partly_right" if likeness else f"{kind}_{question.removesuffix('s')}"] += 1
    return dict(mistakes)


def unmatched(ours: StateTable, theirs: StateTable) -> Iterator[tuple[str, _Item, float]]:
    """Yields each event of `ours` that `theirs` does not match in full, with its question and its best likeness."""
    for question, items, others in zip(QUESTIONS, _answers(ours.tidied()), _answers(theirs.tidied()), strict=True):
        for item in items:
            if (likeness := max((item.likeness(other) for other in others), default=0.0)) < 1:
                yield question, item, likeness
