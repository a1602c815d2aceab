"""A leaderboard, laid out as tables or as flat records. Each table carries its own explanation."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from cocogen_tasks.benchmarks.base import main_metric
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.report.boards import make_boards
from cocogen_tasks.report.breakdown_tables import Breakdown, make_breakdowns
from cocogen_tasks.report.leaderboard import Board, Row, format_order
from cocogen_tasks.report.numbers import counted, dollars, score, tokens, with_interval
from cocogen_tasks.report.overall import Overall, make_overall
from cocogen_tasks.report.tables import Table
from cocogen_tasks.report.verdicts import in_sentences, method, stopped_at, verdict_tables
from cocogen_tasks.runs.cautions import data_cautions, gap_cautions, series_cautions
from cocogen_tasks.runs.loss import LossRun
from cocogen_tasks.runs.run import known_mean
from cocogen_tasks.runs.series import Series
from cocogen_tasks.scoring.floors import SKILL
from cocogen_tasks.statistics.contest import Question
from cocogen_tasks.statistics.estimates import score_of

_BELOW_FLOOR = "† is below the best floor, an answer that needs no model."
_TOKENS = "Tokens are for an example: prompt + answer."
_COST = "Cost is in dollars for 1,000 examples."
_SKILL = (
    "Skill rescales a task's main score so that the best floor on its whole split is 0 and a perfect score is 1. "
    "Each task has the same weight."
)
_RANKS = "A row's rank is one more than the number of rows that beat its best format."
_MOST_CAUTIONS, _TASKS_A_TABLE = 6, 4


@dataclass(frozen=True)
class Leaderboard:
    overall: list[Overall]
    boards: list[Board]
    losses: Sequence[LossRun]

    @classmethod
    def of(cls, found: Sequence[Series], losses: Sequence[LossRun], question: Question) -> "Leaderboard":
        boards = make_boards(found, question)
        is_of_skill = question.metric in (None, SKILL)
        return cls(make_overall(_main(boards), question) if is_of_skill else [], boards, losses)

    @property
    def over_several_tasks(self) -> list[Overall]:
        return [one for one in self.overall if len(one.benchmarks) > 1]

    @property
    def main_boards(self) -> list[Board]:
        """One for each test set."""
        return _main(self.boards)

    @cached_property
    def breakdowns(self) -> list[Breakdown]:
        return [one for board in self.boards for one in make_breakdowns(board)]

    def tables(self, for_paper: bool = False) -> list[Table]:
        """A paper's are narrow, and some have several tasks side by side."""
        tables = list(map(overall_table, self.overall))
        if for_paper:
            tables = [replace(one, headers=one.headers[:6], rows=[row[:6] for row in one.rows]) for one in tables]
            tables += [
                side_by_side(self.boards[at : at + _TASKS_A_TABLE]) for at in range(0, len(self.boards), _TASKS_A_TABLE)
            ]
        for board in self.boards:
            tables += [*_verdict_tables(board), paper_table(board) if for_paper else board_table(board)]
        tables += [one.table() for one in self.breakdowns]
        if self.losses:
            tables.append(_loss_table(self.loss_records()))
        alike = grouped(tables, lambda table: table.label)
        numbered = {id(one): f"{one.label}-{n}" for own in alike.values() for n, one in enumerate(own[1:], 2)}
        return [replace(table, label=numbered.get(id(table), table.label)) for table in tables]

    def to_json(self) -> dict[str, Any]:
        overall, boards = ([one.to_json() for one in part] for part in (self.overall, self.boards))
        breakdowns = [one.to_json() for one in self.breakdowns]
        return {"overall": overall, "boards": boards, "breakdowns": breakdowns, "losses": self.loss_records()}

    def loss_records(self) -> list[dict[str, Any]]:
        latest = {(run.kind, run.checksum, run.label): run for run in sorted(self.losses, key=lambda run: run.date)}
        return [
            {"task": run.task, "data_checksum": run.checksum, "n": run.size, "model": run.label, **run.values}
            for run in sorted(latest.values(), key=lambda run: (run.kind, run.checksum, run.values["bits_per_byte"]))
        ]

    def flat_records(self) -> Iterator[dict[str, Any]]:
        for board in (board.to_json() for board in self.boards):
            del board["verdict"]
            for row in board.pop("rows"):
                cells: dict[str, Any] = {}
                for name, parts in row.pop("formats").items():
                    cells |= {name if part == "value" else f"{name}_{part}": value for part, value in parts.items()}
                for gain in row.pop("gains"):
                    name = f"{gain['a']}_minus_{gain['b']}"
                    cells |= {name: gain["difference"], f"{name}_significant": gain["significant"]}
                    cells[f"{name}_depends_on_reading"] = gain["depends_on_reading"]
                yield board | row | cells
        yield from ({"kind": "loss", **record} for record in self.loss_records())


