"""The first step of a run: which prompts are sent with which settings, and the signature that says so."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lm_eval.api.instance import Instance

from cocogen_tasks.core.replies import Reply
from cocogen_tasks.prompting.planning import Plan, Prompter
from cocogen_tasks.prompting.retrieval import count_same_inputs
from cocogen_tasks.prompting.shots import Shot
from cocogen_tasks.runs.cautions import data_cautions
from cocogen_tasks.runs.signature import Signature
from cocogen_tasks.scoring.scorer import Scorer

logger = logging.getLogger("lm_eval.cocogen")


class Request(Instance):
    """One vote on one query, as the harness's back ends take it. Its `idx` is the vote."""

    planned: "Planned"
    query: Shot
    text: str | None = None
    #: None for an answer from the harness's own cache, which keeps only text.
    reply: Reply | None = None


@dataclass(frozen=True, eq=False)
class Planned:
    prompter: Prompter
    plan: Plan
    queries: Sequence[Shot]
    #: A checksum of the model's files, if they are in a local folder.
    weights: str | None = None

    @cached_property
    def signature(self) -> Signature:
        return Signature.asked(self.prompter, self.weights).planned(self.plan)

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.prompter.setup, self.plan.backend.think_end_token)

    @cached_property
    def same_inputs(self) -> dict[str, int] | None:
        """How many queries could retrieve a shot with their own input."""
        setup = self.prompter.setup
        retrieves = setup.options.examples == "retrieved" and self.prompter.shots
        return count_same_inputs(setup.benchmark, setup.pool, self.queries) if retrieves else None

    def requests(self, queries: Iterable[Shot] | None = None) -> list[Request]:
        """By default for all of its queries. Those that share a prefix stay together, for a server's cache."""
        prompter, requests = self.prompter, []
        for query in sorted(self.queries if queries is None else queries, key=self.prefix_of):
            prompt = prompter.prompt(query, self.plan.shots[query.id])
            for vote, settings in enumerate(prompter.settings_by_vote(self.plan, query)):
                requests.append(request := Request("generate_until", {"id": query.id}, (prompt, settings), vote))
                request.planned, request.query = self, query
        return requests

    def prefix_of(self, query: Shot) -> tuple[str, int]:
        return self.prompter.setup.prefix_of(query) if self.prompter.shots else ("", 0)

    def announce(self, is_limited: bool) -> None:
        """Says what the user should know before anything is asked."""
        setup, same = self.prompter.setup, self.same_inputs
        notes = [*self.plan.cautions, *data_cautions(setup.benchmark, self.signature, is_limited)]
        # With one file for both, all are, and that is no news.
        if self.prompter.shots and 0 < (seen := setup.seen_in_training) < (size := len(setup.examples)):
            notes.append(f"{seen} of {size} examples are in the training data too. None is shown as its own shot.")
        if same and same["queries"] and setup.options.same_input == "keep":
            notes.append(
                f"{same['queries']} of {len(self.queries)} queries ({same['inputs']} distinct inputs) have a training "
                "example with the same input. cocogen_same_input=drop keeps those out of their prompts."
            )
        self.warn(notes)

    def warn(self, notes: Iterable[Any]) -> None:
        for note in notes:
            logger.warning("%s: %s", self.prompter.setup.name, note)
