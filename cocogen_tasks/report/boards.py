"""A board: the verdict on one test set in one metric, with a row for each model and setting."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import PurePath
from typing import Any

from cocogen_tasks.benchmarks.base import main_metric
from cocogen_tasks.benchmarks.origin import Published
from cocogen_tasks.benchmarks.with_fields import has_fields
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.metric import Metric
from cocogen_tasks.core.notes import Note
from cocogen_tasks.files.checksums import digest, frozen
from cocogen_tasks.formats.notations import USUAL
from cocogen_tasks.prompting.planning import as_shots, span
from cocogen_tasks.runs.cautions import describe_settings, tuning_cautions
from cocogen_tasks.runs.overlap import contests, lacking_rows
from cocogen_tasks.runs.pairing import formats_of
from cocogen_tasks.runs.parts import floors_of_a_part, refuse_unknown_metrics, require_some_gold, with_parts
from cocogen_tasks.runs.review import ReviewLine, review
from cocogen_tasks.runs.run import Run
from cocogen_tasks.runs.series import Series
from cocogen_tasks.statistics.comparison import Comparison
from cocogen_tasks.statistics.contest import Question
from cocogen_tasks.statistics.entrants import contest_of, contests_by_tag, race_of
from cocogen_tasks.statistics.estimates import TagScore, breakdown, first_below_half, floors_by, ids_by, tags_of
from cocogen_tasks.statistics.findings import Findings, findings_of
from cocogen_tasks.statistics.verdict import Result

#: The series of one model under one setting, by their formats.
Formats = dict[str, Series]


def format_order(name: str) -> tuple[int, str]:
    return USUAL.index(name) if name in USUAL else len(USUAL), name


def code_and_text(row: Formats) -> tuple[str, str] | None:
    """Names the two formats of the paper's question in a row, if it has both."""
    texts = [series.signature.format for series, form in formats_of(list(row.values())).items() if form == "text"]
    return ("code", texts[0]) if "code" in row and texts else None


def task_name(run: Run) -> str:
    """Names a run's task as its user knows it. A schema goes by its class, or else by its file of examples."""
    if not has_fields(run.benchmark):
        return run.benchmark.name
    return run.benchmark.schema_title or (run.test_set and PurePath(run.test_set.path).stem) or "your schema"


def source_of(run: Run) -> str:
    """Names a run's examples. A generated set goes by its checksum, since its seed may be a secret."""
    signature, test_set = run.signature, run.test_set
    if run.benchmark.origin.sources is None and not signature.is_own_data:
        return f"generated set {signature.data_checksum[:6]}"
    if signature.sample:
        return "the bundled sample"
    if test_set and (test_set.name or PurePath(test_set.path).suffix):
        return test_set.name or PurePath(test_set.path).name
    if signature.is_own_data:
        return f"{signature.split} split of own data {signature.data_checksum[:6]}"
    return f"{signature.split} split"


