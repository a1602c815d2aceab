"""Inputs that have no gold answer, in the fields of users' own data."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cocogen_tasks import limits
from cocogen_tasks.benchmarks.explagraphs import read_stance
from cocogen_tasks.benchmarks.fields import as_text, as_texts, require
from cocogen_tasks.errors import CocogenError, Problems
from cocogen_tasks.files.records import Record, field_name, has_columns, is_json, read_id, read_records
from cocogen_tasks.files.text import numbered_lines
from cocogen_tasks.structures import Argument, Goal, Paragraph

Query = Goal | Paragraph | Argument
USUAL_STEPS = 7  # proScript's median
_KINDS = (("sentences", "participants"), ("belief", "argument"), ("steps",), ("goal",))


def benchmark_of(query: Query) -> str:
    if isinstance(query, Goal):
        return "proscript_edges" if query.steps else "proscript_script"
    return "propara" if isinstance(query, Paragraph) else "explagraphs"


def as_query(given: Query | str | Mapping[str, Any]) -> Query:
    """A string is a goal."""
    if isinstance(given, Query):
        return given
    if not isinstance(given, str | Mapping):
        raise CocogenError(f"An input is a goal, a mapping, a Goal, a Paragraph or an Argument, and not {given!r}.")
    fields = {"goal": given} if isinstance(given, str) else {field_name(name): item for name, item in given.items()}
    record = {name: value for name, value in fields.items() if value not in (None, "", [], ())}
    kinds = [kind[0] for kind in (*_KINDS[:2], ("goal", "steps")) if record.keys() & set(kind)]
    if len(kinds) != 1:
        raise CocogenError("Give one of: a goal, steps, sentences and participants, or a belief and an argument.")
    if kinds[0] == "sentences":
        require(record, "sentences", "participants")
        return Paragraph(as_texts("sentences", record["sentences"]), as_texts("participants", record["participants"]))
    if kinds[0] == "belief":
        require(record, "belief", "argument", "stance")
        texts = as_text("belief", record["belief"]), as_text("argument", record["argument"])
        return Argument(*texts, read_stance(record["stance"]))
    return _goal(record)


def _goal(record: Record) -> Goal:
    if "steps" in record:
        steps = as_texts("steps", record["steps"])
        if not 2 <= len(steps) <= limits.NODES:
            raise CocogenError(f"steps must list 2 to {limits.NODES} steps. For their number, give num_steps.")
        # In proScript the last step is the goal.
        return Goal(as_text("goal", record.get("goal", steps[-1])), len(steps), steps)
    size = read_id(record.get("num_steps", USUAL_STEPS))
    if not size.isdecimal() or not 1 <= int(size) <= limits.NODES:
        raise CocogenError(f"num_steps must be a whole number from 1 to {limits.NODES}, not {record['num_steps']!r}.")
    return Goal(as_text("goal", record["goal"]), int(size))


def read_queries(path: Path) -> list[Query]:
    """Records, or in a `.txt` file a goal on each line."""
    problems, queries = Problems(), []
    if path.suffix.lower() == ".txt":
        records: Any = ((line, {"goal": text}) for line, text in numbered_lines(path))
    else:
        columns = next((kind for kind in _KINDS if is_json(path) or has_columns(path, kind)), _KINDS[-1])
        records = read_records(path, columns, problems)
    for line, record in records:
        with problems.at(f"{path}, line {line}"):
            queries.append(as_query(record))
    problems.raise_any()
    if not queries:
        raise CocogenError(f"{path} holds no inputs.")
    return queries
