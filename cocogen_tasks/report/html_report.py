"""The report: its conclusions, the leaderboard, plots, failures and a browser of examples, in one page."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any
from urllib.parse import urlencode

from cocogen_tasks.benchmarks.base import main_metric
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.metric import OUTCOMES
from cocogen_tasks.report import pages
from cocogen_tasks.report.boards import Board
from cocogen_tasks.report.browser import MOST_BYTES, Browser, ShownRuns
from cocogen_tasks.report.change_tables import change_table, listed_changes
from cocogen_tasks.report.class_tables import class_tables
from cocogen_tasks.report.decisions import decisions, overview
from cocogen_tasks.report.failures import FIELD, RIGHT, WRONG, glossary
from cocogen_tasks.report.leaderboard import Leaderboard
from cocogen_tasks.report.leaderboard_tables import leaderboard_tables
from cocogen_tasks.report.plot_kinds import make_plots
from cocogen_tasks.report.plots import page_images
from cocogen_tasks.report.review_sheets import shown_cells
from cocogen_tasks.report.tables import Table, meaning, visible
from cocogen_tasks.report.triage import advice, curve, on_cascade, sorted_values
from cocogen_tasks.runs.changes import changes_between
from cocogen_tasks.runs.checked import Reader
from cocogen_tasks.runs.declared import WithoutCode
from cocogen_tasks.runs.values import field_totals
from cocogen_tasks.statistics.cascade import judged_cascade
from cocogen_tasks.statistics.contest import Question
from cocogen_tasks.statistics.triage import USUAL_PRECISION, Sorting

_MOST_FIELDS, _MOST_LABELS, _MOST_SORTED = 15, 30, 1000


def html_report(leaderboard: Leaderboard, reader: Reader, all_answers: bool = False) -> str:
    boards = leaderboard.main_boards
    sets = [shown for board in boards if (shown := ShownRuns.of(board)).columns]
    browser = Browser(sets, reader)
    browser.fill(math.inf if all_answers else MOST_BYTES)
    tables, plots = leaderboard_tables(leaderboard), make_plots(leaderboard)
    failures = list(map(_failures, sets))
    return pages.render(
        "report",
        visible=visible,
        meaning=meaning,
        decisions=decisions(leaderboard),
        overview=overview(leaderboard),
        labels=[table for shown in sets if (table := _labels(shown))],
        classes=[
            (series.name, its_tables)
            for shown in sets
            for series in shown.board.logged
            if (its_tables := class_tables(series))
        ],
        changes=[table for shown in sets for table in _changes(shown)],
        triages=[triage for board in boards if (triage := _triage(board, reader))],
        tables=tables,
        legend=dict.fromkeys(text for table in tables for text in table.legend),
        headings={
            name: text
            for table in tables
            for name in table.headers
            if (text := table.meanings.get(name) or meaning(name))
        },
        plots=[(plot, page_images(plot)) for plot in plots],
        failures=failures,
        kinds=dict.fromkeys(
            (kind, failure["about"][kind])
            for failure in failures
            for kind in (*failure["causes"], *failure["flags"])
            if kind in failure["about"]
        ),
        unlogged=[str(series) for board in boards for series in board.series if not series.has_samples],
        read_again=any(run.is_read_again for board in boards for series in board.series for run in series.runs),
        left_out=browser.left_out(),
        data=browser.to_json(),
    )


def _fields(shown: ShownRuns) -> Table | None:
    """Makes the table of the fields that fail most, with each run's share of faulty values."""
    found = list(dict.fromkeys(column.series for column in shown.columns))
    totals = field_totals(column.run for column in shown.columns)
    shares = {name: sum(counts[1:]) / sum(counts) for name, counts in totals.items() if any(counts[1:])}
    if not (names := sorted(shares, key=lambda name: -shares[name])[:_MOST_FIELDS]):
        return None
    each = [field_totals(series.runs) for series in found]
    rows = [
        [
            name,
            f"{shares[name]:.0%}",
            *map(str, totals[name]),
            *(f"{sum(counts[name][1:]) / sum(counts[name]):.0%}" if name in counts else "" for counts in each),
        ]
        for name in names
    ]
    headers = [series.name for series in found]
    note = "The counts are of all runs together. Each run has its share of values that are wrong, missing or extra."
    firsts = {
        kind: column for column in reversed(shown.columns) for kinds in set(column.outcomes.kinds) for kind in kinds
    }
    links = {
        (at, 0): _link(shown, runs=firsts[kind].key, show=kind)
        for at, name in enumerate(names)
        if (kind := FIELD + name) in firsts
    }
    first = shown.columns[0].run
    whose = first.benchmark.codec.schema(first.samples[0].example.input).get("title", "the schema")
    return Table(
        f"The fields of {whose} that fail most", ["field", "fails", *OUTCOMES, *headers], rows, [note], links=links
    )