def _main(boards: Sequence[Board]) -> list[Board]:
    by_test_set = grouped(boards, lambda board: board.key).values()
    return [next((one for one in own if one.metric == main_metric(one.run.benchmark)), own[0]) for own in by_test_set]


def _verdict_tables(board: Board) -> list[Table]:
    if not board.findings:
        return []
    tables = verdict_tables(board.findings, board.title, f"{board.run.benchmark.name}-{board.metric.name}")
    lead = in_sentences(board.findings, board.floor_not_passed)
    return [replace(table, lead=lead) for table in tables[:1]] + tables[1:]


def overall_table(overall: Overall) -> Table:
    names, every = overall.benchmarks if len(overall.benchmarks) > 1 else [], [*overall.entries, *overall.left_out]
    has_tokens = any(entry.tokens("answer") is not None for entry in every)
    has_costs = any(series.cost is not None for entry in every for series in entry.suite)
    headers = ["rank", "model", "format", "setting", "skill [95% interval]", "standing"]
    rows = []
    for entry in every:
        place, skills = overall.places.get(entry), {one.benchmark.name: one.value(SKILL) for one in entry.suite}
        row = [str(place.rank) if place else "", entry.model, entry.format, entry.setting]
        row += (
            [_marked(with_interval(entry.skill), entry.skill.value < 0), place.standing]
            if place
            else ["", "lacks tasks"]
        )
        row += [tokens(entry.tokens("prompt"), entry.tokens("answer"))] * has_tokens
        row += [_cost(known_mean([series.cost for series in entry.suite]))] * has_costs
        rows.append(row + [_marked(score(skills.get(name)), skills.get(name, 0) < 0) for name in names])
    headers += ["tokens"] * has_tokens + ["cost"] * has_costs + names
    legend = [_SKILL, _BELOW_FLOOR, *[_TOKENS] * has_tokens, *[_COST] * has_costs]
    lead, notes = [], []
    if names and len(overall.places) > 1:
        lead = in_sentences(overall.findings, overall.floor_not_passed)
        notes.append(method(overall.findings.whole))
    if any(series.prompts == 1 for entry in overall.entries for series in entry.suite):
        notes.append("An interval from one prompt holds for that prompt only.")
    unbeaten = frozenset((at, 4) for at, place in enumerate(overall.places.values()) if place.standing != "beaten")
    title = f"Overall: skill on {', '.join(overall.benchmarks)} ({overall.where})"
    return Table(title, headers, rows, notes, "overall", unbeaten, lead, legend)


def _cost(of_one: float | None) -> str:
    return "?" if of_one is None else dollars(1000 * of_one).removeprefix("$")


def _marked(text: str, is_below_floor: bool) -> str:
    return f"{text} †" if is_below_floor else text


def _cell(board: Board, row: Row, name: str, with_intervals: bool) -> str:
    if (series := row.series.get(name)) is None:
        return stopped_at(row.places[name].size) if name in row.places else score(row.values.get(name))
    text = score(row.values[name], series.deviation(board.metric.name))
    if with_intervals and series.has_samples:
        text = with_interval(score_of(series, board.metric))
    return _marked(text, board.is_below_floor(row.values[name]))


def _is_unbeaten(row: Row, name: str) -> bool:
    return name in row.places and row.places[name].standing != "beaten"


