"""Code or tool calls? BFCL's published answers of 17 hosted models, as ordinary runs. It needs no model.

python scripts/study_bfcl.py PUBLISHED_FOLDER OUTPUT_FOLDER

`scripts/check_agreement` downloads the answers into .cache/published/bfcl_2024. The runs are then in OUTPUT_FOLDER,
for `cocogen report` and the other commands.
"""

import argparse
import json
import re
from collections import Counter
from pathlib import Path

import pandas as pd

from cocogen_tasks.runs.completions import answers_in, entries_in
from lm_eval_plugins import load, verdict
from lm_eval_plugins.harness.catalog import Catalog
from lm_eval_plugins.running.output import store_log

TOOLS = re.compile(r"-FC(-Auto)?$")


def scored(published: Path, folder: Path, output: Path | None = None):
    """Scores one model's answers in one format, and stores them as a run if there is an `output`."""
    task = "cocogen_bfcl_tool" if TOOLS.search(folder.name) else "cocogen_bfcl"
    setup = Catalog().setup(task, {"cocogen_data": str(published / "data")})
    entries = [entry for file in sorted(folder.glob("*.json")) for entry in entries_in(setup, file)]
    answers = answers_in(lambda _: setup, entries, str(folder), partial=False)
    run = answers.scored(TOOLS.sub("", folder.name), with_floors=bool(output))
    if output:
        store_log(run, setup, None, output, Catalog())
    return run


def official_errors(published: Path) -> dict[tuple[str, str, int], str]:
    """By a folder's name, a category and a position."""
    rows = map(json.loads, (published / "expected.jsonl").read_text(encoding="utf-8").splitlines())
    return {
        (row["model"], row["category"].removesuffix("_function"), int(position)): error
        for row in rows
        for position, error in row["wrong"].items()
    }


def beside_the_official(run, name: str, errors: dict) -> list[dict]:
    seen, rows = Counter(), []
    for sample in run.samples:
        category = sample.example.tags["category"]
        error = errors.get((name, category, seen[category]))
        seen[category] += 1
        row = {"model": run.model.name, "format": run.signature.format, "id": sample.example.id, "category": category}
        row |= {"score": sample.statistics["call_accuracy"], "official": float(error is None), "error": error}
        rows.append(row | {"completion": sample.completions[0], "mistakes": sample.mistakes, "flags": sample.flags})
    return rows


def winners(table: pd.DataFrame) -> pd.DataFrame:
    """For each model and category, by one test of them all, and for each model over all its examples by another."""
    table = table.assign(case=table.model + "|" + table.category, whole=table.model + "|all")
    found = {}
    for column in ("case", "whole"):
        scores = table.assign(model="", id=table.model + table.id)[["model", "format", "id", "score", column]]
        for value, own in verdict(scores, by=column).groupby(column):
            best = own[own.standing == "best"]
            found[tuple(value.split("|"))] = best.format.iloc[0] if len(best) else "-"
    return pd.Series(found).unstack()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("published", type=Path)
    parser.add_argument("output", type=Path)
    given, rows = parser.parse_args(), []
    errors = official_errors(given.published)
    for folder in sorted((given.published / "result").iterdir()):
        rows += beside_the_official(scored(given.published, folder, given.output), folder.name, errors)
    table = pd.DataFrame(rows)
    table.to_json(given.output / "beside_the_official.jsonl", orient="records", lines=True)
    print(pd.crosstab(table.official, table.score), end="\n\n")
    print(table[table.score > table.official].groupby(["error", "format"]).size().to_string(), end="\n\n")
    means = table.pivot_table(["official", "score"], "model", "format")
    gaps = {f"{name}, code - tool": means[name].code - means[name].tool for name in ("official", "score")}
    means.columns = [", ".join(names) for names in means.columns]
    print(means.assign(**gaps).round(3).to_string(), end="\n\n")
    print(winners(table).to_string(), end="\n\n")
    print(*verdict(load(given.output)).attrs["summary"], sep="\n")


if __name__ == "__main__":
    main()
