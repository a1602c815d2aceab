"""The tasks' YAML files, read without the harness, whose index takes seconds to import and to build."""

import difflib
import importlib
import importlib.util
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import yaml

from cocogen_tasks.benchmarks import BENCHMARKS, Benchmark, built_in_options
from cocogen_tasks.core.errors import CocogenError, not_one_of
from cocogen_tasks.core.options import Options
from cocogen_tasks.core.validation import refuse_unknown
from cocogen_tasks.files.modules import load_file
from cocogen_tasks.files.text import read_text
from cocogen_tasks.formats import Format, Notation, notations
from cocogen_tasks.prompting.configured import ConfiguredTask, TaskSpec
from cocogen_tasks.results import loss
from cocogen_tasks.results.series import grouped
from lm_eval_plugins.hook import TASKS

#: The keys of a task's YAML that are ours, and not the harness's.
OWN_KEYS = ("benchmark", "format", "sample", "loss")
Folders = str | Path | Sequence[str | Path]


def spec_of(config: Mapping[str, Any]) -> TaskSpec:
    """From a task's YAML in which `!function` is resolved."""
    name, description = config["task"], str(config.get("description") or "").strip()
    if "{{" in description or "{%" in description:
        raise CocogenError(f"The description of task {name} is a template. All queries share it: use plain text.")
    return TaskSpec(
        name,
        config.get("metadata", {}).get("version", 1),
        _benchmark(name, config.get("benchmark")),
        _format(name, config.get("format")),
        config.get("num_fewshot"),
        bool(config.get("sample")),
        description,
        dict(config.get("generation_kwargs") or {}),
    )


def _benchmark(task: str, given: Any) -> Benchmark[Any, Any]:
    if given is None or isinstance(given, str):
        if given not in BENCHMARKS:
            known = not_one_of(f"benchmark in task {task}:", given, BENCHMARKS)
            raise CocogenError(f"{known} For your own, write `benchmark: !function module.Class`.")
        return BENCHMARKS[given]
    own: Benchmark[Any, Any] = _instance(
        task, "benchmark", given, Benchmark, ["name", "structure_type", "metrics", "headline"]
    )
    own.headline = (own.headline,) if isinstance(own.headline, str) else tuple(own.headline)
    refuse_unknown(
        f"headline of task {task}:",
        [*own.headline, own.skill_from or own.headline[0]],
        [one.name for one in own.metrics],
    )
    if type(BENCHMARKS.get(own.name, own)) is not type(own):
        raise CocogenError(f"The benchmark of task {task} is named {own.name}, as a built-in one is. Rename it.")
    return own


def _format(task: str, given: Any) -> Format[Any, Any] | Notation:
    if isinstance(given, str):
        refuse_unknown(f"notation in task {task}:", [given], notations.built_in())
        return notations.built_in()[given]
    is_notation = issubclass(given if isinstance(given, type) else type(given), Notation)
    own: Format[Any, Any] | Notation = _instance(task, "format", given, Notation if is_notation else Format, ["name"])
    return own


def _instance(task: str, key: str, given: Any, base: type, members: Sequence[str]) -> Any:
    """From an instance, or from a class that takes no arguments."""
    kind = given if isinstance(given, type) else type(given)
    if not issubclass(kind, base):
        raise CocogenError(f"Task {task} needs `{key}: !function module.Class`: a subclass of {base.__name__}.")
    lacking = list(getattr(kind, "__abstractmethods__", ()))
    own = _made(kind) if given is kind and not lacking else given
    if lacking := lacking + [name for name in members if not hasattr(own, name)]:
        raise CocogenError(f"The {key} of task {task} lacks {', '.join(sorted(lacking))}.")
    return own


@cache
def _made(kind: type) -> Any:
    return kind()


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
        except Exception as error:  # a user's own code
            raise CocogenError(f"Cannot load {self.name} for a task in {self.folder}: {error!r}") from None


def _resolved(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _resolved(member) for key, member in value.items()}
    if isinstance(value, list):
        return list(map(_resolved, value))
    return value.resolve() if isinstance(value, _Reference) else value


def _read_yaml(path: Path, including: tuple[Path, ...] = ()) -> dict[str, Any]:
    class Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
        pass

    Loader.add_constructor("!function", lambda _, node: _Reference(path.parent, node.value))
    try:
        config = yaml.load(read_text(path), Loader)
    except yaml.YAMLError as error:
        raise CocogenError(f"{path} is not valid YAML: {error}") from None
    if path in including:
        raise CocogenError(f"{path} includes itself.")
    if not isinstance(config, dict):
        return {}
    included = config.pop("include", [])
    merged: dict[str, Any] = {}
    for other in included if isinstance(included, list) else [included]:
        merged |= _read_yaml((path.parent / other).resolve(), (*including, path))
    return merged | config


