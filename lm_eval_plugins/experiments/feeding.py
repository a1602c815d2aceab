"""Hands a hosted model's jobs to the dispatcher, a few at a time, and keeps their answers as they arrive."""

import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

from cocogen_tasks.answers.reading import Reply
from cocogen_tasks.answers.thinking import opened_by
from cocogen_tasks.prompting.choice import Shot
from cocogen_tasks.prompting.planning import Plan
from cocogen_tasks.results.series import grouped
from lm_eval_plugins.experiments.jobs import GenerationJob
from lm_eval_plugins.experiments.memory import Memory
from lm_eval_plugins.experiments.progress import Progress
from lm_eval_plugins.experiments.store import Store
from lm_eval_plugins.harness.asking import in_batches
from lm_eval_plugins.harness.backends import describe
from lm_eval_plugins.hosted.clients import hosted
from lm_eval_plugins.hosted.dispatch import Dispatcher
from lm_eval_plugins.hosted.lanes import Lane, Order

#: Where nobody has said how many requests a server may have in flight. It suits a hosted API and a local server.
USUAL_CONCURRENCY = 4
#: A query and one of its votes.
Item = tuple[Shot, int]


@dataclass(frozen=True)
class Asked:
    """A job that needs nothing more of its server. With no plan and no error, another process has done it."""

    feeder: "Feeder"
    job: GenerationJob
    plan: Plan | None = None
    error: Exception | None = None


class Feeder(threading.Thread):
    """It holds its model's lock until `close`."""

    def __init__(
        self,
        store: Store,
        jobs: Sequence[GenerationJob],
        dispatcher: Dispatcher,
        progress: Progress,
        report: Callable[[Asked], None],
    ) -> None:
        super().__init__(daemon=True)
        self.store, self.jobs = store, jobs
        self.client: Any = None
        self._dispatcher, self._progress, self._report = dispatcher, progress, report
        self._held = ExitStack()

    def close(self) -> None:
        self._held.close()

    def run(self) -> None:
        try:
            self._held.enter_context(self.store.locked())
            with self._dispatcher.calling:
                lane = self._lane()
        except Exception as error:  # clients raise anything
            for job in self.jobs:
                self._report(Asked(self, job, error=error))
            return
        self._dispatcher.add(lane)
        for job in self.jobs:
            self._dispatcher.wait_for_room(lane)
            try:
                if self.store.is_done(job):  # another process may have held the lock
                    self._report(Asked(self, job))
                elif lane.error:
                    self._report(Asked(self, job, error=lane.error))
                else:
                    self._dispatcher.submit(lane, self._order(job, lane))
            except Exception as error:
                self._report(Asked(self, job, error=error))

    def _lane(self) -> Lane:
        spec, given = self.store.model, self.jobs[0].experiment.concurrency
        self.client = client = hosted(spec.load())
        if given or "num_concurrent" in spec.arguments:
            return Lane(client, given or client.own_concurrency, spec.price)
        return Lane(client, USUAL_CONCURRENCY, spec.price, is_careful=True)

    def _order(self, job: GenerationJob, lane: Lane) -> Order:
        """Prompts are made again when they are sent, so that none is held meanwhile."""
        client = lane.client
        with self._dispatcher.calling:
            plan = job.plan(describe(client, job.model.arguments), client.apply_chat_template)
            prompter = job.prompter(job.setup, client.apply_chat_template)
            memory = Memory(self.store, job, plan)
            items = [] if self.store.folder(job, plan.shots).is_dir() else memory.unanswered(prompter)
        memory.forget()

        def settings(item: Item) -> dict[str, Any]:
            return prompter.requests(plan, item[0])[item[1]]

        def make(batch: list[Item]) -> tuple[list[Any], dict[str, Any]]:
            self._progress.start(job)
            return [prompter.prompt(query, plan.shots[query.id]) for query, _ in batch], settings(batch[0])

        def answered(batch: list[Item], prompts: list[Any], answers: list[tuple[str, Reply]]) -> None:
            for (query, vote), prompt, (text, reply) in zip(batch, prompts, answers, strict=True):
                memory.keep(query.id, vote, prompt, text, replace(reply, opened=opened_by(prompt)))
                self._progress.answered(job, reply)

        by_prefix = grouped(items, lambda item: job.setup.prefix_of(item[0]) if job.shots else 0).values()
        groups = [in_batches(own, settings, client.prompts_a_request) for own in by_prefix]
        return Order(groups, make, answered, lambda error: self._report(Asked(self, job, plan, error)))
