"""A leaderboard, laid out as tables. Each table carries its own explanation."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.notes import Kind, amount, counted, score, texts, tokens
from cocogen_tasks.prompting.planning import span
from cocogen_tasks.report.boards import Board, Formats, format_order, is_difficulty
from cocogen_tasks.report.leaderboard import (
    Leaderboard,
    benchmarks_of,
    skill_of,
    task_names,
    tokens_of,
    where_of,
    with_skill,
)
from cocogen_tasks.report.leaderboard_records import loss_records, reference_rows
from cocogen_tasks.report.tables import Cell, Table, with_interval
from cocogen_tasks.report.verdict_tables import verdict_tables
from cocogen_tasks.report.verdicts import in_sentences, method, stopped_at
from cocogen_tasks.runs.cautions import data_cautions, gap_cautions, series_cautions, tuning_cautions
from cocogen_tasks.runs.loss import LossRun
from cocogen_tasks.runs.series import Series
from cocogen_tasks.scoring.floors import SKILL
from cocogen_tasks.statistics.findings import Findings

BELOW_FLOOR = "† is below the best floor, an answer that needs no model."
_TOKENS = "Tokens are for an example: prompt + answer."
_COST = "Cost is in dollars for 1,000 examples."
_SKILL = (
    "Skill rescales a task's main score so that the best floor on its whole split is 0 and a perfect score is 1. "
    "Each task has the same weight."
)
_RANKS = "Rows are in the order of their best scores, and share a rank where the examples can't tell them apart."
READING = "‡ depends on reading: it changes when answers that were unreadable or needed repair are left out."
_MOST_CAUTIONS = 6


def leaderboard_tables(leaderboard: Leaderboard, is_narrow: bool = False) -> list[Table]:
    """Gives all tables. Narrow ones, for a paper, have no columns of tokens and costs."""
    tables = [_overall_table(overall, is_narrow) for overall in leaderboard.overall]
    for board in leaderboard.boards:
        tables += [*_verdict_tables(board), _board_table(board, is_narrow)]
    tables += [breakdown_table(board, tag) for board in leaderboard.boards for tag in board.breakdowns]
    if leaderboard.losses:
        tables.append(_loss_table(leaderboard.losses))
    alike = grouped(tables, lambda table: table.label).values()
    numbered = {id(table): f"{table.label}-{number}" for group in alike for number, table in enumerate(group[1:], 2)}
    return [replace(table, label=numbered.get(id(table), table.label)) for table in tables]


def _label(board: Board) -> str:
    return f"{board.run.benchmark.name}-{board.metric.name}"


def _verdict_tables(board: Board) -> list[Table]:
    if not board.findings:
        return []
    tables = verdict_tables(board, _label(board))
    return [replace(table, lead=texts(in_sentences(board.findings))) for table in tables[:1]] + tables[1:]


def _overall_table(overall: Findings, is_narrow: bool) -> Table:
    results = {result.contestant: result for result in with_skill(overall)}
    every, benchmarks = [*results, *overall.unranked], benchmarks_of(overall)
    runs = [series for contestant in every for series in contestant.suite]
    headers = ["rank", "contestant", "setting", "skill [95% interval]", "standing"]
    rows: list[list[str]] = []
    for entrant in every:
        if result := results.get(entrant):
            skill = skill_of(entrant)
            cell = Cell(with_interval(skill), is_best=result.standing != "beaten", is_below_floor=skill.value < 0)
            rows.append([str(result.rank), entrant.name, entrant.setting, cell, result.standing])
        else:
            rows.append(["", entrant.name, entrant.setting, "", "lacks tasks"])
    legend, columns = [_SKILL, BELOW_FLOOR], dict[str, list[str]]()
    if not is_narrow and any(series.tokens("answer") is not None for series in runs):
        columns["tokens"] = [
            tokens(tokens_of(contestant, "prompt"), tokens_of(contestant, "answer")) for contestant in every
        ]
        legend.append(_TOKENS)
    if not is_narrow and any(series.cost is not None for series in runs):
        columns["cost"] = [_cost(contestant.expenses.get("dollars")) for contestant in every]
        legend.append(_COST)
    for name, shown in zip(benchmarks, task_names(overall), strict=True) if benchmarks[1:] and not is_narrow else ():
        skills = (
            next((s.value(SKILL) for s in contestant.suite if s.benchmark.name == name), None) for contestant in every
        )
        columns[shown] = [Cell(score(value), is_below_floor=(value or 0) < 0) for value in skills]
    rows = [row + [column[at] for column in columns.values()] for at, row in enumerate(rows)]
    has_verdict = len(benchmarks) > 1 and len(results) > 1
    notes = [method(overall.whole)] if has_verdict else []
    if any(series.prompts == 1 for contestant in results for series in contestant.suite):
        notes.append("An interval from one prompt holds for that prompt only.")
    title = f"Overall: skill on {', '.join(task_names(overall))} ({where_of(overall)})"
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
    meaning = "The score as {} minus the score as {}. A star says that this is more than chance."
    return {f"{a} - {b}": meaning.format(a, b) for a, b in pairs}


def _board_table(board: Board, is_narrow: bool) -> Table:
    pairs, name = _format_pairs(board), board.metric.name
    extras: dict[str, Callable[[Series], str]] = {"parsed": lambda series: f"{series.value('parsed'):.0%}"}
    legend, notes = [_RANKS], [board.metric.about]
    if board.fails_from:
        extras = {board.fails_from_heading: lambda series: board.fails_from.get(series.name, "-"), **extras}
    if any(len(series.runs) > 1 for series in board.series):
        legend.append("± is the standard deviation over seeds.")
    if pairs:
        legend.append("A star says that one of the two beats the other in the verdict.")
    if reading := gap_notes(board, "reading"):
        legend.append(READING)
    legend += [BELOW_FLOOR, "Parsed is the share of readable answers, format by format."]
    if not is_narrow and any(series.tokens("answer") is not None for series in board.series):
        extras["tokens"] = lambda series: tokens(series.tokens("prompt"), series.tokens("answer"))
        legend.append(_TOKENS)
    if not is_narrow and any(series.cost is not None for series in board.series):
        extras["cost"] = lambda series: _cost(series.cost)
        legend.append(_COST)
        if prices := dict.fromkeys(
            f"{series.model} {series.first.price}" for series in board.series if series.first.price
        ):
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
    notes += [*cautions_on(board), *gap_notes(board, "omission", "setting", "parsed"), *reading]
    table = Table(board.title, headers, rows, notes, _label(board), legend=legend)
    return replace(table, meanings=gains, first_reference=len(board.rows))


def cautions_on(board: Board) -> list[str]:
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
    return list(dict.fromkeys(notes))


def gap_notes(board: Board, *kinds: Kind) -> list[str]:
    """Gives the notes of these kinds on the gaps between each model's formats. Equal notes are joined."""
    models: dict[str, list[str]] = {}
    for a, b in (pair for row in board.rows for pair in board.format_pairs(row).values()):
        comparison = board.comparison(a, b) if "reading" in kinds else None
        for note in (*gap_cautions(a, b), *(comparison.reading_notes if comparison else ())):
            if note.kind in kinds and a.model not in models.setdefault(note.text, []):
                models[note.text].append(a.model)
    notes = [
        f"For {counted(len(names), 'model') if names[1:] else names[0]}, {text}." for text, names in models.items()
    ]
    if len(notes) > _MOST_CAUTIONS:
        return [*notes[:_MOST_CAUTIONS], "The gaps in other rows may depend on reading too."]
    return notes