def _link(shown: ShownRuns, **place: str) -> str:
    return "#" + urlencode({"at": "examples", "set": shown.key, **place})


def _changes(shown: ShownRuns) -> Iterator[Table]:
    """Tells what each version of a contestant has changed, or the later of only two contestants."""
    firsts = sorted((column for column in shown.columns if column.is_first_seed), key=lambda column: column.run.made)
    versions = grouped(firsts, lambda column: column.run.contestant).values() if len(firsts) != 2 else [firsts]
    for a, b in (pair for columns in versions for pair in pairwise(columns)):
        if changes := changes_between(a.series, b.series):
            rest = "the examples below can be filtered to all"
            table = change_table(changes, a.series.name, b.series.name, a.series.name, rest)
            keys = [
                {column.run.signature.seed: column.key for column in shown.columns if column.series is it.series}
                for it in (a, b)
            ]
            links = {}
            for at, change in enumerate(listed_changes(changes)):
                runs = f"{keys[0].get(change.seed, a.key)},{keys[1][change.seed]}"
                links[at, 2] = _link(shown, runs=runs, show=f"{change.change}: {change.field}", id=change.row)
            yield replace(table, links=links)


def _labels(shown: ShownRuns) -> Table | None:
    lines = [line for line in shown.board.review if line.note][:_MOST_LABELS]
    headers = ["id", "field", "gold", "suggested", "agreement", "note", "input"]
    rows = [[cells[name][:200] for name in headers] for cells in shown_cells(lines, shown.columns[0].run.benchmark)]
    links = {(at, 0): _link(shown, id=line.example.id) for at, line in enumerate(lines) if line.has_gold}
    notes = ["These are the first. cocogen review writes all of them to a file that you can edit."]
    return Table(shown.board.heading, headers, rows, notes, links=links) if rows else None


def _triage(board: Board, reader: Reader) -> dict[str, Any] | None:
    """Tells which of the choice's values to accept, if it has a checker and enough labels, and is often right."""
    if not (choice := board.recommended) or isinstance(choice.benchmark, WithoutCode):
        return None
    try:
        sorting = Sorting.of(choice, board.logged, reader, USUAL_PRECISION, most_rows=_MOST_SORTED)
        if sorting.attainable < 0.5:
            return None
    except CocogenError:
        return None
    part = f", on {_MOST_SORTED:,} of its rows" if len(sorting.rows) == _MOST_SORTED < choice.first.size else ""
    title = f"{board.heading}: {choice.name}{part}"
    margin = (
        board.findings.whole.contest.margin
        if board.findings and board.metric == main_metric(choice.benchmark)
        else None
    )
    cascade = judged_cascade(board.logged, Question(margin=margin))
    sentences = {"sentences": advice(sorting, sorted_values(sorting)), "cascade": cascade and on_cascade(cascade)}
    return {"title": title, **sentences, **curve(sorting)}


def _failures(shown: ShownRuns) -> dict[str, Any]:
    """Gives each series' share of right answers, each kind's share of its lost score, and its other flags."""
    rows, totals = [], defaultdict[str, float](float)
    seen: set[str] = set()
    for series, columns in grouped(shown.columns, lambda column: column.series).items():
        lost, counts, links = defaultdict[str, float](float), Counter[str](), dict[str, str]()
        for column in columns:
            for kind, amount in column.outcomes.lost.items():
                lost[kind] += amount
                totals[kind] += amount
            for kinds, count in Counter(column.outcomes.kinds).items():
                counts.update(dict.fromkeys(kinds, count))
                for kind in kinds:  # to the first seed that has it
                    links.setdefault(kind, _link(shown, runs=column.key, show=kind))
        seen |= {kind for kind in counts if not kind.startswith(FIELD)}
        size, total = len(columns) * series.first.size, sum(lost.values())
        rows.append(
            {
                "names": (series.name, columns[0].setting),
                "links": links,
                "often": {kind: count / size for kind, count in counts.items()},
                "lost": {kind: amount / total for kind, amount in lost.items()},
            }
        )
    benchmark = shown.board.run.benchmark
    return {
        "title": shown.board.heading,
        "metric": main_metric(benchmark).name,
        "causes": sorted(totals, key=lambda kind: -totals[kind]),
        "flags": sorted(seen - totals.keys() - {RIGHT, WRONG}),
        "about": glossary(benchmark),
        "rows": rows,
        "fields": _fields(shown),
    }
