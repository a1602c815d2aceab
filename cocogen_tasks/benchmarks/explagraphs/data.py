"""ExplaGraphs' published files, the readers of those and of a user's own records, and its leaderboard's file."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import networkx as nx

from cocogen_tasks.benchmarks.explagraphs.structures import Argument, Explanation
from cocogen_tasks.benchmarks.origin import Chosen, Rules, Split, Submission
from cocogen_tasks.core.errors import CocogenError, Problems
from cocogen_tasks.core.structures import Example
from cocogen_tasks.files.examples import as_list, as_text, gather_examples, read_examples, require
from cocogen_tasks.files.folders import Folder, OwnFolder
from cocogen_tasks.files.records import Record, has_columns, is_json, read_records
from cocogen_tasks.files.rows import in_order, read_rows, tab_cells
from cocogen_tasks.files.sources import COCOGEN, Source
from cocogen_tasks.files.text import numbered_lines

EXPLAGRAPHS = "swarnaHub/ExplaGraphs/67ecab19d9a13ab91e09e99bd94e0480b705c1b7/data"
SOURCES = {
    "explagraphs/train.tsv": Source(
        f"{EXPLAGRAPHS}/train.tsv", "83eb96f38b1d91d0299924f6050c3ec173a7c5c5a7a3921908cc7fd46d27bba3"
    ),
    "explagraphs/dev.tsv": Source(
        f"{EXPLAGRAPHS}/dev.tsv", "1b7e069501cf6f2d7f5d98fe6f0950ee8bd9a0f1986054ecb23873854993745a"
    ),
    "explagraphs/relations.txt": Source(
        f"{EXPLAGRAPHS}/relations.txt", "fa067901224e660573cb67ea691a96d3d21e20440f1f94ae26341ae645ab799d"
    ),
    "explagraphs/dev_predicted_stance.jsonl": Source(
        f"{COCOGEN}/explagraphs/dev.jsonl", "677760bfb3dd2473c5de251fb9126d591e83ec2dedb7218f16699d44bdbbe7ed"
    ),
    "prompts/explagraphs.txt": Source(
        f"{COCOGEN}/explagraphs/prompt.txt", "0a09ab2185dc25e19d5cb951d00ed8b8282e28bf905c22cb9c6546a9410f8872"
    ),
}


STANCES = ("support", "counter")
_COLUMNS = ("belief", "argument", "stance", "graph")
_UNLABELLED = (
    "has beliefs and arguments only. With no stance and no graph it can't be scored. "
    "To get graphs for its rows, run: cocogen generate FILE --stance support (or counter)."
)
_NEGATED = (
    *("at location", "capable of", "causes", "created by", "desires", "has context", "has property"),
    *("has subevent", "made of", "part of", "receives action", "used for"),
)
#: ConceptNet's relations and their negations, for data that brings no relations.txt.
RELATIONS = ("antonym of", "synonym of", "is a", "is not a", *_NEGATED, *(f"not {name}" for name in _NEGATED))

Examples = list[Example[Argument, Explanation]]


def read_split(folder: Folder, split: str, stance: str) -> Split[Argument, Explanation]:
    if not isinstance(folder, OwnFolder) and not folder.has(f"{split}.tsv"):
        raise CocogenError(f"ExplaGraphs' {split} split {_UNLABELLED}")
    relations = RELATIONS
    if folder.has("relations.txt"):
        lines = numbered_lines(folder.file("relations.txt"))
        relations = tuple(as_text("a relation", line).lower() for _, line in lines)
    guessed = False

    def convert(record: Record) -> tuple[Argument, Explanation]:
        nonlocal guessed
        guessed = guessed or bool(record.get("predicted_stance"))
        given, gold = read_record(record)
        if isinstance(folder, OwnFolder):
            _check_gold(gold.lowered(), relations)
        return replace(given, stance=gold.stance) if stance == "gold" else given, gold

    path = folder.split_file(split, f"{split}.tsv")
    if is_json(path) or has_columns(path, _COLUMNS):
        examples = read_examples(path, _COLUMNS, convert)
    elif (inputs := headerless_inputs(path)) and all(len(record) == 2 for _, record in inputs):
        raise CocogenError(f"{path} {_UNLABELLED}")
    else:
        rows = read_rows(path, ", ".join(_COLUMNS), lambda cells: cells[3].startswith("("))
        records = ((line, dict(zip(_COLUMNS, cells, strict=True))) for line, cells in rows)
        examples = gather_examples(path, records, convert, Problems())
    if stance != "gold" and folder.has(guesses := f"{split}_predicted_stance.jsonl"):
        examples, guessed = _with_predicted_stances(examples, folder.file(guesses)), True
    # Where nobody has predicted the stances, the true ones are shown, and the signature says so.
    return Split(examples, Rules((("stance", stance if guessed else "gold"),), relations))


def headerless_inputs(path: Path) -> list[tuple[int, Record]]:
    """Reads rows that start with a belief and an argument. It gives none if any row is of another kind."""
    rows = [(line, tab_cells(text, len(_COLUMNS))) for line, text in numbered_lines(path)]
    records = [(line, {name: cell for name, cell in zip(_COLUMNS, cells, strict=True) if cell}) for line, cells in rows]
    filled = [(line, record) for line, record in records if record]
    return filled if all({"belief", "argument"} <= record.keys() for _, record in filled) else []


def read_argument(record: Record) -> Argument:
    require(record, *_COLUMNS[:3])
    texts = as_text("belief", record["belief"]), as_text("argument", record["argument"])
    return Argument(*texts, read_stance(record["stance"]))


def read_record(record: Record) -> tuple[Argument, Explanation]:
    require(record, *_COLUMNS)
    given = read_argument(record)
    shown = read_stance(record.get("predicted_stance") or given.stance)
    return replace(given, stance=shown), _explanation(record["graph"], given.stance)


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
    """Adds the classifier's stances. Its file has no ids and lacks two rows, so it is joined by text."""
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


class GraphPredictions(Submission):
    # Every row, gated by the stances in the file.
    shown, scored = {"stance": "gold"}, {"stance": "gated"}

    def read(self, path: Path, split: Split[Any, Any], split_name: str) -> dict[str, Any]:
        answers = [
            Explanation.from_string(graph, stance.lower()) if graph.strip("()") else None
            for _, (stance, graph) in read_rows(path, "stance, graph", lambda cells: cells[0].lower() in STANCES)
        ]
        return in_order(path, answers, list(split.by_id), split_name)

    def write(self, split: Split[Any, Any], structures: Mapping[str, Any]) -> str:
        rows = []
        for example in split.examples:
            # A row must have a stance, and the example's own would be the true one.
            answer = structures.get(example.id) or Explanation(stance=STANCES[0])
            graph = re.sub(r"[\t\r\n]", " ", answer.to_string()) or "()"
            rows.append(f"{answer.stance}\t{graph}\n")
        return "".join(rows)

    def objections(self, options: Chosen) -> list[str]:
        is_shown = options.get("stance") == "gold"
        return ["the model was shown the true stances, which the leaderboard does not allow"] if is_shown else []

    def content(self, structure: Explanation) -> Any:
        return structure.edges