@dataclass(frozen=True)
class Board:
    """The verdict on one test set in one metric, with a row for each model and setting."""

    #: Any of its runs, which stands for what they all share.
    run: Run
    #: Equal for the boards of one contest.
    key: str
    metric: Metric
    #: The best first. Each series is on the examples that it was judged on.
    rows: list[Formats]
    #: How each series was asked, in words.
    settings: dict[Series, str]
    #: Only a series with sample logs has a result, and with no such series there are no findings.
    results: dict[Series, Result]
    findings: Findings | None

    def score(self, series: Series) -> float | None:
        """Gives a series' score, unless a race stopped it on fewer examples than the others have."""
        return self.results[series].score if series in self.results else series.value(self.metric.name)

    def scored(self, row: Formats) -> Formats:
        return {name: series for name, series in row.items() if self.score(series) is not None}

    @cached_property
    def series(self) -> list[Series]:
        """The series that have a score."""
        return [series for row in self.rows for series in self.scored(row).values()]

    @property
    def logged(self) -> list[Series]:
        return [series for series in self.series if series.has_samples]

    @property
    def recommended(self) -> Series | None:
        return next((series for series, result in self.results.items() if result.recommended), None)

    @cached_property
    def formats(self) -> list[str]:
        ours = sorted({name for row in self.rows for name in row}, key=format_order)
        return list(dict.fromkeys([*ours, *(figure.format for figure in self.published)]))

    def rank(self, row: Formats) -> int | None:
        """Gives one more than the number of rows that beat its best format, and never less than a row above has."""
        if not any(series in self.results for series in row.values()):
            return None
        return 1 + max(map(self._rows_ahead_of, self.rows[: self.rows.index(row) + 1]))

    def _rows_ahead_of(self, row: Formats) -> int:
        tested = [series for series in self.results if series in row.values()]  # the best comes first
        others = [other.values() for other in self.rows if other is not row]
        return sum(any(self._beats(rival, tested[0]) for rival in other) for other in others) if tested else 0

    def _beats(self, a: Series, b: Series) -> bool:
        if not self.findings or a not in self.results:
            return False
        return self.findings.whole.beats(self.results[a].contestant, self.results[b].contestant)

    def format_pairs(self, row: Formats) -> dict[tuple[str, str], tuple[Series, Series]]:
        """Pairs a row's first format with each of its others."""
        scored = list(self.scored(row).items())
        return {(scored[0][0], name): (scored[0][1], series) for name, series in scored[1:]}

    def code_and_text_pair(self, row: Formats) -> tuple[Series, Series] | None:
        """Gives a row's series as code and as text, if they are one of its pairs."""
        formats = code_and_text(row)
        return self.format_pairs(row).get(formats) if formats else None

    def comparison(self, a: Series, b: Series) -> Comparison | None:
        """Gives two series as the verdict sees them, if both are in it."""
        if not self.findings or a not in self.results or b not in self.results:
            return None
        sides = self.results[a].contestant, self.results[b].contestant
        return self._comparisons.setdefault((a, b), Comparison(self.findings.whole, sides))

    @cached_property
    def _comparisons(self) -> dict[tuple[Series, Series], Comparison]:
        """The comparisons that were made so far. Each is kept, since its test of the clean answers takes time."""
        return {}

    @cached_property
    def floors(self) -> dict[str, float]:
        """The score of each answer that needs no model, by name. The best comes first."""
        return _floors_of(self.run, self.metric)

    @property
    def floor(self) -> float | None:
        return next(iter(self.floors.values()), None)

    def is_below_floor(self, value: float) -> bool:
        return self.floor is not None and self.metric.merit(value) < self.metric.merit(self.floor) - 1e-9

    @cached_property
    def breakdowns(self) -> dict[str, dict[Series, list[TagScore]]]:
        """The scores of each series for each value of each tag. A series that was run without a tag lacks it."""
        found = {}
        for tag in tags_of(self.logged[0]) if self.logged else ():
            if len(groups := ids_by(self.logged[0], tag)) > 1:
                tagged = (series for series in self.logged if ids_by(series, tag) == groups)
                found[tag] = {series: breakdown(series, tag, self.metric) for series in tagged}
        return found

    @cached_property
    def floors_by_tag(self) -> dict[str, dict[Any, float]]:
        """The floor for each value of each tag. Only the main metric has any."""
        is_main = self.metric == main_metric(self.run.benchmark)
        return {tag: floors_by(self.logged[0], tag) if is_main else {} for tag in self.breakdowns}

    @cached_property
    def published(self) -> list[Published]:
        return published_for(self.run, self.metric.name)

    @property
    def where(self) -> str:
        whole = max(series.whole_size for row in self.rows for series in row.values())
        size = f"{self.run.size} of {whole}" if self.run.size < whole else self.run.size
        protocol = "".join(f", {value} {name}" for name, value in self.run.signature.protocol.items())
        return f"{source_of(self.run)}, {size} examples{protocol}{', in a race' if self.is_race else ''}"

    @property
    def name(self) -> str:
        return task_name(self.run)

    @property
    def heading(self) -> str:
        return f"{self.name} ({self.where})"

    @property
    def title(self) -> str:
        return f"{self.name}: {self.metric.name} ({self.where})"

    @cached_property
    def fails_from(self) -> dict[str, str]:
        """The level from which each contestant scores under a half, or `never`. A task with no levels has none."""
        by_level = self.breakdowns.get(self.run.benchmark.difficulty, {})
        levels = {series.name: first_below_half(parts, self.metric) for series, parts in by_level.items()}
        return {name: "never" if level is None else str(level) for name, level in levels.items()}

    @property
    def fails_from_heading(self) -> str:
        return f"fails from {self.run.benchmark.difficulty}"

    @property
    def is_race(self) -> bool:
        return bool(self.findings and self.findings.whole.contest.is_race)

    @cached_property
    def review(self) -> list[ReviewLine]:
        """The labels in order of doubt. Only a user's own labels are theirs to mend."""
        return review(self.logged) if has_fields(self.run.benchmark) and self.logged else []


def make_boards(found: Sequence[Series], question: Question) -> list[Board]:
    """Makes a board for each test set, in the question's metric or else in each headline metric."""
    asked = [question.metric] if question.metric else []
    require_some_gold(found := [with_parts(series, asked) for series in found], asked)
    in_order = sorted(found, key=lambda series: series.benchmark.origin.position)
    boards, names = list[Board](), list[str]()
    for its_series in contests(in_order):
        shared = {
            metric.name: metric
            for metric in its_series[0].first.metrics
            if all(metric.name in it.first.values for it in its_series)
        }
        benchmark, names = its_series[0].benchmark, [*names, *shared]
        if question.metric:
            boards += [_board(its_series, shared[question.metric], question)] if question.metric in shared else []
            continue
        main = _board(its_series, main_metric(benchmark), question)
        may_differ = bool(main.findings and main.findings.finds_a_difference)
        for metric in (shared[name] for name in benchmark.headline):
            boards.append(main if metric == main.metric else _board(its_series, metric, question, may_differ))
    refuse_unknown_metrics(asked if found else [], names, (series.benchmark for series in found))
    return boards


