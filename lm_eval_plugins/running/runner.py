"""Takes each job from its requests to its stored run. Servers are asked side by side, and all else in turn."""

import gc
import logging
import os
import random
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from functools import partial
from queue import SimpleQueue
from statistics import mode
from typing import Any

import numpy as np

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.limits import without_collecting
from cocogen_tasks.core.redaction import redacted
from cocogen_tasks.core.replies import Reply
from cocogen_tasks.prompting.planning import Prompter
from cocogen_tasks.runs.run import by_their_ids
from cocogen_tasks.scoring.flags import cautions
from cocogen_tasks.scoring.floors import compute_floors
from cocogen_tasks.scoring.scorer import Scorer
from cocogen_tasks.store.answers import Answers
from lm_eval_plugins.harness.backends import describe
from lm_eval_plugins.harness.catalog import Catalog
from lm_eval_plugins.harness.loading import ModelSpec
from lm_eval_plugins.harness.local_models import template_of
from lm_eval_plugins.hosted.dispatch import CapReached, Dispatcher
from lm_eval_plugins.hosted.failures import ServerError
from lm_eval_plugins.running.ask import Asker
from lm_eval_plugins.running.flags import Experiment
from lm_eval_plugins.running.habits import Trials
from lm_eval_plugins.running.jobs import AnyJob, Job, LossJob
from lm_eval_plugins.running.output import Output, folder_of_loss, is_measured, why_asked_again
from lm_eval_plugins.running.progress import Progress, without_bars
from lm_eval_plugins.running.requests import Request, announce, answers_of, warn

logger = logging.getLogger("lm_eval.cocogen")
#: Where nobody has said how many requests a server may have in flight. It suits a hosted API and a local server.
USUAL_CONCURRENCY = 4
#: By its key, each request that is on its way, with what tells when its job has been answered.
Flying = dict[str, Future[None]]


