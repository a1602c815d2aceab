"""Reads a folder as runs, each with its version, and scores them on the latest labels or on given ones."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks.origin import Split
from cocogen_tasks.benchmarks.with_fields import fields_of, has_fields
from cocogen_tasks.core.errors import CocogenError, Problems
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.judgements import NotJudged
from cocogen_tasks.core.options import PREFIX
from cocogen_tasks.files.checksums import digest, frozen
from cocogen_tasks.runs.declared import WithoutCode
from cocogen_tasks.runs.loss import LossRun
from cocogen_tasks.runs.models import FUNCTION, LOG
from cocogen_tasks.runs.relabelling import on_labels
from cocogen_tasks.runs.run import Run
from cocogen_tasks.runs.signature import Signature
from cocogen_tasks.runs.test_sets import TestSet, with_names
from cocogen_tasks.runs.versions import with_versions
from cocogen_tasks.store import FOLDER
from cocogen_tasks.store.answers import JudgementFile
from cocogen_tasks.store.folder import Store
from cocogen_tasks.store.run_files import RUN_FILE, ExamplesByKey, read_run, with_samples
from lm_eval_plugins.harness import older_jobs, older_runs
from lm_eval_plugins.harness.catalog import Catalog
from lm_eval_plugins.harness.logs import read_results, with_logged_samples


class RunReader:
    """Reads what describes each run first. Samples are read only for the runs that a command turns out to need."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._examples: ExamplesByKey = {}

    def runs_in(
        self, folder: Path, files: Iterable[Path], newest: Sequence[TestSet] = ()
    ) -> tuple[list[Run], list[LossRun]]:
        """Reads these files of a folder. `newest` are labels that take the place of the stored ones."""
        runs, losses, problems = list[Run](), list[LossRun](), Problems()
        homes = grouped(files, lambda file: _home_of(file, folder))
        for home, paths in homes.items():
            store, keyed = Store(home, self._catalog.benchmark), list[tuple[Run, str | None]]()
            for file in [*paths, *store.begun()]:
                with problems.at():
                    found = self._read(file)
                    keyed += [(run, key) for run, key in found if isinstance(run, Run)]
                    losses += [run for run, _ in found if isinstance(run, LossRun)]
            with problems.at():
                sets = {test_set.key: test_set for test_set in (*store.test_sets(), *newest)}
                versions = with_versions(self._with_races(self._with_test_sets(keyed, sets)))
                for benchmark in {run.benchmark for run in versions}:
                    JudgementFile(home).lend_to(benchmark)
                runs += [replace(run, home=str(home)) for run in versions]
        problems.raise_any()
        for run in runs:
            self._catalog.adopt(run.signature)
        return runs, losses

    def _read(self, file: Path) -> Sequence[tuple[Run | LossRun, str | None]]:
        if file.suffix == ".jsonl":
            return [read_run(file, self._catalog.benchmark)]
        found = read_results(file, self._catalog.benchmark)
        return [
            (older_jobs.as_recorded(run) if isinstance(run, Run) and older_jobs.is_older_job(run) else run, None)
            for run in found
        ]

    def with_samples(self, run: Run) -> Run:
        """Adds its samples as they were scored."""
        if Path(run.source).name == RUN_FILE:
            return with_samples(run, self._examples).with_its_judgements()
        run = with_logged_samples(run, self._examples).with_its_judgements()
        run = replace(run, unlabelled=older_jobs.unlabelled_of(run))
        return older_runs.completed(run, self._catalog)

    def whole(self, run: Run) -> Run:
        """Adds its samples, scored on the latest labels. If that can't be done, its `objection` says why."""
        run, labels = self.with_samples(run), run.test_set
        if not labels or run.scored_on == labels.checksum:
            return run
        if fields_of(run.benchmark) != fields_of(labels.benchmark) and run.model.backend not in (FUNCTION, LOG):
            return run  # it was asked for other fields, and keeps the labels of those
        if not run.samples:
            return replace(run, objection="was scored on earlier labels, and kept no sample log")
        if run.signature.task not in self._catalog.generation_tasks or isinstance(labels.benchmark, WithoutCode):
            return replace(run, objection="was scored on earlier labels, and to score it again takes --include-path")
        try:
            anew = on_labels(run, labels, self._catalog.spec(run.signature.task))
        except NotJudged:
            return replace(run, objection="was scored on earlier labels, and to score it again takes your comparer")
        return anew if anew.samples else replace(run, objection="has answered none of the rows that there are now")

    def _with_test_sets(self, keyed: Sequence[tuple[Run, str | None]], sets: dict[str, TestSet]) -> list[Run]:
        """Gives each run its test set. A log of the harness names none, so its labels are those that it holds."""
        assigned = {run.source + run.signature.task: (key, run.scored_on) for run, key in keyed if key in sets}
        logs = [run for run, key in keyed if key not in sets and run.signature.options.get("data") and run.is_finished]
        alike = grouped(logs, lambda run: _labels_in(run.signature)).values()
        for runs in sorted(alike, key=lambda its_runs: max(run.date for run in its_runs)):
            labels = next(
                (
                    test_set
                    for test_set in sets.values()
                    if _labels_in(test_set.signature) == _labels_in(runs[0].signature)
                ),
                None,
            )
            if labels := labels or self._test_set_in(runs, sets):
                assigned |= {run.source + run.signature.task: (labels.key, labels.checksum) for run in runs}
        used = {key for key, _ in assigned.values()}
        named = {
            other.key: other for other in with_names([test_set for test_set in sets.values() if test_set.key in used])
        }
        return [
            replace(run, test_set=named[found[0] or ""], scored_on=found[1])
            if (found := assigned.get(run.source + run.signature.task))
            else run
            for run, _ in keyed
        ]

    def _test_set_in(self, logs: Sequence[Run], sets: dict[str, TestSet]) -> TestSet | None:
        """Makes a test set of some logs' rows. If they are the latest of their kind, it takes its place in `sets`."""
        if not has_fields(logs[0].benchmark):
            return None  # a log lacks the other benchmarks' rules
        loaded = (self.with_samples(run) for run in sorted(logs, key=lambda run: -run.size))
        if (run := next((run for run in loaded if run.samples), None)) is None:
            return None
        rows, unlabelled = [sample.example for sample in run.samples], [sample.example for sample in run.unlabelled]
        has_all_rows = not (run.selection or run.model.backend == LOG or (run.race and run.size < run.race.size))
        labels = TestSet(
            "",
            digest(_labels_in(run.signature)),
            run.signature,
            run.benchmark,
            frozenset(digest(example.input) for example in (*rows, *unlabelled)),
            lambda: (Split(rows, unlabelled=unlabelled), None),
            run.signature.options["data"],
            max(run.date for run in logs),
            has_all_rows and len(run.signature.unpublished_files) == 1,
        ).after(sets.values())
        if (earlier := sets.get(labels.key)) and earlier.date > labels.date:
            return labels
        if earlier and not has_all_rows:  # the rows that it lacks keep their earlier labels
            kept = [example for example in earlier.rows[0].examples if digest(example.input) not in labels.inputs]
            ids = {example.id for example in rows}
            rows += [replace(example, id=f"{example.id}'") if example.id in ids else example for example in kept]
            labels = replace(labels, inputs=labels.inputs | earlier.inputs)
        sets[labels.key] = labels
        return labels

    def _with_races(self, runs: Sequence[Run]) -> list[Run]:
        """Fills in the rows of older jobs' races, whose records have only their size."""
        older = [run for run in runs if run.race and not run.race.rows[0][1]]
        races = {
            key: older_jobs.with_race_rows(key[0], self.with_samples(max(group, key=lambda run: run.size)))
            for key, group in grouped(older, lambda run: (run.race, run.signature.data_checksum)).items()
            if key[0]
        }
        return [
            replace(run, race=races.get((run.race, run.signature.data_checksum), run.race)) if races else run
            for run in runs
        ]


