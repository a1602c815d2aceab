"""Answers that were generated elsewhere: a mapping, a file of completions, a sample log, or a leaderboard's file."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cocogen_tasks.core.errors import CocogenError, Problems
from cocogen_tasks.core.replies import Reply, completion_text
from cocogen_tasks.files.records import Record, has_columns, is_json, read_id, read_records
from cocogen_tasks.prompting.configured import ConfiguredTask
from cocogen_tasks.runs.models import Model
from cocogen_tasks.runs.run import Run
from cocogen_tasks.runs.signature import Signature
from cocogen_tasks.scoring.floors import compute_floors
from cocogen_tasks.scoring.scorer import Answer, Scorer

COLUMNS = ("id", "completion")
#: From `cocogen_` options to the task under them.
Configure = Callable[[Mapping[str, Any]], ConfiguredTask]


@dataclass(frozen=True)
class Entry:
    #: Where it stands, such as `line 3`.
    place: str
    id: str
    completions: tuple[str, ...]
    replies: tuple[Reply, ...] = ()


@dataclass(frozen=True)
class Answers:
    setup: ConfiguredTask
    signature: Signature
    answers: list[Answer]

    def scored(self, name: str, source: str = "", with_floors: bool = False) -> Run:
        setup = self.setup
        samples = Scorer(setup, self.signature.think_end_token).score(self.answers)
        floors = compute_floors(setup, (answer.example for answer in self.answers)) if with_floors else {}
        return Run(setup.benchmark, self.signature, samples, Model(name), floors=floors, source=source)


def entry_of(place: str, record: Record) -> Entry:
    if missing := [name for name in COLUMNS if name not in record]:
        raise CocogenError(f"no {' and no '.join(missing)}. Its fields are: {', '.join(record)}.")
    given = record["completion"]
    is_votes = isinstance(given, list | tuple) and not any(isinstance(part, dict) for part in given)
    votes = given if is_votes else [given]
    if not all(vote is None or isinstance(vote, str | list) for vote in votes):
        raise CocogenError(f"the completion must be text, not {str(given)[:40]}.")
    return Entry(place, read_id(record["id"]), tuple(map(completion_text, votes)))


def answers_in_file(configure: Configure, path: Path, partial: bool) -> Answers:
    """With `partial`, an example that the file lacks is left out. Without, it counts as unanswered."""
    submission = configure({}).benchmark.origin.submission
    if submission and submission.is_one(path) and (is_json(path) or not has_columns(path, COLUMNS)):
        return _submitted(configure({}), path, partial)
    entries, problems = [], Problems()
    for line, record in read_records(path, COLUMNS, problems):
        with problems.at(f"{path}, line {line}"):
            entries.append(entry_of(f"line {line}", record))
    problems.raise_any()
    return answers_in(configure, entries, str(path), partial)


def answers_in(configure: Configure, entries: list[Entry], source: str, partial: bool) -> Answers:
    if not entries:
        raise CocogenError(f"{source} holds no completions.")
    setup = configure({"cocogen_votes": max(1, *(len(entry.completions) for entry in entries))})
    given = matched(setup, entries, source)
    answers = [given.get(one.id, Answer(one)) for one in setup.examples if one.id in given or not partial]
    if not answers:
        raise CocogenError(f"{source} has no completion for the subset of {len(setup.examples)} examples.")
    return Answers(setup, Signature.of(setup), answers)


def matched(setup: ConfiguredTask, entries: Iterable[Entry], source: str) -> dict[str, Answer]:
    problems, split = Problems(), setup.split
    firsts: dict[str, Entry] = {}
    for entry in entries:
        with problems.at(f"{source}, {entry.place}"):
            if entry.id not in split.by_id:
                protocol = "".join(
                    f" under the {value} {name} protocol" for name, value in Signature.of(setup).protocol.items()
                )
                raise CocogenError(f"unknown id {entry.id!r}: the {setup.split_name} split has none such{protocol}.")
            if (first := firsts.setdefault(entry.id, entry)) is not entry:
                raise CocogenError(f"repeated id {entry.id!r}, which is on {first.place} too.")
    problems.raise_any()
    return {name: Answer(split.by_id[name], one.completions, replies=one.replies) for name, one in firsts.items()}


def under_leaderboard_protocol(setup: ConfiguredTask) -> ConfiguredTask:
    submission = setup.benchmark.origin.submission
    if not submission or not submission.shown:
        return setup
    whole = ConfiguredTask(setup.spec, replace(setup.options, own={**setup.options.own, **submission.shown}))
    whole.split = replace(whole.split, rules=replace(whole.split.rules, settled=tuple(submission.scored.items())))
    return whole


def _submitted(setup: ConfiguredTask, path: Path, partial: bool) -> Answers:
    setup = under_leaderboard_protocol(setup)
    assert setup.benchmark.origin.submission
    given = setup.benchmark.origin.submission.read(path, setup.split, setup.split_name)
    answers = [Answer(one, structure=given.get(one.id)) for one in setup.examples if one.id in given or not partial]
    return Answers(setup, Signature.of(setup), answers)