class Runner:
    def __init__(self, experiment: Experiment, catalog: Catalog, output: Output) -> None:
        if int(os.environ.get("WORLD_SIZE", "1")) > 1:
            raise CocogenError("`cocogen run` is one process. Launch lm_eval itself with accelerate, or use vllm.")
        self.experiment, self.catalog, self.output, self.progress = experiment, catalog, output, Progress()
        self.dispatcher = Dispatcher(experiment.max_cost)
        #: Of every server, and of the last model that ran here, which the next round of a race may need again.
        self._askers: dict[Answers, Asker] = {}
        #: Jobs that need nothing more of their model, each with what the main thread has left to do.
        self._answered = SimpleQueue[tuple[AnyJob, Callable[[], None]]]()
        #: Each is set when its job has been stored, or has failed.
        self._ended: dict[AnyJob, threading.Event] = {}

    def run(self, jobs: Sequence[AnyJob], heading: str = "") -> None:
        """Gives each job its status, and its run if it comes so far."""
        waiting = [job for job in jobs if not self.is_done(job)]
        self._ended = {job: threading.Event() for job in waiting}
        self.progress.expect(waiting, heading)
        by_model = grouped(waiting, lambda job: self.output.answers(job.model.identity))
        with self.progress.shown(), ExitStack() as at_the_end:
            for ended in self._ended.values():
                at_the_end.callback(ended.set)  # after Ctrl-C too, so that no thread keeps its lock
            for answers in sorted(
                by_model, key=lambda answers: (not by_model[answers][0].model.is_hosted, answers not in self._askers)
            ):
                if by_model[answers][0].model.is_hosted:
                    threading.Thread(target=self._run_model, args=(answers, by_model[answers]), daemon=True).start()
                else:
                    self._run_model(answers, by_model[answers])
            self._finish(waiting)

    @without_collecting()
    def is_done(self, job: AnyJob) -> bool:
        """Says whether the folder has all that a job would give, so that its model need not even be loaded."""
        if isinstance(job, LossJob):
            return is_measured(job, self.output) and not self.experiment.again
        assert isinstance(job, Job)
        self.output.take_stored(job)
        if job.run and job.is_answered and (job.run.date, job.run.race) != (self.output.now, job.race):
            job.run = self.output.save(self.output.as_of_now(job, job.run), self.output.folder_of(job.asked))
        return job.is_answered

    def _run_model(self, answers: Answers, jobs: Sequence[AnyJob]) -> None:
        """Runs one model's jobs.

        A task that does not suit the model fails alone, and any other failure ends them all.
        """
        fatal, flying, is_hosted = None, Flying(), jobs[0].model.is_hosted
        endings = [self._ended[job] for job in jobs]
        with ExitStack() as held:
            for job in jobs:
                try:
                    if fatal:
                        raise fatal
                    if job is jobs[0]:
                        held.enter_context(answers.locked())
                    self._start(job, answers, flying)
                except Exception as error:  # back ends raise anything
                    self._answered.put((job, partial(_fail, job, error)))
                    is_lasting = (
                        error.is_lasting if isinstance(error, ServerError) else not isinstance(error, CocogenError)
                    )
                    fatal = error if is_lasting or answers not in self._askers else None
                if not is_hosted:
                    self._finish([job])
            self.dispatcher.wait_for(set(flying.values()))
            for ended in endings:  # a command that waits for the lock then finds the runs, and not only the answers
                ended.wait()
        for job in () if is_hosted else jobs:
            if isinstance(job, Job):
                job.fitted_peers.clear()  # they hold the model

    def asker(self, spec: ModelSpec, answers: Answers) -> Asker:
        """Loads a model, unless it is loaded. Only one has its weights in memory at a time."""
        if answers not in self._askers:
            has_weights = not (spec.is_hosted or spec.function)
            if has_weights and (
                loaded := [answers for answers, asker in list(self._askers.items()) if asker.has_weights]
            ):
                del self._askers[loaded[0]]
                gc.collect()  # frees the weights before the next model is loaded
            given = self.experiment.concurrency
            is_chosen = given or "num_concurrent" in spec.arguments or spec.function
            with self.dispatcher.calling if spec.is_hosted else nullcontext():
                asker = Asker(spec.load(), self.dispatcher, True, given if is_chosen else USUAL_CONCURRENCY, spec.price)
            if asker.queue and not is_chosen:
                asker.queue.start_carefully()
            if spec.function:
                spec.function.has_worked = not answers.is_empty
                spec.function.on_loading = partial(self.output.note_parts, spec)
            self._askers[answers] = asker
        return self._askers[answers]

    def _start(self, job: AnyJob, answers: Answers, flying: Flying) -> None:
        """Writes a job's requests, and sends those that have no answer and are not on their way."""
        asker = self.asker(job.model, answers)
        if isinstance(job, LossJob):
            self._answered.put((job, partial(self._measure_loss, job, asker.model)))
            return
        assert isinstance(job, Job)
        if asker.queue:
            self.dispatcher.wait_for_room(asker.queue)
        for key in [key for key, ended in flying.items() if ended.done()]:
            del flying[key]
        with self.dispatcher.calling:
            backend, template = describe(asker.model, job.model.arguments), template_of(asker.model)
        if len(job.fitted_peers) < len(job.peers):
            backend = Trials(asker, answers, partial(self.progress.paid, job)).with_habits(backend, template, job.peers)
        with self.dispatcher.calling:
            fitted = job.fitted(backend, template)
            announce(fitted, job.queries, job.asked.signature, job.asked.is_limited)
            lacking = self.output.fill_in(job, fitted, requests := job.requests(fitted))
        # Rows that repeat one another, and jobs whose prompts happen to be equal, share a request.
        its_requests = list(
            {request.key: request for request in reversed(lacking) if request.key not in flying}.values()
        )[::-1]
        if reason := why_asked_again(self.output, job, fitted, its_requests):
            logger.warning("%s", reason)
        scorer = partial(Scorer, job.setup, fitted.backend.think_end_token)
        ready = scorer() if job.setup.options.learned else None  # so that a missing model fails before anything is paid

        def keep(request: Request) -> None:
            answers.add(request.key, request.text or "", request.reply or Reply())
            self.progress.answered(job, request.reply or Reply())

        self.progress.start(job)
        if asker.has_weights:
            _set_seeds(fitted.seed)
        awaited = [
            asker.ask(its_requests, keep),
            *{flying[request.key] for request in lacking if request.key in flying},
        ]
        flying.update(dict.fromkeys((request.key for request in its_requests), awaited[0]))

        def finish() -> None:
            if self.output.fill_in(job, fitted, [request for request in requests if request.text is None]):
                raise next(filter(None, (ended.exception() for ended in awaited)))
            awaited[0].result()
            self._score_and_store(job, ready or scorer(), asker.model, requests, bool(lacking))

        _when_all_done(awaited, lambda: self._answered.put((job, finish)))

    def _finish(self, jobs: Sequence[AnyJob]) -> None:
        """Finishes whichever jobs are answered, until these are among them."""
        while not all(self._ended[job].is_set() for job in jobs):
            from lm_eval_plugins.running import harness_files  # noqa: F401 (it loads while the first requests are out)

            job, rest = self._answered.get()
            try:
                rest()
            except Exception as error:
                _fail(job, error)
            self.progress.end(job)
            self._ended[job].set()

    @without_collecting()
    def _score_and_store(self, job: Job, scorer: Scorer, model: Any, requests: list[Request], has_asked: bool) -> None:
        from lm_eval_plugins.running.harness_files import filtered, write_job

        fitted: Prompter = requests[0].prompter
        answers = {
            answer.example.id: answer for answer in answers_of(filtered(requests, self.catalog.config(job.task, {})))
        }
        queries, folder = job.queries, self.output.folder_of(job.asked)
        replies = (reply for query in queries for reply in answers[query.id].replies)
        run = replace(
            job.asked,
            signature=job.asked.signature.planned(fitted, queries).answered(replies),
            samples=by_their_ids(scorer.score(answers[query.id] for query in queries)),
            unlabelled=[scorer.unscored(answers[row.id]) for row in job.unlabelled_beside(queries)],
            floors=compute_floors(job.setup, queries),
            prompt=fitted.first_prompt(mode(fitted.shots_of[query.id] for query in queries), queries),
            parameters=_parameters_of(model),
        )
        warn(job.task, cautions([sample.flags for sample in run.samples], job.setup.benchmark))
        had_scores = any(
            other.model == run.model and other.signature.draw == run.signature.draw for other in self.output.before(job)
        )
        if has_asked or not (had_scores or folder.is_dir()):
            job.status = "done"
        job.scored_again = job.status != "done" and had_scores
        run = self.output.as_of_now(job, run)
        export = partial(write_job, job, run, requests, model, self.experiment, self.catalog)
        job.run = self.output.save(run, folder, export)

    def _measure_loss(self, job: LossJob, model: Any) -> None:
        self.progress.start(job)
        measure(job, model, self.experiment, self.catalog, self.output)
        job.status = "done"


def _when_all_done(awaited: Sequence[Future[None]], then: Callable[[], None]) -> None:
    if awaited:
        awaited[0].add_done_callback(lambda _: _when_all_done(awaited[1:], then))
    else:
        then()


def _parameters_of(model: Any) -> int | None:
    count = model.get_model_info().get("model_num_parameters") if hasattr(model, "get_model_info") else None
    return count if isinstance(count, int) and count > 0 else None


def _fail(job: AnyJob, error: Exception) -> None:
    job.status, job.error = "stopped" if isinstance(error, CapReached) else "failed", job.model.explain(error)


def _set_seeds(seed: int) -> None:
    import torch

    random.seed(seed)
    np.random.seed(seed)
    torch.manual_seed(seed)


def measure(job: LossJob, model: Any, experiment: Experiment, catalog: Catalog, output: Output) -> None:
    from lm_eval.evaluator import evaluate

    from lm_eval_plugins.running.harness_files import write

    config = catalog.config(job.task, redacted(dict(job.model.arguments)) | experiment.metadata)
    with without_bars():
        results = dict(evaluate(model, {"tasks": {job.task: config["class"](config)}}, experiment.limit))
    output.put(folder_of_loss(job, output), lambda folder: write(results, job, model, experiment, folder))
