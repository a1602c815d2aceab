"""Reads a task's YAML file as the harness does, and makes the task that it declares."""

import copy
import importlib
import importlib.util
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import yaml

from cocogen_tasks.benchmarks import BENCHMARKS, Benchmark
from cocogen_tasks.benchmarks.base import AnyBenchmark
from cocogen_tasks.core.errors import CocogenError, not_one_of, refuse_unknown
from cocogen_tasks.files.modules import load_file
from cocogen_tasks.files.text import read_text
from cocogen_tasks.formats import Format, Notation, notations
from cocogen_tasks.prompting.task import Task


@dataclass(frozen=True)
class _Reference:
    """A `!function` tag. As in the harness, it names a file beside the YAML, or else an installed module."""

    folder: Path
    name: str

    def resolve(self) -> Any:
        module, _, attribute = self.name.rpartition(".")
        file = self.folder / f"{module.replace('.', '/')}.py"
        try:
            loaded = load_file(file) if file.is_file() else importlib.import_module(module)
            return getattr(loaded, attribute)
        except (Exception, SystemExit) as error:  # a user's own code
            raise CocogenError(f"Cannot load {self.name} for a task in {self.folder}: {error!r}") from None


def resolved(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: resolved(member) for key, member in value.items()}
    if isinstance(value, list):
        return list(map(resolved, value))
    return value.resolve() if isinstance(value, _Reference) else value


def read_task_file(path: Path, including: tuple[Path, ...] = ()) -> dict[str, Any]:
    """Reads a task's YAML file, with the files that it includes."""
    try:
        config = copy.deepcopy(_parsed(read_text(path), path.parent))
    except yaml.YAMLError as error:
        raise CocogenError(f"{path} is not valid YAML: {error}") from None
    if path in including:
        raise CocogenError(f"{path} includes itself.")
    if not isinstance(config, dict):
        return {}
    included = config.pop("include", [])
    merged: dict[str, Any] = {}
    for other in included if isinstance(included, list) else [included]:
        merged |= read_task_file((path.parent / other).resolve(), (*including, path))
    return merged | config


@lru_cache(maxsize=1024)
def _parsed(text: str, folder: Path) -> Any:
    """Parses a task's text once, since many tasks include the same file. A `!function` is not imported yet."""

    class Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
        pass

    Loader.add_constructor("!function", lambda _, node: _Reference(folder, node.value))
    return yaml.load(text, Loader)


#: The keys of a task's YAML that are ours, and not the harness's.
OWN_KEYS = ("benchmark", "format", "sample", "loss", "own_prompt")


def spec_of(config: Mapping[str, Any]) -> Task:
    """Makes the task that a YAML file declares, once its `!function` tags are resolved."""
    name, description = config["task"], str(config.get("description") or "").strip()
    if "{{" in description or "{%" in description:
        raise CocogenError(f"The description of task {name} is a template. All queries share it: use plain text.")
    return Task(
        name,
        config.get("metadata", {}).get("version", 1),
        named_benchmark(name, config.get("benchmark")),
        _format(name, config.get("format")),
        config.get("num_fewshot"),
        bool(config.get("sample")),
        description,
        dict(config.get("generation_kwargs") or {}),
        config.get("own_prompt"),
    )


def named_benchmark(task: str, given: Any) -> AnyBenchmark:
    if given is None or isinstance(given, str):
        if given not in BENCHMARKS:
            known = not_one_of(f"benchmark in task {task}:", given, BENCHMARKS)
            raise CocogenError(f"{known} For your own, write `benchmark: !function module.Class`.")
        return BENCHMARKS[given]
    benchmark: AnyBenchmark = _instance(
        task, "benchmark", given, Benchmark, ["name", "structure_type", "metrics", "headline"]
    )
    benchmark.headline = (benchmark.headline,) if isinstance(benchmark.headline, str) else tuple(benchmark.headline)
    refuse_unknown(f"headline of task {task}:", benchmark.headline, [metric.name for metric in benchmark.metrics])
    if type(BENCHMARKS.get(benchmark.name, benchmark)) is not type(benchmark):
        raise CocogenError(f"The benchmark of task {task} is named {benchmark.name}, as a built-in one is. Rename it.")
    return benchmark


def _format(task: str, given: Any) -> Format[Any, Any] | Notation:
    if isinstance(given, str):
        refuse_unknown(f"notation in task {task}:", [given], notations.built_in())
        return notations.built_in()[given]
    is_notation = issubclass(given if isinstance(given, type) else type(given), Notation)
    chosen: Format[Any, Any] | Notation = _instance(
        task, "format", given, Notation if is_notation else Format, ["name"]
    )
    return chosen


def _instance(task: str, key: str, given: Any, base: type, members: Sequence[str]) -> Any:
    """Gives an instance as it is, or makes one of a class that takes no arguments."""
    kind = given if isinstance(given, type) else type(given)
    if not issubclass(kind, base):
        raise CocogenError(f"Task {task} needs `{key}: !function module.Class`: a subclass of {base.__name__}.")
    lacking = list(getattr(kind, "__abstractmethods__", ()))
    instance = _made(kind) if given is kind and not lacking else given
    if lacking := lacking + [name for name in members if not hasattr(instance, name)]:
        raise CocogenError(f"The {key} of task {task} lacks {', '.join(sorted(lacking))}.")
    return instance


@cache
def _made(kind: type) -> Any:
    return kind()
