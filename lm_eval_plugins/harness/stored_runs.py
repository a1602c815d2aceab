"""The paths that commands take as runs: output folders, results files, baselines and completion files."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.options import PREFIX
from cocogen_tasks.files.records import is_json
from cocogen_tasks.files.text import read_text
from cocogen_tasks.formats import Format
from cocogen_tasks.prompting.task import Task, refuse_idle_options
from cocogen_tasks.runs.baseline import is_baseline, read_baseline
from cocogen_tasks.runs.completions import Answers, Configure, answers_in, entries_in, submitted
from cocogen_tasks.runs.entries import Entry, are_json
from cocogen_tasks.runs.loss import LossRun
from cocogen_tasks.runs.models import labels
from cocogen_tasks.runs.pairing import Pair, newest_versions, pair_runs
from cocogen_tasks.runs.run import Run
from cocogen_tasks.runs.series import Series, gather
from cocogen_tasks.scoring.flags import cautions
from lm_eval_plugins.harness import older_runs
from lm_eval_plugins.harness.catalog import Catalog
from lm_eval_plugins.harness.logs import arguments_beside, read_logs, results_files
from lm_eval_plugins.harness.names import folder_and_names, named
from lm_eval_plugins.harness.rescoring import OF_LABELS, current, on_given_labels
from lm_eval_plugins.harness.sample_logs import answers_in_log, logged_signature

logger = logging.getLogger(__name__)


@dataclass
class StoredRuns:
    catalog: Catalog
    #: Selects among a folder's tasks, and names the task of a completion file.
    tasks: Sequence[str] = ()
    #: For scoring completion files.
    metadata: Mapping[str, Any] = field(default_factory=dict)
    with_floors: bool = False
    #: Whether the command has a completion file that is read apart from these paths.
    has_other_file: bool = False

    def among(self, *paths: Path | None) -> "StoredRuns":
        """For a command that reads these one by one."""
        return replace(self, has_other_file=any(_kind(path) == "answers" for path in paths if path))

    def read(self, paths: Sequence[Path], baseline_of: Sequence[Series] = ()) -> tuple[list[Series], list[LossRun]]:
        """A baseline file is taken only as the baseline of some runs."""
        runs: list[Run] = []
        losses: list[LossRun] = []
        places = {path: folder_and_names(path) for path in {path.resolve(): path for path in paths}.values()}
        kinds = {path: _kind(path) for path in places}
        # Beside a completion file, whose task it names, --task leaves the folders whole.
        selects = "answers" not in kinds.values()
        labels_given = self.metadata if selects and not self.has_other_file else {}
        if idle := [name for name in labels_given if name not in OF_LABELS]:
            flag = idle[0].removeprefix(PREFIX).replace("_", "-")
            raise CocogenError(f"--{flag} is for scoring a file of completions, and {paths[0]} is scored already.")
        for path, kind in kinds.items():
            if kind == "answers":
                own = [self._scored(path, paths)]
            elif kind == "results":
                folder, parts = places[path]
                logs = read_logs(results_files(folder), self.catalog.benchmark)
                for run in logs.runs:
                    self.catalog.adopt(run.signature)
                losses += logs.losses
                own = [] if logs.losses and not logs.runs else self._selected(logs.runs, path, selects)
                own = current(own, self.catalog, is_quiet=bool(labels_given))
                own = named(own, parts, path) if parts else own
                own = [on_given_labels(run, self.catalog, labels_given) for run in own] if labels_given else own
            elif newer := [run for series in baseline_of for run in series.runs]:
                kept = self._selected(read_baseline(path, self.catalog.benchmark), path, selects)
                own = [older_runs.completed_baseline(run, newer) for run in kept]
            else:
                raise CocogenError(f"{path} is a baseline file, which holds no answers. Give the run's folder.")
            known = {(Path(run.source).resolve(), run.signature.task) for run in runs}  # folders may overlap
            runs += [run for run in own if (Path(run.source).resolve(), run.signature.task) not in known]
        names = iter(labels([run.model for run in runs] + [run.model for run in losses]))
        # A name that was chosen for a model holds for its earlier runs too.
        chosen = {repr(run.model): run.label for run in sorted(runs, key=lambda run: run.date) if run.label}
        runs = [replace(run, label=chosen.get(repr(run.model), name)) for run, name in zip(runs, names, strict=False)]
        found = gather([older_runs.completed(run, self.catalog) for run in runs])
        for series in newest_versions(found, of_each_checkpoint=True, quietly=True):
            self._warn_if_stale(series)
        return found, [replace(run, label=next(names)) for run in losses]

    def series(self, *paths: Path, baseline_of: Sequence[Series] = ()) -> list[Series]:
        if not (found := self.read(paths, baseline_of)[0]):
            raise CocogenError(f"{paths[0]} holds results of the loss tasks only.")
        return found

    def pairs(self, a: Path, b: Path) -> tuple[list[Pair], list[Series]]:
        """The series of two runs that belong together, and all of their series. Two files may each have a task."""
        sides = [self.among(a, b)] * 2
        if len(self.tasks) == 2 and a.is_file() and b.is_file():
            sides = [replace(sides[0], tasks=[task]) for task in self.tasks]
        left, right = sides[0].series(a), sides[1].series(b)
        return pair_runs(left, right), [*left, *right]

    def configure(self, task: str) -> Configure:
        return lambda options: self.catalog.setup(task, {**options, **self.metadata})

    def answers(self, task: str, path: Path, partial: bool = False) -> Answers:
        """A sample log brings its own options, and `metadata` overrides them."""
        if _kind(path) == "results":
            raise CocogenError(f"{path} is a results file, which holds no answers. Give the samples file beside it.")
        if is_json(path) and (logged := logged_signature(path)):
            self.catalog.adopt(logged)
            found = answers_in_log(self.configure(task), path, logged, arguments_beside(path))
        elif (entries := entries_in(setup := self.configure(task)({}), path)) is None:
            found = submitted(setup, path, partial)
        else:
            found = self.answers_to(task, entries, str(path), partial)
        refuse_idle_options(self.metadata, [found.setup])
        return found

    def answers_to(self, task: str, entries: list[Entry], source: str, partial: bool) -> Answers:
        """Parsed objects and the arguments of calls are JSON, whichever of a benchmark's tasks was named."""
        twins = self.catalog.in_formats(task)
        if self.catalog.spec(task).format.name == "code" and "json" in twins and are_json(entries):
            task = twins["json"]
        return answers_in(self.configure(task), entries, source, partial)

    def setup_of(self, run: Run) -> Task:
        return self.catalog.setup(run.signature.task, run.signature.metadata())

    def format_of(self, run: Run) -> Format[Any, Any] | None:
        """None for a user's task that is in no include path."""
        task = run.signature.task
        return (
            replace(self.catalog.spec(task), benchmark=run.benchmark).format
            if task in self.catalog.generation_tasks
            else None
        )

    def _warn_if_stale(self, series: Series) -> None:
        task, scored_by = series.signature.task, series.signature.code_checksum
        if scored_by and task in self.catalog.generation_tasks and self.catalog.spec(task).code_checksum != scored_by:
            logger.warning(
                "%s was scored by code of yours that has changed since. Give its `cocogen run` command again, "
                "which scores the stored answers anew.",
                series,
            )

    def _selected(self, runs: list[Run], path: Path, selects: bool) -> list[Run]:
        names = {name for task in self.tasks for name in self.catalog.groups.get(task, [task]) if selects}
        if not (kept := [run for run in runs if not names or run.signature.task in names]):
            raise CocogenError(
                f"{path} holds no results of {', '.join(self.tasks) or 'a cocogen task'}. "
                "Give the --output_path of lm_eval, or the --output of `cocogen run`."
            )
        return kept

    def _scored(self, path: Path, among: Sequence[Path]) -> Run:
        logged = logged_signature(path) if is_json(path) else None
        if not logged and len(self.tasks) != 1:
            raise CocogenError(f"Name the task of {path} with one --task.")
        shares_name = any(other.stem == path.stem and other != path for other in among)
        answers = self.answers(logged.task if logged else self.tasks[0], path)
        run = answers.scored(str(path) if shares_name else path.stem, str(path), self.with_floors)
        for note in cautions([sample.flags for sample in run.samples], run.benchmark):
            logger.warning("%s: %s", path, note)
        return run


def _kind(path: Path) -> str:
    """`results`, `baseline` or `answers`. A file is told by what it holds, since `results.json` may be any of them."""
    if folder_and_names(path)[0].is_dir():
        return "results"
    if is_baseline(path):
        return "baseline"
    return "results" if path.suffix == ".json" and '"n-samples":' in read_text(path) else "answers"