def _by_format(row: Row, text_of: Callable[[Series], str]) -> str:
    names = sorted({*row.series, *row.places}, key=format_order)
    return " / ".join(text_of(row.series[name]) if name in row.series else "-" for name in names)


def board_table(board: Board) -> Table:
    pairs = sorted({pair for row in board.runs for pair in row.gains}, key=lambda pair: list(map(format_order, pair)))
    has_tokens = any(series.tokens("answer") is not None for series in board.series)
    has_costs = any(series.cost is not None for series in board.series)
    headers = ["rank", "model", "setting", "seeds", *board.formats, *(f"{a} - {b}" for a, b in pairs), "parsed"]
    rows, best = [], set()
    for number, row in enumerate(board.rows):
        cells = [str(row.rank or "") if row.kind == "run" else row.kind, row.model, row.setting, row.seeds]
        cells += [_cell(board, row, name, False) for name in board.formats]
        cells += [_gain(row, pair) for pair in pairs]
        cells.append(_by_format(row, lambda one: f"{one.value('parsed'):.0%}"))
        if has_tokens:
            cells.append(_by_format(row, lambda one: tokens(one.tokens("prompt"), one.tokens("answer"))))
        rows.append(cells + [_by_format(row, lambda one: _cost(one.cost))] * has_costs)
        best |= {(number, at) for at, name in enumerate(board.formats, 4) if _is_unbeaten(row, name)}
    legend, notes = [_RANKS, "± is the standard deviation over seeds."], [board.metric.about]
    if pairs:
        legend.append("A star says that one of the two beats the other in the verdict.")
    if any(gain.depends_on_reading for row in board.runs for gain in row.gains.values()):
        legend.append(
            "‡ depends on reading: it changes when answers that were unreadable or needed repair are left out."
        )
    legend += [_BELOW_FLOOR, "Parsed is the share of readable answers, format by format."]
    if has_tokens:
        headers.append("tokens")
        legend.append(_TOKENS)
    if has_costs:
        headers.append("cost")
        prices = dict.fromkeys(f"{one.model} {one.first.price}" for one in board.series if one.first.price)
        legend.append(_COST)
        notes += [f"Prices for a million tokens: {'; '.join(prices)}."] * bool(prices)
    label = f"{board.run.benchmark.name}-{board.metric.name}"
    return Table(board.title, headers, rows, [*notes, *_cautions(board)], label, frozenset(best), legend=legend)


def paper_table(board: Board) -> Table:
    """It fits a column: two formats have their intervals and their gap, and more have their scores alone."""
    is_narrow, settings = len(board.formats) <= 2, {row.setting for row in board.runs}
    pairs = list({pair for row in board.runs for pair in row.gains}) if is_narrow else []
    floors = [row for row in board.rows if row.kind == "floor"]
    shown = [row for row in board.rows if row.kind != "floor" or row is floors[0]]
    rows = []
    for row in shown:
        has_setting = row.kind == "published" or (row.kind == "run" and len(settings) > 1)
        name = (
            "best floor (no model)"
            if row.kind == "floor"
            else f"{row.model} ({row.setting})"
            if has_setting
            else row.model
        )
        cells = [_cell(board, row, form, is_narrow).partition(" ±")[0] for form in board.formats]
        rows.append([name, *cells, *(_gain(row, pair) for pair in pairs)])
    best = {
        (at, column)
        for at, row in enumerate(shown)
        for column, form in enumerate(board.formats, 1)
        if _is_unbeaten(row, form)
    }
    legend = ["A score that no other beats is bold.", _BELOW_FLOOR]
    legend += ["Brackets are 95% intervals. A star says that one of the two beats the other."] * is_narrow
    notes = [
        board.metric.about,
        *(f"Setting: {one}." for one in settings if one and len(settings) == 1),
        *_cautions(board),
    ]
    headers = ["model", *board.formats, *(f"{a} - {b}" for a, b in pairs)]
    label = f"{board.run.benchmark.name}-{board.metric.name}"
    return Table(board.title, headers, rows, notes, label, frozenset(best), legend=legend)