class Catalog:
    def __init__(self, include_paths: Folders | None = ()) -> None:
        given = [include_paths] if isinstance(include_paths, str | Path) else include_paths or ()
        self.folders = [Path(TASKS), *map(Path, given)]
        self.tasks: dict[str, dict[str, Any]] = {}
        self.groups: dict[str, list[Any]] = {}
        for folder in self.folders:
            if not folder.is_dir():
                raise CocogenError(f"The include path {folder} is not a folder.")
            for config in map(_read_yaml, sorted(folder.rglob("*.yaml"))):
                if "group" in config and isinstance(config.get("task"), list):
                    self.groups[config["group"]] = config["task"]
                elif isinstance(config.get("task"), str) and "class" in config:
                    self.tasks[config["task"]] = config
        if given:
            self._derive_tasks()

    def _derive_tasks(self) -> None:
        """A user's notation gives every benchmark a format, and a user's benchmark has one in every notation."""
        specs = []
        for task in self.generation_tasks:
            with suppress(CocogenError):  # it is raised when that task is asked for
                specs.append(self.spec(task))
        known = notations.built_in() | {
            one.format.name: one.format for one in specs if isinstance(one.format, Notation)
        }
        for own in grouped(specs, lambda spec: (spec.benchmark.name, spec.sample)).values():
            first = min(own, key=lambda spec: len(spec.name))
            stem = first.name.removesuffix(f"_{first.format.name}")
            for name in [name for name in known if all(spec.format.name != name for spec in own)]:
                task = f"{stem}_{name}"
                self.tasks.setdefault(task, self.tasks[first.name] | {"task": task, "format": known[name]})

    @property
    def generation_tasks(self) -> list[str]:
        return [name for name, config in self.tasks.items() if "benchmark" in config]

    def expand(self, names: Iterable[str]) -> list[str]:
        """Groups become their tasks, and each task stands once."""
        tasks = []
        for name in names:
            if name in self.groups:
                tasks += self.expand(item["task"] if isinstance(item, dict) else item for item in self.groups[name])
            elif name in self.tasks:
                tasks.append(name)
            else:
                raise self._unknown(name)
        return list(dict.fromkeys(tasks))

    def _unknown(self, name: str) -> CocogenError:
        if name in self.groups:
            return CocogenError(f"{name} is a group. Name one of its tasks: {', '.join(self.expand([name]))}.")
        close = difflib.get_close_matches(name, self.generation_tasks, n=1)
        guess = f" Did you mean {close[0]}?" if close else ""
        return CocogenError(
            f"{not_one_of('task', name, self.generation_tasks)}{guess} A task of your own needs --include-path."
        )

    def spec(self, task: str) -> TaskSpec:
        if task not in self.generation_tasks:
            raise self._unknown(task)
        return spec_of(
            self.tasks[task] | {key: _resolved(self.tasks[task].get(key)) for key in ("benchmark", "format")}
        )

    def _benchmark_of(self, task: str) -> Benchmark[Any, Any]:
        return _benchmark(task, _resolved(self.tasks[task].get("benchmark")))

    @cached_property
    def benchmarks(self) -> dict[str, Benchmark[Any, Any]]:
        """The built-in ones, and those in the include paths."""
        return BENCHMARKS | {own.name: own for own in map(self._benchmark_of, self.generation_tasks)}

    def benchmark(self, name: str) -> Benchmark[Any, Any] | None:
        return BENCHMARKS.get(name) or self.benchmarks.get(name)

    def setup(self, task: str, metadata: Mapping[str, Any] | None = None) -> ConfiguredTask:
        spec = self.spec(task)
        return ConfiguredTask(spec, spec.options({**self.tasks[task].get("metadata", {}), **(metadata or {})}))

    def config(self, task: str, metadata: Mapping[str, Any]) -> dict[str, Any]:
        """As the harness would hand it to the task's class."""
        config = {key: _resolved(value) for key, value in self.tasks[task].items()}
        return config | {"metadata": {**config.get("metadata", {}), **metadata}}

    def task_of(self, benchmark: str, form: str, sample: bool = False) -> str:
        specs = [self.spec(name) for name in self.generation_tasks if self._benchmark_of(name).name == benchmark]
        names = {spec.format.name: spec.name for spec in reversed(specs) if spec.sample == sample}
        if form not in names:
            raise not_one_of(f"format of {benchmark}:", form, sorted(names))
        return names[form]

    def loss_documents(self, kind: str, metadata: Mapping[str, Any]) -> tuple[dict[str, str], list[str]]:
        """What a loss task measures, and which of the files behind it are not published ones."""
        if data := Options.from_metadata(metadata, built_in_options()).data:
            return loss.corpus_documents(Path(data).expanduser(), kind), [data]
        # The paper's four, whatever benchmarks are added, so that losses stay comparable.
        tasks = [self.task_of(self._benchmark_of(task).name, kind) for task in self.expand(["cocogen"])]
        setups = list(map(self.setup, tasks))
        return loss.gold_documents(setups), sorted({name for setup in setups for name in setup.unpublished_files})
