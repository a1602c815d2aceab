"""Who competes, and under which rules."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.metric import Metric
from cocogen_tasks.core.notes import Note
from cocogen_tasks.runs.series import Series
from cocogen_tasks.statistics.significance import LEVEL, Estimate

#: The loss that is good enough unless the user says otherwise, as a share of the metric's range.
USUAL_MARGIN = 0.02


@dataclass(frozen=True)
class Question:
    """What a user asks of some runs. None stands for the usual."""

    metric: str | None = None
    margin: float | None = None
    #: `format`, `model` or a tag.
    by: str | None = None

    def __post_init__(self) -> None:
        margin = self.margin
        if margin is not None and not (isinstance(margin, int | float) and 0 < margin < math.inf):
            raise CocogenError(f"The margin must be a number above 0, such as 0.02, and not {margin!r}.")

    def margin_on(self, scale: float) -> float:
        return USUAL_MARGIN * scale if self.margin is None else self.margin


@dataclass(frozen=True, eq=False)
class Contestant:
    """A model in a format. A mean over all models has no `model`, and one over all formats no `format`."""

    #: It tells this contestant from all others, and the commands take it.
    name: str
    model: str
    format: str
    #: Its score after each round that it took part in. Only a race has several rounds.
    scores: tuple[float, ...]
    #: The same scores with their noise, turned so that higher is better.
    merits: tuple[Estimate, ...]
    #: How it was asked, in words.
    setting: str = ""
    #: What an example takes, as far as that is known: `dollars`, `tokens` and `seconds`.
    expenses: Mapping[str, float] = field(default_factory=dict)
    #: Whether it is a function or a log of the user's, whose price nobody may know.
    is_the_users: bool = False
    #: The runs behind it, with a series for each task. A table of scores has none, and nor has a mean.
    suite: tuple[Series, ...] = ()

    @property
    def rounds(self) -> int:
        return len(self.merits)


@dataclass(frozen=True)
class Contest:
    contestants: Sequence[Contestant]
    metric: Metric
    margin: float
    #: The most that two contestants' scores can differ, if the metric has bounds.
    widest: float = math.inf
    #: The chance of any false claim.
    level: float = LEVEL
    #: In a race, the number of examples after each round.
    rounds: tuple[int, ...] = ()
    #: How many further examples there are, or could be labelled.
    examples_left: float = math.inf
    #: The best score of an answer that needs no model.
    floor: float | None = None
    #: False for a second headline metric where the first has found no difference. It then claims none either.
    may_differ: bool = True
    #: What a reader should know of its rows and its margin.
    notes: tuple[Note, ...] = ()

    @property
    def is_race(self) -> bool:
        return len(self.rounds) > 1

    @property
    def unit(self) -> str | None:
        """The unit in which all contestants' expenses can be compared. Tokens compare only within one model."""
        unpriced = [contestant for contestant in self.contestants if "dollars" not in contestant.expenses]
        if len(unpriced) < len(self.contestants) and all(contestant.is_the_users for contestant in unpriced):
            return "dollars"
        is_one_model = len({contestant.model for contestant in self.contestants}) == 1
        units = ("dollars", "tokens") if is_one_model else ("dollars", "seconds")
        return next(
            (unit for unit in units if all(unit in contestant.expenses for contestant in self.contestants)), None
        )
