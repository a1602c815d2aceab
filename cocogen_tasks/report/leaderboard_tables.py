"""A leaderboard, laid out as tables. Each table carries its own explanation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.notes import texts
from cocogen_tasks.prompting.planning import span
from cocogen_tasks.report.boards import Board, Formats, format_order
from cocogen_tasks.report.breakdown_tables import breakdown_table
from cocogen_tasks.report.leaderboard import Leaderboard, benchmarks_of, skill_of, tokens_of, where_of, with_skill
from cocogen_tasks.report.leaderboard_records import loss_records, reference_rows
from cocogen_tasks.report.numbers import amount, counted, score, tokens, with_interval
from cocogen_tasks.report.tables import Cell, Table
from cocogen_tasks.report.verdict_tables import verdict_tables
from cocogen_tasks.report.verdicts import in_sentences, method, stopped_at
from cocogen_tasks.runs.cautions import data_cautions, describe_settings, gap_cautions, series_cautions, tuning_cautions
from cocogen_tasks.runs.loss import LossRun
from cocogen_tasks.runs.pairing import formats_of
from cocogen_tasks.runs.series import Series
from cocogen_tasks.scoring.floors import SKILL
from cocogen_tasks.statistics.estimates import score_of
from cocogen_tasks.statistics.findings import Findings

_BELOW_FLOOR = "† is below the best floor, an answer that needs no model."
_TOKENS = "Tokens are for an example: prompt + answer."
_COST = "Cost is in dollars for 1,000 examples."
_SKILL = (
    "Skill rescales a task's main score so that the best floor on its whole split is 0 and a perfect score is 1. "
    "Each task has the same weight."
)
_RANKS = "A row's rank is one more than the number of rows that beat its best format."
_READING = "‡ depends on reading: it changes when answers that were unreadable or needed repair are left out."
_MOST_CAUTIONS, _TASKS_A_TABLE = 6, 4


def leaderboard_tables(leaderboard: Leaderboard, for_paper: bool = False) -> list[Table]:
    """Gives all tables. A paper's are narrow, and some have several tasks side by side."""
    boards, tables = leaderboard.boards, [_overall_table(one, for_paper) for one in leaderboard.overall]
    if for_paper:
        tables += [_side_by_side(boards[at : at + _TASKS_A_TABLE]) for at in range(0, len(boards), _TASKS_A_TABLE)]
    for board in boards:
        tables += [*_verdict_tables(board), _paper_table(board) if for_paper else _board_table(board)]
    tables += [breakdown_table(board, tag) for board in boards for tag in board.breakdowns]
    if leaderboard.losses:
        tables.append(_loss_table(leaderboard.losses))
    alike = grouped(tables, lambda table: table.label)
    numbered = {id(one): f"{one.label}-{n}" for own in alike.values() for n, one in enumerate(own[1:], 2)}
    return [replace(table, label=numbered.get(id(table), table.label)) for table in tables]


def _label(board: Board) -> str:
    return f"{board.run.benchmark.name}-{board.metric.name}"


def _verdict_tables(board: Board) -> list[Table]:
    if not board.findings:
        return []
    tables = verdict_tables(board.findings, board.title, _label(board))
    return [replace(table, lead=texts(in_sentences(board.findings))) for table in tables[:1]] + tables[1:]


def _overall_table(overall: Findings, is_narrow: bool) -> Table:
    results = {result.contestant: result for result in with_skill(overall)}
    every, benchmarks = [*results, *overall.unranked], benchmarks_of(overall)
    runs = [series for contestant in every for series in contestant.suite]
    headers = ["rank", "contestant", "setting", "skill [95% interval]", "standing"]
    rows: list[list[str]] = []
    for one in every:
        if result := results.get(one):
            skill = skill_of(one)
            cell = Cell(with_interval(skill), is_best=result.standing != "beaten", is_below_floor=skill.value < 0)
            rows.append([str(result.rank), one.name, one.setting, cell, result.standing])
        else:
            rows.append(["", one.name, one.setting, "", "lacks tasks"])
    legend, columns = [_SKILL, _BELOW_FLOOR], dict[str, list[str]]()
    if not is_narrow and any(series.tokens("answer") is not None for series in runs):
        columns["tokens"] = [tokens(tokens_of(one, "prompt"), tokens_of(one, "answer")) for one in every]
        legend.append(_TOKENS)
    if not is_narrow and any(series.cost is not None for series in runs):
        columns["cost"] = [_cost(one.expenses.get("dollars")) for one in every]
        legend.append(_COST)
    for name in benchmarks if benchmarks[1:] and not is_narrow else ():
        skills = (next((s.value(SKILL) for s in one.suite if s.benchmark.name == name), None) for one in every)
        columns[name] = [Cell(score(value), is_below_floor=(value or 0) < 0) for value in skills]
    rows = [row + [column[at] for column in columns.values()] for at, row in enumerate(rows)]
    has_verdict = len(benchmarks) > 1 and len(results) > 1
    notes = [method(overall.whole)] if has_verdict else []
    if any(series.prompts == 1 for contestant in results for series in contestant.suite):
        notes.append("An interval from one prompt holds for that prompt only.")
    title = f"Overall: skill on {', '.join(benchmarks)} ({where_of(overall)})"
    lead = texts(in_sentences(overall)) if has_verdict else []
    return Table(title, [*headers, *columns], rows, notes, "overall", lead, legend)


