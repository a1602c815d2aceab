"""Time and peak memory of scoring, comparing and reporting: on proScript's dev split, and on ten times as much."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from cocogen_tasks.benchmarks.base import Rules
from lm_eval_plugins.harness.catalog import Catalog

TASK = "cocogen_proscript_script"


def write_copies(folder: Path, copies: int) -> None:
    """Each copy has texts of its own, so that no cache flatters the larger size. Each answer has a stray edge."""
    setup, draw = Catalog().setup(TASK), random.Random(0)
    files: dict[str, list[object]] = {"data/test": [], "a": [], "b": []}
    for copy in range(copies):
        for example in setup.split.examples:
            given = replace(example.input, text=f"{example.input.text} {copy}")
            gold = replace(example.gold, steps=tuple(f"{step} {copy}" for step in example.gold.steps))
            for name in "ab":
                stray = tuple(draw.sample(range(len(gold.steps)), 2))
                answer = setup.format.target(given, replace(gold, edges=(*gold.edges[1:], stray)))
                files[name].append({"id": len(files[name]), "completion": answer})
            files["data/test"].append(setup.benchmark.to_record(given, gold))
    (folder / "data").mkdir()
    for name, records in files.items():
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))


def measure(folder: Path, arguments: list[str]) -> tuple[float, float]:
    """Seconds and megabytes, start-up included."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "lm_eval_plugins.cli", *arguments, "--data", "data"]
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"cocogen {arguments[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1000


def time_a_deep_tree(folder: Path) -> None:
    """It has 27 nodes on 14 levels, and the lists of each level are matched."""
    children = {"type": "array", "items": {"$ref": "#"}}
    schema = {"type": "object", "properties": {"name": {"type": "string"}, "children": children}}
    tree: dict[str, object] = {"name": "leaf"}
    for level in range(13):
        tree = {"name": f"node {level}", "children": [{"name": f"leaf {level}"}, tree]}
    (file := folder / "trees.jsonl").write_text(json.dumps({"input": "A tree.", "output": tree}))
    setup = Catalog().setup("cocogen_schema_json", {"cocogen_schema": json.dumps(schema), "cocogen_data": str(file)})
    start = time.perf_counter()
    setup.benchmark.measure(setup.examples[0], tree, Rules())
    print(f"a right tree of 14 levels: {time.perf_counter() - start:.3f} s")


def main() -> None:
    both = ["a.jsonl", "b.jsonl", "--task", TASK]
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        time_a_deep_tree(Path(small))
        write_copies(Path(small), 1)
        write_copies(Path(large), 10)
        for arguments in (["score", TASK, "a.jsonl"], ["compare", *both], ["report", *both]):
            (seconds, memory), (more_seconds, more_memory) = (measure(Path(one), arguments) for one in (small, large))
            print(
                f"{arguments[0]}: {seconds:.1f} s and {memory:.0f} MB; on ten times the examples, "
                f"{more_seconds / seconds:.1f} times the time and {more_memory / memory:.1f} times the memory",
                flush=True,
            )
    setup = Catalog().setup(TASK)
    given, line = setup.split.examples[0].input, '"step0 -> step1",\n'
    hostile = {"10 MB": "x" * 10**7, "100,000 brackets": "[" * 10**5, "50,000 lines": line * 50_000}
    for name, text in (hostile | {"5,000 lines, within the limits": line * 5_000}).items():
        start = time.perf_counter()
        setup.format.read(given, text)
        print(f"a completion of {name}: {time.perf_counter() - start:.3f} s")


if __name__ == "__main__":
    main()
