"""Results in Python, as pandas' data frames."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from cocogen_tasks.benchmarks.base import main_metric
from cocogen_tasks.core.errors import CocogenError, Problems, refuse_unknown
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.metric import OUTCOMES
from cocogen_tasks.core.options import PREFIX
from cocogen_tasks.core.returned import UnknownEnvelope, as_plain_data, holds_an_answer_as_text
from cocogen_tasks.prompting.planning import as_shots
from cocogen_tasks.report.labels import lines_to_review, review_records
from cocogen_tasks.report.leaderboard import Leaderboard, benchmarks_of
from cocogen_tasks.report.triage import COLUMNS as TRIAGE_COLUMNS
from cocogen_tasks.report.triage import value_records
from cocogen_tasks.report.verdict_tables import asked_records
from cocogen_tasks.report.verdicts import in_sentences, method, stopped_at
from cocogen_tasks.runs.cautions import describe_settings
from cocogen_tasks.runs.changes import COLUMNS as CHANGE_COLUMNS
from cocogen_tasks.runs.changes import changes_between
from cocogen_tasks.runs.classes import class_scores
from cocogen_tasks.runs.logs.entries import entry_of
from cocogen_tasks.runs.pairing import Pair, on_shared_rows, pair_runs
from cocogen_tasks.runs.parts import refuse_unknown_metrics, with_parts
from cocogen_tasks.runs.run import Run
from cocogen_tasks.runs.series import Series
from cocogen_tasks.runs.values import field_totals, fields_in, has_values
from cocogen_tasks.scoring.floors import SKILL
from cocogen_tasks.scoring.scorer import Sample
from cocogen_tasks.statistics import named_pairs
from cocogen_tasks.statistics.comparison import shared_metrics
from cocogen_tasks.statistics.contest import Question
from cocogen_tasks.statistics.estimates import breakdown, first_below_half, floors_by, tags_of
from cocogen_tasks.statistics.findings import Findings, findings_of
from cocogen_tasks.statistics.score_tables import contest_in, contests_by_column
from cocogen_tasks.statistics.triage import USUAL_PRECISION
from lm_eval_plugins.harness.catalog import Catalog, Folders
from lm_eval_plugins.harness.stored_runs import StoredRuns
from lm_eval_plugins.running.flags import items_of
from lm_eval_plugins.triaging import Triaged

#: Findings, after the columns that name them.
_Found = tuple[dict[str, str], Findings]
_SCORE_COLUMNS = (
    "model",
    "task",
    "benchmark",
    "format",
    "shots",
    "seed",
    "metric",
    "value",
    "stderr",
    "n",
    "contestant",
)


@dataclass(frozen=True)
class Results:
    """The scored runs that `run`, `load` and `score` give. Its methods give them as data frames."""

    _series: Sequence[Series] = field(repr=False)

    def __repr__(self) -> str:
        return f"<Results of {'; '.join(map(str, self._series)) or 'no run'}>"

    def _names(self, *columns: str) -> dict[Series, str]:
        """Names each series by its model, and by its setting where these other columns would not tell two apart."""
        described, names = describe_settings(self._series), {}

        def key(series: Series) -> tuple[Any, ...]:
            return series.model, *(getattr(series.signature, column) for column in columns)

        for alike in grouped(self._series, key).values():
            for series in alike:
                setting = described[series].copy()
                if len({entry.signature.shots for entry in alike}) > 1:
                    setting.insert(0, as_shots(series.signature.shots))
                if len({entry.first.data_key for entry in alike}) > 1 and series.first.test_set:
                    setting.insert(0, series.first.test_set.name or series.signature.options.get("data", ""))
                if series.is_stopped:
                    setting = [*setting * (len(alike) > 1), stopped_at(series.first.size)]
                elif len({entry.first.test_ids for entry in alike}) > 1:
                    setting.append(f"{series.first.size} examples")
                is_needed = setting and (len(alike) > 1 or series.is_stopped)
                names[series] = f"{series.model} ({', '.join(setting)})" if is_needed else series.model
        return names

    def scores(self) -> pd.DataFrame:
        """Gives the scores, with a row for each run and metric."""
        rows = []
        for series, name in self._names("task", "shots").items():
            for run in series.runs:
                signature = run.signature
                about = (name, signature.task, signature.benchmark, signature.format, signature.shots, signature.seed)
                rows += [
                    (*about, metric.name, run.values[metric.name], run.stderr(metric), run.size, series.name)
                    for metric in run.metrics
                ]
        frame = pd.DataFrame(rows, columns=list(_SCORE_COLUMNS))
        return frame.astype({"value": float, "stderr": float})

    def fields(self) -> pd.DataFrame:
        """Counts the right, wrong, missing and extra values, with a row for each run and field of a schema."""
        rows = []
        for series, name in self._names("task").items():
            series.require_samples()
            for run in series.runs:
                signature = run.signature
                rows += [
                    (name, signature.task, signature.format, signature.seed, path, *counts, series.name)
                    for path, counts in field_totals([run]).items()
                ]
        return pd.DataFrame(rows, columns=["model", "task", "format", "seed", "field", *OUTCOMES, "contestant"])

    def classes(self, field: str) -> pd.DataFrame:
        """Gives precision, recall and F1 for a field of choices, with a row for each contestant and class."""
        for series in self._series:
            series.require_samples()
        classes = {series: fields_in(series.first).classes for series in self._series if has_values(series)}
        if not (known := dict.fromkeys(name for names in classes.values() for name in names)):
            raise CocogenError("None of these runs has a schema with a field of choices or truth values.")
        refuse_unknown("field of classes:", [field], known)
        rows = [
            {"model": name, "format": series.signature.format, **vars(class_score), "contestant": series.name}
            for series, name in self._names("task").items()
            if field in classes.get(series, ())
            for class_score in class_scores(series, [field])[field]
        ]
        columns = ["model", "format", "value", "precision", "recall", "f1", "n", "answers", "contestant"]
        frame = pd.DataFrame(rows, columns=columns, dtype=object)  # so that None and 1 stay what they are
        return frame.astype(dict.fromkeys(("precision", "recall", "f1"), float) | {"n": int})

    def review(self) -> pd.DataFrame:
        """Lists the labels with the most doubtful first, and drafts for the rows that have no gold."""
        frame = pd.DataFrame(review_records(lines_to_review(self._series)), dtype=object)
        return frame.astype({"agreement": float, "checked": bool, "from_draft": bool})

    def breakdown(self, tag: str = "level", metric: str | None = None) -> pd.DataFrame:
        """Gives a score for each model, task and value of a tag. By default it is of the task's main metric."""
        rows = []
        for series, name in self._names("task").items():
            series.require_samples()
            if tag not in tags_of(series):
                continue
            series = with_parts(series, named := [metric] if metric else [])
            known = {metric.name: metric for metric in series.first.metrics}
            refuse_unknown_metrics(named, known, [series.benchmark], f"metric of {series.signature.task}:")
            its_metric = known[metric] if metric else main_metric(series.benchmark)
            parts = breakdown(series, tag, its_metric)
            floors = floors_by(series, tag) if its_metric == main_metric(series.benchmark) else {}
            below = first_below_half(parts, its_metric) if tag == series.benchmark.difficulty else None
            about = (name, series.signature.task, series.signature.format)
            for part in parts:
                score = (part.score.value, *(part.score.interval or (None, None)))
                rows.append(
                    (*about, part.value, its_metric.name, *score, part.size, floors.get(part.value), below, series.name)
                )
        if not rows:
            raise CocogenError(f"None of these runs has examples with the tag {tag!r}.")
        numbers = ("value", "low", "high", "n", "floor", "below_half")
        frame = pd.DataFrame(rows, columns=["model", "task", "format", tag, "metric", *numbers, "contestant"])
        return frame.astype(dict.fromkeys(numbers, float) | {"n": int})

    def examples(self) -> pd.DataFrame:
        """Gives a row for each answer. With votes, `completion` is the first, and `prediction` is all merged."""
        rows = []
        for series, name in self._names("task").items():
            series.require_samples()
            for run in series.runs:
                signature = run.signature
                for sample in run.samples:
                    row: dict[str, Any] = {
                        "model": name,
                        "task": signature.task,
                        "format": signature.format,
                        "seed": signature.seed,
                    }
                    row |= {"id": sample.example.id, "completion": next(iter(sample.completions), None)}
                    row |= {"prediction": sample.prediction, "gold": run.gold(sample), "flags": list(sample.flags)}
                    row |= {f"{kind}_tokens": sample.tokens(kind) for kind in ("prompt", "answer")}
                    row |= {metric.name: metric.own_value(sample.statistics[metric.name]) for metric in run.metrics}
                    row |= {"cost": run.cost(sample), "seconds": run.seconds(sample)}
                    row |= {"contestant": series.name, "prompt": sample.draw, "input": _input_of(run, sample)}
                    rows.append(
                        row | {f"tag_{tag}" if tag in row else tag: text for tag, text in sample.example.tags.items()}
                    )
        return pd.DataFrame(rows).astype(dict.fromkeys(("prompt_tokens", "answer_tokens", "cost", "seconds"), float))


