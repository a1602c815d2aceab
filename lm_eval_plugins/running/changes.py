"""Says why rows that a contestant has answered before have to be asked again, before that is paid for."""

from collections.abc import Iterable, Sequence

from cocogen_tasks.benchmarks.stored import content_of
from cocogen_tasks.core.notes import counted
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.prompting.planning import Prompter
from cocogen_tasks.prompting.shots import Shot
from cocogen_tasks.runs.run import Run
from cocogen_tasks.runs.signature import differences
from lm_eval_plugins.running.jobs import Job
from lm_eval_plugins.running.output import Output
from lm_eval_plugins.running.requests import Request


def why_asked_again(output: Output, job: Job, fitted: Prompter, requests: Sequence[Request]) -> str | None:
    """Compares the job with what the same command last did. None if these requests are all for rows that are new."""
    asked = job.asked
    same = (
        one for one in output.before(job) if (one.command, one.signature.draw) == (job.command, asked.signature.draw)
    )
    if not requests or (before := next(same, None)) is None:
        return None
    before = output.reader.with_samples(before)
    answered = {digest(one.example.input) for one in (*before.samples, *before.unlabelled) if not one.has_failed}
    if not (again := {one.query.id: one.query for one in requests if digest(one.query.input) in answered}):
        return None
    if before.model != asked.model:
        reason = "its code has changed" if job.model.function else "it is another model now"
    elif settings := differences(before.signature.settings, asked.signature.settings):
        reason = f"its settings have changed ({'; '.join(settings)})"
    elif before.version_key != asked.version_key:
        reason = "its prompt has changed"
    else:
        shots = (shot for one in again.values() for shot in job.setup.shots(one, fitted.shots_of[one.id], fitted.seed))
        reason = _of_the_shots(before, job, {shot.id: shot for shot in shots}.values())
    seed = "" if asked.signature.draw is None else f", seed {job.seed}"
    return f"{asked.contestant}{seed} is asked again for {counted(len(again), 'row')}, since {reason}."


def _of_the_shots(before: Run, job: Job, shots: Iterable[Shot]) -> str:
    if not job.test_set or before.selection or before.race or job.setup.training is not job.setup.split.examples:
        return "its shots have changed"
    known = {tuple(one.content[:2]) for one in before.samples}
    inputs = {given for given, _ in known}
    for shot in shots:
        if (content := content_of(job.setup.benchmark, shot)) not in known:
            was = "is a shot, and its label has changed" if content[0] in inputs else "is new, and is drawn as a shot"
            return f"the row with the id {shot.id} {was}"
    return "a row that was a shot is gone"
