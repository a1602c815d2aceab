"""ExplaGraphs (Saha et al. 2021): explain with a graph why an argument supports or counters a belief."""

import re
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import networkx as nx

from cocogen_tasks.benchmarks.base import Benchmark, Rules, Split, gather_examples, read_examples
from cocogen_tasks.benchmarks.fields import as_list, as_text, require
from cocogen_tasks.benchmarks.folders import Folder, OwnFolder
from cocogen_tasks.errors import CocogenError, Problems
from cocogen_tasks.files.records import Record, has_columns, is_json, read_records
from cocogen_tasks.files.rows import read_rows
from cocogen_tasks.files.text import numbered_lines
from cocogen_tasks.formats.statements import assigned_texts
from cocogen_tasks.metrics.base import Measurement
from cocogen_tasks.metrics.explanations import EXPLANATION_METRICS, measure_explanation
from cocogen_tasks.structures import Argument, Example, Explanation

STANCES = ("support", "counter")
_COLUMNS = ("belief", "argument", "stance", "graph")
_WORD = re.compile(r"[\w']+")
_NEGATED = (
    *("at location", "capable of", "causes", "created by", "desires", "has context", "has property"),
    *("has subevent", "made of", "part of", "receives action", "used for"),
)
#: ConceptNet's relations and their negations, for data that brings no relations.txt.
RELATIONS = ("antonym of", "synonym of", "is a", "is not a", *_NEGATED, *(f"not {name}" for name in _NEGATED))

Examples = list[Example[Argument, Explanation]]


class ExplaGraphs(Benchmark[Argument, Explanation]):
    name = family = "explagraphs"
    splits = ("train", "dev")
    shots = 30
    budget = 320
    metrics = EXPLANATION_METRICS
    headline = ("stca", "concept_f1")
    learned = ("g_bs", "seca", "ea", "seca_nli", "ea_nli")

    def load(self, folder: Folder, split: str, stance: str) -> Split[Argument, Explanation]:
        relations = RELATIONS
        if folder.has("relations.txt"):
            lines = numbered_lines(folder.file("relations.txt"))
            relations = tuple(as_text("a relation", line).lower() for _, line in lines)
        guessed = False

        def convert(record: Record) -> tuple[Argument, Explanation]:
            nonlocal guessed
            guessed = guessed or bool(record.get("predicted_stance"))
            given, gold = self.from_record(record)
            if isinstance(folder, OwnFolder):
                _check_gold(gold.lowered(), relations)
            return replace(given, stance=gold.stance) if stance == "gold" else given, gold

        path = folder.split_file(split, f"{split}.tsv")
        if is_json(path) or has_columns(path, _COLUMNS):
            examples = read_examples(path, _COLUMNS, convert)
        else:
            rows = read_rows(path, ", ".join(_COLUMNS), lambda cells: cells[3].startswith("("))
            records = ((line, dict(zip(_COLUMNS, cells, strict=True))) for line, cells in rows)
            examples = gather_examples(path, records, convert, Problems())
        if stance != "gold" and folder.has(guesses := f"{split}_predicted_stance.jsonl"):
            examples, guessed = _with_predicted_stances(examples, folder.file(guesses)), True
        # Where nobody has predicted the stances, the true ones are shown, and the signature says so.
        return Split(examples, Rules(stance if guessed else "gold", relations))

    def released(self, code: str) -> tuple[Argument, Explanation]:
        return self.from_record(assigned_texts(code))

    def to_record(self, given: Argument, structure: Explanation) -> Record:
        return {
            "belief": given.belief,
            "argument": given.argument,
            "stance": structure.stance,
            "predicted_stance": given.stance,
            "graph": structure.to_string(),
        }

    def from_record(self, record: Record) -> tuple[Argument, Explanation]:
        require(record, *_COLUMNS)
        stance = read_stance(record["stance"])
        shown = read_stance(record.get("predicted_stance") or stance)
        given = Argument(as_text("belief", record["belief"]), as_text("argument", record["argument"]), shown)
        return given, _explanation(record["graph"], stance)

    def nothing(self, given: Argument) -> Explanation:
        return Explanation(stance=given.stance)

    def count_nodes(self, structure: Explanation) -> int:
        return len(structure.concepts)

    def measure(self, example: Example[Argument, Explanation], predicted: Explanation, rules: Rules) -> Measurement:
        return measure_explanation(example.input, predicted, example.gold, rules.relations, rules.stance == "gated")

    def merits_learned(self, measurement: Measurement) -> bool:
        return bool(measurement.statistics["stca"])

    def floors(self, given: Argument) -> dict[str, Explanation]:
        belief, argument = (dict.fromkeys(_WORD.findall(text.lower())) for text in (given.belief, given.argument))
        words = list(belief)[:2]
        words += [word for word in argument if word not in words][:2]
        return {
            "a chain of the first words": Explanation(
                tuple((a, "capable of", b) for a, b in pairwise(words)), given.stance
            )
        }


def read_stance(value: Any) -> str:
    if (stance := str(value).strip().lower()) not in STANCES:
        raise CocogenError(f"the stance must be support or counter, not {value!r}.")
    return stance


def _explanation(graph: Any, stance: str) -> Explanation:
    if isinstance(graph, str) and graph.strip().startswith("(") and graph.strip().endswith(")"):
        explanation = Explanation.from_string(as_text("graph", graph), stance)
    else:
        edges = (as_list("an edge", edge, separators=";") for edge in as_list("graph", graph))
        explanation = Explanation(tuple(tuple(as_text("an edge", part) for part in edge) for edge in edges), stance)
    wrong = [
        "; ".join(edge) for edge in explanation.edges if len(edge) != 3 or any("; " in p or ")(" in p for p in edge)
    ]
    if wrong or not explanation.edges:
        raise CocogenError(
            "\n".join(f"the edge ({edge}) is not (concept; relation; concept)." for edge in wrong or [""])
        )
    return explanation


def _check_gold(gold: Explanation, relations: tuple[str, ...]) -> None:
    problems = Problems()
    for relation in dict.fromkeys(relation for _, relation, _ in gold.triples if relation not in relations):
        problems.found.append(
            f"the relation {relation!r} is unknown. List your relations in relations.txt, one a line."
        )
    if not nx.is_directed_acyclic_graph(graph := gold.to_networkx()):
        problems.found.append(f"the edges form a cycle through {', '.join(repr(a) for a, _ in nx.find_cycle(graph))}.")
    problems.raise_any()


def _with_predicted_stances(examples: Examples, path: Path) -> Examples:
    """The classifier's file has no ids and lacks two rows, so it is joined by text."""
    guesses, problems = {}, Problems()
    for line, record in read_records(path, _COLUMNS[:3], problems):
        with problems.at(f"{path}, line {line}"):
            require(record, *_COLUMNS[:3])
            texts = as_text("belief", record["belief"]), as_text("argument", record["argument"])
            guesses[texts] = read_stance(record["stance"])
    problems.raise_any()
    return [
        replace(example, input=replace(example.input, stance=stance))
        for example in examples
        if (stance := guesses.get((example.input.belief, example.input.argument)))
    ]