def _input_of(run: Run, sample: Sample) -> str | None:
    given = sample.example.input
    return None if given is None else run.benchmark.input_text(given)


def load(*paths: str | Path, include_path: Folders = ()) -> Results:
    """Reads the runs in output folders, results files or sample logs. Only `include_path` loads any code of yours."""
    if not paths:
        raise CocogenError("Give the output folders to load.")
    stored = StoredRuns(Catalog(include_path))
    return Results(stored.series(*map(Path, paths)))


def score(task: str, completions: Mapping[Any, Any], *, include_path: Folders = (), **options: Any) -> Results:
    """Scores a mapping from ids to completions, on those ids alone. `options` are named without `cocogen_`."""
    stored = StoredRuns(Catalog(include_path), [task], {PREFIX + name: value for name, value in options.items()})
    setup = stored.configure(task)({})
    shape, entries, problems = setup.shape_of(setup.split.examples[0].input), [], Problems()
    for name, given in completions.items():
        with problems.at(place := f"key {name!r}"):
            entries.append(entry_of(place, {"id": name, "completion": as_plain_data(given)}, "completion", shape))
    problems.raise_any()
    wrapped = [given for given in completions.values() if holds_an_answer_as_text(given, shape)]
    if 2 * len(wrapped) > len(completions):
        raise CocogenError(f"The mapping holds {UnknownEnvelope(wrapped[0])} Give the answers themselves.")
    answers = stored.answers_to(task, entries, "the mapping", partial=True)
    return Results([Series((answers.scored("completions"),))])


