"""A job asks one model one task, with one number of shots and one seed. It gives one run."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from cocogen_tasks.files.checksums import digest
from cocogen_tasks.prompting.backend import Backend
from cocogen_tasks.prompting.planning import Prompter
from cocogen_tasks.prompting.shots import Shot
from cocogen_tasks.prompting.task import Task
from cocogen_tasks.runs.run import Race, Run, selection_of
from cocogen_tasks.runs.signature import Signature
from cocogen_tasks.runs.test_sets import TestSet
from cocogen_tasks.store.answers import key_of_request
from lm_eval_plugins.harness.loading import ModelSpec
from lm_eval_plugins.running.requests import Request, requests_of


@dataclass(eq=False, kw_only=True)
class AnyJob:
    model: ModelSpec
    task: str
    shots: int | None = None
    seed: int | None = None
    #: `done`, `already done`, `failed`, `stopped` at the cap on money, or `ended early` by a race.
    status: str = "already done"
    error: str | None = None
    #: Whether answers that were already there have been scored again, on other labels or under a newer task.
    scored_again: bool = False

    @property
    def size(self) -> int:
        """The number of its requests."""
        raise NotImplementedError

    def to_json(self) -> dict[str, Any]:
        facts = ("task", "shots", "seed", "status", "error", "scored_again")
        return {"model": self.model.name, "label": self.model.label or None} | {
            fact: getattr(self, fact) for fact in facts
        }


@dataclass(eq=False, kw_only=True)
class Job(AnyJob):
    prompter: Prompter
    limit: int | None
    #: A checksum of the flags that it was made from.
    command: str
    #: The prompters of the formats that must get the same shots, its own among them.
    peers: Sequence[Prompter]
    #: Those of them that have been fitted to the model, by task. Their jobs share this.
    fitted_peers: dict[str, Prompter]
    test_set: TestSet | None = None
    race: Race | None = None
    #: In a race, the number of examples to have after this round.
    round_size: int | None = None
    #: Its scores, as far as it has any.
    run: Run | None = field(default=None, repr=False)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"with_thinking": self.run and self.run.with_thinking}

    @property
    def setup(self) -> Task:
        return self.prompter.setup

    @property
    def all_queries(self) -> Sequence[Shot]:
        return self.setup.examples[: self.limit]

    @property
    def queries(self) -> Sequence[Shot]:
        """The examples that it is to have answers to now, in the split's order. A race never takes one away."""
        if not self.race:
            return self.all_queries
        ids = self.race.first(self.round_size) | set(self.run.by_id if self.run else ())
        return [query for query in self.all_queries if query.id in ids]

    def unlabelled_beside(self, queries: Sequence[Shot]) -> Sequence[Shot]:
        """Gives the rows with no gold, which are asked only beside the whole split."""
        return self.setup.split.unlabelled if len(queries) == len(self.setup.split.examples) else ()

    @property
    def size(self) -> int:
        return (len(queries := self.queries) + len(self.unlabelled_beside(queries))) * self.setup.options.votes

    @cached_property
    def asked(self) -> Run:
        """The job's run as far as it is known before the model is loaded. Its model must have been identified."""
        setup, model, labels = self.setup, self.model.identity, self.test_set
        signature = Signature.asked(self.prompter, model.weights)
        # A user's own format may read a file, which its code's checksum would not show.
        texts = setup.code_checksum and (setup.written_queries, self.shots and setup.written_pool)
        stamp = digest(vars(replace(signature, seed=signature.draw)), labels and labels.checksum, texts)
        return Run(
            setup.benchmark,
            signature,
            [],
            model,
            self.model.label,
            test_set=labels,
            selection=selection_of(setup.options.subset, len(setup.examples), self.limit),
            is_limited=len(self.all_queries) < len(setup.examples),
            command=self.command,
            scored_on=labels.checksum if labels else "",
            stamp=stamp,
            peers=sorted(peer.setup.name for peer in self.peers),
        )

    def can_take(self, stored: Run) -> bool:
        """Says whether a stored run has the very prompts and scores that this job would give its rows."""
        ours, theirs = set(self.asked.peers), set(stored.peers)
        # Beside a longer format it may have had fewer shots than it gets without that one.
        has_all_shots = list(stored.signature.shots_used or ()) == [str(self.shots)]
        return stored.stamp == self.asked.stamp and (ours == theirs or (ours < theirs and has_all_shots))

    @property
    def is_answered(self) -> bool:
        if not self.run:
            return False
        have = {sample.example.id for sample in (*self.run.samples, *self.run.unlabelled) if not sample.has_failed}
        return all(query.id in have for query in (*self.queries, *self.unlabelled_beside(self.queries)))

    def fitted(self, backend: Backend, template: Any) -> Prompter:
        """Gives its prompter with the most shots that fit in all of the formats. Each format is fitted once."""
        every = [*self.all_queries, *self.unlabelled_beside(self.all_queries)]
        for peer in (prompter for prompter in self.peers if prompter.setup.name not in self.fitted_peers):
            its_prompter = replace(peer, template=template if peer.layout.chat else None)
            self.fitted_peers[peer.setup.name] = its_prompter.fitted(backend, every)
        return self.fitted_peers[self.task].equal_to(list(self.fitted_peers.values()))

    def requests(self, fitted: Prompter) -> list[Request]:
        """Writes its requests, each with its key. No key holds an id, a limit or a label, which could orphan it."""
        requests = requests_of(fitted, [*self.queries, *self.unlabelled_beside(self.queries)])
        draw = self.seed if fitted.generation["do_sample"] else None
        for request in requests:
            prompt, settings = request.args
            # The seed that is sent follows from the draw and the vote, and a function is sent no settings.
            asked = {} if self.model.function else settings | {"seed": fitted.generation.get("seed")}
            request.key = key_of_request(prompt, asked, (draw, request.idx))
        return requests


@dataclass(eq=False, kw_only=True)
class LossJob(AnyJob):
    version: Any
    documents: dict[str, str]

    @property
    def size(self) -> int:
        return len(self.documents)
