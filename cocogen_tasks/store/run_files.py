"""The files of a run's scores and of a test set's labels. The first line describes it, and each other holds a row."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks.base import AnyBenchmark
from cocogen_tasks.benchmarks.origin import Rules, Split
from cocogen_tasks.benchmarks.stored import example_from_json, example_to_json
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.replies import Price
from cocogen_tasks.core.structures import Example
from cocogen_tasks.files.records import Record, read_own_lines
from cocogen_tasks.files.review_columns import Layout
from cocogen_tasks.files.text import write_lines
from cocogen_tasks.runs.declared import Known, benchmark_of, declaration
from cocogen_tasks.runs.models import Model
from cocogen_tasks.runs.run import Race, Run
from cocogen_tasks.runs.signature import Signature
from cocogen_tasks.runs.test_sets import SplitAndShots, TestSet
from cocogen_tasks.scoring.scorer import Sample, stored_sample
from cocogen_tasks.upgrading import VERSIONS, upgraded

RUN_FILE = "cocogen_run.jsonl"
#: The fields of a run, a sample and a test set that JSON holds as they are.
_OF_A_RUN = (
    *("name", "parameters", "floors", "prompt", "selection", "is_limited", "out_of"),
    *("made", "date", "command", "scored_on", "stamp", "peers", "is_finished"),
)
_OF_A_SAMPLE = ("completions", "statistics", "flags", "prediction", "mistakes", "draw", "fields", "content")
_OF_A_TEST_SET = ("key", "checksum", "path", "date")
#: Examples that runs on the same labels share, by those labels and their id.
ExamplesByKey = dict[tuple[str, str], Example[Any, Any]]


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (AttributeError, LookupError, TypeError, StopIteration) as error:
        raise CocogenError(
            f"{path} is damaged ({error!r}). Delete it, and give its `cocogen run` command again, which asks nothing."
        ) from None


# Runs


def write_run(path: Path, run: Run) -> None:
    head = {"format_version": VERSIONS["run"], "model": vars(run.model), "signature": run.signature.to_json()}
    head |= {name: getattr(run, name) for name in _OF_A_RUN} | {"benchmark": declaration(run.benchmark)}
    head |= {"price": run.price and vars(run.price), "race": run.race and vars(run.race), "size": run.size}
    head |= {"test_set": run.test_set and run.test_set.key}
    lines = [
        example_to_json(run.benchmark, sample.example)
        | {name: getattr(sample, name) for name in _OF_A_SAMPLE}
        | sample.seldom_held()
        | {"replies": [reply.to_json() for reply in sample.replies], "among": among}
        for among in ("samples", "unlabelled", "gone")
        for sample in getattr(run, among)
    ]
    write_lines(path, [head, *lines])


def read_run(path: Path, known: Known) -> tuple[Run, str | None]:
    """Reads a run without its samples, and the key of its test set."""
    with _reading(path):
        head = upgraded("run", next(read_own_lines(path)), path)
        signature, race = Signature.from_json(head["signature"], path), head["race"]
        run = Run(
            benchmark_of(signature, head["benchmark"], known),
            signature,
            [],
            Model(**head["model"]),
            price=head["price"] and Price(**head["price"]),
            race=race and Race(tuple(map(tuple, race["rows"])), tuple(race["rounds"])),
            source=str(path),
            **{name: head[name] for name in _OF_A_RUN},
        )
        return run, head["test_set"]


def with_samples(run: Run, examples: ExamplesByKey) -> Run:
    path, data = Path(run.source), run.scored_on or f"{run.signature.benchmark} {run.signature.data_checksum}"
    found: dict[str, list[Sample]] = {"samples": [], "unlabelled": [], "gone": []}
    with _reading(path):
        size = next(lines := read_own_lines(path))["size"]
        for line in lines:
            if line["among"] != "samples":
                example = example_from_json(run.benchmark, line)
            elif (example := examples.get((data, line["id"]))) is None:  # type: ignore[assignment]
                example = examples[data, line["id"]] = example_from_json(run.benchmark, line)
            found[line["among"]].append(stored_sample(example, line))
        if len(found["samples"]) != size:
            raise LookupError(f"it holds {len(found['samples'])} of its {size} rows")
    return replace(run, samples=found["samples"], unlabelled=found["unlabelled"], gone=found["gone"])


# Test sets


def write_test_set(path: Path, labels: TestSet) -> None:
    split, training = labels.rows
    head = {"format_version": VERSIONS["labels"], **{name: getattr(labels, name) for name in _OF_A_TEST_SET}}
    head |= {"signature": labels.signature.to_json(), "benchmark": declaration(labels.benchmark)}
    head |= {"rules": vars(split.rules), "inputs": sorted(labels.inputs)}
    head |= {"layout": labels.layout and vars(labels.layout)}
    parts = {"test": split.examples, "unlabelled": split.unlabelled, "train": training or ()}
    lines = [
        example_to_json(labels.benchmark, example) | {"among": among} for among in parts for example in parts[among]
    ]
    write_lines(path, [head, *lines])


def read_test_set(path: Path, known: Known) -> TestSet:
    with _reading(path):
        head = upgraded("labels", next(read_own_lines(path)), path)
        signature, rules = Signature.from_json(head["signature"], path), head["rules"]
        benchmark = benchmark_of(signature, head["benchmark"], known)
        rules = Rules(tuple(map(tuple, rules["settled"])), tuple(rules["relations"]), tuple(rules["groups"]))
        return TestSet(
            signature=signature,
            benchmark=benchmark,
            inputs=frozenset(head["inputs"]),
            layout=Layout(**head["layout"]) if head.get("layout") else None,
            read=lambda: _rows_in(path, benchmark, rules),
            **{name: head[name] for name in _OF_A_TEST_SET},
        )


def _rows_in(path: Path, benchmark: AnyBenchmark, rules: Rules) -> SplitAndShots:
    parts: dict[str, list[Example[Any, Any]]] = {"test": [], "unlabelled": [], "train": []}
    line: Record
    with _reading(path):
        for line in islice(read_own_lines(path), 1, None):
            parts[line["among"]].append(example_from_json(benchmark, line))
    return Split(parts["test"], rules, unlabelled=parts["unlabelled"]), parts["train"] or None