def _cost(of_one: float | None) -> str:
    return "?" if of_one is None else amount(1000 * of_one)


def _cell(board: Board, series: Series | None, write: Callable[[Series], str]) -> str:
    """Makes the cell of a series' score, which `write` puts in words."""
    if series is None:
        return ""
    is_best = series in board.results and board.results[series].standing != "beaten"
    if (value := board.score(series)) is None:
        return Cell(stopped_at(series.first.size))
    return Cell(write(series), is_best=is_best, is_below_floor=board.is_below_floor(value))


def _with_its_interval(board: Board) -> Callable[[Series], str]:
    return lambda one: with_interval(score_of(one, board.metric)) if one.has_samples else score(board.score(one))


def _gain(board: Board, row: Formats, formats: tuple[str, str]) -> str:
    if not (pair := board.format_pairs(row).get(formats)):
        return ""
    text = f"{pair[0].value(board.metric.name) - pair[1].value(board.metric.name):+.3f}"
    if comparison := board.comparison(*pair):
        text += "*" if comparison.better else ""
        text += " ‡" if comparison.depends_on_reading else ""
    return text


def _format_pairs(board: Board) -> list[tuple[str, str]]:
    pairs = {formats for row in board.rows for formats in board.format_pairs(row)}
    return sorted(pairs, key=lambda pair: list(map(format_order, pair)))


