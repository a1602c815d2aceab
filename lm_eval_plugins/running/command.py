"""`cocogen run` from its flags to its runs, for the command and for Python alike."""

import logging
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks.with_fields import has_fields
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.options import PREFIX
from cocogen_tasks.prompting.task import refuse_idle_options
from cocogen_tasks.runs.series import Series, group_by_seed
from cocogen_tasks.runs.versions import full_name, with_labels
from cocogen_tasks.statistics.contest import Question
from cocogen_tasks.store.answers import JudgementFile
from lm_eval_plugins.harness.catalog import Catalog, Folders
from lm_eval_plugins.running.experiment import experiment_of
from lm_eval_plugins.running.grid import make_jobs, refuse_idle_flags
from lm_eval_plugins.running.jobs import AnyJob, Job
from lm_eval_plugins.running.output import Output
from lm_eval_plugins.running.race import race
from lm_eval_plugins.running.runner import Runner

logger = logging.getLogger("lm_eval.cocogen")


class Command:
    """One `cocogen run`. Making it checks the flags and reads the data, and only `execute` asks or writes."""

    def __init__(
        self, flags: Mapping[str, Any], file: str | Path | None, folder: Path, include_path: Folders | None
    ) -> None:
        self.experiment, self.catalog = experiment_of(flags, file), Catalog(include_path)
        self.question = Question(self.experiment.metric, self.experiment.margin)
        self.jobs: list[AnyJob] = make_jobs(self.experiment, self.catalog)
        self.output = Output(folder, self.catalog)
        #: The dollars that its answers cost, and the most that the requests with no count of tokens may have cost.
        self.spent: float | None = None
        self.in_doubt = 0.0
        self._check({name for name, value in flags.items() if value is not None})

    def _check(self, flags: set[str]) -> None:
        experiment, models = self.experiment, list(dict.fromkeys(job.model for job in self.jobs))
        if len(asking := [job for job in self.jobs if isinstance(job, Job)]) == len(self.jobs):
            typed = {key: value for key, value in experiment.metadata.items() if key.removeprefix(PREFIX) in flags}
            refuse_idle_options(typed, list({job.task: job.setup for job in asking}.values()))
        if experiment.system_instruction and (jobs := [job for job in asking if job.setup.prompt]):
            said = "--system-instruction is not added to a prompt of your own, which is sent as it is written."
            if "system_instruction" in flags and len(jobs) == len(asking):
                raise CocogenError(f"{said} Give that prompt a system message, in a YAML file.")
            logger.warning("%s", said)
        for model in models:
            model.check()
            if experiment.max_cost is not None and model.is_hosted and not model.price:
                raise CocogenError(f"--max-cost needs the price of {model.name}. Give --price INPUT,OUTPUT.")
            if experiment.max_cost is not None and model.function:
                logger.warning(
                    "--max-cost does not count %s: what a function spends can't be known before.", model.called
                )
        refuse_idle_flags(experiment, models, flags)

    def execute(self) -> list[Series]:
        """Runs the jobs, and gives their runs, with the folder's logs on the same test sets."""
        runner = Runner(self.experiment, self.catalog, self.output)
        with ExitStack() as at_the_end:
            benchmarks = [job.setup.benchmark for job in self.jobs if isinstance(job, Job)]
            at_the_end.enter_context(JudgementFile(self.output.output).keeping(benchmarks))
            self.jobs = self.output.prepare(self.jobs, self.experiment.again)
            at_the_end.enter_context(runner.dispatcher)
            for model in dict.fromkeys(job.model for job in self.jobs):
                at_the_end.callback(self.output.note_parts, model)
            if self.experiment.race:
                race(runner, self.jobs, self.question)
            else:
                runner.run(self.jobs)
        self.spent, self.in_doubt = runner.progress.spent, runner.dispatcher.in_doubt
        scored = [job for job in self.jobs if isinstance(job, Job) and job.run and (job.race or not job.error)]
        firsts = [jobs[0] for jobs in grouped(scored, lambda job: job.asked.data_key).values()]
        logs = [log for job in firsts for log in self.output.logs_beside(job)]
        return group_by_seed(with_labels(self.output.with_names([*(job.run for job in scored if job.run), *logs])))

    def edits(self) -> list[tuple[str, str]]:
        """Names each version that this command has replaced on a schema, beside its successor."""
        runs, found = [run for run in self.output.runs if has_fields(run.benchmark) and run.is_finished], []
        for new in (run for run in runs if run.made == self.output.now):
            same = (run for run in runs if (run.contestant, run.data_key) == (new.contestant, new.data_key))
            if old := max((run for run in same if run.is_replaced), key=lambda run: run.date, default=None):
                found.append((full_name(old), full_name(new)))
        return found

    @property
    def failures(self) -> list[str]:
        failed = (job for job in self.jobs if job.status == "failed")
        return list(dict.fromkeys(f"{job.model.called} failed: {job.error}" for job in failed))

    @property
    def stop(self) -> str | None:
        """The sentence that says that the cap on money has stopped it, if it has."""
        if not (job := next((job for job in self.jobs if job.status == "stopped"), None)):
            return None
        same = "the same command without --again" if self.experiment.again else "the same command"
        return (
            f"It stopped at --max-cost {self.experiment.max_cost:g}. {job.error} "
            f"The answers are kept, and {same} goes on from here."
        )
