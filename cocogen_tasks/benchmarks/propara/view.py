"""A table of places as a figure, faulty only where the scorer finds a difference."""

from collections.abc import Mapping

from cocogen_tasks.benchmarks.propara.metrics import place_word, unmatched
from cocogen_tasks.benchmarks.propara.structures import Paragraph, StateTable
from cocogen_tasks.core.figures import Figure, Mark, Part, TableFigure

Cell = tuple[int, int]  # participant and step


def table_figure(given: Paragraph, table: StateTable, marks: Mapping[Cell, Mark]) -> TableFigure:
    places, rows = table.tidied().places, []
    for step, sentence in enumerate(("At the start", *given.sentences)):
        cells = [Part(row[step] or "·", mark=marks.get((who, step), "")) for who, row in enumerate(places)]
        rows.append((f"{step}. {sentence}", tuple(cells)))
    return TableFigure(given.participants, tuple(rows), ("· does not exist, ? an unknown place",))


def marked_tables(given: Paragraph, gold: StateTable, answer: StateTable, wrong: set[Cell]) -> tuple[Figure, Figure]:
    """A cell has the same mark in both: a place that the answer left out, made up, or got wrong."""
    ours, theirs = answer.tidied().places, gold.tidied().places
    marks: dict[Cell, Mark] = {
        (who, step): "right" if place_word(a) == place_word(b) else "unscored"
        for who, rows in enumerate(zip(ours, theirs, strict=True))
        for step, (a, b) in enumerate(zip(*rows, strict=True))
    }
    marks.update(dict.fromkeys(wrong, "wrong"))
    for who, step in wrong:
        if (ours[who][step] is None) != (theirs[who][step] is None):
            marks[who, step] = "missing" if ours[who][step] is None else "extra"
    return table_figure(given, gold, marks), table_figure(given, answer, marks)


def wrong_cells(predicted: StateTable, gold: StateTable) -> set[Cell]:
    """Of the participants in an event that is not matched: the places that differ, or else the event's own step."""
    ours, theirs = predicted.tidied().places, gold.tidied().places
    wrong = set()
    for _, item, _ in (*unmatched(predicted, gold), *unmatched(gold, predicted)):
        cells = set()
        involved = [gold.participants.index(name) for name in item.participants]
        for who in involved:
            pairs = enumerate(zip(ours[who], theirs[who], strict=True))
            cells |= {(who, step) for step, (a, b) in pairs if place_word(a) != place_word(b)}
        wrong |= cells or {(who, item.step) for who in involved}
    return wrong
