"""Asks in rounds, and asks a contestant no further once it is beaten.

Each round is stored as any run is, so a race resumes as any run does.
"""

from collections.abc import Sequence

from cocogen_tasks.benchmarks.base import main_metric
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.prompting.shots import in_random_order
from cocogen_tasks.report.numbers import counted
from cocogen_tasks.runs.run import Race, Run
from cocogen_tasks.runs.series import group_by_seed
from cocogen_tasks.runs.versions import with_labels
from cocogen_tasks.statistics.contest import Question
from cocogen_tasks.statistics.entrants import contest_of
from cocogen_tasks.statistics.rounds import rounds
from cocogen_tasks.statistics.verdict import decide
from lm_eval_plugins.running.jobs import AnyJob, Job
from lm_eval_plugins.running.runner import Runner


def race(runner: Runner, jobs: Sequence[AnyJob], question: Question) -> None:
    """Each test set is a contest of its own, in which the folder's logs take part too."""
    raced: list[AnyJob] = []
    for own in grouped((job for job in jobs if isinstance(job, Job)), lambda job: job.asked.data_key).values():
        queries, logs = own[0].all_queries, list[Run]()
        for log in runner.output.logs_beside(own[0]):
            if 2 * len(shared := [query for query in queries if query.id in log.by_id]) >= len(own[0].all_queries):
                queries, logs = shared, [*logs, log]
        for job in own:
            runner.output.take_stored(job)
        has_rivals, sizes = len({_contestant(job.asked) for job in own}) + len(logs) > 1, rounds(len(queries))
        if has_rivals and len(sizes) > 1 and not all(job.is_answered for job in own):
            course = Race(tuple((one.id, digest(one.input)) for one in in_random_order(queries)), sizes)
            _contest(runner, own, logs, course, question)
            raced += own
    runner.run([job for job in jobs if job not in raced])


def _contestant(run: Run) -> tuple[str, str]:
    return run.called, run.version_key


def _contest(runner: Runner, jobs: Sequence[Job], logs: Sequence[Run], course: Race, question: Question) -> None:
    running = list(jobs)
    for number, size in enumerate(course.rounds, 1):
        for job in running:
            job.race, job.round_size = course, size
        contestants = counted(len({_contestant(job.asked) for job in running}), "contestant")
        of_all = f"round {number} of {len(course.rounds)}"
        runner.run(running, f"{jobs[0].setup.benchmark.name}, {of_all}: {contestants}, {size:,} examples")
        if any(job.status == "stopped" for job in jobs):
            break
        failed = {_contestant(job.asked) for job in jobs if job.status == "failed"}
        runs = [job.run for job in jobs if job.run and _contestant(job.asked) not in failed]
        unsettled = _unsettled([*runs, *logs], course, question) if runs else set()
        if not (running := [job for job in running if _contestant(job.asked) in unsettled]):
            break
    for job in jobs:
        if job.error is None and (not job.run or job.run.size < len(job.all_queries)):
            job.status = "ended early"


def _unsettled(runs: Sequence[Run], course: Race, question: Question) -> set[tuple[str, str]]:
    """Gives the contestants that are not beaten, unless each of those is good enough."""
    found = [series.among(course.first()) for series in group_by_seed(with_labels(runs))]
    name = question.metric or main_metric(found[0].benchmark).name
    found = [series for series in found if name in series.first.values]  # a log may lack a learned metric
    contest = contest_of(
        dict.fromkeys(found, ""), next(one for one in found[0].first.metrics if one.name == name), question
    )
    if (verdict := decide(contest)).is_settled:
        return set()
    return {_contestant(found[contest.contestants.index(place.contestant)].first) for place in verdict.unbeaten}
