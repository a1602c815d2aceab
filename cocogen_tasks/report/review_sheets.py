"""A review as a table that can be read back as the same data: with a line for each value, or for each row.

So it also holds the rows that nobody was asked, and at its end the training rows, if those are others.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from cocogen_tasks.benchmarks.base import AnyBenchmark
from cocogen_tasks.benchmarks.with_fields import has_fields
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.paths import document_of, steps_of, values_of
from cocogen_tasks.core.shapes import Shape
from cocogen_tasks.core.structures import CHECKED, DRAFTED, Example
from cocogen_tasks.files.review_columns import (
    DRAFT,
    FROM_COLUMN,
    INPUT_FIELDS_COLUMN,
    LAYOUT_COLUMN,
    LEAVE_OUT,
    REVIEW_COLUMNS,
    REVIEW_VERSION,
    SPLIT_COLUMN,
    Layout,
    in_an_empty_cell,
)
from cocogen_tasks.files.spreadsheets import as_cell, as_name
from cocogen_tasks.runs.review import ReviewLine
from cocogen_tasks.runs.series import Series

#: The notes of the lines that no answer has a say on.
NOT_ASKED, TRAINING = "not asked", "training row"
_MOST_REPEATED = 500_000  # characters
_TICK = "x"


def _every_line(
    lines: Sequence[ReviewLine], found: Series
) -> tuple[list[ReviewLine], list[ReviewLine], dict[str, int]]:
    """Gives the lines of all tested rows, those of the training rows, and each tested row's place in the data."""
    labels, shots = found.first.test_set, []
    if labels and has_fields(found.benchmark):
        (split, training), shown = labels.rows, {line.example.id for line in lines}
        tested = [*split.examples, *split.unlabelled]
        lines = [
            *lines,
            *(line for example in tested if example.id not in shown for line in _unasked(example, NOT_ASKED)),
        ]
        shots = [line for example in training or () for line in _unasked(example, TRAINING)]
    else:
        examples = {line.example.id: line.example for line in lines}.values()
        tested = sorted(examples, key=lambda example: (len(example.id), example.id))
    return list(lines), shots, {example.id: at for at, example in enumerate(tested)}


def _unasked(example: Example[Any, Any], note: str) -> list[ReviewLine]:
    if example.gold is None:
        return [ReviewLine(example, "", False, None, note=note)]
    return [ReviewLine(example, path, True, value, note=note) for path, value in values_of(example.gold)]


# A line for each value


def cells_by_value(lines: Sequence[ReviewLine], found: Series) -> list[dict[str, str]]:
    (lines, shots, order), benchmark = _every_line(lines, found), found.benchmark
    golds = {line.example.id: line.example.gold for line in lines if has_fields(benchmark)}
    positions = {name: {path: at for at, (path, _) in enumerate(values_of(gold))} for name, gold in golds.items()}

    def in_the_data(line: ReviewLine) -> tuple[int, int]:
        paths = positions.get(line.example.id, {})
        return order.get(line.example.id, len(order)), paths.get(line.field, len(paths))

    places = {id(line): place for place, line in enumerate([*sorted(lines, key=in_the_data), *shots], 1)}
    inputs = found.signature.options.get("input_field", "input")
    rows = []
    for line, shown in zip((*lines, *shots), shown_cells([*lines, *shots], benchmark), strict=True):
        row = shown | {
            CHECKED: _TICK if line.is_checked else "",
            FROM_COLUMN: DRAFT if line.is_drafted else "",
            "place": str(places[id(line)]),
            "format_version": str(REVIEW_VERSION),
        }
        row |= {SPLIT_COLUMN: "train" if line.note == TRAINING else "test"} if shots else {}
        row |= {INPUT_FIELDS_COLUMN: as_cell(inputs)} if inputs != "input" else {}
        tags = line.example.tags
        rows.append(row | {f"tag_{name}" if name in REVIEW_COLUMNS else name: as_cell(tags[name]) for name in tags})
    return rows


def shown_cells(lines: Sequence[ReviewLine], benchmark: AnyBenchmark) -> Iterator[dict[str, str]]:
    """Yields the cells that tell a reader what each line says."""
    for line, given in zip(lines, _input_cells(lines, benchmark), strict=True):
        yield {
            "id": as_name(line.example.id),
            "field": line.field and as_cell(line.field),
            "gold": as_cell(line.gold) if line.has_gold else "",
            "suggested": _suggestion(line.suggested) if line.agreement else "",
            "agreement": f"{line.agreement:.0%}" if line.agreement else "",
            "note": line.note,
            "input": given,
        }


def _suggestion(value: Any) -> str:
    return LEAVE_OUT if value is None else as_cell(value)


def _input_cells(lines: Sequence[ReviewLine], benchmark: AnyBenchmark) -> Iterator[str]:
    """Yields each line's input. A long one with many values is only on its first line, or the file would be vast."""
    counts, cells = Counter((line.note == TRAINING, line.example.id) for line in lines), dict[tuple[bool, str], str]()
    for line in lines:
        if (key := (line.note == TRAINING, line.example.id)) in cells:
            yield cells[key] if len(cells[key]) * counts[key] <= _MOST_REPEATED else ""
        else:
            cells[key] = as_cell(
                line.example.input if has_fields(benchmark) else benchmark.input_text(line.example.input)
            )
            yield cells[key]


# A line for each row


