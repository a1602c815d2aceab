"""Runs the jobs, model by model."""

import gc
import logging
import os
import sys
import time
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from statistics import fmean
from typing import Any

from cocogen_tasks.errors import CocogenError
from lm_eval_plugins.backends import describe
from lm_eval_plugins.catalog import Catalog
from lm_eval_plugins.experiments.experiment import Experiment
from lm_eval_plugins.experiments.jobs import Job
from lm_eval_plugins.experiments.store import Store
from lm_eval_plugins.loading import ModelSpec
from lm_eval_plugins.redaction import redacted


@dataclass(frozen=True)
class Outcome:
    model: str
    task: str
    shots: int | None
    seed: int | None
    #: `done`, `already done` or `failed`.
    status: str
    error: str | None = None


class Progress:
    """A job is expected to take as long as the earlier ones of its task."""

    def __init__(self, waiting: Sequence[Job]) -> None:
        self.waiting, self.total = [job.task for job in waiting], len(waiting)
        self.seconds: dict[str, list[float]] = {}

    def start(self, model: ModelSpec, job: Job) -> None:
        left = ""
        if means := {task: fmean(times) for task, times in self.seconds.items()}:
            seconds = sum(means.get(task, fmean(means.values())) for task in self.waiting)
            left = f", about {timedelta(seconds=round(seconds))} left"
        number = self.total - len(self.waiting) + 1
        print(f"[{number}/{self.total}{left}] {model.name}: {job.task}, {job.label}", file=sys.stderr, flush=True)

    def end(self, job: Job, seconds: float | None = None) -> None:
        self.waiting.remove(job.task)
        if seconds is not None:
            self.seconds.setdefault(job.task, []).append(seconds)


class Runner:
    def __init__(self, experiment: Experiment, catalog: Catalog, jobs: Sequence[Job], output: Path) -> None:
        if int(os.environ.get("WORLD_SIZE", "1")) > 1:
            raise CocogenError("`cocogen run` is one process. Launch lm_eval itself with accelerate, or use vllm.")
        self.experiment, self.catalog = experiment, catalog
        stores = [Store(output, model) for model in experiment.models]
        self.work = [
            (store, {index: job for index, job in enumerate(jobs) if not store.is_done(job)}) for store in stores
        ]
        self.jobs = jobs
        self.progress = Progress([job for _, waiting in self.work for job in waiting.values()])

    def run(self) -> list[Outcome]:
        # These two repeat for every job what the user asked for.
        logging.getLogger("lm_eval.evaluator").addFilter(
            lambda record: not str(record.msg).startswith(("Overwriting default", "generation_kwargs:"))
        )
        outcomes = []
        for store, waiting in self.work:
            errors: dict[int, str | None] = {}
            if waiting:
                with store.locked(), redirect_stdout(sys.stderr):
                    errors = self._run_model(store, waiting)
                gc.collect()  # frees the weights before the next model is loaded
            for index, job in enumerate(self.jobs):
                status = "already done" if index not in errors else "failed" if errors[index] else "done"
                seed = job.seed if job.peers else None
                outcomes.append(Outcome(store.model.name, job.task, job.shots, seed, status, errors.get(index)))
        return outcomes

    def _run_model(self, store: Store, waiting: dict[int, Job]) -> dict[int, str | None]:
        """Each job's error. A task that does not suit the model fails alone, and any other failure ends the model."""
        errors: dict[int, str | None] = {}
        model, fatal = None, None
        for index, job in waiting.items():
            seconds = None
            if fatal:
                errors[index] = fatal
            elif not store.is_done(job):  # another process may have held the lock
                try:
                    self.progress.start(store.model, job)
                    model = model or store.model.load()
                    start = time.monotonic()
                    self._run_job(store, model, job)
                    errors[index], seconds = None, time.monotonic() - start
                except Exception as error:  # back ends raise anything
                    errors[index] = store.model.explain(error)
                    print(f"Failed: {errors[index]}", file=sys.stderr)
                    fatal = None if model and isinstance(error, CocogenError) else errors[index]
            self.progress.end(job, seconds)
        return errors

    def _run_job(self, store: Store, model: Any, job: Job) -> None:
        from lm_eval import simple_evaluate
        from lm_eval.loggers import EvaluationTracker
        from lm_eval.tasks import TaskManager

        experiment, spec = self.experiment, store.model
        shots = {}
        if job.peers:
            backend = describe(model, "max_length" in spec.arguments)
            shots = job.plan(experiment, spec, backend, getattr(model, "apply_chat_template", None)).shots
        if (folder := store.folder(job, shots)).is_dir():
            store.record(job, folder)
            return
        arguments = redacted(dict(spec.arguments))
        manager = TaskManager(
            include_path=list(map(str, self.catalog.folders)),
            include_defaults=False,
            metadata=arguments | experiment.metadata,
        )
        task = manager.load([job.task])["tasks"][job.task]
        task.shot_caps = shots
        with store.staging(job, folder) as partial:
            tracker = EvaluationTracker(output_path=str(partial / "results.json"))
            try:
                results = simple_evaluate(
                    model=model,
                    model_args=arguments,
                    tasks=[task],
                    task_manager=manager,
                    num_fewshot=job.shots,
                    limit=experiment.limit,
                    gen_kwargs=experiment.generation or None,
                    use_cache=store.cache(),
                    evaluation_tracker=tracker,
                    apply_chat_template=spec.layout.chat,
                    fewshot_as_multiturn=spec.layout.turns,
                    system_instruction=spec.layout.system,
                    **{f"{name}random_seed": job.seed for name in ("", "numpy_", "torch_", "fewshot_")},
                )
            finally:
                if (database := model.cache_hook.dbdict) is not None:
                    database.close()
                    model.cache_hook.dbdict = None
            samples = results.pop("samples")
            # Given a loaded model, the harness does not know its back end.
            results["config"]["model"] = tracker.general_config_tracker.model_source = spec.backend
            tracker.save_results_aggregated(results=results, samples=samples)
            tracker.save_results_samples(task_name=job.task, samples=samples[job.task])
