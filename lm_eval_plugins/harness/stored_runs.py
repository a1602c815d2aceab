"""The paths that commands take as runs: output folders and names in them, results files, baselines and logs."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.limits import without_collecting
from cocogen_tasks.core.options import PREFIX
from cocogen_tasks.files.records import is_parquet
from cocogen_tasks.files.tables import is_workbook
from cocogen_tasks.files.text import read_text
from cocogen_tasks.prompting.task import Task, refuse_idle_options
from cocogen_tasks.runs import versions
from cocogen_tasks.runs.baseline import is_baseline, read_baseline
from cocogen_tasks.runs.completions import Completions, Configure, answers_in, entries_in, submitted
from cocogen_tasks.runs.logs.entries import LogEntry, are_json
from cocogen_tasks.runs.logs.layouts import is_packed
from cocogen_tasks.runs.loss import LossRun
from cocogen_tasks.runs.models import labels
from cocogen_tasks.runs.pairing import Pair, on_shared_rows, pair_runs
from cocogen_tasks.runs.run import Run
from cocogen_tasks.runs.series import Series, group_by_seed, newest
from cocogen_tasks.scoring.flags import cautions
from cocogen_tasks.store.run_files import RUN_FILE
from lm_eval_plugins.harness import older_runs
from lm_eval_plugins.harness.catalog import Catalog
from lm_eval_plugins.harness.folders import RunReader, on_given_labels, output_folder_of
from lm_eval_plugins.harness.logs import arguments_beside, files_of_runs
from lm_eval_plugins.harness.sample_logs import answers_in_log, logged_signature

logger = logging.getLogger(__name__)
USUAL_FOLDER = Path("runs")
#: The options by which stored answers can be scored anew.
_OF_LABELS = tuple(PREFIX + name for name in ("data", "schema", "input_field", "answer_field"))


@dataclass
class StoredRuns:
    """Reads the paths that a command was given as runs."""

    catalog: Catalog
    #: Selects among a folder's tasks, and names the task of a completion file.
    tasks: Sequence[str] = ()
    #: For scoring completion files.
    metadata: Mapping[str, Any] = field(default_factory=dict)
    with_floors: bool = False
    #: Whether the command has a completion file that is read apart from these paths.
    has_other_file: bool = False
    #: The runs that reading has left out: earlier versions, and those with an `objection`.
    left_out: list[Run] = field(default_factory=list)

    def among(self, *paths: Path | None) -> "StoredRuns":
        """Gives a reader for a command that reads these paths one by one."""
        return replace(self, has_other_file=any(_kind(path) == "answers" for path in paths if path))

    @without_collecting()
    def read(self, paths: Sequence[Path], baseline_of: Sequence[Series] = ()) -> tuple[list[Series], list[LossRun]]:
        """Reads these paths as series and loss runs. A baseline file is taken only as the baseline of some runs."""
        runs: list[Run] = []
        losses: list[LossRun] = []
        kinds = {path: _kind(path) for path in {path.resolve(): path for path in paths}.values()}
        # Beside a completion file, whose task it names, --task leaves the folders whole.
        selects, reader = "answers" not in kinds.values(), RunReader(self.catalog)
        labels_given = self.metadata if selects and not self.has_other_file else {}
        if idle := [name for name in labels_given if name not in _OF_LABELS]:
            flag = idle[0].removeprefix(PREFIX).replace("_", "-")
            raise CocogenError(f"--{flag} is for scoring a file of completions, and {paths[0]} is scored already.")
        for path, kind in kinds.items():
            if kind == "answers":
                its_runs = [self._scored(path, paths)]
            elif kind == "results":
                its_runs, more_losses = self._in_folder(path, reader, selects)
                its_runs = (
                    on_given_labels(its_runs, self.catalog, labels_given) if labels_given and its_runs else its_runs
                )
                losses += more_losses
            elif newer := [run for series in baseline_of for run in series.runs]:
                kept = self._selected(read_baseline(path, self.catalog.benchmark), path, selects)
                its_runs = [self._with_its_name(older_runs.completed_baseline(run, newer), newer) for run in kept]
            else:
                raise CocogenError(f"{path} is a baseline file, which holds no answers. Give the run's folder.")
            known = {(Path(run.source).resolve(), run.signature.task) for run in runs}  # folders may overlap
            runs += [run for run in its_runs if (Path(run.source).resolve(), run.signature.task) not in known]
        found = group_by_seed(versions.with_labels(runs, [run.model for run in losses]))
        for series in found:
            self._warn_if_stale(series)
        return found, _labelled(losses, runs)

    def _in_folder(self, path: Path, reader: RunReader, selects: bool) -> tuple[list[Run], list[LossRun]]:
        """Reads the runs that a path means: the latest version of each contestant, unless it names another."""
        existing, name = _folder_and_name(path)
        folder, within = output_folder_of(existing), existing.resolve()
        if folder.is_file():
            every, losses = reader.runs_in(
                folder.parent, [folder.with_name(RUN_FILE) if folder.with_name(RUN_FILE).is_file() else existing]
            )
        else:
            folder = existing if folder == within else folder
            every, losses = reader.runs_in(folder, files_of_runs(folder))
        losses = [run for run in losses if Path(run.source).resolve().is_relative_to(within)]
        if losses and not every:
            return [], losses
        every = self._selected(every, path, selects)
        # A label wins over a model's folder of the same name.
        name = "/".join(filter(None, [*within.relative_to(folder.resolve()).parts, name]))
        meant, is_exact = (versions.named(every, name) if name else (every, False)) or ([], False)
        if not meant and path.exists():
            job = within.parent if within.is_file() else within
            meant = [run for run in every if Path(run.source).resolve().is_relative_to(job)]
            is_exact = any(Path(run.source).resolve().parent == job for run in meant)
        if not meant and not losses:
            known = ", ".join(versions.names_in(every))
            raise CocogenError(f"{path} does not exist, and names no contestant. They are: {known}.")
        return self._latest(meant, is_exact, reader), losses

    def _latest(self, meant: Sequence[Run], is_exact: bool, reader: RunReader) -> list[Run]:
        """Reads the samples of those that stand for their names, and warns of the contestants that have no such run."""
        if not is_exact and all(run.is_replaced for run in meant):  # a model that its label has left
            lasts = (
                max(runs, key=lambda run: run.date) for runs in grouped(meant, lambda run: run.contestant).values()
            )
            keys, is_exact = {run.version_key for run in lasts}, True
            meant = [run for run in meant if run.version_key in keys]
        self.left_out += [run for run in meant if not is_exact and not versions.is_current(run)]
        loaded = [reader.whole(run) for run in newest(run for run in meant if is_exact or versions.is_current(run))]
        self.left_out += [run for run in loaded if run.objection and not is_exact]
        kept = [run for run in loaded if is_exact or not run.objection]
        objections = dict.fromkeys(
            objection_to(run) for run in (*meant, *loaded) if run.objection and not run.is_replaced
        )
        if meant and not kept:
            raise CocogenError("\n".join(objections))
        for objection in () if is_exact else objections:
            logger.warning("%s It is left out.", objection)
        return kept

    def _with_its_name(self, old: Run, newer: Sequence[Run]) -> Run:
        """Gives a baseline of format version 2, which has no labels, the label that its model has or had."""
        if old.name or any(run.called == old.called for run in newer):
            return old
        named = (run.name for run in (*newer, *self.left_out) if run.name and run.model.name == old.model.name)
        return replace(old, name=next(named, ""))

    def series(self, *paths: Path, baseline_of: Sequence[Series] = ()) -> list[Series]:
        if not (found := self.read(paths, baseline_of)[0]):
            raise CocogenError(f"{paths[0]} holds results of the loss tasks only.")
        return found

    def pairs(self, a: Path, b: Path) -> tuple[list[Pair], list[Series]]:
        """Pairs the series of two runs, and lists those that are left over. Two files may each have a task."""
        sides = [self.among(a, b)] * 2
        if len(self.tasks) == 2 and a.is_file() and b.is_file():
            sides = [replace(sides[0], tasks=[task]) for task in self.tasks]
        left, right = sides[0].series(a), sides[1].series(b)
        pairs = pair_runs(left, right)
        paired = {entry for pair in pairs for entry in pair}
        return list(map(on_shared_rows, pairs)), [entry for entry in (*left, *right) if entry not in paired]

    def configure(self, task: str) -> Configure:
        return lambda options: self.catalog.setup(task, {**options, **self.metadata})

    def answers(self, task: str, path: Path, partial: bool = False, log_field: str | None = None) -> Completions:
        """Reads a file of answers. A sample log brings its own options, and `metadata` overrides them."""
        if _kind(path) == "results":
            raise CocogenError(f"{path} is a results file, which holds no answers. Give the samples file beside it.")
        if logged := logged_signature(path):
            self.catalog.adopt(logged)
            found = answers_in_log(self.configure(task), path, logged, arguments_beside(path))
        elif (entries := entries_in(setup := self.configure(task)({}), path, log_field)) is None:
            found = submitted(setup, path, partial)
        else:
            found = self.answers_to(task, entries, str(path), partial)
        refuse_idle_options(self.metadata, [found.setup])
        return found

    def answers_to(self, task: str, entries: list[LogEntry], source: str, partial: bool) -> Completions:
        """Matches a log's entries to a task. Parsed objects and calls are read as JSON, whichever task was named."""
        twins = self.catalog.in_formats(task)
        if self.catalog.spec(task).format.name == "code" and "json" in twins and are_json(entries):
            task = twins["json"]
        return answers_in(self.configure(task), entries, source, partial)

    def setup_of(self, run: Run) -> Task:
        return self.catalog.setup(run.signature.task, run.signature.metadata())

    def task_of(self, run: Run) -> Task | None:
        """Gives a run's task as it is declared, with no data. None for a user's task that is in no include path."""
        if (task := run.signature.task) not in self.catalog.generation_tasks:
            return None
        return replace(self.catalog.spec(task), benchmark=run.benchmark)

    def _warn_if_stale(self, series: Series) -> None:
        task, scored_by = series.signature.task, series.signature.code_checksum
        if scored_by and task in self.catalog.generation_tasks and self.catalog.spec(task).code_checksum != scored_by:
            logger.warning(
                "%s was scored by code of yours that has changed since. Give its `cocogen run` command again, "
                "which scores the stored answers again.",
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
        logged = logged_signature(path)
        if not logged and len(self.tasks) != 1:
            raise CocogenError(f"Name the task of {path} with one --task.")
        shares_name = any(other.stem == path.stem and other != path for other in among)
        answers = self.answers(logged.task if logged else self.tasks[0], path)
        run = answers.scored(str(path) if shares_name else path.stem, str(path), self.with_floors)
        for note in cautions([sample.flags for sample in run.samples], run.benchmark):
            logger.warning("%s: %s", path, note)
        return replace(run, longer_name=str(path))


def objection_to(run: Run) -> str:
    """Says why a run does not stand for its name, and what to do."""
    name = versions.full_name(replace(run, objection="", is_replaced=False))
    earlier = f", or name it as {name}@{run.version}" if run.version else ""
    return f"{name} {run.objection}. Give its `cocogen run` command again{earlier}."


def _labelled(losses: Sequence[LossRun], runs: Sequence[Run]) -> list[LossRun]:
    """Gives each loss run the name that its model has in the other runs."""
    known = {repr(run.model): run.name for run in runs if run.name}
    marked = labels([run.model for run in losses] + [run.model for run in runs if not run.name])
    return [
        replace(run, label=run.label or known.get(repr(run.model), name))
        for run, name in zip(losses, marked, strict=False)
    ]


def _folder_and_name(path: Path) -> tuple[Path, str]:
    """Splits `runs/small/json` into the part that exists and a name. A name alone is looked for in `runs`."""
    if path.exists():
        return path, ""
    folder = next(parent for parent in path.parents if parent.exists())
    name = "/".join(path.relative_to(folder).parts)
    if folder == Path() and USUAL_FOLDER.is_dir():
        folder = USUAL_FOLDER
    patterns = [f"{'*/' * depth}{file}" for depth in range(4) for file in ("results*.json", RUN_FILE)]
    if folder == Path() or not any(any(folder.glob(pattern)) for pattern in patterns):
        raise CocogenError(f"{path} does not exist.")
    return folder, name


def within(folder: Path, *names: Path) -> list[Path]:
    """Takes the words after an output folder as names in it, unless they are runs of their own."""
    return [name if name.is_file() or (name.is_dir() and files_of_runs(name)) else folder / name for name in names]


def _kind(path: Path) -> str:
    """Says whether a path holds `results`, a `baseline` or `answers`. `results.json` may be any of them."""
    if _folder_and_name(path)[0].is_dir() or path.name == RUN_FILE:
        return "results"
    if is_packed(path) or is_parquet(path) or is_workbook(path):
        return "answers"
    if is_baseline(path):
        return "baseline"
    return "results" if path.suffix == ".json" and '"n-samples":' in read_text(path) else "answers"
