"""ProPara (Dalvi et al. 2018): track where each participant of a process is after each sentence."""

from pathlib import Path
from typing import Any

from cocogen_tasks.benchmarks.base import Benchmark, Rules, Split, read_examples
from cocogen_tasks.benchmarks.fields import as_list, as_text, as_texts, require
from cocogen_tasks.benchmarks.folders import Folder
from cocogen_tasks.benchmarks.propara_rows import build_table, read_paragraph_rows, read_sentences
from cocogen_tasks.errors import CocogenError, Problems
from cocogen_tasks.files.records import Record
from cocogen_tasks.formats.propara_code import TableCode
from cocogen_tasks.metrics.base import Measurement
from cocogen_tasks.metrics.states import STATE_METRICS, measure_states
from cocogen_tasks.structures import Example, Paragraph, Place, StateTable

_COLUMNS = ("sentences", "participants", "states")


class ProPara(Benchmark[Paragraph, StateTable]):
    name = family = "propara"
    splits = ("train", "dev", "test")
    default_split = "test"
    shots = 3
    budget = 1536
    metrics = STATE_METRICS
    headline = ("state_f1",)

    def load(self, folder: Folder, split: str, stance: str) -> Split[Paragraph, StateTable]:
        path = folder.split_file(split, f"{split}/answers.tsv")
        if path.name != "answers.tsv":
            return Split(read_examples(path, _COLUMNS, self.from_record))
        return _read_published(path, folder.file(f"{path.parent.name}/sentences.tsv"), split == "train")

    def released(self, code: str) -> tuple[Paragraph, StateTable]:
        given = TableCode().read_query(code)
        if (table := TableCode().parse(given, code).structure) is None:
            raise CocogenError("it assigns no state.")
        return given, table

    def to_record(self, given: Paragraph, structure: StateTable) -> Record:
        states = [["-" if place is None else place for place in row] for row in structure.places]
        return {"sentences": list(given.sentences), "participants": list(given.participants), "states": states}

    def from_record(self, record: Record) -> tuple[Paragraph, StateTable]:
        require(record, *_COLUMNS)
        given = Paragraph(as_texts("sentences", record["sentences"]), as_texts("participants", record["participants"]))
        rows = [_places(row) for row in as_list("states", record["states"])]
        problems = Problems()
        if len(set(given.participants)) < len(given.participants):
            problems.found.append("a participant is listed twice.")
        if len(rows) != len(given.participants):
            problems.found.append(f"states has {len(rows)} rows for {len(given.participants)} participants.")
        problems.found += [
            f"{name!r} has {len(row)} places and needs {len(given.sentences) + 1}: the first, and one per sentence."
            for name, row in zip(given.participants, rows, strict=False)
            if len(row) != len(given.sentences) + 1
        ]
        problems.raise_any()
        return given, StateTable(given.participants, tuple(rows))

    def nothing(self, given: Paragraph) -> StateTable:
        return StateTable(given.participants, ((None,) * (len(given.sentences) + 1),) * len(given.participants))

    def count_nodes(self, structure: StateTable) -> int:
        return 0  # a table's size is the query's, and not the model's choice

    def measure(self, example: Example[Paragraph, StateTable], predicted: StateTable, rules: Rules) -> Measurement:
        return measure_states(predicted, example.gold)

    def floors(self, given: Paragraph) -> dict[str, StateTable]:
        return {"nothing happens": self.nothing(given)}


def _places(row: Any) -> tuple[Place, ...]:
    places = (None if cell is None else as_text("a place", cell) for cell in as_list("states", row, separators=";"))
    return tuple(None if place == "-" else place for place in places)


def _read_published(answers: Path, sentences: Path, is_train: bool) -> Split[Paragraph, StateTable]:
    texts, problems = read_sentences(sentences), Problems()
    examples, flawed = [], set()
    paragraphs = read_paragraph_rows(answers, problems)
    problems.found += [f"{answers} has no rows for paragraph {name}." for name in texts if name not in paragraphs]
    for name, rows in paragraphs.items():
        with problems.at():
            if name not in texts:
                raise CocogenError(f"{answers}, line {rows[0].line}: paragraph {name} is not in {sentences.name}.")
            # Four training paragraphs list a participant twice. The first listing stands, and they are never shots.
            firsts = {(row.participant, row.step): row for row in reversed(rows)}
            if is_train and len(firsts) < len(rows):
                flawed.add(name)
                rows = [row for row in rows if firsts[row.participant, row.step] is row]
            given = Paragraph(texts[name], tuple(dict.fromkeys(row.participant for row in rows)))
            table = build_table(answers, rows, given.participants, len(given.sentences))
            examples.append(Example(name, given, StateTable(table.participants, table.places)))
    problems.raise_any()
    return Split(examples, flawed=frozenset(flawed))