def _loss_table(losses: Sequence[LossRun]) -> Table:
    rows = [
        [loss_record["task"], f"{loss_record['n']} ({loss_record['data_checksum'][:6]})", loss_record["model"]]
        + [score(loss_record[name]) for name in ("loss_per_token", "bits_per_byte")]
        for loss_record in loss_records(losses)
    ]
    note = "Lower is better. Only bits per byte compare models with different tokenizers, and only on equal documents."
    return Table("Loss", ["task", "documents", "model", "loss per token", "bits per byte"], rows, [note], "loss")


def breakdown_table(board: Board, tag: str) -> Table:
    found, metric, has_levels = board.breakdowns[tag], board.metric.name, is_difficulty(board, tag)
    first = next(iter(found.values()))
    headers, rows, notes = ["contestant", "setting"], [], []
    for series, parts in found.items():
        row = [series.name, board.settings[series]]
        if has_levels:
            row.append(board.fails_from[series.name])
        rows.append(row + [with_interval(part.score) for part in parts])
    if has_levels:
        headers.append(board.fails_from_heading)
        notes.append(f"A model fails from a {tag} if its {metric} is under 0.5 there, and at every higher one.")
    rows.append(["examples", *("" for _ in headers[1:]), *(str(part.size) for part in first)])
    if floors := board.floors_by_tag[tag]:
        rows.append(["best floor", "no model", "", *map(score, floors.values())])
    headers += [f"{tag} {part.value}" if has_levels else str(part.value) for part in first]
    title = f"{board.name}: {metric} by {tag} ({board.where})"
    return Table(
        title, headers, rows, notes, f"{board.run.benchmark.name}-by-{tag}", legend=["Brackets are 95% intervals."]
    )
