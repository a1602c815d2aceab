"""Takes each job through plan, ask, score and write. Servers are asked side by side, and all else is done in turn."""

import gc
import os
import random
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import numpy as np

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.replies import Reply
from cocogen_tasks.runs.series import Series
from lm_eval_plugins.harness.backends import describe
from lm_eval_plugins.harness.catalog import Catalog
from lm_eval_plugins.harness.stored_runs import StoredRuns
from lm_eval_plugins.hosted.dispatch import CapReached, Dispatcher
from lm_eval_plugins.hosted.failures import ServerError
from lm_eval_plugins.hosted.function import FUNCTION
from lm_eval_plugins.run.ask import Asker
from lm_eval_plugins.run.experiment import Experiment
from lm_eval_plugins.run.jobs import GenerationJob, Job, LossJob
from lm_eval_plugins.run.known_answers import KnownAnswers
from lm_eval_plugins.run.plan import Planned, Request
from lm_eval_plugins.run.progress import Progress
from lm_eval_plugins.run.store import Store

#: Where nobody has said how many requests a server may have in flight. It suits a hosted API and a local server.
USUAL_CONCURRENCY = 4


@dataclass(frozen=True)
class Outcome:
    model: str
    task: str
    shots: int | None
    seed: int | None
    #: `done`, `already done`, `failed`, `stopped` at the cap on money, or `ended early` by a race.
    status: str
    error: str | None = None
    #: Whether answers that were already there have been scored again, under a newer task.
    scored_again: bool = False

    @classmethod
    def of(cls, job: Job, status: str, error: str | None = None, scored_again: bool = False) -> "Outcome":
        return cls(job.model.name, job.task, job.shots, job.seed, status, error, scored_again)


