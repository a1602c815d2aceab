"""Sorts runs into boards, and gives each board the ranks and the stars of its verdict."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from cocogen_tasks.benchmarks.base import main_metric
from cocogen_tasks.benchmarks.origin import Published
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.metric import Metric
from cocogen_tasks.core.validation import refuse_unknown
from cocogen_tasks.files.checksums import digest, frozen
from cocogen_tasks.prompting.planning import as_shots, span
from cocogen_tasks.report.leaderboard import Board, Gain, Row, format_order
from cocogen_tasks.runs.cautions import describe_settings
from cocogen_tasks.runs.overlap import contests, lacking_rows
from cocogen_tasks.runs.run import Run
from cocogen_tasks.runs.series import Series
from cocogen_tasks.statistics.comparison import as_decided
from cocogen_tasks.statistics.contest import Question
from cocogen_tasks.statistics.entrants import contest_of, contests_by_tag, race_of
from cocogen_tasks.statistics.findings import findings_of
from cocogen_tasks.statistics.verdict import Verdict


def make_boards(found: Sequence[Series], question: Question) -> list[Board]:
    """For each test set, in the question's metric or else in each headline metric."""
    in_order = sorted(found, key=lambda series: series.benchmark.origin.position)
    boards, names = list[Board](), list[str]()
    for own in contests(in_order):
        shared = {one.name: one for one in own[0].first.metrics if all(one.name in it.first.values for it in own)}
        benchmark, names = own[0].benchmark, [*names, *shared]
        if question.metric:
            boards += [_board(own, shared[question.metric], question)] if question.metric in shared else []
            continue
        main = _board(own, main_metric(benchmark), question)
        # A second headline metric follows the first up, as a narrower question does.
        may_differ = bool(main.findings and main.findings.finds_a_difference)
        for metric in (shared[name] for name in benchmark.headline):
            boards.append(main if metric == main.metric else _board(own, metric, question, may_differ))
    refuse_unknown("metric", [question.metric] if question.metric and found else [], dict.fromkeys(names))
    return boards


def _board(found: list[Series], metric: Metric, question: Question, may_differ: bool = True) -> Board:
    formats = sorted({series.signature.format for series in found}, key=format_order)
    rows, race = _rows(found, formats, metric), race_of(found)
    key = digest(found[0].signature.test_set, race.rows if race else found[0].first.test_ids)
    board = Board(found[0].first, key, metric, formats, rows, {}, None)
    if settings := {series: row.setting for row in rows for series in row.series.values() if series.has_samples}:
        contest = contest_of(settings, metric, question)
        findings = findings_of(contest, question.by, partial(contests_by_tag, settings, metric, question), may_differ)
        findings = replace(findings, notes=lacking_rows(found))
        board = replace(board, contestants=dict(zip(settings, contest.contestants, strict=True)), findings=findings)
        _place(board, findings.whole)
    for row in rows:
        row.gains = {gain.formats: gain for gain in _gains(board, row)}

    def order(row: Row) -> tuple[float, int, str]:
        size = max((place.size for place in row.places.values()), default=0)
        return -max(map(metric.merit, row.values.values()), default=-math.inf), -size, row.model

    rows.sort(key=order)
    first = max(board.series, key=lambda series: (series in found, bool(series.first.floors), series.date)).first
    floors = {name: own[metric.name] for name, own in first.floors.items() if metric.name in own}
    rows += sorted(
        (Row("floor", name, "no model", dict.fromkeys(formats, one)) for name, one in floors.items()), key=order
    )
    for figure in published_for(first, metric.name):
        setting = f"{figure.setting}, whole split ({figure.source})"
        rows.append(Row("published", figure.model, setting, {figure.format: figure.values[metric.name]}))
        if figure.format not in formats:
            formats.append(figure.format)
    return replace(board, run=first)


def _rows(found: list[Series], formats: list[str], metric: Metric) -> list[Row]:
    described, rows = describe_settings(found), []
    for own in grouped(found, lambda one: (one.model, frozen(one.signature.settings, one.signature.contents))).values():
        # Two tasks or versions may have one format's name, and then each gets a row. The newest share the first.
        alike = grouped(
            sorted(own, key=lambda series: series.date, reverse=True), lambda series: series.signature.format
        )
        for depth in range(max(map(len, alike.values()))):
            by_format = {name: alike[name][depth] for name in formats if len(alike.get(name, ())) > depth}
            values = {name: series.value(metric.name) for name, series in by_format.items()}
            rows.append(Row("run", own[0].model, _setting(by_format, described), values, by_format))
    return rows


def _setting(by_format: dict[str, Series], described: dict[Series, list[str]]) -> str:
    first = next(iter(by_format.values()))
    used = {name: span(series.shots_used) for name, series in by_format.items() if series.shots_used}
    shots = list(map(as_shots, set(used.values())))
    if len(shots) > 1:
        shots = [f"unequal shots ({', '.join(f'{name} {count}' for name, count in used.items())})"]
    elif used and first.shots_used != [first.signature.shots]:
        shots = [f"{span(first.shots_used)} of {first.signature.shots} shots"]
    return ", ".join(dict.fromkeys(shots + [text for series in by_format.values() for text in described[series]]))


def _place(board: Board, verdict: Verdict) -> None:
    """Leaves each row only the scores that are on the same examples, which after a race are not all."""
    race = race_of(board.contestants)

    def as_far_as(series: Series, size: int) -> Series:
        return series.on(race.first(size)) if race and size < series.first.size else series

    for row in board.rows:
        for name, series in [(name, series) for name, series in row.series.items() if series.has_samples]:
            row.places[name] = place = verdict.place_of(board.contestants[series])
            if place.score is None:
                del row.series[name], row.values[name]
                continue
            row.series[name], row.values[name] = as_far_as(series, place.size), place.score
            board.contestants[row.series[name]] = board.contestants.pop(series)

    def rows_ahead_of(row: Row, name: str) -> int:
        own, others = row.places[name].contestant, (other for other in board.rows if other is not row)
        return sum(any(verdict.beats(place.contestant, own) for place in other.places.values()) for other in others)

    for row in board.rows:
        row.rank = min((1 + rows_ahead_of(row, name) for name in row.places), default=None)


def _gains(board: Board, row: Row) -> list[Gain]:
    gains, names = [], list(row.series)
    for name in names[1:]:
        a, b = row.series[names[0]], row.series[name]
        gain = Gain((names[0], name), row.values[names[0]] - row.values[name])
        if board.findings and a.has_samples and b.has_samples:
            sides = (b, a) if board.metric.better == "lower" else (a, b)
            interval = board.findings.whole.interval(*(board.contestants[side] for side in sides))
            is_known = board.metric.better != "nearer" and all(map(math.isfinite, interval))
            comparison = as_decided(a, b, board.metric, board.differ(a, b))
            gain = replace(gain, interval=interval if is_known else None, comparison=comparison)
        gains.append(gain)
    return gains


def published_for(run: Run, metric: str) -> list[Published]:
    signature = run.signature
    return [
        figure
        for figure in run.benchmark.origin.published
        if (figure.split, figure.protocol) == (signature.split, signature.protocol)
        and metric in figure.values
        and not signature.is_own_data
    ]