def cells_by_row(lines: Sequence[ReviewLine], found: Series) -> list[dict[str, str]]:
    if not has_fields(found.benchmark):
        raise CocogenError(f"--by-row is for your own schema, and {found.benchmark.name} has one line a row anyway.")
    lines, shots, order = _every_line(lines, found)
    rows = [group for part in (lines, shots) for group in grouped(part, lambda line: line.example.id).values()]
    layout, shape = (
        _layout_of(found, [its_lines[0].example for its_lines in rows]),
        Shape.of(found.benchmark.codec.schema(None)),
    )
    table = []
    for at, row_lines in enumerate(rows):
        example, note = row_lines[0].example, row_lines[0].note
        inputs = example.input if len(layout.inputs) > 1 else {layout.inputs[0]: example.input}
        cells = {name: as_cell(value) for name, value in (*example.tags.items(), *inputs.items())}
        cells |= _gold_cells(example.gold, layout, shape) | _suggested_cells(row_lines, layout, shape)
        ours = {
            "note": note,
            CHECKED: _marked(example, CHECKED, _TICK),
            FROM_COLUMN: _marked(example, DRAFTED, DRAFT),
            "place": str(at + 1 if note == TRAINING else order.get(example.id, at) + 1),
            "format_version": str(REVIEW_VERSION),
        }
        cells |= {layout.ours(name): cell for name, cell in ours.items()}
        cells |= {SPLIT_COLUMN: "train" if note == TRAINING else "test"} if shots else {}
        table.append({"id": as_name(example.id), **cells, LAYOUT_COLUMN: json.dumps(vars(layout))})
    filled = dict.fromkeys(name for row in table for name in row)
    theirs = (name for column in layout.columns for name in (column, layout.suggested(column)))
    names = dict.fromkeys(["id", *(name for name in theirs if name in filled or name in layout.columns), *filled])
    return [{name: row.get(name, "") for name in names} for row in table]


def _layout_of(found: Series, examples: Sequence[Example[Any, Any]]) -> Layout:
    """Gives the columns of the user's file. A run that has not kept them gets `output` for its answers."""
    labels, inputs = found.first.test_set, found.signature.options.get("input_field", "input").split(",")
    kept = labels.layout if labels and labels.layout and labels.layout.inputs == inputs else None
    answers = kept.answers if kept else {"output": ""}
    members = {key for example in examples if isinstance(example.gold, dict) for key in example.gold}
    if "" not in answers.values() and not members <= set(answers.values()):
        answers = {"output": ""}
    tags = dict.fromkeys(tag for example in examples for tag in example.tags)
    columns = dict.fromkeys([*(kept.columns if kept else ()), *inputs, *answers, *tags])
    return Layout(inputs, answers, [name for name in columns if name in (*inputs, *answers, *tags)])


def _gold_cells(gold: Any, layout: Layout, shape: Shape) -> dict[str, str]:
    if gold is None:
        return {}
    if "" in layout.answers.values():
        return dict.fromkeys(layout.answers, as_cell(gold))

    def spelt_out(key: str) -> str:
        return LEAVE_OUT if key not in gold else "null" if gold[key] is None else _member(gold[key], shape.member(key))

    cells = {
        column: "" if in_an_empty_cell(key, shape) == ({key: gold[key]} if key in gold else {}) else spelt_out(key)
        for column, key in layout.answers.items()
    }
    if not any(cells.values()):  # which would be a row with no gold
        column, key = next(iter(layout.answers.items()))
        cells[column] = spelt_out(key)
    return cells


def _member(value: Any, shape: Shape) -> str:
    """Writes a list of plain texts with `|` between them, as a person would."""
    is_plain = isinstance(value, list) and shape.types <= {"array", "null"} and shape.item().types == {"string"}
    if is_plain and value and all(as_cell(item) == item and not re.search(r"[|,;\n]", item) for item in value):
        return "|".join(value)
    if isinstance(value, list) and len(value) == 1 and "integer" in shape.types:
        return f"[ {as_cell(value)[1:]}"  # without the space it would be a number in brackets
    return _suggestion(value)


def _suggested_cells(lines: Sequence[ReviewLine], layout: Layout, shape: Shape) -> dict[str, str]:
    """Gives the columns in which something is suggested, each as it would be with all of the row's suggestions."""
    gold = lines[0].example.gold
    if not (suggested := {line.field: line.suggested for line in lines if line.note and line.agreement}):
        return {}
    values = (dict(values_of(gold)) if gold is not None else {}) | suggested
    # A value that should go is left out, so that it leaves no gap in a list.
    kept = {path: value for path, value in values.items() if value is not None or gold is None or path not in suggested}
    document, members = document_of(kept) or {}, {step for path in suggested for step in steps_of(path)[:1]}
    return {
        layout.suggested(column): _member(document.get(key), shape.member(key)) if key else as_cell(document)
        for column, key in layout.answers.items()
        if not key or (key in members and isinstance(document, dict))
    }


def _marked(example: Example[Any, Any], mark: str, for_all: str) -> str:
    """Writes a mark that all of a row's values have as a word, and else lists the values that have it."""
    paths = list(example.marks.get(mark, ()))
    is_whole = "" in paths or (mark == DRAFTED and {path for path, _ in values_of(example.gold)} <= set(paths))
    return "" if not paths else for_all if is_whole else as_cell(paths)
