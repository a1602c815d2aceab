"""Runs the jobs, model by model."""

import gc
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lm_eval import simple_evaluate
from lm_eval.loggers import EvaluationTracker
from lm_eval.tasks import TaskManager

from cocogen_tasks.answers.reading import Reply
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.redaction import redacted
from cocogen_tasks.prompting.planning import Plan
from cocogen_tasks.results.series import grouped
from lm_eval_plugins.experiments.experiment import Experiment
from lm_eval_plugins.experiments.jobs import GenerationJob, Job
from lm_eval_plugins.experiments.memory import Memory
from lm_eval_plugins.experiments.progress import Progress, quiet_harness
from lm_eval_plugins.experiments.store import Store
from lm_eval_plugins.harness.asking import Asker, Request
from lm_eval_plugins.harness.backends import describe
from lm_eval_plugins.harness.catalog import Catalog
from lm_eval_plugins.harness.servers import ServerError


@dataclass(frozen=True)
class Outcome:
    model: str
    task: str
    shots: int | None
    seed: int | None
    #: `done`, `already done` or `failed`.
    status: str
    error: str | None = None
    #: Whether answers that were already there have been scored again, under a newer task.
    scored_again: bool = False

    @classmethod
    def of(cls, job: Job, status: str, error: str | None = None, scored_again: bool = False) -> "Outcome":
        return cls(job.model.name, job.task, job.shots, job.seed, status, error, scored_again)


class _Remembering(Asker):
    is_strict = True

    def __init__(self, model: Any, memory: Memory, progress: Progress) -> None:
        super().__init__(model)
        self._memory, self._progress = memory, progress

    def recall(self, request: Request) -> tuple[str, Reply] | None:
        if known := self._memory.recall(request.doc["id"], request.idx, request.args[0]):
            self._progress.answered()
        return known

    def keep(self, request: Request) -> None:
        self._memory.keep(request.doc["id"], request.idx, request.args[0], request.text or "", request.reply or Reply())
        self._progress.answered()


class Runner:
    def __init__(self, experiment: Experiment, catalog: Catalog, jobs: Sequence[Job], output: Path) -> None:
        if int(os.environ.get("WORLD_SIZE", "1")) > 1:
            raise CocogenError("`cocogen run` is one process. Launch lm_eval itself with accelerate, or use vllm.")
        self.experiment, self.catalog, self.jobs = experiment, catalog, jobs
        by_model = grouped(jobs, lambda job: id(job.model)).values()
        self.work = [(Store(output, own[0].model, catalog.benchmark), own) for own in by_model]
        self.waiting = [job for store, own in self.work for job in own if not store.is_done(job)]
        self.progress = Progress(self.waiting)

    def run(self) -> list[Outcome]:
        outcomes: dict[Job, Outcome] = {}
        with self.progress.shown():
            for store, own in self.work:
                for job in own:
                    store.confirm(job)
                if waiting := [job for job in own if job in self.waiting]:
                    with store.locked():
                        outcomes |= self._run_model(store, waiting)
                    gc.collect()  # frees the weights before the next model is loaded
        return [outcomes.get(job) or Outcome.of(job, "already done") for job in self.jobs]

    def results(self) -> list[Path]:
        """The results files of the jobs that are done, whenever they were run."""
        return [file for store, own in self.work for job in own for file in store.results(job)]

    def _run_model(self, store: Store, waiting: list[Job]) -> dict[Job, Outcome]:
        """A task that does not suit the model fails alone, and any other failure ends the model."""
        outcomes = {}
        model, fatal = None, None
        for job in waiting:
            seconds = None
            if fatal:
                outcomes[job] = Outcome.of(job, "failed", fatal)
            elif not store.is_done(job):  # another process may have held the lock
                try:
                    self.progress.start(job)
                    model = model or store.model.load()
                    start = time.monotonic()
                    outcomes[job] = self._run_job(store, model, job)
                    seconds = time.monotonic() - start
                except Exception as error:  # back ends raise anything
                    outcomes[job] = Outcome.of(job, "failed", store.model.explain(error))
                    is_lasting = (
                        error.is_lasting if isinstance(error, ServerError) else not isinstance(error, CocogenError)
                    )
                    fatal = outcomes[job].error if is_lasting or not model else None
                    self.progress.say("It failed. The reason is given at the end.")
            self.progress.end(job, seconds)
        for job in waiting:
            if isinstance(job, GenerationJob):
                job.plans.clear()  # they hold the model
        return outcomes

    def _run_job(self, store: Store, model: Any, job: Job) -> Outcome:
        if not isinstance(job, GenerationJob):
            with store.staging(job, store.folder(job, {}), []) as partial:
                self._evaluate(model, job, None, partial)
            return Outcome.of(job, "done")
        plan = job.plan(describe(model, job.model.arguments), getattr(model, "apply_chat_template", None))
        if (folder := store.folder(job, plan.shots)).is_dir():
            store.record(job, folder)
            return Outcome.of(job, "done")
        memory, replaces = Memory(store, job, plan), list[str]()
        asker = _Remembering(model, memory, self.progress)
        with store.staging(job, folder, replaces) as partial:
            asker.install()
            try:
                self._evaluate(model, job, plan, partial)
            finally:
                asker.uninstall()
            replaces += memory.scored_again
        memory.close_journal()
        return Outcome.of(job, "already done" if replaces else "done", scored_again=bool(replaces))

    def _evaluate(self, model: Any, job: Job, plan: Plan | None, folder: Path) -> None:
        experiment, spec = self.experiment, job.model
        arguments = redacted(dict(spec.arguments))
        config = self.catalog.config(job.task, arguments | getattr(job, "metadata", experiment.metadata))
        task = config["class"](config)
        task.given_plan = plan
        if job.shots is not None:
            task.set_config("num_fewshot", job.shots)  # the harness would not override a 0
        tracker = EvaluationTracker(output_path=str(folder / "results.json"))
        with quiet_harness():
            results = simple_evaluate(
                model=model,
                model_args=arguments,
                tasks=[task],
                task_manager=TaskManager(include_defaults=False),
                limit=experiment.limit,
                gen_kwargs=experiment.generation or None,
                evaluation_tracker=tracker,
                apply_chat_template=spec.layout.chat,
                fewshot_as_multiturn=spec.layout.turns,
                system_instruction=spec.layout.system,
                **{f"{name}random_seed": job.seed or 0 for name in ("", "numpy_", "torch_", "fewshot_")},
            )
        samples = results.pop("samples")
        # Given a loaded model, the harness does not know its back end.
        results["config"]["model"] = tracker.general_config_tracker.model_source = spec.backend
        tracker.save_results_aggregated(results=results, samples=samples)
        tracker.save_results_samples(task_name=job.task, samples=samples[job.task])
