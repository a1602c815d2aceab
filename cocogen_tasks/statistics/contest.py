"""Who competes, and under which rules. It knows nothing of where the scores came from."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from cocogen_tasks.core.errors import CocogenError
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


@dataclass(frozen=True)
class Showing:
    """How a contestant did on the examples of one round, which include those of the rounds before."""

    score: float
    #: The score with its noise, turned so that higher is better.
    merit: Estimate


@dataclass(frozen=True, eq=False)
class Contestant:
    """A model in a format. A mean over all models has no `model`, and one over all formats no `format`."""

    model: str
    format: str
    #: What tells it from others of its model and format. Mostly nothing.
    setting: str
    #: One for each round that it took part in. Only a race has several rounds.
    showings: tuple[Showing, ...]
    #: What an example takes, as far as that is known: `dollars`, `tokens` and `seconds`.
    expenses: Mapping[str, float] = field(default_factory=dict)
    #: Whether it is a function or a log of the user's, whose price nobody may know.
    is_the_users: bool = False

    @property
    def size(self) -> int:
        return self.showings[-1].merit.size


@dataclass(frozen=True)
class Contest:
    contestants: Sequence[Contestant]
    metric: str
    margin: float
    #: The most that one example's score can differ between two contestants.
    scale: float = 1.0
    #: The most that two contestants' scores can differ, if the metric has bounds.
    widest: float = math.inf
    #: The chance of any false claim.
    level: float = LEVEL
    #: In a race, the number of examples after each round.
    rounds: tuple[int, ...] = ()

    @property
    def is_race(self) -> bool:
        return len(self.rounds) > 1

    @property
    def unit(self) -> str | None:
        """That in which its contestants' expenses can be compared. A token of another model has another worth."""
        unpriced = [one for one in self.contestants if "dollars" not in one.expenses]
        if len(unpriced) < len(self.contestants) and all(one.is_the_users for one in unpriced):
            return "dollars"
        is_one_model = len({one.model for one in self.contestants}) == 1
        units = ("dollars", "tokens") if is_one_model else ("dollars", "seconds")
        return next((unit for unit in units if all(unit in one.expenses for one in self.contestants)), None)