def compare(a: Results | str | Path, b: Results | str | Path, metric: str | None = None) -> pd.DataFrame:
    """Tests a minus b, with a row for each pair of runs and metric.

    Its columns are those of `cocogen compare --json`.
    """
    return pd.DataFrame(
        [comparison.to_json() for comparison in named_pairs.compare(_pairs(a, b), [metric] if metric else [])[0]]
    )


def changes(a: Results | str | Path, b: Results | str | Path) -> pd.DataFrame:
    """Lists each value of a schema that b has fixed or broken, against a. The commonest change comes first."""
    pairs = _pairs(a, b)
    for pair in pairs:
        shared_metrics(*pair)  # which refuses two that are not on the same rows
    if not any(has_values(series) for series, _ in pairs):
        raise CocogenError("Only the answers to your own schema have values that could change. Use `compare`.")
    rows = [change.to_json() for pair in pairs for change in changes_between(*pair)]
    return pd.DataFrame(rows, columns=list(CHANGE_COLUMNS), dtype=object)


def _pairs(a: Results | str | Path, b: Results | str | Path) -> list[Pair]:
    left, right = (side if isinstance(side, Results) else load(side) for side in (a, b))
    return list(map(on_shared_rows, pair_runs(left._series, right._series)))


def verdict(
    runs: Results | str | Path | pd.DataFrame,
    metric: str | None = None,
    margin: float | None = None,
    by: str | None = None,
) -> pd.DataFrame:
    """Says which contestant to choose, with a row for each, and the sentences in the frame's `attrs`.

    `runs` may also be a table of scores from anywhere.
    """
    question = Question(metric, margin, by)
    found: list[_Found]
    if isinstance(runs, pd.DataFrame):
        contest = contest_in(runs, question)
        found = [({}, findings_of(contest, by, partial(contests_by_column, runs, contest, question)))]
    elif isinstance(runs, Results | str | Path):
        found = _findings(runs if isinstance(runs, Results) else load(runs), question)
    else:
        raise CocogenError(f"A verdict needs Results, a path or a DataFrame, and not a {type(runs).__name__}.")
    frame = pd.DataFrame([record | about for about, findings in found for record in asked_records(findings)])
    frame = frame.astype(
        dict.fromkeys(("score", "loss_at_most", "more_examples", "cost"), float) | {"good_enough": "boolean"}
    )
    notes = [note for _, findings in found for note in in_sentences(findings)]
    frame.attrs = {
        "summary": [note.text for note in notes],
        "notes": list(map(vars, notes)),
        "method": " ".join(
            dict.fromkeys(method(verdict) for _, findings in found for verdict in findings.asked.values())
        ),
    }
    return frame


def triage(
    runs: Results | str | Path,
    contestant: str | None = None,
    precision: float = USUAL_PRECISION,
    checkers: str | Sequence[str] = (),
) -> pd.DataFrame:
    """Says which values of a contestant can be accepted as they are. It gives a row for each, the most doubtful first.

    At least the share `precision` of the accepted ones is right, 95 times in 100. The sentences are in `attrs`.
    """
    if not isinstance(runs, Results | str | Path):
        raise CocogenError(f"A triage needs Results or a path, and not a {type(runs).__name__}.")
    found, stored = (runs if isinstance(runs, Results) else load(runs))._series, StoredRuns(Catalog())
    for series in found:
        stored.catalog.adopt(series.signature)
    done = Triaged.of(found, stored, contestant, items_of(checkers), precision, Question())
    frame = pd.DataFrame(value_records(done.sorting, done.values), columns=list(TRIAGE_COLUMNS), dtype=object)
    frame = frame.astype({"confidence": float, "accepted": bool, "agreement": float, "right": "boolean"})
    frame.attrs = done.to_json()
    return frame


def _findings(results: Results, question: Question) -> list[_Found]:
    """Gives the findings on each test set, or for `skill` those over all of them."""
    for series in results._series:
        series.require_samples()
    leaderboard = Leaderboard.of(results._series, (), question)
    several = leaderboard.over_several_tasks
    if question.metric == SKILL and several and question.by in (None, "format", "model"):
        return [({"benchmark": ", ".join(benchmarks_of(findings))}, findings) for findings in several]
    return [
        ({"benchmark": board.run.benchmark.name}, board.findings) for board in leaderboard.main_boards if board.findings
    ]
