"""Scripts from records: in the schema of users' own data, or in a published layout."""

import re
from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from typing import Any

import networkx as nx

from cocogen_tasks.benchmarks.proscript.structures import Goal, Script
from cocogen_tasks.core import limits
from cocogen_tasks.core.errors import CocogenError, Problems
from cocogen_tasks.files.examples import as_list, as_text, as_texts, require
from cocogen_tasks.files.records import Record, read_id

USUAL_STEPS = 7  # the median
_STEP_NUMBER = re.compile(r"(?:step ?)?([0-9]{1,9})", re.IGNORECASE)


def read_script(record: Record) -> Script:
    require(record, "goal", "steps", "edges")
    steps = as_texts("steps", record["steps"])
    if len(steps) > limits.NODES:
        raise CocogenError(f"it has {len(steps)} steps, and the limit is {limits.NODES}.")
    problems, edges = Problems(), []
    for edge in as_list("edges", record["edges"], separators="|;"):
        with problems.at():
            edges.append(_edge(edge, steps))
    if not edges and not problems.found:
        problems.found.append("edges is empty.")
    if has_cycle(edges):
        cycle = [a for a, _ in nx.find_cycle(nx.DiGraph(edges))]
        problems.found.append(f"the edges form a cycle: {' -> '.join(map(str, [*cycle, cycle[0]]))}.")
    problems.raise_any()
    return Script(steps, tuple(dict.fromkeys(edges)))


def has_cycle(edges: Iterable[tuple[int, int]]) -> bool:
    """By graphlib, which is many times as quick as networkx on the thousands of small graphs in a file."""
    sorter: TopologicalSorter[int] = TopologicalSorter()
    for a, b in edges:
        sorter.add(b, a)
    try:
        sorter.prepare()
    except CycleError:
        return True
    return False


def _edge(edge: Any, steps: tuple[str, ...]) -> tuple[int, int]:
    ends = re.split("->|\u2192", edge) if isinstance(edge, str) else edge
    if not isinstance(ends, list | tuple) or len(ends) != 2:
        raise CocogenError(f"an edge must look like [0, 1] or 0 -> 1, and one is {edge!r}.")
    positions = []
    for end in (as_text("each end of an edge", end) for end in ends):
        position = int(number[1]) if (number := _STEP_NUMBER.fullmatch(read_id(end))) else None
        if position is None and steps.count(end) == 1:
            position = steps.index(end)
        if position is None or position >= len(steps):
            raise CocogenError(f"the edge {edge!r} names no step {end!r}. Steps count from 0 to {len(steps) - 1}.")
        positions.append(position)
    return positions[0], positions[1]


def from_flattened(row: Record, fields: tuple[str, ...]) -> Record:
    """A published row's fields hold items such as `step0: boil water` and `step0 -> step1`."""
    require(row, *fields)
    items = [item for name in fields for item in re.split(r"; (?=step\d+(?:: | -> ))", as_text(name, row[name]))]
    steps = [step[1] for item in items if (step := re.fullmatch(r"step\d+: (.*)", item))]
    return {"goal": row["scenario"], "steps": steps, "edges": items[len(steps) :]}


def from_events(row: Record) -> Record:
    """`events` maps numbers from 0 to steps, and the event `NONE` stands for the decision to reach the goal."""
    require(row, "scenario", "events", "gold_edges_for_prediction")
    goal, events = as_text("scenario", row["scenario"]), row["events"]
    if not isinstance(events, dict) or set(events) != set(map(str, range(len(events)))):
        raise CocogenError('events must map "0", "1" and so on to steps.')
    steps = [f"decided to {goal}" if events[key] == "NONE" else events[key] for key in sorted(events, key=int)]
    return {"goal": goal, "steps": steps, "edges": row["gold_edges_for_prediction"]}


def read_goal(record: Record) -> Goal:
    require(record, "goal")
    size = read_id(record.get("num_steps", USUAL_STEPS))
    if not size.isdecimal() or not 1 <= int(size) <= limits.NODES:
        raise CocogenError(f"num_steps must be a whole number from 1 to {limits.NODES}, not {record['num_steps']!r}.")
    return Goal(as_text("goal", record["goal"]), int(size))


def read_steps(record: Record) -> Goal:
    require(record, "steps")
    steps = as_texts("steps", record["steps"])
    if not 2 <= len(steps) <= limits.NODES:
        raise CocogenError(f"steps must list 2 to {limits.NODES} steps. For their number, give num_steps.")
    # In proScript the last step is the goal.
    return Goal(as_text("goal", record.get("goal", steps[-1])), len(steps), steps)
