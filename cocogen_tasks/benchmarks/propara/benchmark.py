"""ProPara as a benchmark."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks.base import Benchmark
from cocogen_tasks.benchmarks.origin import Chosen, Origin, Published, Rules, Split
from cocogen_tasks.benchmarks.propara import data
from cocogen_tasks.benchmarks.propara.codec import TableCodec
from cocogen_tasks.benchmarks.propara.data import SOURCES
from cocogen_tasks.benchmarks.propara.formats.code import TableCode
from cocogen_tasks.benchmarks.propara.formats.text import TableText
from cocogen_tasks.benchmarks.propara.metrics import (
    STATE_METRICS,
    count_mistakes,
    measure_states,
    place_word,
    unmatched,
)
from cocogen_tasks.benchmarks.propara.rows import StatePredictions
from cocogen_tasks.benchmarks.propara.structures import UNKNOWN, Paragraph, StateTable, guessed_tables, merge_tables
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.figures import Figure, Mark, Part, TableFigure
from cocogen_tasks.core.metric import Measurement
from cocogen_tasks.core.structures import Example
from cocogen_tasks.files.folders import Folder, OwnFolder
from cocogen_tasks.files.records import Record

CellAt = tuple[int, int]  # participant and step


def table_figure(given: Paragraph, table: StateTable, marks: Mapping[CellAt, Mark]) -> TableFigure:
    places, rows = table.tidied().places, []
    for step, sentence in enumerate(("At the start", *given.sentences)):
        cells = [Part(row[step] or "·", mark=marks.get((who, step), "")) for who, row in enumerate(places)]
        rows.append((f"{step}. {sentence}", tuple(cells)))
    return TableFigure(given.participants, tuple(rows), ("· does not exist, ? an unknown place",))


def marked_tables(given: Paragraph, gold: StateTable, answer: StateTable, wrong: set[CellAt]) -> tuple[Figure, Figure]:
    """Draws the gold table and the answer's. A cell has the same mark in both."""
    ours, theirs = answer.tidied().places, gold.tidied().places
    marks: dict[CellAt, Mark] = {
        (who, step): "right" if place_word(a) == place_word(b) else "unscored"
        for who, rows in enumerate(zip(ours, theirs, strict=True))
        for step, (a, b) in enumerate(zip(*rows, strict=True))
    }
    marks.update(dict.fromkeys(wrong, "wrong"))
    for who, step in wrong:
        if (ours[who][step] is None) != (theirs[who][step] is None):
            marks[who, step] = "missing" if ours[who][step] is None else "extra"
    return table_figure(given, gold, marks), table_figure(given, answer, marks)


def wrong_cells(predicted: StateTable, gold: StateTable) -> set[CellAt]:
    """Finds the cells to blame for each unmatched event: the places that differ, or else the event's own step."""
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


_PAPER = "Madaan et al. 2022"
_EVENTS = {
    "input": "a participant that is there at the start and is used up",
    "output": "a participant that is made and remains",
    "conversion": "participants that turn into others",
    "move": "a change of place",
}


def _read_released(_: Any, code: str) -> tuple[Paragraph, StateTable]:
    given = TableCode().read_query(code)
    if (table := TableCode().parse(given, code).structure) is None:
        raise CocogenError("it assigns no state.")
    return given, table


