"""Time and peak memory of scoring, comparing and reporting: on proScript's dev split, and on ten times as much.

With `--against COMMIT` it times `run` and `leaderboard` on 10,000 rows of a schema instead, as ratios to that commit.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

from cocogen_tasks.benchmarks.origin import Rules
from lm_eval_plugins.harness.catalog import Catalog

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT))
from tests.support.server import OpenAIServer  # noqa: E402

TASK = "cocogen_proscript_script"
ROWS, ROUNDS = 10_000, 3
ITEM = {"type": "object", "properties": {"name": {"type": "string"}, "quantity": {"type": "integer"}}}
ORDER = {"type": "object", "properties": {"customer": {"type": "string"}, "items": {"type": "array", "items": ITEM}}}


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


def measure(folder: Path, arguments: list[str], code: Path = ROOT) -> tuple[float, float]:
    """Seconds and megabytes, start-up included."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "lm_eval_plugins.cli", *arguments]
    environment = os.environ | {"PYTHONPATH": str(code)}
    process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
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


def order(number: int) -> dict[str, object]:
    return {"customer": f"Customer {number}", "items": [{"name": f"part {number % 97}", "quantity": number % 9 + 1}]}


def time_a_contest(code: Path) -> dict[str, tuple[float, float]]:
    """Two models answer each row, on a server that takes no time. Then one label is corrected."""
    rows = [{"input": f"Order {n}: {n % 9 + 1} of part {n % 97}, please.", "output": order(n)} for n in range(ROWS)]
    with tempfile.TemporaryDirectory() as name, OpenAIServer() as server:
        folder = Path(name)

        def answer(body: dict) -> str:
            number = int(body["messages"][-1]["content"].rpartition("Order ")[2].partition(":")[0])
            return json.dumps(order(number + (number % (5 if body["model"] == "a" else 7) == 0)))

        def run(models: str) -> tuple[float, float]:
            (folder / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
            flags = ["--schema", json.dumps(ORDER), "--data", "rows.jsonl", "--formats", "json", "--seeds", "1"]
            return measure(folder, ["run", *server.flags("local-chat-completions"), *flags, "--models", models], code)

        server.answer, board = answer, ["leaderboard", "runs"]
        found = {
            "run": run("a,b"),
            "run with nothing left to ask": run("a,b"),
            "leaderboard": measure(folder, board, code),
        }
        rows[0] |= {"output": order(1)}
        return found | {
            "run of one model on a corrected label": run("a"),
            "leaderboard then": measure(folder, board, code),
        }


def time_against(commit: str) -> None:
    with tempfile.TemporaryDirectory() as peer:
        archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True).stdout
        subprocess.run(["tar", "-x", "-C", peer], input=archive, check=True)
        rounds = [(time_a_contest(ROOT), time_a_contest(Path(peer))) for _ in range(ROUNDS)]
    for step in rounds[0][0]:
        seconds, memory = (median(ours[step][at] / theirs[step][at] for ours, theirs in rounds) for at in (0, 1))
        took = median(ours[step][0] for ours, _ in rounds)
        print(
            f"{step}: {took:.1f} s, which is {seconds:.2f} times the time and {memory:.2f} times the memory of {commit}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", metavar="COMMIT")
    if commit := parser.parse_args().against:
        time_against(commit)
        return
    both = ["a.jsonl", "b.jsonl", "--task", TASK]
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        time_a_deep_tree(Path(small))
        write_copies(Path(small), 1)
        write_copies(Path(large), 10)
        for arguments in (["score", TASK, "a.jsonl"], ["compare", *both], ["report", *both]):
            (seconds, memory), (more_seconds, more_memory) = (
                measure(Path(one), [*arguments, "--data", "data"]) for one in (small, large)
            )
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