def _gain(row: Row, pair: tuple[str, str]) -> str:
    if (gain := row.gains.get(pair)) is None:
        return ""
    return f"{gain.value:+.3f}" + "*" * gain.is_significant + " ‡" * gain.depends_on_reading


def _cautions(board: Board) -> list[str]:
    notes = []
    if bare := dict.fromkeys(series.model for series in board.series if not series.has_samples):
        notes.append(f"Not in the verdict and not ranked, since --log_samples was not given: {', '.join(bare)}.")
    if any(place.score is None for row in board.runs for place in row.places.values()):
        notes.append("One that the race stopped has no score here, since it answered fewer examples.")
    for series in board.series:
        notes += data_cautions(series.benchmark, series.signature, series.first.is_limited)
        notes += [f"{note}." for note in series_cautions(series)]
    if any(series.prompts == 1 and series.signature.seed is not None for series in board.series):
        notes.append("A row from one prompt holds for that prompt only.")
    gains = [
        (row.model, row.series[a], row.series[b], gain) for row in board.runs for (a, b), gain in row.gains.items()
    ]
    notes += _for_models([(note, model) for model, a, b, _ in gains for note in gap_cautions(a, b)])
    tested = ((model, gain.comparison) for model, _, _, gain in gains if gain.comparison)
    notes += _for_models([(note, model) for model, comparison in tested for note in comparison.reading_notes])
    return list(dict.fromkeys(notes))


def _for_models(said: Sequence[tuple[str, str]]) -> list[str]:
    """From each note and the model that it is about."""
    notes = []
    for note, own in list(grouped(said, lambda one: one[0]).items())[: _MOST_CAUTIONS + 1]:
        models = {model for _, model in own}
        notes.append(f"For {own[0][1] if len(models) == 1 else counted(len(models), 'model')}, {note}.")
    return notes[:_MOST_CAUTIONS] + ["Other rows' gaps may be ones of reading too."] * (len(notes) > _MOST_CAUTIONS)


def side_by_side(boards: Sequence[Board]) -> Table:
    """A row for each model, format and setting, and a column for each board."""
    cells: dict[tuple[str, str, str], dict[int, str]] = {}
    best = []
    for column, board in enumerate(boards):
        counts = {series.signature.shots for series in board.series}
        for row in board.runs:
            for name, series in row.series.items():
                # Each benchmark has a usual number of shots of its own, which does not make another row.
                is_usual = len(counts) == 1 or series.signature.shots == series.benchmark.shots
                setting = row.setting.partition(", ")[2] if is_usual and series.shots_used else row.setting
                cells.setdefault((row.model, name, setting), {})[column] = _cell(board, row, name, True)
                if _is_unbeaten(row, name):
                    best.append(((row.model, name, setting), column))
    keys = sorted(cells, key=lambda key: (key[0], key[2], format_order(key[1])))
    rows = [[*key, *(cells[key].get(column, "") for column in range(len(boards)))] for key in keys]
    rows.append(["best floor", "", "no model", *(score(board.floor) for board in boards)])
    headers = ["model", "format", "setting", *(f"{one.run.benchmark.name}: {one.metric.name}" for one in boards)]
    notes = [f"Brackets are 95% intervals, and a score that no other beats is bold. {_BELOW_FLOOR}"]
    notes += dict.fromkeys(f"{board.run.benchmark.name}: {board.where}." for board in boards)
    return Table("All tasks", headers, rows, notes, "all-tasks", frozenset((keys.index(k), at + 3) for k, at in best))


def _loss_table(records: list[dict[str, Any]]) -> Table:
    rows = [
        [one["task"], f"{one['n']} ({one['data_checksum'][:6]})", one["model"]]
        + [score(one[name]) for name in ("loss_per_token", "bits_per_byte")]
        for one in records
    ]
    note = "Lower is better. Only bits per byte compare models with different tokenizers, and only on equal documents."
    return Table("Loss", ["task", "documents", "model", "loss per token", "bits per byte"], rows, [note], "loss")
