"""The harness's sample log: what a task writes into each line's `doc`, and how that is read."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks.base import AnyBenchmark
from cocogen_tasks.benchmarks.stored import structure_to_json
from cocogen_tasks.core.errors import CocogenError, Problems
from cocogen_tasks.core.metric import Metric
from cocogen_tasks.core.replies import Reply, completion_text
from cocogen_tasks.core.structures import Example
from cocogen_tasks.files.records import Record, is_json, read_id, read_records
from cocogen_tasks.prompting.planning import Prompter
from cocogen_tasks.runs.completions import Completions, Configure
from cocogen_tasks.runs.logs.entries import LogEntry
from cocogen_tasks.runs.logs.layouts import is_packed
from cocogen_tasks.runs.logs.matching import matched
from cocogen_tasks.runs.signature import Signature
from cocogen_tasks.scoring.scorer import Sample, stored_sample
from cocogen_tasks.upgrading import upgraded

#: Ours in a `doc`, beside the fields of the example's record.
DOC_KEYS = ("shots", "signature", "draw", "replies", "flags", "prediction", "gold", "mistakes", "statistics")
HIGHER_IS_BETTER = {"higher": True, "lower": False, "nearer": None}
#: Under this key is what would take a name that users' records may have.
_SCORED = "cocogen"


def scored_fields(benchmark: AnyBenchmark, sample: Sample) -> Record:
    """Gives what a scored sample adds to its `doc`, which includes the counts behind each corpus metric."""
    marks = {"marks": dict(sample.example.marks)} if sample.example.marks else {}
    return {
        "flags": list(sample.flags),
        "prediction": sample.prediction,
        "gold": structure_to_json(benchmark, sample.example.gold),
        "mistakes": sample.mistakes,
        _SCORED: {"content": sample.content, "fields": sample.fields, **sample.seldom_held(), **marks},
        "statistics": {name: counts for name, counts in sample.statistics.items() if isinstance(counts, list)},
    }


def doc_of(benchmark: AnyBenchmark, example: Example[Any, Any]) -> Record:
    tags = {"tags": dict(example.tags)} if example.tags else {}
    return {**benchmark.to_record(example.input, example.gold), "id": example.id, **tags}


def asked_fields(fitted: Prompter, example: Example[Any, Any], signature: Record) -> Record:
    """Gives what a request adds to its `doc`. That includes the signature, since a sample log holds no config."""
    return {"shots": fitted.shots_of.get(example.id), "signature": signature, "draw": fitted.prefix_of(example)[1]}


def logged_metrics(metrics: Iterable[Metric], is_dealt: bool) -> dict[str, Metric]:
    """Gives metrics by their keys in a log. `NAME_stderr` is for an error that the harness can't compute."""
    return {
        key: metric
        for metric in metrics
        for key in ([metric.name, f"{metric.name}_stderr"] if metric.corpus or is_dealt else [metric.name])
    }


def example_in(doc: Record, benchmark: AnyBenchmark) -> Example[Any, Any]:
    return Example(doc["id"], *benchmark.from_record(doc), doc.get("tags", {}), doc.get(_SCORED, {}).get("marks", {}))


def sample_of(line: Record, example: Example[Any, Any], metrics: list[str]) -> Sample:
    doc = line["doc"]
    counts = doc.get("statistics", {})
    statistics = {name: counts[name] if name in counts else line[name] for name in metrics}
    completions = [text or "" for text in line["filtered_resps"]]
    kept = {name: doc[name] for name in ("flags", "mistakes", "prediction", "replies", "draw") if name in doc}
    return stored_sample(example, kept | doc.get(_SCORED, {}) | {"statistics": statistics, "completions": completions})


def prompt_of(line: Record) -> Any:
    return line.get("arguments", {}).get("gen_args_0", {}).get("arg_0")


def settings_of(line: Record) -> Record:
    return dict(line.get("arguments", {}).get("gen_args_0", {}).get("arg_1") or {})


def logged_entry(place: str, line: Record) -> LogEntry:
    """Reads a line of a sample log. It goes by our own `id`, since the harness's `doc_id` is a position."""
    completions = tuple(map(completion_text, line["filtered_resps"]))
    return LogEntry(place, read_id(line["doc"].get("id")), completions, _replies(line) or (Reply(),) * len(completions))


def _replies(line: Record) -> tuple[Reply, ...]:
    return tuple(Reply(**reply) for reply in line["doc"].get("replies", ()))


def logged_signature(path: Path) -> Signature | None:
    """Reads the signature of a sample log, or gives None for any other file."""
    if is_packed(path) or not is_json(path):
        return None
    first = next((record for _, record in read_records(path, (), Problems())), {})
    is_log = "filtered_resps" in first and isinstance(first.get("doc"), dict)
    return Signature.from_json(first["doc"].get("signature"), path) if is_log else None


def _entries(path: Path, model_arguments: Collection[str]) -> Iterator[LogEntry]:
    problems, first = Problems(), None
    for number, line in read_records(path, (), problems):
        with problems.at(f"{path}, line {number}"):
            signature = line["doc"].get("signature") if isinstance(line.get("doc"), dict) else None
            first = first or signature
            if signature != first:
                raise CocogenError("this sample was generated under other settings than the first.")
            yield logged_entry(f"line {number}", upgraded("sample", line, "it", model_arguments))
    problems.raise_any()


def answers_in_log(
    configure: Configure, path: Path, logged: Signature, model_arguments: Collection[str]
) -> Completions:
    """Reads a sample log's answers, under its own options where `configure` does not override them."""
    setup = configure(logged.metadata())
    if logged.task != setup.name:
        raise CocogenError(f"{path} is a log of {logged.task}, not of {setup.name}.")
    if setup.options.votes > (held := logged.options.get("votes", 1)):
        raise CocogenError(f"{path} holds {held} completions for each example, and not {setup.options.votes}.")
    if setup.data_checksum != logged.data_checksum:
        raise CocogenError(
            f"{path} was generated from other examples than these options give (split {logged.split}, "
            f"options {logged.options}). Check the flags and COCOGEN_DATA_DIR."
        )
    answers = matched(setup, list(_entries(path, model_arguments)), str(path), checks_shifts=False)
    return Completions(
        setup, logged.scored_again(setup), [answer for answer in answers.values() if answer.example.gold is not None]
    )
