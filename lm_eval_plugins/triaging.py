"""From stored runs to a triage: whose values are sorted, who checks them, and the file that ships it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from cocogen_tasks.benchmarks import BENCHMARKS
from cocogen_tasks.core.errors import CocogenError, not_one_of
from cocogen_tasks.prompting.triage import Asked, MeasuredTriage
from cocogen_tasks.report import triage as views
from cocogen_tasks.report.leaderboard import Leaderboard
from cocogen_tasks.runs import versions
from cocogen_tasks.runs.checked import SEED_MARK, AnswerSource, sources_of
from cocogen_tasks.runs.declared import require_code
from cocogen_tasks.runs.models import FUNCTION
from cocogen_tasks.runs.overlap import of_one_test_set
from cocogen_tasks.runs.run import Run
from cocogen_tasks.runs.series import Series
from cocogen_tasks.statistics.cascade import JudgedCascade, judged_cascade
from cocogen_tasks.statistics.contest import Question
from cocogen_tasks.statistics.triage import Sorting
from lm_eval_plugins.exporting import every_prompt, reading_only
from lm_eval_plugins.harness.stored_runs import StoredRuns


@dataclass(frozen=True)
class Triaged:
    sorting: Sorting
    #: All that were run on its test set.
    found: Sequence[Series]
    stored: StoredRuns
    question: Question

    @classmethod
    def of(
        cls,
        found: Sequence[Series],
        stored: StoredRuns,
        contestant: str | None,
        checkers: Sequence[str],
        precision: float,
        question: Question,
    ) -> "Triaged":
        """Sorts the values of `contestant`, or of the recommended one. With no `checkers`, all others check it."""
        for series in found:
            series.require_samples()
            require_code(series.benchmark)
        named = _named(found, contestant) if contestant else {series: series.runs for series in found}
        first = of_one_test_set(named, "A triage is of one test set")
        choice = Leaderboard.of(first, (), question).main_boards[0].recommended
        found = [entry for entry in found if entry.signature.test_set == first[0].signature.test_set]
        found.sort(key=lambda entry: -entry.first.size)  # of two parts of one run, the larger counts
        chosen = next(entry for entry in found if entry in named and choice and entry.name == choice.name)
        start = named[chosen][0]
        chosen = Series((start, *(run for run in chosen.runs if run is not start)))
        only = [run for name in checkers for runs in _named(found, name).values() for run in runs]
        return cls(Sorting.of(chosen, found, stored.task_of, precision, only), found, stored, question)

    @cached_property
    def values(self) -> list[views.SortedValue]:
        return views.sorted_values(self.sorting)

    @cached_property
    def checkers(self) -> list[dict[str, Any]]:
        return views.checker_records(self.sorting)

    @cached_property
    def cascade(self) -> JudgedCascade | None:
        return judged_cascade(self.found, self.question)

    def sentences(self) -> list[str]:
        return [*views.advice(self.sorting, self.values), *views.on_checkers(self.sorting, self.checkers)]

    def to_json(self) -> dict[str, Any]:
        """Gives all but the values."""
        sorting, cascade = self.sorting, self.cascade
        return {
            "contestant": sorting.answerer.name,
            "precision": sorting.precision,
            "attainable": sorting.attainable,
            "threshold": sorting.rule.threshold,
            "summary": [*self.sentences(), *(views.on_cascade(cascade) if cascade else ())],
            "checkers": self.checkers,
            "curve": list(map(vars, sorting.fit.steps)),
            "cascade": cascade and views.cascade_json(cascade),
        }

    def measured(self) -> MeasuredTriage:
        sorting = self.sorting
        if sorting.series.benchmark.name not in BENCHMARKS:
            raise CocogenError("A benchmark of your own is code, which an exported triage never loads.")
        asked = {source.name: self._asked(source) for source in (sorting.answerer, *sorting.checkers)}
        return MeasuredTriage(
            sorting.answerer.name, asked, sorting.rule, sorting.precision, views.advice(sorting, self.values)
        )

    def _asked(self, source: AnswerSource) -> Asked:
        run, options = source.run, source.run.signature.options
        has_requests = run.signature.shots is not None and run.model.backend != FUNCTION
        prompts = every_prompt(run, self.stored) if has_requests else [reading_only(run, self.stored)]
        prompts = [replace(measured, template=None) for measured in prompts]
        return Asked(prompts, has_requests, options.get("votes", 1), options.get("vote_share", 1.0))


def _named(found: Sequence[Series], given: str) -> dict[Series, tuple[Run, ...]]:
    """Finds the series that a name means, each with all of its runs, or with that of the seed in the name."""
    name, _, seed = given.partition(SEED_MARK)
    firsts = [series.first for series in found if series.name == name]
    firsts = firsts or (versions.named([series.first for series in found], name) or ([], False))[0]
    meant = (series for series in found if any(series.first is run for run in firsts))
    runs = {series: tuple(run for run in series.runs if seed in ("", str(run.signature.seed))) for series in meant}
    if not any(runs.values()):
        raise not_one_of("contestant", given, (source.name for source in sources_of(found, lambda run: None)))
    return {series: its_runs for series, its_runs in runs.items() if its_runs}
