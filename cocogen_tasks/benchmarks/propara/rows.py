"""ProPara's table layout, which its gold answers and the leaderboard's predictions share."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks.origin import Split, Submission
from cocogen_tasks.benchmarks.propara.structures import Place, StateTable
from cocogen_tasks.core.errors import CocogenError, Problems
from cocogen_tasks.files.records import read_id
from cocogen_tasks.files.rows import read_rows

ACTIONS = ("NONE", "CREATE", "MOVE", "DESTROY")


@dataclass(frozen=True)
class LeaderboardRow:
    line: int
    step: int
    participant: str
    action: str
    before: Place
    after: Place


def _is_numbered(cells: list[str]) -> bool:
    return bool(cells[0] and cells[2] and re.fullmatch(r"[0-9]{1,9}(\.0+)?", cells[1]))


def read_sentences(path: Path) -> dict[str, tuple[str, ...]]:
    paragraphs: dict[str, list[tuple[int, int, str]]] = {}
    for line, (paragraph, step, sentence) in read_rows(path, "paragraph, step, sentence", _is_numbered):
        paragraphs.setdefault(read_id(paragraph), []).append((int(read_id(step)), line, sentence))
    problems = Problems()
    for paragraph, rows in paragraphs.items():
        if sorted(step for step, _, _ in rows) != list(range(1, len(rows) + 1)):
            problems.found.append(f"{path}, line {rows[0][1]}: paragraph {paragraph} must have each step from 1 once.")
    problems.raise_any()
    return {paragraph: tuple(sentence for _, _, sentence in sorted(rows)) for paragraph, rows in paragraphs.items()}


def read_paragraph_rows(path: Path, problems: Problems, predicted: bool = False) -> dict[str, list[LeaderboardRow]]:
    """Reads the rows of each paragraph. A predicted NONE needs no places, as in the leaderboard's template."""
    paragraphs: dict[str, list[LeaderboardRow]] = {}
    for line, cells in read_rows(path, "paragraph, step, participant, action, before, after", _is_numbered):
        paragraph, step, participant, action, before, after = cells
        if action.upper() not in ACTIONS:
            problems.found.append(f"{path}, line {line}: the action {action!r} is not one of {', '.join(ACTIONS)}.")
        if predicted and action.upper() == "NONE" and not (before or after):
            before = after = "-"
        if not (before and after):
            problems.found.append(f"{path}, line {line}: a place is empty. Write ? for unknown and - for absent.")
        places = [None if place == "-" else place for place in (before, after)]
        row = LeaderboardRow(line, int(read_id(step)), participant, action.upper(), places[0], places[1])
        paragraphs.setdefault(read_id(paragraph), []).append(row)
    return paragraphs


def build_table(path: Path, rows: Sequence[LeaderboardRow], participants: Sequence[str], steps: int) -> StateTable:
    """Makes a table of rows in any order. The first place is step 1's "before", and each later one an "after"."""
    problems = Problems()
    names = {_loosely(name): name for name in participants} | {name: name for name in participants}
    cells: dict[tuple[str, int], LeaderboardRow] = {}
    for row in rows:
        with problems.at(f"{path}, line {row.line}"):
            if (name := names.get(row.participant, names.get(_loosely(row.participant)))) is None:
                raise CocogenError(f"{row.participant!r} is not one of the participants: {', '.join(participants)}.")
            if not 1 <= row.step <= steps:
                raise CocogenError(f"step {row.step} is not among this paragraph's 1 to {steps}.")
            if (first := cells.setdefault((name, row.step), row)) is not row:
                raise CocogenError(f"step {row.step} of {name!r} is on line {first.line} too.")
    for name in participants:
        if missing := [str(step) for step in range(1, steps + 1) if (name, step) not in cells]:
            problems.found.append(f"{path}, line {rows[0].line}: {name!r} has no row for step {', '.join(missing)}.")
    problems.raise_any()
    ordered = [[cells[name, step] for step in range(1, steps + 1)] for name in participants]
    return StateTable(
        tuple(participants),
        tuple((its_rows[0].before, *(row.after for row in its_rows)) for its_rows in ordered),
        tuple(tuple(row.action for row in its_rows) for its_rows in ordered),
    )


def _loosely(name: str) -> str:
    return "".join(name.casefold().split())


def write_rows(tables: Mapping[str, StateTable]) -> Iterator[str]:
    for paragraph, table in ((name, table.tidied()) for name, table in tables.items()):
        for name, places, actions in zip(table.participants, table.places, table.actions(), strict=True):
            cells = [_cell("-" if place is None else place) for place in places]
            for step, action in enumerate(actions, 1):
                yield "\t".join((paragraph, str(step), _cell(name), action, cells[step - 1], cells[step]))


def _cell(text: str) -> str:
    # The layout has no quoting, but a cell that is quoted from end to end is read as a spreadsheet's.
    text = re.sub(r"[\t\r\n]", " ", text)
    return '"' + text.replace('"', '""') + '"' if text.startswith('"') and text.endswith('"') else text


class StatePredictions(Submission):
    def read(self, path: Path, split: Split[Any, Any], split_name: str) -> dict[str, Any]:
        problems, tables = Problems(), {}
        for name, rows in read_paragraph_rows(path, problems, predicted=True).items():
            with problems.at():
                if (example := split.by_id.get(name)) is None:
                    raise CocogenError(f"{path}, line {rows[0].line}: the {split_name} split has no paragraph {name}.")
                tables[name] = build_table(path, rows, example.input.participants, len(example.input.sentences))
        problems.raise_any()
        return tables

    def write(self, split: Split[Any, Any], structures: Mapping[str, Any]) -> str:
        tables = {
            example.id: structures.get(example.id) or StateTable.empty(example.input) for example in split.examples
        }
        return "".join(f"{row}\n" for row in write_rows(tables))

    def content(self, structure: StateTable) -> Any:
        return structure.places
