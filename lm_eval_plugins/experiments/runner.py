"""Runs the jobs. Hosted models are asked side by side, while this thread scores and runs the others one by one."""

import gc
import os
import queue
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cocogen_tasks.answers.reading import Reply
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.prompting.planning import Plan
from cocogen_tasks.results.series import Series, grouped
from lm_eval_plugins.experiments.experiment import Experiment
from lm_eval_plugins.experiments.feeding import Asked, Feeder
from lm_eval_plugins.experiments.jobs import GenerationJob, Job
from lm_eval_plugins.experiments.memory import Memory
from lm_eval_plugins.experiments.progress import Progress
from lm_eval_plugins.experiments.store import Store
from lm_eval_plugins.harness.asking import Asker, Request
from lm_eval_plugins.harness.backends import describe
from lm_eval_plugins.harness.catalog import Catalog
from lm_eval_plugins.harness.stored_runs import StoredRuns
from lm_eval_plugins.hosted.dispatch import CapReached, Dispatcher
from lm_eval_plugins.hosted.failures import ServerError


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


class _Remembering(Asker):
    is_strict = True

    def __init__(self, model: Any, job: Job, memory: Memory, progress: Progress) -> None:
        super().__init__(model)
        self._job, self._memory, self._progress = job, memory, progress

    def recall(self, request: Request) -> tuple[str, Reply] | None:
        return self._memory.recall(request.doc["id"], request.idx, request.args[0])

    def keep(self, request: Request) -> None:
        reply = request.reply or Reply()
        self._memory.keep(request.doc["id"], request.idx, request.args[0], request.text or "", reply)
        self._progress.answered(self._job, reply)


class Runner:
    def __init__(self, experiment: Experiment, catalog: Catalog, output: Path) -> None:
        if int(os.environ.get("WORLD_SIZE", "1")) > 1:
            raise CocogenError("`cocogen run` is one process. Launch lm_eval itself with accelerate, or use vllm.")
        self.experiment, self.catalog, self.progress = experiment, catalog, Progress()
        self._stores = {id(model): Store(output, model, catalog.benchmark) for model in experiment.models}
        self._outcomes: dict[Job, Outcome] = {}
        self._asked = queue.SimpleQueue[Asked]()
        self._dispatcher = Dispatcher(experiment.max_cost)
        self._feeders: list[Feeder] = []
        #: The last model that ran here, which the next round of a race may need again.
        self._loaded: dict[Store, Any] = {}

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *error: object) -> None:
        self._dispatcher.close()

    def store(self, job: Job) -> Store:
        return self._stores[id(job.model)]

    def run(self, jobs: Sequence[Job], heading: str = "") -> list[Outcome]:
        self.progress.expect([job for job in jobs if not self.store(job).is_done(job)], heading)
        here = []
        with self.progress.shown():
            for store, own in grouped(jobs, self.store).items():
                for job in own:
                    store.confirm(job)
                waiting = [job for job in own if self.progress.awaits(job)]
                if remote := [job for job in waiting if isinstance(job, GenerationJob) and job.model.is_hosted]:
                    self._feeders.append(Feeder(store, remote, self._dispatcher, self.progress, self._asked.put))
                here.append((store, [job for job in waiting if job not in remote]))
            try:
                for feeder in self._feeders:
                    feeder.start()
                for store, waiting in sorted(
                    here, key=lambda one: (one[0].model.is_hosted, one[0] not in self._loaded)
                ):
                    self._score_hosted(wait=store.model.is_hosted)  # its feeder holds its lock
                    self._run_here(store, waiting)
                self._score_hosted(wait=True)
            finally:
                for feeder in self._feeders:
                    feeder.close()
        return [self._outcomes.get(job) or Outcome.of(job, "already done") for job in jobs]

    def stored(self, jobs: Sequence[Job]) -> list[Series]:
        """The runs of those that are done, whenever they were run."""
        files = [file for job in jobs for file in self.store(job).results(job)]
        return StoredRuns(self.catalog).read(files)[0] if files else []

    def _end(self, job: Job, outcome: Outcome) -> None:
        self._outcomes[job] = outcome
        self.progress.end(job, outcome.status)

    def _fail(self, job: Job, error: Exception) -> None:
        self._end(
            job, Outcome.of(job, "stopped" if isinstance(error, CapReached) else "failed", job.model.explain(error))
        )

    def _score_hosted(self, wait: bool) -> None:
        """The jobs whose answers have all arrived. With `wait`, until there are no others."""
        while self._feeders and (wait or not self._asked.empty()):
            from lm_eval_plugins.experiments import evaluation  # noqa: F401 (it loads while the first requests are out)

            asked = self._asked.get()
            feeder, job = asked.feeder, asked.job
            try:
                if asked.error:
                    raise asked.error
                self._end(
                    job,
                    self._run_job(feeder.store, feeder.client, job, asked.plan)
                    if asked.plan
                    else Outcome.of(job, "already done"),
                )
            except Exception as error:
                self._fail(job, error)
            if all(one in self._outcomes for one in feeder.jobs):
                feeder.close()
                self._feeders.remove(feeder)

    def _run_here(self, store: Store, waiting: list[Job]) -> None:
        """A task that does not suit the model fails alone, and any other failure ends the model."""
        if not waiting:
            return
        fatal = None
        with store.locked():
            for job in waiting:
                try:
                    if fatal:
                        raise fatal
                    if store.is_done(job):  # another process may have held the lock
                        self._end(job, Outcome.of(job, "already done"))
                        continue
                    model = self._model(store)
                    self.progress.start(job)
                    self._end(job, self._run_job(store, model, job, self._plan(model, job)))
                except Exception as error:  # back ends raise anything
                    self._fail(job, error)
                    is_lasting = (
                        error.is_lasting if isinstance(error, ServerError) else not isinstance(error, CocogenError)
                    )
                    fatal = error if is_lasting or store not in self._loaded else None
                self._score_hosted(wait=False)
        for job in waiting:
            if isinstance(job, GenerationJob):
                job.plans.clear()  # they hold the model

    def _model(self, store: Store) -> Any:
        if store not in self._loaded:
            self._loaded.clear()
            gc.collect()  # frees the weights before the next model is loaded
            self._loaded[store] = store.model.load()
        return self._loaded[store]

    def _plan(self, model: Any, job: Job) -> Plan | None:
        if not isinstance(job, GenerationJob):
            return None
        with self._dispatcher.calling:
            return job.plan(describe(model, job.model.arguments), getattr(model, "apply_chat_template", None))

    def _run_job(self, store: Store, model: Any, job: Job, plan: Plan | None) -> Outcome:
        from lm_eval_plugins.experiments.evaluation import evaluate_job

        if not isinstance(job, GenerationJob) or plan is None:
            with store.staging(job, store.folder(job, {}), []) as partial:
                evaluate_job(self.experiment, self.catalog, model, job, None, partial)
            return Outcome.of(job, "done")
        if (folder := store.folder(job, plan.shots)).is_dir():
            store.record(job, folder)
            return Outcome.of(job, "done")
        memory, replaces = Memory(store, job, plan), list[str]()
        with store.staging(job, folder, replaces) as partial:
            evaluate_job(
                self.experiment, self.catalog, _Remembering(model, job, memory, self.progress), job, plan, partial
            )
            replaces += memory.scored_again
        memory.close_journal()
        store.remove_earlier_rounds(job, memory.taken)
        return Outcome.of(job, "already done" if replaces else "done", scored_again=bool(replaces))
