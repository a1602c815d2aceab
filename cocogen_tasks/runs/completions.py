"""Answers that were generated elsewhere: a mapping, a file of completions, a sample log, or a leaderboard's file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.files.records import has_columns, is_json
from cocogen_tasks.prompting.task import Task
from cocogen_tasks.runs.logs.entries import LogEntry
from cocogen_tasks.runs.logs.fields import entries_of
from cocogen_tasks.runs.logs.layouts import is_packed
from cocogen_tasks.runs.logs.matching import matched
from cocogen_tasks.runs.models import Model
from cocogen_tasks.runs.run import Run, selection_of
from cocogen_tasks.runs.signature import Signature
from cocogen_tasks.scoring.floors import compute_floors
from cocogen_tasks.scoring.scorer import Answer, Scorer

COLUMNS = ("id", "completion")
#: From `cocogen_` options to the task under them.
Configure = Callable[[Mapping[str, Any]], Task]


@dataclass(frozen=True)
class Completions:
    setup: Task
    signature: Signature
    answers: list[Answer]
    #: Those to rows with no gold.
    unlabelled: Sequence[Answer] = ()

    def scored(self, name: str, source: str = "", with_floors: bool = False) -> Run:
        setup, scorer = self.setup, Scorer(self.setup, self.signature.think_end_token)
        samples, unlabelled = scorer.score(self.answers), list(map(scorer.unscored, self.unlabelled))
        floors = compute_floors(setup, (answer.example for answer in self.answers)) if with_floors else {}
        out_of = len(setup.examples) if len(samples) < len(setup.examples) else None
        run = Run(setup.benchmark, self.signature, samples, Model(name), floors=floors, out_of=out_of, source=source)
        return replace(
            run, unlabelled=unlabelled, selection=selection_of(setup.options.subset, len(setup.examples), None)
        )


def entries_in(setup: Task, path: Path, named: str | None = None) -> list[LogEntry] | None:
    """Reads a log, whose answers are at the path `named` if the user has said so. None for a leaderboard's file."""
    submission = None if named or is_packed(path) else setup.benchmark.origin.submission
    if submission and submission.is_one(path) and (is_json(path) or not has_columns(path, COLUMNS)):
        return None
    return entries_of(setup, path, named)


def answers_in(configure: Configure, entries: list[LogEntry], source: str, partial: bool) -> Completions:
    """Matches a log's entries to their examples. One with no entry is unanswered, or with `partial` is left out."""
    if not entries:
        raise CocogenError(f"{source} holds no completions.")
    setup = configure({"cocogen_votes": max(1, *(len(entry.completions) for entry in entries))})
    given = matched(setup, entries, source)
    answers = [
        given.get(example.id, Answer(example)) for example in setup.examples if example.id in given or not partial
    ]
    if not answers:
        raise CocogenError(f"{source} has no completion for the subset of {len(setup.examples)} examples.")
    unlabelled = [given[row.id] for row in setup.split.unlabelled if row.id in given]
    return Completions(setup, Signature.of(setup), answers, unlabelled)


def under_leaderboard_protocol(setup: Task) -> Task:
    submission = setup.benchmark.origin.submission
    if not submission or not submission.shown:
        return setup
    whole = setup.configured(replace(setup.options, of_benchmark={**setup.options.of_benchmark, **submission.shown}))
    whole.split = replace(whole.split, rules=replace(whole.split.rules, settled=tuple(submission.scored.items())))
    return whole


def submitted(setup: Task, path: Path, partial: bool) -> Completions:
    setup = under_leaderboard_protocol(setup)
    assert setup.benchmark.origin.submission
    given = setup.benchmark.origin.submission.read(path, setup.split, setup.split_name)
    answers = [
        Answer(example, structure=given.get(example.id))
        for example in setup.examples
        if example.id in given or not partial
    ]
    return Completions(setup, Signature.of(setup), answers)
