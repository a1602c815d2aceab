"""The tasks' YAML files, read without the harness, whose index takes seconds to import and to build."""

import difflib
import importlib
import runpy
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from cocogen_tasks import loss
from cocogen_tasks.benchmarks import BENCHMARKS
from cocogen_tasks.errors import CocogenError, not_one_of
from cocogen_tasks.files.text import read_text
from cocogen_tasks.formats import Format
from cocogen_tasks.options import Options
from cocogen_tasks.setup import Setup, TaskSpec
from lm_eval_plugins.hook import TASKS

#: The keys of a task's YAML that are ours, and not the harness's.
OWN_KEYS = ("benchmark", "format", "sample", "loss")


def spec_of(config: Mapping[str, Any]) -> TaskSpec:
    """From a task's YAML in which `!function` is resolved."""
    name, form = config["task"], config.get("format")
    if config.get("benchmark") not in BENCHMARKS:
        raise not_one_of(f"benchmark in task {name}:", config.get("benchmark"), BENCHMARKS)
    if not (isinstance(form, type) and issubclass(form, Format) and hasattr(form, "name")):
        raise CocogenError(f"Task {name} needs `format: !function module.Class`: a subclass of Format with a `name`.")
    if form.__abstractmethods__:
        raise CocogenError(f"The format of task {name} lacks {', '.join(sorted(form.__abstractmethods__))}.")
    version = config.get("metadata", {}).get("version", 1)
    benchmark = BENCHMARKS[config["benchmark"]]
    return TaskSpec(name, version, benchmark, form(), config.get("num_fewshot"), bool(config.get("sample")))


@dataclass(frozen=True)
class _Reference:
    """A `!function` tag. As in the harness, it names a file beside the YAML, or else an installed module."""

    folder: Path
    name: str

    def resolve(self) -> Any:
        module, _, attribute = self.name.rpartition(".")
        file = self.folder / f"{module.replace('.', '/')}.py"
        try:
            return (runpy.run_path(str(file)) if file.is_file() else vars(importlib.import_module(module)))[attribute]
        except Exception as error:  # a user's own code
            raise CocogenError(f"Cannot load {self.name} for a task in {self.folder}: {error!r}") from None


def _read_yaml(path: Path, including: tuple[Path, ...] = ()) -> dict[str, Any]:
    class Loader(yaml.SafeLoader):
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
    def __init__(self, include_paths: Sequence[Path] = ()) -> None:
        self.folders = [Path(TASKS), *include_paths]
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
        form = self.tasks[task].get("format")
        return spec_of(self.tasks[task] | {"format": form.resolve() if isinstance(form, _Reference) else form})

    def setup(self, task: str, metadata: Mapping[str, Any] | None = None) -> Setup:
        spec = self.spec(task)
        return Setup(spec, Options.from_metadata({**self.tasks[task].get("metadata", {}), **(metadata or {})}))

    def task_of(self, benchmark: str, form: str, sample: bool = False) -> str:
        specs = [self.spec(name) for name in self.generation_tasks if self.tasks[name]["benchmark"] == benchmark]
        names = {spec.format.name: spec.name for spec in reversed(specs) if spec.sample == sample}
        if form not in names:
            raise not_one_of(f"format of {benchmark}:", form, sorted(names))
        return names[form]

    def loss_documents(self, kind: str, metadata: Mapping[str, Any]) -> tuple[dict[str, str], list[str]]:
        """What a loss task measures, and which of the files behind it are not published ones."""
        if data := Options.from_metadata(metadata).data:
            return loss.corpus_documents(Path(data).expanduser(), kind), [data]
        setups = [self.setup(self.task_of(name, kind), {"cocogen_stance": "gold"}) for name in BENCHMARKS]
        return loss.gold_documents(setups), sorted({name for setup in setups for name in setup.unpublished_files})
