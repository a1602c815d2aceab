"""`cocogen improve` from its flags to its outcome: the plan, the stages of the search, and the test."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cocogen_tasks.core.errors import CocogenError, require_extra, validated
from cocogen_tasks.core.notes import dollars
from cocogen_tasks.core.options import Count
from cocogen_tasks.prompting.untouched import FEWEST_ON_A_SIDE
from cocogen_tasks.statistics.searching import best_of
from cocogen_tasks.store.answers import JudgementFile
from lm_eval_plugins.harness.catalog import Folders
from lm_eval_plugins.harness.loading import ModelSpec
from lm_eval_plugins.hosted.costs import most_cost_of
from lm_eval_plugins.improving.candidates import Candidate, Candidates
from lm_eval_plugins.improving.outcome import Improvement, conclude
from lm_eval_plugins.improving.search import AnswersOnly, Budget, Search
from lm_eval_plugins.improving.wording import Rewording
from lm_eval_plugins.running.command import Command
from lm_eval_plugins.running.experiment import models_of
from lm_eval_plugins.running.jobs import AnyJob
from lm_eval_plugins.running.runner import Runner

logger = logging.getLogger("lm_eval.cocogen")
#: The requests of a search for which the user has set no limit. The test comes on top.
USUAL_REQUESTS = 1200
#: A model's habits are tried with up to so many requests.
_TRIALS = 3
#: The least that is worth beginning: the smallest test, and as much again for the search.
_FEWEST_ANSWERS = 4 * FEWEST_ON_A_SIDE
#: A row's price is an estimate, so only this share of the money is planned with.
_PLANNED_MONEY = 0.9
#: The share of the search that has been spent, at most, when the shots and when the format have been chosen.
_STAGES, _STAGES_BEFORE_WORDING = (0.6, 1.0), (0.4, 0.6)


class Improver:
    """One `cocogen improve`. Making it checks the flags and parts the rows, and only `execute` asks or writes."""

    def __init__(
        self,
        flags: Mapping[str, Any],
        file: str | Path | None,
        folder: Path,
        include_path: Folders | None,
        max_requests: int | None,
        proposer: Any,
    ) -> None:
        self._command, self._folder = Command(flags, file, folder, include_path), folder
        self._candidates, self._experiment = Candidates(self._command), self._command.experiment
        max_requests = max_requests and validated(Count, max_requests, lambda _: "max_requests")
        self._proposer = self._model_to_propose(proposer) if proposer else None
        self._output = AnswersOnly(folder, self._command.catalog)
        runner = Runner(self._experiment, self._command.catalog, self._output)
        self._search = Search(self._candidates, runner, self._command.question)
        self._search.budget = self._budget(max_requests)
        # With few requests for many rows, the first round alone would use them up.
        affordable = round(self._limit_of_the_search() / self._search.share_of_a_row(self._candidates.yours))
        self._search.keep_to(max(affordable // 4, 2 * FEWEST_ON_A_SIDE))

    def _model_to_propose(self, given: Any) -> ModelSpec:
        require_extra("gepa", "gepa", "--proposer")
        (model,) = models_of(replace(self._experiment, models=[given], price=None))
        model.check()
        if model.name == self._candidates.model.name:
            model.given_price = model.given_price or self._candidates.model.given_price
        if self._experiment.max_cost is not None and model.is_hosted and not model.price:
            raise CocogenError(
                f"--max-cost needs the price of {model.name}, and --price is that of the model whose prompt is "
                "improved. Give --max-requests instead, or in Python a proposer with a price of its own."
            )
        return model

    def _budget(self, max_requests: int | None) -> Budget:
        search, yours, max_cost = self._search, self._candidates.yours, self._experiment.max_cost
        requests, money = math.inf, math.inf
        if max_requests is not None:
            if max_requests < (least := _FEWEST_ANSWERS * search.votes + _TRIALS):
                raise CocogenError(f"A search and its test need --max-requests of at least {least}.")
            requests = max_requests - _TRIALS
        if max_cost is not None and search.dollars(yours):
            # No request is sent unless the most that it could cost is left.
            prompter = search.job(yours).prompter
            reserve = most_cost_of(
                self._candidates.model.price, prompter.prompt(search.rows[0], yours.shots), prompter.requested
            )
            if max_cost < (least_cost := _FEWEST_ANSWERS * search.dollars(yours) / _PLANNED_MONEY + reserve):
                raise CocogenError(f"A search and its test need a --max-cost of at least {dollars(1.05 * least_cost)}.")
            money = (max_cost - reserve) * _PLANNED_MONEY
        if requests == money == math.inf:
            test = 2 * len(self._candidates.rows.untouched) * search.votes
            return Budget(USUAL_REQUESTS * search.votes + test, is_stated=False)
        return Budget(requests, money)

    def _limit_of_the_search(self) -> float:
        """Gives the share of the budget that the test can spare. Of a stated budget, the search gets at least half."""
        search, yours = self._search, self._candidates.yours
        dearest = max(map(search.share_of_a_row, [yours, *self._candidates.with_other_shots]))
        test = len(self._candidates.rows.untouched) * (search.share_of_a_row(yours) + dearest)
        return 1 - (min(test, 0.5) if search.budget.is_stated else test)

    def plan(self) -> dict[str, Any]:
        """Says what would be asked, at most, and what that would cost."""
        search, candidates, rows = self._search, self._candidates, self._candidates.rows
        shots = candidates.with_other_shots
        each = max(map(search.dollars, [candidates.yours, *shots])) / search.votes
        requests = min(search.budget.requests, search.budget.dollars / each if each else math.inf)
        return {
            "yours": candidates.name(candidates.yours),
            "search_rows": len(search.rows),
            "untouched_rows": len(rows.untouched),
            "most_requests": search.budget.requests + _TRIALS if search.budget.requests < math.inf else None,
            "cost": requests * each if each else None,
            "candidates": [candidates.name(candidate) for candidate in shots if candidate != candidates.yours],
        }

    def execute(self) -> Improvement:
        search, output, yours = self._search, self._output, self._candidates.yours
        with JudgementFile(output.output).keeping([self._candidates.data.benchmark]), search.runner.dispatcher:
            with output.locked():
                proposing = [AnyJob(model=self._proposer, task="")] if self._proposer else []
                output.look([*self._command.jobs, *proposing], self._experiment.again)[1].save()
            search.ask({yours: search.rows[: search.rounds[0]]}, f"Your prompt is {self._candidates.name(yours)}.")
            winner = self._winner(self._limit_of_the_search())
            untouched, jobs = self._candidates.rows.untouched, []
            if winner != yours:
                affordable = (1 - search.spent) / (search.share_of_a_row(yours) + search.share_of_a_row(winner))
                untouched = untouched[: max(int(affordable + 1e-6), FEWEST_ON_A_SIDE)]
                jobs = [self._candidates.job(candidate, untouched) for candidate in (yours, winner)]
                search.run(jobs, f"Testing the winner and yours on {len(untouched):,} untouched rows", needed=2)
        return conclude(search, winner, untouched, jobs, self._folder)

    def _winner(self, limit: float) -> Candidate:
        """Chooses the shots, then the format for those shots, and then the wording. Each winner races in the next."""
        search, candidates = self._search, self._candidates
        after_shots, after_format = (limit * share for share in (_STAGES_BEFORE_WORDING if self._proposer else _STAGES))

        search.stage = "Choosing the shots"
        winner = self._best(candidates.yours, candidates.with_other_shots, after_shots)
        search.stage = "Choosing the format"
        winner = self._best(winner, candidates.in_other_formats(winner), after_format)
        if not self._proposer:
            return winner
        search.stage = "Choosing the wording"
        rewording = Rewording(search, candidates.changeable(winner), self._proposer)
        return self._best(winner, rewording.proposals((search.spent + limit) / 2), limit)

    def _best(self, holder: Candidate, rivals: Sequence[Candidate], limit: float) -> Candidate:
        search, entrants = self._search, list(dict.fromkeys([holder, *rivals]))
        best = best_of(entrants, search, limit)
        if untried := [
            candidate for candidate in entrants if not search.job(candidate).run and not search.job(candidate).error
        ]:
            logger.warning("The limit leaves no room to try %s.", "; ".join(map(self._candidates.name, untried)))
        return best