class Runner:
    def __init__(self, experiment: Experiment, catalog: Catalog, output: Path) -> None:
        if int(os.environ.get("WORLD_SIZE", "1")) > 1:
            raise CocogenError("`cocogen run` is one process. Launch lm_eval itself with accelerate, or use vllm.")
        self.experiment, self.catalog, self.progress = experiment, catalog, Progress()
        self._stores = {id(model): Store(output, model, catalog.benchmark) for model in experiment.models}
        self._dispatcher = Dispatcher(experiment.max_cost)
        #: Of every server, and of the last model that ran here, which the next round of a race may need again.
        self._askers: dict[Store, Asker] = {}
        #: Jobs that need nothing more of their model, each with what the main thread has left to do.
        self._answered = SimpleQueue[tuple[Job, Callable[[], Outcome]]]()
        self._outcomes: dict[Job, Outcome] = {}
        self._has_ended = threading.Condition()

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *error: object) -> None:
        self._dispatcher.close()
        with self._has_ended:
            self._has_ended.notify_all()

    def store(self, job: Job) -> Store:
        return self._stores[id(job.model)]

    def stored(self, jobs: Sequence[Job]) -> list[Series]:
        """The runs of those that are done, whenever they were run."""
        files = [file for job in jobs for file in self.store(job).results(job)]
        return StoredRuns(self.catalog).read(files)[0] if files else []

    def run(self, jobs: Sequence[Job], heading: str = "") -> list[Outcome]:
        waiting = [job for job in jobs if not self.store(job).is_done(job)]
        for job in jobs:
            self.store(job).confirm(job)
        self.progress.expect(waiting, heading)
        by_model = grouped(waiting, self.store)
        with self.progress.shown():
            for store in sorted(by_model, key=lambda one: (not one.model.is_hosted, one not in self._askers)):
                if store.model.is_hosted:
                    threading.Thread(target=self._run_model, args=(store, by_model[store]), daemon=True).start()
                else:
                    self._run_model(store, by_model[store])
            self._finish(waiting)
        return [self._outcomes.get(job) or Outcome.of(job, "already done") for job in jobs]

    def _run_model(self, store: Store, jobs: Sequence[Job]) -> None:
        """A task that does not suit the model fails alone, and any other failure ends the model."""
        fatal = None
        with ExitStack() as held:
            for job in jobs:
                try:
                    if fatal:
                        raise fatal
                    if job is jobs[0]:
                        held.enter_context(store.locked())
                    self._start(store, job)
                except Exception as error:  # back ends raise anything
                    self._answered.put((job, partial(_failed, job, error)))
                    is_lasting = (
                        error.is_lasting if isinstance(error, ServerError) else not isinstance(error, CocogenError)
                    )
                    fatal = error if is_lasting or store not in self._askers else None
                if not store.model.is_hosted:
                    self._finish([job])
            with self._has_ended:  # the lock is held until their files are written
                self._has_ended.wait_for(
                    lambda: self._dispatcher.is_closed or all(one in self._outcomes for one in jobs)
                )
        for job in jobs if not store.model.is_hosted else ():
            if isinstance(job, GenerationJob):
                job.plans.clear()  # they hold the model

    def _asker(self, store: Store) -> Asker:
        spec, given = store.model, self.experiment.concurrency
        if store not in self._askers:
            if not spec.is_hosted:
                for other in [one for one in list(self._askers) if not one.model.is_hosted]:
                    del self._askers[other]
                gc.collect()  # frees the weights before the next model is loaded
            is_chosen = given or "num_concurrent" in spec.arguments or spec.backend == FUNCTION
            with self._dispatcher.calling if spec.is_hosted else nullcontext():
                asker = Asker(
                    spec.load(), self._dispatcher, True, given if is_chosen else USUAL_CONCURRENCY, spec.price
                )
            if asker.queue and not is_chosen:
                asker.queue.start_carefully()
            self._askers[store] = asker
        return self._askers[store]

    def _start(self, store: Store, job: Job) -> None:
        """Plans the job, and asks."""
        if store.is_done(job):  # another process may have held the lock
            self._answered.put((job, partial(Outcome.of, job, "already done")))
            return
        asker = self._asker(store)
        if isinstance(job, LossJob):
            self._answered.put((job, partial(self._measure_loss, job, asker.model)))
            return
        template = getattr(asker.model, "apply_chat_template", None)
        if asker.queue:
            self._dispatcher.wait_for_room(asker.queue)
        with self._dispatcher.calling:
            plan = job.plan(describe(asker.model, job.model.arguments), template)
            if (folder := store.folder(job, plan.shots)).is_dir():
                store.record(job, folder)
                self._answered.put((job, partial(Outcome.of, job, "done")))
                return
            planned = Planned(job.prompter(job.setup, template), plan, job.queries, job.model.identity.weights)
            planned.announce(len(job.all_queries) < len(job.setup.examples))
            requests, known = planned.requests([*job.queries, *job.unlabelled]), KnownAnswers(store, job, plan)
            unanswered = known.fill_in(requests)
        if job.setup.options.learned:
            _ = planned.scorer  # so that a missing model fails before anything is paid for

        def keep(request: Request) -> None:
            known.keep(request)
            self.progress.answered(job, request.reply or Reply())

        self.progress.start(job)
        if not asker.queue:
            _set_seeds(job.seed)
        finish = partial(self._score_and_write, job, asker.model, requests, known)
        asker.ask(unanswered, keep).add_done_callback(lambda asked: self._answered.put((job, partial(finish, asked))))

    def _finish(self, jobs: Sequence[Job]) -> None:
        """Whichever jobs are answered, until these are among them."""
        while not all(job in self._outcomes for job in jobs):
            from lm_eval_plugins.run import write  # noqa: F401 (it loads while the first requests are out)

            job, rest = self._answered.get()
            try:
                outcome = rest()
            except Exception as error:
                outcome = _failed(job, error)
            self.progress.end(job, outcome.status)
            with self._has_ended:
                self._outcomes[job] = outcome
                self._has_ended.notify_all()

    def _score_and_write(
        self, job: GenerationJob, model: Any, requests: list[Request], known: KnownAnswers, asked: Future[None]
    ) -> Outcome:
        from lm_eval_plugins.run.write import scored_results, write, write_drafts

        asked.result()
        store, replaces = self.store(job), known.scored_again
        unlabelled = {row.id for row in job.unlabelled}
        results = scored_results(job, self.catalog, [one for one in requests if one.query.id not in unlabelled])
        with store.staging(job, store.folder(job, requests[0].planned.plan.shots), replaces) as folder:
            write(results, job, model, folder)
            write_drafts([one for one in requests if one.query.id in unlabelled], folder)
        known.journal.unlink(missing_ok=True)
        store.remove_earlier_rounds(job, known.taken)
        return Outcome.of(job, "already done" if replaces else "done", scored_again=bool(replaces))

    def _measure_loss(self, job: LossJob, model: Any) -> Outcome:
        from lm_eval_plugins.run.write import loss_results, write

        self.progress.start(job)
        store, results = self.store(job), loss_results(job, self.catalog, model)
        with store.staging(job, store.folder(job, {}), []) as folder:
            write(results, job, model, folder)
        return Outcome.of(job, "done")


def _failed(job: Job, error: Exception) -> Outcome:
    return Outcome.of(job, "stopped" if isinstance(error, CapReached) else "failed", job.model.explain(error))


def _set_seeds(seed: int) -> None:
    import torch

    random.seed(seed)
    np.random.seed(seed)
    torch.manual_seed(seed)
