"""Sets an experiment's jobs in an output folder: which models they are of, and what is there of them already."""

import logging
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from cocogen_tasks.benchmarks.stored import content_of
from cocogen_tasks.benchmarks.with_fields import judgements_of
from cocogen_tasks.core.limits import without_collecting
from cocogen_tasks.core.notes import counted
from cocogen_tasks.core.replies import Price
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.prompting.planning import Prompter
from cocogen_tasks.prompting.shots import Shot
from cocogen_tasks.prompting.task import Task
from cocogen_tasks.runs import loss
from cocogen_tasks.runs.loss import LossRun
from cocogen_tasks.runs.models import LOG, Model, port_of
from cocogen_tasks.runs.run import Run, by_their_ids
from cocogen_tasks.runs.series import newest
from cocogen_tasks.runs.signature import differences
from cocogen_tasks.runs.test_sets import TestSet
from cocogen_tasks.runs.versions import is_current
from cocogen_tasks.store.folder import Store, folder_name
from cocogen_tasks.store.names import ModelNames, Sighting
from cocogen_tasks.store.run_files import RUN_FILE
from lm_eval_plugins.harness import older_jobs
from lm_eval_plugins.harness.catalog import Catalog
from lm_eval_plugins.harness.folders import RunReader
from lm_eval_plugins.harness.loading import ModelSpec
from lm_eval_plugins.running.jobs import AnyJob, Job, LossJob
from lm_eval_plugins.running.requests import Request

logger = logging.getLogger("lm_eval.cocogen")


