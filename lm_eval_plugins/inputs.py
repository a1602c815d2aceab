"""The paths that commands take as runs: output folders, results files, baselines and completion files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from cocogen_tasks.errors import CocogenError
from cocogen_tasks.loss import LossRun
from cocogen_tasks.results.baseline import is_baseline, read_baseline
from cocogen_tasks.results.run import Run
from cocogen_tasks.results.series import Series, gather, pair_up, require_comparable
from cocogen_tasks.setup import Setup
from lm_eval_plugins.catalog import Catalog
from lm_eval_plugins.completions import logged_task, score_file
from lm_eval_plugins.logs import is_results, read_logs, results_files
from lm_eval_plugins.model_names import tell_apart


@dataclass
class Inputs:
    catalog: Catalog
    #: Selects among a folder's tasks, and names the task of a completion file.
    tasks: Sequence[str] = ()
    #: For scoring completion files.
    metadata: Mapping[str, Any] = field(default_factory=dict)
    with_floors: bool = False

    def read(self, paths: Sequence[Path], baselines: bool = False) -> tuple[list[Series], list[LossRun]]:
        runs: list[Run] = []
        losses: list[LossRun] = []
        # Beside a completion file, whose task it names, --task leaves the folders whole.
        selects = all(path.is_dir() or (path.is_file() and is_baseline(path)) for path in paths)
        for path in {path.resolve(): path for path in paths}.values():
            if not path.exists():
                raise CocogenError(f"{path} does not exist.")
            if path.is_file() and is_baseline(path):
                if not baselines:
                    raise CocogenError(f"{path} is a baseline file, which holds no answers. Give the run's folder.")
                own = self._selected(read_baseline(path), path, selects)
            elif path.is_dir() or (is_results(path) and not self.tasks):
                logs = read_logs(results_files(path))
                losses += logs.losses
                own = [] if logs.losses and not logs.runs else self._selected(logs.runs, path, selects)
            else:
                own = [self._scored(path, paths)]
            known = {(Path(run.source).resolve(), run.signature.task) for run in runs}  # folders may overlap
            runs += [run for run in own if (Path(run.source).resolve(), run.signature.task) not in known]
        every: list[Run | LossRun] = [*runs, *losses]
        named = tell_apart(every)
        return gather(run for run in named if isinstance(run, Run)), [run for run in named if isinstance(run, LossRun)]

    def series(self, path: Path, baselines: bool = False) -> list[Series]:
        if not (found := self.read([path], baselines)[0]):
            raise CocogenError(f"{path} holds results of the loss tasks only.")
        return found

    def setup_of(self, run: Run) -> Setup:
        return self.catalog.setup(run.signature.task, run.signature.metadata())

    def reader_of(self, run: Run) -> Setup:
        """Enough to read the run's completions again. A folder of the user's own data need not be there any more."""
        options = {name: value for name, value in run.signature.metadata().items() if "vote" in name}
        return self.catalog.setup(run.signature.task, options)

    def _selected(self, runs: list[Run], path: Path, selects: bool) -> list[Run]:
        names = {name for task in self.tasks for name in self.catalog.groups.get(task, [task]) if selects}
        if not (kept := [run for run in runs if not names or run.signature.task in names]):
            raise CocogenError(
                f"{path} holds no results of {', '.join(self.tasks) or 'a cocogen task'}. "
                "Give the --output_path of lm_eval, or the --output of `cocogen run`."
            )
        return kept

    def _scored(self, path: Path, among: Sequence[Path]) -> Run:
        if (task := logged_task(path)) is None:
            if len(self.tasks) != 1:
                raise CocogenError(f"Name the task of {path} with one --task.")
            task = self.tasks[0]
        shares_name = any(other.stem == path.stem and other != path for other in among)
        name = str(path) if shares_name else path.stem
        return score_file(self.catalog, task, path, self.metadata, name, self.with_floors)

    def pairs(self, a: Path, b: Path) -> tuple[list[tuple[Series, Series]], list[Series]]:
        """The series of two runs that belong together, and all of their series. Two files may each have a task."""
        sides = [self, self]
        if len(self.tasks) == 2 and a.is_file() and b.is_file():
            sides = [replace(self, tasks=[task]) for task in self.tasks]
        left, right = sides[0].series(a), sides[1].series(b)
        if not (pairs := pair_up(left, right, same_task=False)):
            require_comparable(left[0], right[0])
            held = "".join(f"\n  {path}: {series}" for path, side in ((a, left), (b, right)) for series in side)
            raise CocogenError(f"It is not clear which runs to pair. Choose with --task, or give subfolders.{held}")
        return pairs, [*left, *right]
