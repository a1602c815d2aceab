"""Answers that were generated elsewhere: a mapping, a file of completions, a sample log, or a leaderboard's file."""

import logging
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cocogen_tasks.core.errors import CocogenError, Problems
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.files.records import has_columns, is_json, read_records
from cocogen_tasks.prompting.task import Task
from cocogen_tasks.runs.entries import ANSWERS, LogEntry, entry_of, input_fields_of
from cocogen_tasks.runs.models import Model
from cocogen_tasks.runs.run import Run, selection_of
from cocogen_tasks.runs.signature import Signature
from cocogen_tasks.scoring.floors import compute_floors
from cocogen_tasks.scoring.scorer import Answer, Scorer

logger = logging.getLogger(__name__)
COLUMNS = ("id", "completion")
_MOST_NAMED = 10
#: From `cocogen_` options to the task under them.
Configure = Callable[[Mapping[str, Any]], Task]


@dataclass(frozen=True)
class Completions:
    setup: Task
    signature: Signature
    answers: list[Answer]

    def scored(self, name: str, source: str = "", with_floors: bool = False) -> Run:
        setup = self.setup
        samples = Scorer(setup, self.signature.think_end_token).score(self.answers)
        floors = compute_floors(setup, (answer.example for answer in self.answers)) if with_floors else {}
        out_of = len(setup.examples) if len(samples) < len(setup.examples) else None
        run = Run(setup.benchmark, self.signature, samples, Model(name), floors=floors, out_of=out_of, source=source)
        return replace(run, selection=selection_of(setup.options.subset, len(setup.examples), None))


def entries_in(setup: Task, path: Path) -> list[LogEntry] | None:
    """None for a leaderboard's file."""
    submission = setup.benchmark.origin.submission
    if submission and submission.is_one(path) and (is_json(path) or not has_columns(path, COLUMNS)):
        return None
    entries, problems = [], Problems()
    for line, record in read_records(path, (), problems, ("id", "input", *ANSWERS)):
        with problems.at(f"{path}, line {line}"):
            entries.append(entry_of(f"line {line}", record, setup.answers_with_calls))
    problems.raise_any()
    return entries


def answers_in(configure: Configure, entries: list[LogEntry], source: str, partial: bool) -> Completions:
    """With `partial`, an example that has no entry is left out. Without, it counts as unanswered."""
    if not entries:
        raise CocogenError(f"{source} holds no completions.")
    setup = configure({"cocogen_votes": max(1, *(len(entry.completions) for entry in entries))})
    given = matched(setup, entries, source)
    answers = [given.get(one.id, Answer(one)) for one in setup.examples if one.id in given or not partial]
    if not answers:
        raise CocogenError(f"{source} has no completion for the subset of {len(setup.examples)} examples.")
    return Completions(setup, Signature.of(setup), answers)


def matched(setup: Task, entries: Iterable[LogEntry], source: str) -> dict[str, Answer]:
    """By id, or else by input. A log of a user's own may have more rows than their labels cover."""
    problems, split, is_own = Problems(), setup.split, setup.has_own_data
    by_input = grouped(split.examples, lambda one: digest(one.input))
    firsts: dict[str, LogEntry] = {}
    strangers, repeats = [], []
    for entry in entries:
        alike = [one.id for one in by_input.get(given, ())] if (given := _input_of(setup, entry)) else []
        # A row's id may be a mere position, which says nothing where the inputs differ.
        is_by_id = entry.id in split.by_id and (entry.id in alike or not (given and is_own and entry.id.isdecimal()))
        with problems.at(f"{source}, {entry.place}"):
            if is_by_id and (first := firsts.setdefault(str(entry.id), entry)) is not entry:
                raise CocogenError(f"repeated id {entry.id!r}, which is on {first.place} too.")
            if not is_by_id and alike:
                if free := next((name for name in alike if name not in firsts), None):
                    firsts[free] = entry
                repeats += [entry.place] * (not free)
            elif not is_by_id and is_own and (given or entry.id):
                strangers.append(entry.place if entry.id is None else f"id {entry.id}")
            elif not is_by_id:
                raise CocogenError(_unknown(setup, entry))
    problems.raise_any()
    if not firsts:
        raise CocogenError(
            f"No row of {source} has the id or the input of a row with gold. The first is {strangers[0]}."
        )
    for places, what in ((strangers, "have no gold"), (repeats, "repeat an earlier input")):
        if places:
            named = ", ".join(places[:_MOST_NAMED]) + " and more" * (len(places) > _MOST_NAMED)
            logger.warning("%s: %d rows %s, and are not scored: %s.", source, len(places), what, named)
    return {name: Answer(split.by_id[name], one.completions, replies=one.replies) for name, one in firsts.items()}


def _input_of(setup: Task, entry: LogEntry) -> str | None:
    names = setup.benchmark.input_fields
    if names and (record := input_fields_of(entry, names[0])).keys() & set(names):
        with suppress(CocogenError):
            return digest(setup.benchmark.read_input(record))
    return None


def _unknown(setup: Task, entry: LogEntry) -> str:
    if entry.id is None:
        return f"no id, and no input of the {setup.split_name} split. Its other fields are: {', '.join(entry.record)}."
    protocol = "".join(f" under the {value} {name} protocol" for name, value in Signature.of(setup).protocol.items())
    return f"unknown id {entry.id!r}: the {setup.split_name} split has none such{protocol}."


def under_leaderboard_protocol(setup: Task) -> Task:
    submission = setup.benchmark.origin.submission
    if not submission or not submission.shown:
        return setup
    whole = setup.configured(replace(setup.options, own={**setup.options.own, **submission.shown}))
    whole.split = replace(whole.split, rules=replace(whole.split.rules, settled=tuple(submission.scored.items())))
    return whole


def submitted(setup: Task, path: Path, partial: bool) -> Completions:
    setup = under_leaderboard_protocol(setup)
    assert setup.benchmark.origin.submission
    given = setup.benchmark.origin.submission.read(path, setup.split, setup.split_name)
    answers = [Answer(one, structure=given.get(one.id)) for one in setup.examples if one.id in given or not partial]
    return Completions(setup, Signature.of(setup), answers)