class Output(Store):
    """An output folder during one command."""

    def __init__(self, folder: Path, catalog: Catalog) -> None:
        super().__init__(folder, catalog.benchmark)
        self.reader, self.now = RunReader(catalog), time.time()
        #: What the folder held when the command began, without samples.
        self.runs: list[Run] = []
        self.losses: list[LossRun] = []
        self.labels: list[TestSet] = []
        self._older: list[Run] = []
        self._sightings: dict[ModelSpec, Sighting] = {}

    def look(self, jobs: Sequence[AnyJob], again: bool) -> tuple[list[AnyJob], ModelNames]:
        """Identifies the jobs' test sets and models, and writes nothing. Jobs that would give one run become one."""
        asking = [job for job in jobs if isinstance(job, Job)]
        sets = {setup: self.test_set_of(setup, self.now, self.labels) for setup in {job.setup: 0 for job in asking}}
        self.read()
        names = self._identify(list(dict.fromkeys(job.model for job in jobs)), again)
        distinct: dict[object, AnyJob] = {}
        for job in jobs:
            if isinstance(job, Job):
                job.test_set = sets[job.setup]
            distinct.setdefault(self.folder_of(job.asked) if isinstance(job, Job) else job, job)
        return list(distinct.values()), names

    def read(self) -> None:
        older = [
            file for job in self.output.glob(f"*/*/*/{older_jobs.JOB_FILE}") for file in job.parent.glob("results_*")
        ]
        files = [*self.output.glob(f"*/*/*/{RUN_FILE}"), *self.output.glob("*/*/loss-*/results_*"), *older]
        self.runs, self.losses = self.reader.runs_in(self.output, sorted(set(files)), self.labels)
        self._older = [run for run in self.runs if Path(run.source) in set(older)] if older else []

    def _identify(self, models: Sequence[ModelSpec], again: bool) -> ModelNames:
        names = ModelNames(self.output)
        for run in () if names.path.exists() else sorted(self._older, key=lambda run: run.date):
            names.identify(run.called, run.model, older_jobs.port_behind(run), _no_parts, again=False, beside=())
        for model in models:
            port, earlier = port_of(model.arguments), list(names.sightings)
            beside = {port_of(other.arguments) for other in models if other.name == model.name} - {port}
            parts_of = model.function.parts if model.function else _no_parts
            found = names.identify(model.called, model.identity, port, parts_of, again=again, beside=beside)
            model.instance, self._sightings[model] = found.instance, found
            if model.is_hosted and found not in earlier:
                _say_what_is_assumed(found, earlier)
        return names

    @without_collecting()
    def prepare(self, jobs: Sequence[AnyJob], again: bool) -> list[AnyJob]:
        """Makes the jobs their contestants' latest versions, and their labels those of the folder's other runs."""
        with self.locked():
            jobs, names = self.look(jobs, again)
            names.save()
            asking = [job for job in jobs if isinstance(job, Job)]
            for job in asking:
                self.begin(replace(job.asked, made=self.now, date=self.now), self.folder_of(job.asked))
            self.keep_labels({self.folder_of(job.asked) for job in asking})
        return jobs

    def keep_labels(self, to_be_run: set[Path]) -> None:
        """Stores the command's labels, and scores the other runs of their test sets on them.

        Reading would do that too, but each time, and without the user's validators. It can't ask a
        comparer at all, so where there is one, the earlier versions are scored here too.
        """
        for labels in self.labels:
            self.keep(labels)
        by_key = {labels.key: labels for labels in self.labels}
        for run in self.runs:
            file, latest = Path(run.source), by_key.get(run.data_key)
            if not latest or run.scored_on == latest.checksum or file.name != RUN_FILE or file.parent in to_be_run:
                continue
            is_wanted = run.is_finished and (is_current(run) or judgements_of(latest.benchmark))
            if is_wanted and (anew := self.reader.whole(run)).scored_on == latest.checksum:
                self.save(anew, file.parent)

    def note_parts(self, model: ModelSpec) -> None:
        """Keeps what a function's calls have shown that it rests on."""
        if not model.function:
            return
        sighting = self._sightings[model]
        parts = model.function.parts_after_calls(sighting.parts)
        if parts != sighting.parts:
            self._sightings[model] = replace(sighting, parts=parts)
            with self.locked():
                names = ModelNames(self.output)
                names.revise(sighting, parts)
                names.save()

    def take_stored(self, job: Job) -> None:
        """Gives a job the run that it already has, if nothing that this rests on has changed."""
        if not job.run and (stored := self.stored(self.folder_of(job.asked))) and job.can_take(stored):
            job.run = replace(stored, benchmark=job.setup.benchmark, test_set=job.test_set)

    def fill_in(self, job: Job, fitted: Prompter, requests: Sequence[Request], keeps: bool = True) -> list[Request]:
        """Gives requests the answers that the model has given before, and returns the others."""
        answers = self.answers(job.model.identity)
        found = answers.find(request.key for request in requests)
        if self._has_older_answers(job) and (lacking := [request for request in requests if request.key not in found]):
            planned = job.asked.signature.planned(fitted, job.queries)
            older = older_jobs.answers_to(job.asked, planned, job.model, fitted.backend, self._older, self.output)
            for request in (request for request in lacking if request.key not in found):
                if answer := older.get(older_jobs.key_of(request.idx, *request.args)):
                    found[request.key] = answer
                    if keeps:
                        answers.add(request.key, *answer)
        for request in (request for request in requests if request.key in found):
            request.text, request.reply = found[request.key]
        return [request for request in requests if request.text is None]

    def _has_older_answers(self, job: Job) -> bool:
        return bool(self._older) or any(self.folder_of(job.asked).parents[1].glob(".work-*"))

    def before(self, job: Job) -> list[Run]:
        """Gives the runs that a job's contestant had on its test set, the latest first."""
        asked = job.asked
        finished = (run for run in self.runs if run.is_finished and run.data_key == asked.data_key)
        same = (run for run in finished if (run.called, run.signature.task) == (asked.called, job.task))
        return sorted(same, key=lambda run: -run.date)

    def as_of_now(self, job: Job, run: Run) -> Run:
        """Dates a job's run. A price that was given for its model before still holds."""
        same = [other for other in self.before(job) if other.model == run.model]
        made = min((other.made for other in same if other.version_key == run.version_key), default=self.now)
        given = (run.price for run in same if run.price and run.price.source == Price.source)
        price = job.model.given_price or next(given, job.model.price)
        return replace(
            run, made=made, date=self.now, price=price, race=job.race, command=job.command, name=job.model.label
        )

    def with_names(self, runs: Sequence[Run]) -> list[Run]:
        """Gives the command's runs the names and the history that any later command will know them by."""
        with self.locked():
            self.read()
        stored = {run.source: run for run in self.runs}
        known = ((run, stored.get(run.source, run)) for run in runs)
        return [replace(run, longer_name=its_run.longer_name, wordings=its_run.wordings) for run, its_run in known]

    def logs_beside(self, job: Job) -> list[Run]:
        """Gives the logs on a job's test set. They can't be among a command's models, and compete with them anyway."""
        logs = [run for run in self.runs if run.model.backend == LOG and run.data_key == job.asked.data_key]
        whole = (self.reader.whole(run) for run in newest(filter(is_current, logs)))
        ids, selection = {query.id for query in job.all_queries}, job.asked.selection
        found = [run for run in whole if not run.objection and ids & run.by_id.keys()]
        return [replace(run.on(ids), selection=selection, out_of=None) if selection else run for run in found]


