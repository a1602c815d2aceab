"""proScript's published files, and the readers of their records and of a user's own."""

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
from cocogen_tasks.files.sources import COCOGEN, Source

SOURCES = {
    "proscript/train.jsonl": Source(
        f"{COCOGEN}/proscript_edge_prediction/train.jsonl", "git:22f114c0ac4fad87459be91f25a433836a913cab"
    ),
    "proscript/dev.jsonl": Source(
        f"{COCOGEN}/proscript_edge_prediction/dev.jsonl",
        "841386f34009b918c7a2dd1abf5c7e7955306f1fe0803560b058f1ff2116ddc3",
    ),
    "proscript/test.json": Source(
        "CyrenElysian/Non-Sequence/266ef5f95065997d516a5c87f262381496f62848/proscript/test.json",
        "94c1d3b4ea4e6e5fef23793f9a1548bf2cd5edbbac09fcfbbe78fd4518d653a5",
        caveat="proScript's test split is a third party's copy, which has not been compared with the authors' file. "
        "To use theirs, save it as proscript/test.jsonl in the data folder.",
    ),
    "prompts/proscript_script.txt": Source(
        f"{COCOGEN}/proscript_script_generation/prompt.txt",
        "d6b0b25117d212d7dff1cca1e603aa17c4cde25b19fc7e620bf076725463bc24",
    ),
    "prompts/proscript_edges.txt": Source(
        f"{COCOGEN}/proscript_edge_prediction/prompt.txt",
        "598943e60d5e68db35b2f6a41c95e1a952efe8c7de161591fefe86930bea4da2",
    ),
}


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
    """Says whether edges form a cycle. graphlib is many times as quick at that as networkx."""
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
    """Reads a published row, whose fields hold items such as `step0: boil water` and `step0 -> step1`."""
    require(row, *fields)
    items = [item for name in fields for item in re.split(r"; (?=step\d+(?:: | -> ))", as_text(name, row[name]))]
    steps = [step[1] for item in items if (step := re.fullmatch(r"step\d+: (.*)", item))]
    return {"goal": row["scenario"], "steps": steps, "edges": items[len(steps) :]}


def from_events(row: Record) -> Record:
    """Reads a row whose `events` maps numbers to steps. The event `NONE` is the decision to reach the goal."""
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
