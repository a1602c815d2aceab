"""Asks the candidates on the rows of the search, and keeps account of what that takes."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean

from cocogen_tasks.benchmarks.base import main_metric
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.metric import Metric
from cocogen_tasks.core.notes import counted
from cocogen_tasks.prompting.context import guess_tokens
from cocogen_tasks.prompting.shots import Shot
from cocogen_tasks.runs.parts import with_parts
from cocogen_tasks.runs.run import Race, Run
from cocogen_tasks.runs.series import Series
from cocogen_tasks.statistics.contest import Contest, Question
from cocogen_tasks.statistics.entrants import contest_of
from cocogen_tasks.statistics.multiple_tests import rounds
from lm_eval_plugins.improving.candidates import Candidate, Candidates
from lm_eval_plugins.running.jobs import Job
from lm_eval_plugins.running.output import Output
from lm_eval_plugins.running.runner import Runner

logger = logging.getLogger("lm_eval.cocogen")
_ROWS_TO_GUESS_FROM = 8


class AnswersOnly(Output):
    """An output folder that keeps every answer and no run, so that no candidate takes the place of a contestant."""

    def take_stored(self, job: Job) -> None:
        """Takes no stored run, since one has drawn its shots from all rows and so is never a candidate's."""

    def before(self, job: Job) -> list[Run]:
        return []

    def save(self, run: Run, folder: Path, export: Callable[[Path], None] | None = None) -> Run:
        return run


@dataclass(frozen=True)
class Budget:
    """The limits of a search. Stored answers count as new ones do, so that a resumed search takes the same course."""

    requests: float = math.inf
    dollars: float = math.inf
    #: Whether the user has set it.
    is_stated: bool = True

    def share(self, requests: int, dollars: float) -> float:
        """Gives the share of the budget that something takes, by whichever limit it comes nearer to."""
        return max(requests / self.requests, dollars / self.dollars)


class Search:
    """The `Track` on which candidates race. Its amounts are shares of the budget."""

    def __init__(self, candidates: Candidates, runner: Runner, question: Question) -> None:
        self.candidates, self.runner, self.question = candidates, runner, question
        self.budget, self.rows = Budget(), candidates.rows.searched
        #: What the progress calls the part that it has come to.
        self.stage = ""
        #: The dollars of each request to the proposer of wordings.
        self.proposals: list[float] = []
        self._jobs: dict[Candidate, Job] = {}
        self._guesses: dict[Candidate, float] = {}

    def keep_to(self, size: int) -> None:
        """Leaves the search only so many rows. It is called before anything is asked."""
        self.rows = self.rows[:size]
        self._jobs.clear()

    # What things cost

    def dollars(self, candidate: Candidate) -> float:
        """Gives the price of one row. Until it is measured, it is guessed from the length of the texts."""
        if (measured := self._measured(candidate)) is not None:
            return measured
        yours = self.candidates.yours
        scale = measured / self._guess(yours) if (measured := self._measured(yours)) and self._guess(yours) else 1
        return scale * self._guess(candidate)

    def _measured(self, candidate: Candidate) -> float | None:
        run = self.job(candidate).run
        return Series((run,)).cost if run else None

    def _guess(self, candidate: Candidate) -> float:
        job, price = self.job(candidate), self.candidates.model.price
        if price and candidate not in self._guesses:
            rows, form = self.candidates.rows.searched[:_ROWS_TO_GUESS_FROM], job.setup.format
            texts = [(job.prompter.prompt(row, candidate.shots), form.target(row.input, row.gold)) for row in rows]
            self._guesses[candidate] = self.votes * fmean(price.cost(*map(guess_tokens, pair)) for pair in texts)
        return self._guesses.get(candidate, 0.0)

    @property
    def votes(self) -> int:
        return self.candidates.data.options.votes

    def share_of_a_row(self, candidate: Candidate) -> float:
        return self.budget.share(self.votes, self.dollars(candidate))

    def cost(self, entrant: Candidate, size: int) -> float:
        answered = run.by_id if (run := self.job(entrant).run) else {}
        return self.share_of_a_row(entrant) * sum(row.id not in answered for row in self.rows[:size])

    @property
    def spent(self) -> float:
        on_proposals = sum(self.budget.share(1, dollars) for dollars in self.proposals)
        return on_proposals + sum(self.share_of_a_row(candidate) * run.size for candidate, run in self.runs.items())

    @property
    def requests(self) -> int:
        return len(self.proposals) + self.votes * sum(run.size for run in self.runs.values())

    # Asking

    def job(self, candidate: Candidate) -> Job:
        if candidate not in self._jobs:
            self._jobs[candidate] = self.candidates.job(candidate, self.rows)
        return self._jobs[candidate]

    @property
    def runs(self) -> dict[Candidate, Run]:
        return {candidate: job.run for candidate, job in self._jobs.items() if job.run}

    @property
    def rounds(self) -> tuple[int, ...]:
        return rounds(len(self.rows))

    def ask(self, rows: Mapping[Candidate, Sequence[Shot]], heading: str) -> dict[Candidate, Run]:
        """Asks candidates these rows, and gives their runs on them.

        One that fails is left out, unless it is the first.
        """
        jobs = {candidate: self.job(candidate) for candidate in rows}
        for candidate, job in jobs.items():
            job.race = _race(rows[candidate], ())
        self.run(list(jobs.values()), heading, needed=1)
        for candidate in (candidate for candidate, job in jobs.items() if job.error):
            logger.warning(
                "%s is left out, since it failed: %s", self.candidates.name(candidate), jobs[candidate].error
            )
        done = {candidate: job.run for candidate, job in jobs.items() if job.run and not job.error}
        return {candidate: run.on({row.id for row in rows[candidate]}) for candidate, run in done.items()}

    def run(self, jobs: Sequence[Job], heading: str, needed: int) -> None:
        """Runs jobs, of which the first `needed` must not fail."""
        for job in jobs:
            job.test_set = self.candidates.job_to_beat.test_set  # which is known once the folder has been read
        self.runner.run(jobs, heading)
        goes_on = "The answers are kept, and the same command, without any --again, goes on from here."
        if stopped := next((job for job in jobs if job.status == "stopped"), None):
            raise CocogenError(f"It stopped at --max-cost. {stopped.error} {goes_on}")
        if failed := next((job for job in jobs[:needed] if job.error), None):
            raise CocogenError(f"{failed.model.called} failed: {failed.error}\n{goes_on}")

    def contest(self, sizes: Mapping[Candidate, int]) -> tuple[list[Candidate], Contest]:
        heading = f"{self.stage}: {counted(len(sizes), 'candidate')}, {max(sizes.values())} rows"
        runs = self.ask({candidate: self.rows[:size] for candidate, size in sizes.items()}, heading)
        found = [self.series_of(run).changed(race=_race(self.rows, self.rounds)) for run in runs.values()]
        return list(runs), contest_of(dict.fromkeys(found, ""), self.metric_of(found[0]), self.question)

    # Scores

    @cached_property
    def metric_name(self) -> str:
        return self.question.metric or main_metric(self.candidates.data.benchmark).name

    def series_of(self, run: Run) -> Series:
        return with_parts(Series((run,)), [self.metric_name])

    def metric_of(self, series: Series) -> Metric:
        return next(metric for metric in series.first.metrics if metric.name == self.metric_name)


def _race(rows: Sequence[Shot], sizes: tuple[int, ...]) -> Race:
    return Race(tuple((row.id, "") for row in rows), sizes)
