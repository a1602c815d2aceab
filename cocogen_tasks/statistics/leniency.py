"""Whether a gap between two runs is still there without the answers that took leniency to read."""

from dataclasses import dataclass
from typing import Any

from cocogen_tasks.formats.reading.finding import LENIENCY
from cocogen_tasks.runs.series import Series
from cocogen_tasks.statistics.significance import LEVEL, Difference

_DOUBTFUL = frozenset([*LENIENCY, "unreadable", "respelled", "word_for_nothing"])
#: Fewer examples than this, or than this share of them, are too few to tell.
FEWEST, LEAST_SHARE = 10, 0.2
#: A smaller gap that is also within noise claims nothing that could be overturned. It is a share of the metric's range.
_LEAST_GAP = 0.05


def clean_ids(a: Series, b: Series) -> set[str] | None:
    """The examples that no run of either side has a doubtful answer to. None if that is all of them."""
    samples = (sample for side in (a, b) for run in side.runs for sample in run.samples)
    doubtful = {sample.example.id for sample in samples if not _DOUBTFUL.isdisjoint(sample.flags)}
    return set(a.ids) - doubtful if doubtful else None


@dataclass(frozen=True)
class Clean:
    size: int
    of: int
    #: By how much the first side is better on these examples.
    advantage: Difference | None

    @property
    def is_too_few(self) -> bool:
        return self.size < max(FEWEST, LEAST_SHARE * self.of)

    def overturns(self, whole: Difference, is_significant: bool, scale: float) -> bool:
        """Whether the gap turns or halves here, or shows only here, or too few examples are left to tell."""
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
        return f"{first}, and {rest}" + ", which are too few to tell" * self.is_too_few

    def to_json(self) -> dict[str, Any]:
        own = self.advantage
        return {
            "n": self.size,
            "advantage": own and own.value,
            "interval": own and own.interval,
            "p_value": own and own.p_value,
        }
