"""Two contestants as a verdict sees them, and what a reader should be told of their gap."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.metric import CUT_OFF, PARSED, WELL_FORMED, Metric
from cocogen_tasks.core.notes import Note, texts
from cocogen_tasks.formats.reading.finding import LENIENCY
from cocogen_tasks.prompting.planning import span
from cocogen_tasks.runs.cautions import gap_cautions, other_settings, series_cautions, tuning_cautions
from cocogen_tasks.runs.pairing import Pair, require_comparable
from cocogen_tasks.runs.parts import refuse_unknown_metrics
from cocogen_tasks.runs.series import Series
from cocogen_tasks.statistics.contest import Contest, Contestant
from cocogen_tasks.statistics.entrants import contest_of_two
from cocogen_tasks.statistics.multiple_tests import holm
from cocogen_tasks.statistics.significance import LEVEL, Difference
from cocogen_tasks.statistics.verdict import Verdict, decide

_DOUBTFUL = frozenset([*LENIENCY, "unreadable", "respelled", "word_for_nothing"])
#: Fewer examples than this, or than this share of them, are too few to tell.
FEWEST, LEAST_SHARE = 10, 0.2
#: A smaller gap that is also within noise claims nothing that could be overturned. It is a share of the metric's range.
_LEAST_GAP = 0.05


def clean_ids(a: Series, b: Series) -> set[str] | None:
    """Finds the examples to which no run of either side has a doubtful answer. It gives None if that is all."""
    samples = (sample for side in (a, b) for run in side.runs for sample in run.samples)
    doubtful = {sample.example.id for sample in samples if not _DOUBTFUL.isdisjoint(sample.flags)}
    return set(a.ids) - doubtful if doubtful else None


@dataclass(frozen=True)
class Clean:
    """The gap between two contestants on the examples whose answers were read with no leniency."""

    size: int
    of: int
    #: By how much the first side is better on these examples.
    advantage: Difference | None

    @property
    def is_too_few(self) -> bool:
        return self.size < max(FEWEST, LEAST_SHARE * self.of)

    def overturns(self, whole: Difference, is_significant: bool, scale: float) -> bool:
        """Says whether the gap turns or halves here, or shows only here, or too few examples are left to tell."""
        is_claimed = is_significant or abs(whole.value) >= _LEAST_GAP * scale
        if self.advantage is None or self.is_too_few:
            return is_claimed
        if is_claimed and self.advantage.value / whole.value <= 0.5:
            return True
        return whole.p_value >= LEVEL > self.advantage.p_value and abs(whole.value) <= abs(self.advantage.value) / 2

    def explain(self, whole: Difference, a: str, b: str) -> str:
        first = f"{a} is {whole.value:+.3f} ahead of {b} on all {self.of} examples"
        if self.advantage is None:
            return f"{first}, and there is none on which both answers were read with no leniency"
        rest = f"{self.advantage.value:+.3f} on the {self.size} where both answers were read with no leniency"
        return f"{first}, and {rest}, which are too few to tell" if self.is_too_few else f"{first}, and {rest}"

    def to_json(self) -> dict[str, Any]:
        difference = self.advantage
        return {
            "n": self.size,
            "advantage": difference and difference.value,
            "interval": difference and difference.interval,
            "p_value": difference and difference.p_value,
        }


@dataclass(frozen=True)
class Comparison:
    """Two contestants within a verdict, which is of a whole leaderboard or of these two alone."""

    verdict: Verdict
    sides: tuple[Contestant, Contestant]
    #: Its p-value after Holm's correction, where several contests of two are judged together.
    p_adjusted: float = 0.0

    @classmethod
    def of(cls, contest: Contest) -> "Comparison":
        """Decides a contest of two."""
        a, b = contest.contestants
        return cls(decide(contest), (a, b))

    @property
    def metric(self) -> Metric:
        return self.verdict.contest.metric

    @property
    def a(self) -> Series:
        return self.sides[0].suite[0]

    @property
    def b(self) -> Series:
        return self.sides[1].suite[0]

    @cached_property
    def advantage(self) -> Difference:
        """The amount by which a is better. For a graph's size, better is nearer to the gold graphs' size."""
        return self.verdict.advantage(*self.sides)

    @cached_property
    def difference(self) -> Difference:
        """The score of a minus that of b. Its p-value is always that of which is better."""
        if self.metric.better != "nearer":
            return self.verdict.advantage(*(self.sides if self.metric.better == "higher" else self.sides[::-1]))
        of_sizes = Comparison.of(contest_of_two(*self._on_the_same_rows(), replace(self.metric, better="higher")))
        return replace(of_sizes.advantage, p_value=self.advantage.p_value)

    @property
    def better(self) -> str | None:
        if self.p_adjusted >= LEVEL:
            return None
        return "a" if self.verdict.beats(*self.sides) else "b" if self.verdict.beats(*self.sides[::-1]) else None

    def _on_the_same_rows(self) -> Pair:
        """Gives both sides on the rows that they share, since a race may have asked one further."""
        a, b = self.a, self.b
        return (a, b) if a.first.size == b.first.size else (a.on(b.first.by_id), b.on(a.first.by_id))

    @cached_property
    def clean(self) -> Clean | None:
        """The same test without the examples that took leniency. None if there are none such."""
        a, b = self._on_the_same_rows()
        if self.metric in (PARSED, WELL_FORMED, CUT_OFF) or (ids := clean_ids(a, b)) is None:
            return None
        advantage = Comparison.of(contest_of_two(a.on(ids), b.on(ids), self.metric)).advantage if ids else None
        return Clean(len(ids), a.first.size, advantage)

    @property
    def depends_on_reading(self) -> bool:
        return bool(self.clean and self.clean.overturns(self.advantage, bool(self.better), self.metric.scale))

    @property
    def reading_notes(self) -> list[Note]:
        if not self.clean or not self.depends_on_reading:
            return []
        formats = self.a.signature.format, self.b.signature.format
        how = self.clean.explain(self.advantage, *(formats if formats[0] != formats[1] else ("A", "B")))
        return [Note("reading", f"the gap in {self.metric.name} depends on reading: {how}")]

    @property
    def seeds(self) -> int:
        return min(len(self.a.runs), len(self.b.runs))

    @property
    def shots_differ(self) -> bool:
        a, b = ({run.signature.seed: run.signature.shots_used for run in side.runs} for side in (self.a, self.b))
        if not (self.a.shots_used and self.b.shots_used):
            return False
        return a != b if a.keys() == b.keys() else self.a.shots_used != self.b.shots_used

    @property
    def notes(self) -> list[Note]:
        a, b = self.a, self.b
        notes = []
        if self.shots_differ:
            used = f"{span(a.shots_used)} against {span(b.shots_used)}"
            notes.append(Note("setting", f"the shots differ: {used} were used"))
        notes += [*other_settings(a, b), *gap_cautions(a, b), *series_cautions(a), *series_cautions(b)]
        notes += tuning_cautions([a, b])
        if min(a.prompts, b.prompts) == 1:
            how = "with one seed," if self.seeds == 1 else "the seeds share one prompt, so"
            notes.append(Note("one_prompt", f"{how} the result holds for that prompt only"))
        return list(dict.fromkeys(notes))

    def to_json(self) -> dict[str, Any]:
        sides = {
            name: {
                "contestant": side.name,
                "task": side.signature.task,
                "model": side.model,
                "value": side.value(self.metric.name),
                "std": side.deviation(self.metric.name),
                "seeds": side.seeds,
                "shots": side.shots_used,
            }
            for name, side in (("a", self.a), ("b", self.b))
        }
        return {
            "benchmark": self.a.benchmark.name,
            "metric": self.metric.name,
            **sides,
            "difference": self.difference.value,
            "interval": self.difference.interval,
            "p_value": self.difference.p_value,
            "p_adjusted": self.p_adjusted,
            "n": self.a.first.size,
            "seeds": self.seeds,
            "better": self.better,
            "shots_differ": self.shots_differ,
            "depends_on_reading": self.depends_on_reading,
            "clean": self.clean and self.clean.to_json(),
            "notes": texts([*self.reading_notes, *self.notes]),
        }


def shared_metrics(a: Series, b: Series) -> list[Metric]:
    require_comparable(a, b)
    a.require_samples()
    b.require_samples()
    return [metric for metric in a.first.metrics if metric.name in b.first.values]


def chosen_metrics(pairs: Sequence[Pair], names: Sequence[str]) -> list[list[Metric]]:
    """Gives each pair the metrics that were named, which may include `headline`, or else all that it has."""
    shared = [shared_metrics(*pair) for pair in pairs]
    known = ["headline", *(metric.name for metrics in shared for metric in metrics)]
    refuse_unknown_metrics(names, known, (side.benchmark for pair in pairs for side in pair))
    if lacking := [name for name in names if name not in known]:
        raise CocogenError(
            f"{lacking[0]} can't be compared, since only one side has it, or each has its own rule for it."
        )
    chosen = []
    for (a, _), its_metrics in zip(pairs, shared, strict=True):
        wanted = {*names, *(a.benchmark.headline if "headline" in names else ())}
        chosen.append([metric for metric in its_metrics if metric.name in wanted or not names])
    return chosen


def corrected(family: Sequence[Comparison], further: int = 0) -> list[Comparison]:
    """Applies Holm's correction to contests of two that are judged together, and beside so many `further` tests."""
    adjusted = holm([*(comparison.advantage.p_value for comparison in family), *[1.0] * further])[: len(family)]
    return [replace(comparison, p_adjusted=p_value) for comparison, p_value in zip(family, adjusted, strict=True)]
