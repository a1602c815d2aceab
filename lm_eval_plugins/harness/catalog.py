"""The tasks and groups by name. The harness's own index takes seconds to import and to build."""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks import BENCHMARKS, built_in_options
from cocogen_tasks.benchmarks.base import AnyBenchmark
from cocogen_tasks.core.errors import CocogenError, not_one_of
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.options import PREFIX, Options
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.formats import Notation, notations
from cocogen_tasks.prompting.own import OwnPrompt
from cocogen_tasks.prompting.prompt_files import Shipped
from cocogen_tasks.prompting.task import Task
from cocogen_tasks.runs import loss
from cocogen_tasks.runs.signature import Signature
from lm_eval_plugins.harness.specs import named_benchmark, read_task_file, resolved, spec_of
from lm_eval_plugins.hook import TASKS

_NOT_SETTINGS = ("task", "class", "output_type", "benchmark", "format", "metadata")
Folders = str | Path | Sequence[str | Path]


class Catalog:
    def __init__(self, include_paths: Folders | None = ()) -> None:
        given = [include_paths] if isinstance(include_paths, str | Path) else include_paths or ()
        self.folders = [Path(TASKS), *map(Path, given)]
        self.tasks: dict[str, dict[str, Any]] = {}
        self.groups: dict[str, list[Any]] = {}
        for folder in self.folders:
            if not folder.is_dir():
                raise CocogenError(f"The include path {folder} is not a folder.")
            for config in map(read_task_file, sorted(folder.rglob("*.yaml"))):
                if "group" in config and isinstance(config.get("task"), list):
                    self.groups[config["group"]] = config["task"]
                elif isinstance(config.get("task"), str) and "class" in config:
                    self.tasks[config["task"]] = config
        if given:
            self._derive_tasks()

    def _derive_tasks(self) -> None:
        """Adds the tasks that follow from a user's: a notation in every benchmark, and a task in every format."""
        specs = []
        for task in self.generation_tasks:
            with suppress(CocogenError):  # it is raised when that task is asked for
                specs.append(self.spec(task))
        known = notations.built_in() | {
            task.format_name: task.written_as
            for task in specs
            if isinstance(task.written_as, Notation) and not task.prompt
        }
        for of_benchmark in grouped(specs, lambda spec: (spec.benchmark.name, spec.sample)).values():
            formats = known | {spec.written_as.name: self.tasks[spec.name]["format"] for spec in reversed(of_benchmark)}
            for tasks in grouped(of_benchmark, lambda spec: self._settings(spec.name)).values():
                first = min(tasks, key=lambda spec: len(spec.name))
                for name in [name for name in formats if all(spec.written_as.name != name for spec in tasks)]:
                    task = f"{first.name.removesuffix(f'_{first.written_as.name}')}_{name}"
                    self.tasks.setdefault(task, self.tasks[first.name] | {"task": task, "format": formats[name]})

    def _settings(self, task: str) -> str:
        """Gives all that a task's file says but its name, its format and its version."""
        config = self.tasks[task]
        options = {name: value for name, value in config.get("metadata", {}).items() if name != "version"}
        settings = {name: value for name, value in config.items() if name not in _NOT_SETTINGS}
        return repr((sorted(settings.items()), sorted(options.items())))

    def in_formats(self, task: str) -> dict[str, str]:
        """Finds for each format the task of this benchmark that is most like this one."""
        spec = self.spec(task)
        alike = [
            other
            for name in self.generation_tasks
            if self._benchmark_of(name).name == spec.benchmark.name and (other := self.spec(name)).sample == spec.sample
        ]
        return {
            form: max(
                tasks, key=lambda other: (other.name == task, self._settings(other.name) == self._settings(task))
            ).name
            for form, tasks in grouped(alike, lambda task: task.format_name).items()
        }

    def with_prompt(self, task: str, prompt: OwnPrompt) -> str:
        """Adds the task that asks the benchmark of `task` with the user's own messages, and gives its name."""
        twins = self.in_formats(task)
        usual = {name: twin for name, twin in twins.items() if "own_prompt" not in self.tasks[twin]}
        if prompt.name.lower() in usual:
            raise CocogenError(f"A prompt's file can't be called {prompt.name}, as a format is. Rename it.")
        stem = min(usual.values(), key=len)
        name = f"{stem}_{re.sub(r'[^A-Za-z0-9]+', '_', prompt.name).strip('_').lower() or digest(prompt.name)}"
        if name in self.tasks and getattr(self.tasks[name].get("own_prompt"), "checksum", None) != prompt.checksum:
            raise CocogenError(f"Two prompts, or a prompt and a task, would both be {name}. Rename {prompt.name}.")
        self._add_prompt(name, usual.get(prompt.format) if isinstance(prompt, Shipped) else None, stem, prompt)
        return name

    def adopt(self, signature: Signature) -> None:
        """Adds the task of a stored run with a user's prompt, so that its answers can be read without the prompt's
        file.
        """
        stems = [name for name in self.generation_tasks if signature.task.startswith(f"{name}_")]
        if (prompt := signature.own_prompt) and signature.task not in self.tasks and stems:
            stem, notation = max(stems, key=len), prompt["notation"]
            twin = None if notation in notations.built_in() else self.in_formats(stem).get(notation)
            self._add_prompt(signature.task, twin, stem, OwnPrompt(signature.format, notation, (), prompt["checksum"]))

    def _add_prompt(self, name: str, twin: str | None, stem: str, prompt: OwnPrompt) -> None:
        """Adds a prompt's task, which is read as the task `twin` is, or else in the notation that it names."""
        config: dict[str, Any] = self.tasks[twin] if twin else self.tasks[stem] | {"format": prompt.format}
        options = {f"{PREFIX}constrained": True} if prompt.constrained else {}
        self.tasks[name] = config | {
            "task": name,
            "own_prompt": prompt,
            "generation_kwargs": dict(prompt.generation),
            "metadata": config.get("metadata", {}) | options,
        }

    @property
    def generation_tasks(self) -> list[str]:
        return [name for name, config in self.tasks.items() if "benchmark" in config]

    def expand(self, names: Iterable[str]) -> list[str]:
        """Replaces each group by its tasks, and lists each task once."""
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
        stems = [task for task in self.generation_tasks if task.rpartition("_")[0] not in self.tasks]
        return CocogenError(
            f"{not_one_of('task', name, stems)} Each also has a task for every other format, with an ending such as "
            f"_json.{guess} A task of your own needs --include-path."
        )

    def spec(self, task: str) -> Task:
        if task not in self.generation_tasks:
            raise self._unknown(task)
        return spec_of(self.tasks[task] | {key: resolved(self.tasks[task].get(key)) for key in ("benchmark", "format")})

    def _benchmark_of(self, task: str) -> AnyBenchmark:
        return named_benchmark(task, resolved(self.tasks[task].get("benchmark")))

    @cached_property
    def benchmarks(self) -> dict[str, AnyBenchmark]:
        """The built-in benchmarks, and those in the include paths."""
        return BENCHMARKS | {
            its_benchmark.name: its_benchmark for its_benchmark in map(self._benchmark_of, self.generation_tasks)
        }

    def benchmark(self, name: str) -> AnyBenchmark | None:
        return BENCHMARKS.get(name) or self.benchmarks.get(name)

    def setup(self, task: str, metadata: Mapping[str, Any] | None = None) -> Task:
        spec = self.spec(task)
        setup = spec.configured(spec.options_in({**self.tasks[task].get("metadata", {}), **(metadata or {})}))
        _ = setup.split_name  # a folder or a split that is not there is refused at once
        return setup

    def config(self, task: str, metadata: Mapping[str, Any]) -> dict[str, Any]:
        """Gives a task's configuration as the harness would hand it to the task's class."""
        config = {key: resolved(value) for key, value in self.tasks[task].items()}
        return config | {"metadata": {**config.get("metadata", {}), **metadata}}

    def task_of(self, benchmark: str, form: str, sample: bool = False) -> str:
        specs = [self.spec(name) for name in self.generation_tasks if self._benchmark_of(name).name == benchmark]
        names = {spec.format_name: spec.name for spec in reversed(specs) if spec.sample == sample}
        if form not in names:
            raise not_one_of(f"format of {benchmark}:", form, sorted(names))
        return names[form]

    def loss_documents(self, kind: str, metadata: Mapping[str, Any]) -> tuple[dict[str, str], list[str]]:
        """Gives the documents that a loss task measures, and those of their files that are not published ones."""
        if data := Options.from_metadata(metadata, built_in_options()).data:
            return loss.corpus_documents(Path(data).expanduser(), kind), [data]
        # The paper's four, whatever benchmarks are added, so that losses stay comparable.
        tasks = [self.task_of(self._benchmark_of(task).name, kind) for task in self.expand(["cocogen"])]
        setups = list(map(self.setup, tasks))
        return loss.gold_documents(setups), sorted({name for setup in setups for name in setup.unpublished_files})