def _no_parts(known: Iterable[str] = ()) -> dict[str, str]:
    return {}


def _say_what_is_assumed(found: Sighting, earlier: Sequence[Sighting]) -> None:
    """Says which earlier model a server is taken for, since only its name and its address show that."""
    same = [sighting for sighting in earlier if (sighting.looks, sighting.instance) == (found.looks, found.instance)]
    if its_sighting := next((sighting for sighting in reversed(same) if sighting.name == found.name), None):
        was = f"the model that was on port {its_sighting.port}" if its_sighting.port else "the model that it was"
    elif same:
        was = f"the same model as {same[-1].name}"
    else:
        return
    logger.warning("%s is taken to be %s, and has its answers. If it is another, give --again.", found.name, was)


def store_log(run: Run, task: Task, checksum: str | None, folder: Path, catalog: Catalog) -> Path:
    """Gives the run's folder. Under one name, a log with another `checksum` is a new version."""
    output = Output(folder, catalog)
    with output.locked():
        labels = output.test_set_of(task, output.now, output.labels)
        output.read()
        run = replace(
            run,
            signature=replace(run.signature, text_checksum=checksum),
            samples=by_their_ids(run.samples),
            model=Model(run.model.name, backend=LOG),
            test_set=labels,
            scored_on=labels.checksum if labels else "",
            command=LOG,
        )
        before = output.stored(place := output.folder_of(run))
        output.keep_labels({place})
        run = replace(run, price=run.price or (before.price if before else None))
        output.save(replace(run, made=before.made if before else output.now, date=output.now), place)
    return folder / place.relative_to(output.output)


def why_asked_again(output: Output, job: Job, fitted: Prompter, requests: Sequence[Request]) -> str | None:
    """Says why rows that a contestant has answered must be asked again. It gives None if all these rows are new."""
    asked = job.asked
    same = (
        run for run in output.before(job) if (run.command, run.signature.draw) == (job.command, asked.signature.draw)
    )
    if not requests or (before := next(same, None)) is None:
        return None
    before = output.reader.with_samples(before)
    answered = {
        digest(sample.example.input) for sample in (*before.samples, *before.unlabelled) if not sample.has_failed
    }
    if not (
        again := {request.query.id: request.query for request in requests if digest(request.query.input) in answered}
    ):
        return None
    if before.model != asked.model:
        reason = "its code has changed" if job.model.function else "it is another model now"
    elif settings := differences(before.signature.settings, asked.signature.settings):
        reason = f"its settings have changed ({'; '.join(settings)})"
    elif before.version_key != asked.version_key:
        reason = "its prompt has changed"
    else:
        shots = (
            shot
            for example in again.values()
            for shot in job.setup.shots(example, fitted.shots_of[example.id], fitted.seed)
        )
        reason = _of_the_shots(before, job, {shot.id: shot for shot in shots}.values())
    seed = "" if asked.signature.draw is None else f", seed {job.seed}"
    return f"{asked.contestant}{seed} is asked again for {counted(len(again), 'row')}, since {reason}."


def _of_the_shots(before: Run, job: Job, shots: Iterable[Shot]) -> str:
    if not job.test_set or before.selection or before.race or job.setup.training is not job.setup.split.examples:
        return "its shots have changed"
    known = {tuple(sample.content[:2]) for sample in before.samples}
    inputs = {given for given, _ in known}
    for shot in shots:
        if (content := content_of(job.setup.benchmark, shot)) not in known:
            was = "is a shot, and its label has changed" if content[0] in inputs else "is new, and is drawn as a shot"
            return f"the row with the id {shot.id} {was}"
    return "a row that was a shot is gone"


def folder_of_loss(job: LossJob, output: Output) -> Path:
    key = digest(job.model.called, vars(job.model.identity), job.version, loss.checksum(job.documents))
    return output.output / folder_name(job.model.name) / job.task / f"loss-{key}"


def is_measured(job: LossJob, output: Output) -> bool:
    checksum = loss.checksum(job.documents)
    older = (
        run
        for run in output.losses
        if older_jobs.is_older_job(run) and (run.task, run.checksum) == (job.task, checksum)
    )
    return folder_of_loss(job, output).is_dir() or any(older_jobs.is_of(run, job.model) for run in older)