def _labels_in(signature: Signature) -> str:
    return frozen(signature.test_set, signature.model_checksums.get("schema"))


def _is_of_a_job(file: Path) -> bool:
    return file.name == RUN_FILE or file.with_name(older_jobs.JOB_FILE).is_file()


def _home_of(file: Path, folder: Path) -> Path:
    """Finds the output folder that a run's file is in. `folder` may hold several, and each stands alone."""
    above = [path for path in file.parents if path.is_relative_to(folder)]
    if _is_of_a_job(file) and len(above) > 3:
        return above[3]
    return next((path for path in above if (path / FOLDER).is_dir()), folder)


def output_folder_of(path: Path) -> Path:
    """Gives the output folder of which `path` is a model's, a task's or a job's part. For any other path, itself."""
    path = path.resolve()
    for depth, folder in enumerate([path, *path.parents][:5]):
        if (folder / FOLDER).is_dir():
            inside = path.glob("*/" * (3 - depth) + "cocogen_*") if depth < 4 else path.parent.glob("cocogen_*")
            return folder if not depth or any(map(_is_of_a_job, inside)) else path
    return path


def on_given_labels(runs: Sequence[Run], catalog: Catalog, given: Mapping[str, Any]) -> list[Run]:
    """Scores runs on the labels in a file. Of several test sets of a benchmark, it takes the one most like the file."""
    if other := next((run for run in runs if not run.signature.options.get("data") or not run.samples), None):
        raise CocogenError(f"Only answers to your own data can be scored on other labels, and {other.source} has none.")
    scored = []
    for alike in grouped(runs, lambda run: run.benchmark.name).values():
        problems, candidates = Problems(), []
        for group in grouped(alike, lambda run: run.data_key).values():
            with problems.at():  # the file may fit the schema of only one of them
                labels = _labels_for(group[0], catalog, given)
                inputs = {sample.content[0] for run in group for sample in run.samples}
                candidates.append((len(inputs & labels.inputs) / len(inputs | labels.inputs), labels, group))
        if not candidates:
            problems.raise_any()
        most = max(share for share, _, _ in candidates)
        anew = [
            on_labels(run, labels, catalog.spec(run.signature.task))
            for share, labels, its_runs in candidates
            if share == most
            for run in its_runs
        ]
        if not any(run.samples for run in anew):
            raise CocogenError(f"None of these rows has an input that {alike[0].source} has answered.")
        scored += [run for run in anew if run.samples]
    return scored


def _labels_for(run: Run, catalog: Catalog, given: Mapping[str, Any]) -> TestSet:
    """Reads the given labels. What is not given is as the run's test set has it."""
    stored = run.test_set
    signature = stored.signature if stored else run.signature
    options = signature.metadata() | ({f"{PREFIX}data": stored.path} if stored else {}) | dict(given)
    if Path(options[f"{PREFIX}data"]).is_file():
        del options[f"{PREFIX}split"]
    labels = TestSet.of(catalog.setup(run.signature.task, options))
    if f"{PREFIX}schema" not in given and (validators := signature.model_checksums.get("validators")):
        checksums = labels.signature.model_checksums | {"validators": validators}
        labels = replace(labels, signature=replace(labels.signature, model_checksums=checksums))
    return replace(labels, name=stored.name, layout=labels.layout or stored.layout) if stored else labels
