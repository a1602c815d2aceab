"""Asks in rounds, and asks a contestant no further once it is beaten.

Each round is stored as any job is, and its verdict is read from those files. So a race resumes as any run does.
"""

from collections.abc import Sequence
from dataclasses import replace

from cocogen_tasks.benchmarks.base import main_metric
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.files.checksums import frozen
from cocogen_tasks.report.numbers import counted
from cocogen_tasks.runs.identity import SEED
from cocogen_tasks.statistics.entrants import contest_of
from cocogen_tasks.statistics.rounds import rounds
from cocogen_tasks.statistics.verdict import decide
from lm_eval_plugins.run.jobs import GenerationJob, Job
from lm_eval_plugins.run.runner import Outcome, Runner


def race(runner: Runner, jobs: Sequence[Job]) -> list[Outcome]:
    """Each test set is a contest of its own."""
    outcomes: dict[Job, Outcome] = {}
    asking = [job for job in jobs if isinstance(job, GenerationJob)]
    for own in grouped(asking, lambda job: frozen(job.identity.test_set)).values():
        has_rivals, is_done = len({job.series for job in own}) > 1, all(runner.store(job).is_done(job) for job in own)
        if has_rivals and not is_done and len(rounds(own[0].identity.size)) > 1:
            outcomes |= _contest(runner, own)
    others = [job for job in jobs if job not in outcomes]
    outcomes |= zip(others, runner.run(others), strict=True)
    return [outcomes[job] for job in jobs]


def _contest(runner: Runner, jobs: Sequence[GenerationJob]) -> dict[Job, Outcome]:
    outcomes: dict[Job, Outcome] = {job: Outcome.of(job, "already done") for job in jobs}
    sizes, running = rounds(jobs[0].identity.size), list(jobs)
    for number, size in enumerate(sizes, 1):
        contestants = counted(len({job.series for job in running}), "contestant")
        heading = f"{jobs[0].setup.benchmark.name}, round {number} of {len(sizes)}: {contestants}, {size:,} examples"
        for job, outcome in zip(
            running, runner.run([replace(job, round_size=size) for job in running], heading), strict=True
        ):
            if outcome.status != "already done":
                outcomes[job] = outcome
        if any(outcome.status == "stopped" for outcome in outcomes.values()):
            break
        failed = {job.series for job in jobs if outcomes[job].status == "failed"}
        unsettled = _unsettled(runner, [job for job in jobs if job.series not in failed])
        if not (running := [job for job in running if job.series in unsettled]):
            break
    for job in jobs:
        if outcomes[job].error is None and not runner.store(job).is_done(job):
            outcomes[job] = replace(outcomes[job], status="ended early")
    return outcomes


def _unsettled(runner: Runner, jobs: Sequence[GenerationJob]) -> set[str]:
    """The series that are not beaten, unless any of those is good enough."""
    if not (found := runner.stored(jobs)):
        return set()
    question = runner.experiment.question
    name = question.metric or main_metric(found[0].benchmark).name
    metric = next(one for one in found[0].first.metrics if one.name == name)
    contest = contest_of(dict.fromkeys(found, ""), metric, question)
    if (verdict := decide(contest)).is_settled:
        return set()
    unbeaten = [found[contest.contestants.index(place.contestant)] for place in verdict.unbeaten]
    return {series.first.whole.key(apart_from=SEED) for series in unbeaten}
