"""What tables and tests need of a benchmark. It is plain data, so a stored run can say it without any code."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from cocogen_tasks.core.metric import Metric


@dataclass(frozen=True)
class Published:
    """Scores that others have published, for a leaderboard's reference rows."""

    model: str
    setting: str
    format: str
    values: Mapping[str, float]
    source: str
    split: str
    protocol: Mapping[str, str] = field(default_factory=dict)


class Declaration:
    name: str
    #: Its place in tables.
    position: int = 100
    shots: int = 5

    metrics: tuple[Metric, ...]
    #: The metrics of ranks and of the gate. One name will do for a tuple of one.
    headline: tuple[str, ...]
    #: The headline metric that `skill` rescales. By default the first.
    skill_from: str = ""
    #: What its flags, kinds of mistake and learned metrics mean.
    glossary: Mapping[str, str] = {}
    #: Its flags that a run warns of when many answers have them, each with the end of that sentence.
    cautions: Mapping[str, str] = {}
    #: Its flags that cost an answer all of its score.
    forfeits: tuple[str, ...] = ()
    published: tuple[Published, ...] = ()

    #: A tag whose values are numbers that rise with the difficulty. Scores are plotted against it.
    difficulty: str = ""

    #: A folder of `train` and `test`, for a benchmark that has no published files.
    data: Path | None = None
    #: Why the first rows of a split are no fair sample, if they are not.
    order_caution: str = ""

    @cached_property
    def family(self) -> str:
        """The folder of its data, which two benchmarks may share."""
        return self.name

    def metric(self, name: str) -> Metric:
        return {metric.name: metric for metric in self.metrics}[name]

    @property
    def main_metric(self) -> Metric:
        return self.metric(self.skill_from or self.headline[0])