class ProPara(Benchmark[Paragraph, StateTable]):
    name = "propara"
    version = 4
    codec = TableCodec()
    formats = (TableCode, TableText)
    input_type, structure_type = Paragraph, StateTable
    input_fields, answer_fields = ("sentences", "participants"), ("states",)
    origin = Origin(
        position=3,
        title="ProPara",
        sizes={"train": 391, "dev": 43, "test": 54},
        sources=SOURCES,
        sample=Path(__file__).with_name("sample"),
        read_released=_read_released,
        own_folder=partial(OwnFolder, nested=["answers.tsv"]),
        submission=StatePredictions(),
        published=(
            Published("Codex", "3 shots, mean of five prompts", "code", {"state_f1": 0.630}, _PAPER, "test"),
            Published("GPT-3 davinci", "few-shot", "text", {"state_f1": 0.580}, _PAPER, "test"),
            Published("GPT-3 curie", "few-shot", "text", {"state_f1": 0.361}, _PAPER, "test"),
        ),
    )
    statement = (
        "The sentences describe a process. Say where each participant is at the start, and then after each sentence "
        "in turn. At each of those points a participant is at a place, or exists at an unknown place, or does not "
        "exist because it is not yet made or is used up. Name a place in a few words of the text, and with the same "
        "words for as long as the participant stays there. Give every participant at every point."
    )
    shots = 3
    budget = 1536
    metrics = STATE_METRICS
    headline = ("state_f1",)
    glossary: Mapping[str, str] = {
        **{f"missing_{name}": f"Only the gold table has {text}." for name, text in _EVENTS.items()},
        **{f"invented_{name}": f"Only the answer has {text}." for name, text in _EVENTS.items()},
        "partly_right": "An event at the right step, with a wrong place or participant.",
    }
    questions: Mapping[str, str] = {
        "relevance": "Whose places fit the paragraph better?",
        "correctness": "Whose table has things appear, move and vanish at the right sentences?",
    }

    def load(self, folder: Folder, split: str, chosen: Chosen) -> Split[Paragraph, StateTable]:
        path = folder.split_file(split, f"{split}/answers.tsv")
        if path.name != "answers.tsv":
            return data.read_own(path, split == "train")
        return data.read_published(path, folder.file(f"{path.parent.name}/sentences.tsv"), split == "train")

    def to_record(self, given: Paragraph, structure: StateTable) -> Record:
        states = [["-" if place is None else place for place in row] for row in structure.places]
        return {"sentences": list(given.sentences), "participants": list(given.participants), "states": states}

    def from_record(self, record: Record) -> tuple[Paragraph, StateTable]:
        return data.read_record(record)

    def read_input(self, record: Record) -> Paragraph:
        return data.read_paragraph(record)

    def input_text(self, given: Paragraph) -> str:
        return " ".join(given.sentences)

    def input_lines(self, given: Paragraph) -> list[str]:
        return ["Where is each participant after each sentence?"]  # the table has the sentences

    def structure_text(self, structure: StateTable) -> str:
        events = []
        for name, row, actions in zip(structure.participants, structure.places, structure.actions(), strict=True):
            for step, action in enumerate(actions, 1):
                if action != "NONE":
                    events.append((step, f"{action.lower()} {name} at {row[step] or row[step - 1]}."))
        return " ".join(text for _, text in sorted(events))

    def shape(self) -> tuple[Paragraph, StateTable]:
        given = Paragraph(("The first sentence.", "The second sentence."), ("one thing", "another thing"))
        return given, StateTable(given.participants, ((UNKNOWN, "a place", None), (None, None, "a place")))

    def nothing(self, given: Paragraph) -> StateTable:
        return StateTable.empty(given)

    def measure(self, example: Example[Paragraph, StateTable], predicted: StateTable, rules: Rules) -> Measurement:
        return measure_states(predicted, example.gold)

    def mistakes(self, example: Example[Paragraph, StateTable], predicted: StateTable) -> dict[str, int]:
        return count_mistakes(predicted, example.gold)

    def floors(self, given: Paragraph) -> dict[str, StateTable]:
        return guessed_tables(given)

    def merge(self, given: Paragraph, votes: Sequence[StateTable], share: float) -> StateTable:
        return merge_tables(votes)

    def figure(self, given: Paragraph, structure: StateTable) -> Figure:
        return table_figure(given, structure, {})

    def view(self, example: Example[Paragraph, StateTable], predicted: StateTable) -> tuple[Figure, Figure]:
        return marked_tables(example.input, example.gold, predicted, wrong_cells(predicted, example.gold))


BENCHMARKS = (ProPara(),)
