"""Asks in rounds, and asks a contestant no further once it can't be the choice.

Each round is stored as any run is, so a race resumes as any run does.
"""

import itertools
from collections.abc import Mapping, Sequence

from cocogen_tasks.benchmarks.base import main_metric
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.notes import counted
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.prompting.shots import in_random_order
from cocogen_tasks.runs.parts import with_parts
from cocogen_tasks.runs.run import Race, Run
from cocogen_tasks.runs.series import group_by_seed
from cocogen_tasks.runs.versions import with_labels
from cocogen_tasks.statistics.contest import Question
from cocogen_tasks.statistics.entrants import contest_of
from cocogen_tasks.statistics.multiple_tests import rounds
from cocogen_tasks.statistics.racing import to_ask_next
from cocogen_tasks.statistics.verdict import decide
from lm_eval_plugins.running.jobs import AnyJob, Job
from lm_eval_plugins.running.runner import Runner

#: A contestant, by its name and its version.
ContestantKey = tuple[str, str]


def race(runner: Runner, jobs: Sequence[AnyJob], question: Question) -> None:
    """Races the jobs. Each test set is a contest of its own, in which the folder's logs take part too."""
    raced: list[AnyJob] = []
    for group in grouped((job for job in jobs if isinstance(job, Job)), lambda job: job.asked.data_key).values():
        queries, logs = group[0].all_queries, list[Run]()
        for log in runner.output.logs_beside(group[0]):
            if 2 * len(shared := [query for query in queries if query.id in log.by_id]) >= len(group[0].all_queries):
                queries, logs = shared, [*logs, log]
        for job in group:
            runner.output.take_stored(job)
        has_rivals, sizes = len({_contestant(job.asked) for job in group}) + len(logs) > 1, rounds(len(queries))
        if has_rivals and len(sizes) > 1 and not all(job.is_answered for job in group):
            course = Race(tuple((example.id, digest(example.input)) for example in in_random_order(queries)), sizes)
            _contest(runner, group, logs, course, question)
            raced += group
    runner.run([job for job in jobs if job not in raced])


def _contestant(run: Run) -> ContestantKey:
    return run.called, run.version_key


def _contest(runner: Runner, jobs: Sequence[Job], logs: Sequence[Run], course: Race, question: Question) -> None:
    """Races one contest. Each step rests only on this command's rounds, so a resumed race takes the same course."""
    reached = dict.fromkeys((_contestant(job.asked) for job in jobs), 0)
    wanted = set(reached)
    for step in itertools.count(1):
        running = [job for job in jobs if _contestant(job.asked) in wanted]
        for key in wanted:
            reached[key] += 1
        for job in running:
            job.race, job.round_size = course, course.rounds[reached[_contestant(job.asked)] - 1]
        furthest = f"{max(job.round_size or 0 for job in running):,} of {course.size:,} examples"
        runner.run(
            running, f"{jobs[0].setup.benchmark.name}, round {step}: {counted(len(wanted), 'contestant')}, {furthest}"
        )
        if any(job.status == "stopped" for job in jobs):
            break
        failed = {_contestant(job.asked) for job in jobs if job.status == "failed"}
        runs = [job.run for job in jobs if job.run and _contestant(job.asked) not in failed]
        if not runs or not (wanted := _wanted([*runs, *logs], reached, course, question) & reached.keys()):
            break
    for job in jobs:
        if job.error is None and (not job.run or job.run.size < len(job.all_queries)):
            job.status = "ended early"


def _wanted(
    runs: Sequence[Run], reached: Mapping[ContestantKey, int], course: Race, question: Question
) -> set[ContestantKey]:
    """Gives the contestants that are to answer one more round. A log has answered them all."""
    found = []
    for series in group_by_seed(with_labels(runs)):
        size = course.rounds[reached.get(_contestant(series.first), len(course.rounds)) - 1]
        found.append(series.on(course.first(size)).changed(race=course))
    name = question.metric or main_metric(found[0].benchmark).name
    found = [with_parts(series, [name]) for series in found]
    found = [series for series in found if name in series.first.values]  # a log may lack a learned metric
    metric = next(metric for metric in found[0].first.metrics if metric.name == name)
    verdict = decide(contest_of(dict.fromkeys(found, ""), metric, question))
    return {_contestant(contestant.suite[0].first) for contestant in to_ask_next(verdict)}
