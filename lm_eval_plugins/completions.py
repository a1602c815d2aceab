"""The files that `cocogen score` takes: completions, a sample log, or a leaderboard's TSV."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cocogen_tasks.errors import CocogenError, Problems
from cocogen_tasks.files.records import Record, has_columns, is_json, read_id, read_records
from cocogen_tasks.results.floors import compute_floors
from cocogen_tasks.results.run import Run
from cocogen_tasks.results.scoring import Answer, Scorer
from cocogen_tasks.results.signature import Signature
from cocogen_tasks.results.submissions import WITH_LEADERBOARD, read_submission, under_leaderboard_protocol
from cocogen_tasks.setup import Setup
from lm_eval_plugins.catalog import Catalog

_COLUMNS = ("id", "completion")


@dataclass(frozen=True)
class _Entry:
    line: int
    id: str
    completions: tuple[str, ...]


def score_file(
    catalog: Catalog, task: str, path: Path, metadata: Mapping[str, Any], model: str = "", with_floors: bool = False
) -> Run:
    """A sample log brings its own options, and `metadata` overrides them."""
    setup, answers, signature = _read_answers(catalog, task, path, metadata)
    floors = compute_floors(setup, (answer.example for answer in answers)) if with_floors else {}
    return Run(signature, Scorer(setup).score(answers), model or path.stem, floors=floors, source=str(path))


def logged_task(path: Path) -> str | None:
    """The task of a sample log, or None for any other file."""
    doc = next((record for _, record in read_records(path, ())), {}).get("doc") if is_json(path) else None
    return Signature.from_json(doc.get("signature"), path).task if isinstance(doc, dict) else None


def _read_answers(
    catalog: Catalog, task: str, path: Path, metadata: Mapping[str, Any]
) -> tuple[Setup, list[Answer], Signature]:
    spec = catalog.spec(task)
    if not is_json(path) and spec.benchmark.name in WITH_LEADERBOARD and not has_columns(path, _COLUMNS):
        setup = under_leaderboard_protocol(catalog.setup(task, metadata))
        answers = read_submission(setup, path)
        return setup, answers, Signature.of(setup)
    entries, logged = _read_entries(path)
    if logged is None:
        votes = max(len(entry.completions) for entry in entries)
        setup = catalog.setup(task, {"cocogen_votes": max(votes, 1), **metadata})
        given = _by_id(setup, entries, path)
        answers = [Answer(example, given.get(example.id, ())) for example in setup.split.examples]
        return setup, answers, Signature.of(setup)
    if logged.task != task:
        raise CocogenError(f"{path} is a log of {logged.task}, not of {task}.")
    setup = catalog.setup(task, {**logged.metadata(), **metadata})
    if setup.options.votes > (held := logged.options.get("votes", 1)):
        raise CocogenError(f"{path} holds {held} completions for each example, and not {setup.options.votes}.")
    if setup.data_checksum != logged.data_checksum:
        raise CocogenError(
            f"{path} was generated from other examples than these options give (split {logged.split}, "
            f"options {logged.options}). Check the flags and COCOGEN_DATA_DIR."
        )
    answers = [Answer(setup.split.by_id[name], texts) for name, texts in _by_id(setup, entries, path).items()]
    signature = replace(logged, task_version=spec.version, options=Signature.of(setup).options)
    return setup, answers, signature


def _read_entries(path: Path) -> tuple[list[_Entry], Signature | None]:
    entries, problems = [], Problems()
    signatures: list[Any] = []
    for line, record in read_records(path, _COLUMNS, problems):
        with problems.at(f"{path}, line {line}"):
            is_logged = "filtered_resps" in record and isinstance(record.get("doc"), dict)
            signature = record["doc"].get("signature", "") if is_logged else None
            signatures = signatures or [signature]
            if signature != signatures[0]:
                raise CocogenError("this sample was generated under other settings than the first.")
            entries.append(_entry(line, logged_answer(record) if is_logged else record))
    problems.raise_any()
    if not entries:
        raise CocogenError(f"{path} holds no completions.")
    return entries, None if signatures[0] is None else Signature.from_json(signatures[0], path)


def logged_answer(sample: Record) -> Record:
    """Our own `id`, since the harness's `doc_id` is a position."""
    return {"id": sample["doc"].get("id"), "completion": sample["filtered_resps"]}


def _entry(line: int, record: Record) -> _Entry:
    if missing := [name for name in _COLUMNS if name not in record]:
        raise CocogenError(f"no {' and no '.join(missing)}. Its fields are: {', '.join(record)}.")
    texts = record["completion"] if isinstance(record["completion"], list) else [record["completion"]]
    if not all(text is None or isinstance(text, str) for text in texts):
        raise CocogenError(f"the completion must be text, not {str(record['completion'])[:40]}.")
    return _Entry(line, read_id(record["id"]), tuple(text or "" for text in texts))


def _by_id(setup: Setup, entries: list[_Entry], path: Path) -> dict[str, tuple[str, ...]]:
    problems, split = Problems(), setup.split
    firsts: dict[str, _Entry] = {}
    for entry in entries:
        with problems.at(f"{path}, line {entry.line}"):
            if entry.id not in split.by_id:
                protocol = f" under the {stance} stance protocol" if (stance := split.rules.stance) else ""
                raise CocogenError(f"unknown id {entry.id!r}: the {setup.split_name} split has none such{protocol}.")
            if (first := firsts.setdefault(entry.id, entry)) is not entry:
                raise CocogenError(f"repeated id {entry.id!r}, which is on line {first.line} too.")
    problems.raise_any()
    return {name: entry.completions for name, entry in firsts.items()}