def _board(found: list[Series], metric: Metric, question: Question, may_differ: bool = True) -> Board:
    if metric.is_of_a_part:
        floors = floors_of_a_part(run := _with_floors(found, found), metric.name)
        found = [series.changed(floors=floors if series.first.test_ids == run.test_ids else {}) for series in found]
    rows, race, described = _rows(found), race_of(found), describe_settings(found)
    key = digest(found[0].signature.test_set, race.rows if race else found[0].first.test_ids)
    settings = {series: _setting(row, described) for row in rows for series in row.values()}
    findings, results = None, dict[Series, Result]()
    if logged := {series: setting for series, setting in settings.items() if series.has_samples}:
        floor = next(iter(_floors_of(_with_floors(found, found), metric).values()), None)
        notes = tuple(Note("rows", text) for text in lacking_rows(found))
        notes += tuple(Note(note.kind, f"Note that {note.text}.") for note in tuning_cautions(found))
        contest = replace(contest_of(logged, metric, question), floor=floor, may_differ=may_differ, notes=notes)
        findings = findings_of(contest, question.by, partial(contests_by_tag, logged, contest))
        results = {result.contestant.suite[0]: result for result in findings.whole.results}

    def as_judged(series: Series) -> Series:
        is_cut = race and series in results and results[series].size < series.first.size
        return series.on(race.first(results[series].size)) if race and is_cut else series

    judged = {series: as_judged(series) for series in settings}
    board = Board(
        found[0].first,
        key,
        metric,
        [{name: judged[series] for name, series in row.items()} for row in rows],
        {judged[series]: setting for series, setting in settings.items()},
        {judged[series]: result for series, result in results.items()},
        findings,
    )

    def order(row: Formats) -> tuple[float, int, str]:
        merits = (metric.merit(series.value(metric.name)) for series in board.scored(row).values())
        size = max((series.first.size for series in row.values() if series.has_samples), default=0)
        return -max(merits, default=-math.inf), -size, next(iter(row.values())).model

    return replace(board, run=_with_floors(board.series, found), rows=sorted(board.rows, key=order))


def _with_floors(among: Sequence[Series], uncut: Sequence[Series]) -> Run:
    """Chooses the run whose floors a board shows: the latest with the most examples that was not cut short here."""
    return max(
        among, key=lambda series: (series in uncut, bool(series.first.floors), series.first.size, series.date)
    ).first


def _floors_of(run: Run, metric: Metric) -> dict[str, float]:
    floors = {name: scores[metric.name] for name, scores in run.floors.items() if metric.name in scores}
    return dict(sorted(floors.items(), key=lambda floor: (-metric.merit(floor[1]), floor[0])))


def _rows(found: list[Series]) -> list[Formats]:
    rows = []
    for group in grouped(
        found, lambda series: (series.model, frozen(series.signature.settings, series.signature.contents))
    ).values():
        # Two tasks or versions may have one format's name, and then each gets a row. The newest share the first.
        alike = grouped(sorted(group, key=lambda series: -series.date), lambda series: series.signature.format)
        for depth in range(max(map(len, alike.values()))):
            rows.append({name: alike[name][depth] for name in sorted(alike, key=format_order) if alike[name][depth:]})
    return rows


def _setting(row: Formats, described: dict[Series, list[str]]) -> str:
    first = next(iter(row.values()))
    used = {name: span(series.shots_used) for name, series in row.items() if series.shots_used}
    shots = list(map(as_shots, set(used.values())))
    if len(shots) > 1:
        shots = [f"unequal shots ({', '.join(f'{name} {count}' for name, count in used.items())})"]
    elif used and first.shots_used != [first.signature.shots]:
        shots = [f"{span(first.shots_used)} of {first.signature.shots} shots"]
    return ", ".join(dict.fromkeys(shots + [text for series in row.values() for text in described[series]]))


def published_for(run: Run, metric: str) -> list[Published]:
    signature = run.signature
    return [
        figure
        for figure in run.benchmark.origin.published
        if (figure.split, figure.protocol) == (signature.split, signature.protocol)
        and metric in figure.values
        and not signature.is_own_data
    ]


def is_difficulty(board: Board, tag: str) -> bool:
    return tag == board.run.benchmark.difficulty
