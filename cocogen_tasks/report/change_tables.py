"""The values that were fixed and broken, in sentences and as a table."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.notes import counted
from cocogen_tasks.report.class_tables import class_name
from cocogen_tasks.report.tables import Table
from cocogen_tasks.runs.changes import Change
from cocogen_tasks.runs.classes import NO_CLASS, UNREADABLE

_MOST_SENTENCES, _MOST_ROWS, _LONGEST_CELL = 6, 30, 60
_WHAT_HAPPENED = {
    ("broken", "wrong"): "went from a right value to a wrong one",
    ("broken", "missing"): "lost a right value",
    ("broken", "extra"): "gained a value that the gold does not have",
    ("fixed", "wrong"): "gained a right value",
    ("fixed", "extra"): "lost a value that the gold does not have",
}


def listed_changes(changes: Sequence[Change]) -> list[Change]:
    """Chooses the changes that a table has room for, so that one common kind does not crowd out the others."""
    seen, ranks = Counter[tuple[str, str]](), []
    for change in changes:
        ranks.append(seen[change.field, change.kind])
        seen[change.field, change.kind] += 1
    return [changes[at] for at in sorted(sorted(range(len(changes)), key=ranks.__getitem__)[:_MOST_ROWS])]


def change_table(changes: Sequence[Change], a: str | None, b: str, against: str, rest: str = "--json has all") -> Table:
    """Makes the table of some changes. `a` and `b` head the two answers' columns, and a baseline file has none."""
    counts, shown = Counter(change.change for change in changes), listed_changes(changes)
    has_seeds = len({change.seed for change in changes}) > 1
    headers = ["field", "change", "id", *(["seed"] if has_seeds else []), "gold", *([a] if a else []), b]
    rows = []
    for moved in shown:
        unread = ("a" if moved.change == "fixed" else "b") if moved.is_of_reading else None
        answers = [NO_CLASS[UNREADABLE] if side == unread else _cell(getattr(moved, side)) for side in "ab"]
        seed = [str(moved.seed)] if has_seeds else []
        rows.append([moved.path, moved.change, moved.id, *seed, _cell(moved.gold), *(answers if a else answers[1:])])
    did = f"has fixed {counted(counts['fixed'], 'value')} and broken {counts['broken']:,}"
    title = f"Against {against}, {changes[0].contestant_b} {did}"
    notes = [f"These are {len(shown)} of {len(changes):,}, and {rest}."] if len(shown) < len(changes) else []
    return Table(title, headers, rows, notes, lead=_sentences(changes))


def _cell(value: Any) -> str:
    text = class_name(value)
    return text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]}\u2026"


def _sentences(changes: Sequence[Change]) -> list[str]:
    """Tells the commonest kinds of change."""
    kinds = [
        (len({change.row for change in group}), group[0])
        for group in grouped(changes, lambda change: change.kind).values()
    ]
    return [_sentence(*kind) for kind in sorted(kinds, key=lambda kind: -kind[0])[:_MOST_SENTENCES]]


def _sentence(count: int, change: Change) -> str:
    rows = counted(count, "row")
    if change.is_of_reading:
        return f"The answer became {'readable' if change.change == 'fixed' else 'unreadable'} in {rows}."
    if not change.move:
        return f"In {change.field}, {rows} {_WHAT_HAPPENED[change.change, change.fault]}."
    *before, after = map(_cell, change.move)
    went = f"went from {before[0]} to {after}" if before else f"went to {after}"
    return f"In {change.field}, {rows} {went}, which is {'right' if change.change == 'fixed' else 'wrong'}."
