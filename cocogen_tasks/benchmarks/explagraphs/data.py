"""Arguments and their graphs, from records or from the published files."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import networkx as nx

from cocogen_tasks.benchmarks.base import Rules, Split
from cocogen_tasks.benchmarks.explagraphs.structures import Argument, Explanation
from cocogen_tasks.core.errors import CocogenError, Problems
from cocogen_tasks.core.structures import Example
from cocogen_tasks.files.examples import as_list, as_text, gather_examples, read_examples, require
from cocogen_tasks.files.folders import Folder, OwnFolder
from cocogen_tasks.files.records import Record, has_columns, is_json, read_records
from cocogen_tasks.files.rows import read_rows, tab_cells
from cocogen_tasks.files.text import numbered_lines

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
    """Rows of a belief, an argument and perhaps more, as in the published files. Empty if any row is not such."""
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