def _gain_headers(pairs: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Gives each pair of formats its heading, with what that means."""
    meaning = "The score as {} less the score as {}. A star says that this is more than chance."
    return {f"{a} - {b}": meaning.format(a, b) for a, b in pairs}


def _board_table(board: Board) -> Table:
    pairs, name = _format_pairs(board), board.metric.name
    extras: dict[str, Callable[[Series], str]] = {"parsed": lambda one: f"{one.value('parsed'):.0%}"}
    legend, notes = [_RANKS], [board.metric.about]
    if any(len(series.runs) > 1 for series in board.series):
        legend.append("± is the standard deviation over seeds.")
    if pairs:
        legend.append("A star says that one of the two beats the other in the verdict.")
    if any(_reading_notes(board, *pair) for row in board.rows for pair in board.format_pairs(row).values()):
        legend.append(_READING)
    legend += [_BELOW_FLOOR, "Parsed is the share of readable answers, format by format."]
    if any(series.tokens("answer") is not None for series in board.series):
        extras["tokens"] = lambda one: tokens(one.tokens("prompt"), one.tokens("answer"))
        legend.append(_TOKENS)
    if any(series.cost is not None for series in board.series):
        extras["cost"] = lambda one: _cost(one.cost)
        legend.append(_COST)
        if prices := dict.fromkeys(f"{one.model} {one.first.price}" for one in board.series if one.first.price):
            notes.append(f"Prices for a million tokens: {'; '.join(prices)}.")
    rows = []
    for row in board.rows:
        first, scored = next(iter(row.values())), board.scored(row)
        cells = [str(board.rank(row) or ""), first.model, board.settings[first]]
        cells.append(span([len(series.runs) for series in scored.values()]))
        cells += [
            _cell(board, row.get(form), lambda s: score(s.value(name), s.deviation(name))) for form in board.formats
        ]
        cells += [_gain(board, row, formats) for formats in pairs]
        cells += [" / ".join(write(row[form]) if form in scored else "-" for form in row) for write in extras.values()]
        rows.append(cells)
    for kind, model, setting, values in reference_rows(board):
        blanks = ["" for _ in (*pairs, *extras)]
        rows.append([kind, model, setting, "", *(score(values.get(form)) for form in board.formats), *blanks])
    gains = _gain_headers(pairs)
    headers = ["rank", "model", "setting", "seeds", *board.formats, *gains, *extras]
    table = Table(board.title, headers, rows, [*notes, *_cautions(board)], _label(board), legend=legend)
    return replace(table, meanings=gains, first_reference=len(board.rows))


def _paper_table(board: Board) -> Table:
    """Makes a table that fits a column: two formats have their intervals and their gap, and more only their scores."""
    is_narrow, settings = len(board.formats) <= 2, set(board.settings.values())
    pairs = _format_pairs(board) if is_narrow else []
    write = _with_its_interval(board) if is_narrow else lambda one: score(board.score(one))
    rows = []
    for row in board.rows:
        first = next(iter(row.values()))
        name = f"{first.model} ({board.settings[first]})" if len(settings) > 1 else first.model
        cells = [_cell(board, row.get(form), write) for form in board.formats]
        rows.append([name, *cells, *(_gain(board, row, formats) for formats in pairs)])
    for at, (kind, model, setting, values) in enumerate(reference_rows(board)):
        if kind == "published" or at == 0:
            name = f"{model} ({setting})" if kind == "published" else "best floor (no model)"
            rows.append([name, *(score(values.get(form)) for form in board.formats), *("" for _ in pairs)])
    legend = ["A score that no other beats is bold.", _BELOW_FLOOR]
    if is_narrow:
        legend.append("Brackets are 95% intervals. A star says that one of the two beats the other.")
    shared = [f"Setting: {one}." for one in settings if one and len(settings) == 1]
    notes = [board.metric.about, *shared, *_cautions(board)]
    headers = ["model", *board.formats, *_gain_headers(pairs)]
    return Table(board.title, headers, rows, notes, _label(board), legend=legend)


def _reading_notes(board: Board, a: Series, b: Series) -> list[str]:
    return texts(comparison.reading_notes) if (comparison := board.comparison(a, b)) else []


def _cautions(board: Board) -> list[str]:
    notes = []
    if bare := dict.fromkeys(series.model for series in board.series if not series.has_samples):
        notes.append(f"Not in the verdict and not ranked, since --log_samples was not given: {', '.join(bare)}.")
    if any(result.score is None for result in board.results.values()):
        notes.append("One that the race stopped has no score here, since it answered fewer examples.")
    for series in board.series:
        notes += data_cautions(series.benchmark, series.signature, series.first.is_limited)
        notes += [f"{note.text}." for note in series_cautions(series)]
    notes += [f"Note that {note.text}." for note in tuning_cautions(board.settings)]
    if any(series.prompts == 1 and series.signature.seed is not None for series in board.series):
        notes.append("A row from one prompt holds for that prompt only.")
    pairs = [pair for row in board.rows for pair in board.format_pairs(row).values()]
    notes += _for_models([(text, a.model) for a, b in pairs for text in texts(gap_cautions(a, b))])
    notes += _for_models([(text, a.model) for a, b in pairs for text in _reading_notes(board, a, b)])
    return list(dict.fromkeys(notes))


def _for_models(said: Sequence[tuple[str, str]]) -> list[str]:
    """Joins equal notes, each of which comes with the model that it is about."""
    notes = []
    for note, own in grouped(said, lambda one: one[0]).items():
        models = {model for _, model in own}
        notes.append(f"For {own[0][1] if len(models) == 1 else counted(len(models), 'model')}, {note}.")
    if len(notes) > _MOST_CAUTIONS:
        return [*notes[:_MOST_CAUTIONS], "Other rows' gaps may be ones of reading too."]
    return notes


def _side_by_side(boards: Sequence[Board]) -> Table:
    """Makes a table with a row for each model, format and setting, and a column for each board."""
    cells: dict[tuple[str, str, str], dict[int, str]] = {}
    stand_ins = []
    for column, board in enumerate(boards):
        described = describe_settings(board.series)
        for series, form in formats_of(board.series).items():
            if form != series.signature.format:
                stand_ins.append(f"For {series.benchmark.name}, {series.signature.format} stands in for {form}.")
            key = series.model, form, _setting_over_tasks(board, series, described)
            cells.setdefault(key, {})[column] = _cell(board, series, _with_its_interval(board))
    keys = sorted(cells, key=lambda key: (key[0], key[2], format_order(key[1])))
    rows = [[*key, *(cells[key].get(column, "") for column in range(len(boards)))] for key in keys]
    rows.append(["best floor", "", "no model", *(score(board.floor) for board in boards)])
    headers = ["model", "format", "setting", *(f"{one.run.benchmark.name}: {one.metric.name}" for one in boards)]
    notes = [f"Brackets are 95% intervals, and a score that no other beats is bold. {_BELOW_FLOOR}"]
    notes += dict.fromkeys(f"{board.run.benchmark.name}: {board.where}." for board in boards)
    notes += dict.fromkeys(stand_ins)
    return Table("All tasks", headers, rows, notes, "all-tasks")


def _setting_over_tasks(board: Board, series: Series, described: Mapping[Series, list[str]]) -> str:
    """Leaves out a benchmark's usual number of shots, which differs between tasks and does not make another row."""
    has_one_number = len({one.signature.shots for one in board.series}) == 1
    is_usual = has_one_number or series.signature.shots == series.benchmark.shots
    return ", ".join(described[series]) if is_usual and series.shots_used else board.settings[series]


def _loss_table(losses: Sequence[LossRun]) -> Table:
    rows = [
        [one["task"], f"{one['n']} ({one['data_checksum'][:6]})", one["model"]]
        + [score(one[name]) for name in ("loss_per_token", "bits_per_byte")]
        for one in loss_records(losses)
    ]
    note = "Lower is better. Only bits per byte compare models with different tokenizers, and only on equal documents."
    return Table("Loss", ["task", "documents", "model", "loss per token", "bits per byte"], rows, [note], "loss")
