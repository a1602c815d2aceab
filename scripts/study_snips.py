"""Which format, and which of two local models, fills SNIPS' slots best. SNIPS is run as any user's own data.

python scripts/study_snips.py OUTPUT_FOLDER [--pilot]

The requests and their labels are by Coucke et al. (2018). The pilot uses training rows alone.
"""

import argparse
import json
import sys
from pathlib import Path

import pandas as pd
import pooch

from cocogen_tasks.files.sources import folder
from lm_eval_plugins import load, verdict
from lm_eval_plugins.cli import main as cocogen

COMMIT = "b86ac7f1577868c42158d0dec77db50956046696"
SOURCE = f"https://raw.githubusercontent.com/sonos/nlu-benchmark/{COMMIT}/2017-06-custom-intent-engines"
MODELS = ("ibm-granite/granite-3.3-2b-instruct", "HuggingFaceTB/SmolLM2-1.7B-Instruct")
INTENTS = ("GetWeather", "PlayMusic", "SearchCreativeWork")
SHOTS, ROWS, PILOT_ROWS = 10, 84, 20
ASKING = ("--model", "hf-shared-prefix", "--apply-chat-template", "--gen-kwargs", "max_gen_toks=128")


def rows_of(intent: str, split: str) -> list[dict]:
    name = f"{intent}/{split}_{intent}.json"
    path = folder() / "snips" / name
    if not path.is_file():
        pooch.retrieve(f"{SOURCE}/{name}", None, path.name, path.parent)
    rows = []
    for number, request in enumerate(json.loads(path.read_bytes().decode(errors="replace"))[intent]):
        slots = [(part["entity"], part["text"].strip()) for part in request["data"] if "entity" in part]
        text = "".join(part["text"] for part in request["data"]).strip()
        # A slot that is marked twice has its parts joined.
        gold = {name: " ".join(value for other, value in slots if other == name) for name, _ in slots}
        rows.append({"id": f"{intent}-{split}-{number}", "input": text, "output": gold})
    return rows


def schema_of(intent: str) -> dict:
    slots = sorted({name for row in rows_of(intent, "train") for name in row["output"]})
    return {"title": intent, "type": "object", "properties": {name: {"type": "string"} for name in slots}}


def write_data(intent: str, target: Path, is_pilot: bool) -> None:
    train, test = rows_of(intent, "train"), rows_of(intent, "validate")
    if is_pilot:
        train, test = train[PILOT_ROWS:], train[:PILOT_ROWS]
    target.mkdir(parents=True, exist_ok=True)
    (target / "schema.json").write_text(json.dumps(schema_of(intent), indent=1), encoding="utf-8")
    for split, rows in (("train", train), ("test", test)):
        (target / f"{split}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


def run(data: Path, model: str, output: Path, formats: str) -> None:
    flags = ["--schema", data / "schema.json", "--data", data, "--models", model, "--model-args", "dtype=bfloat16"]
    flags += ["--formats", formats, "--shots", SHOTS, "--subset", ROWS, "--seeds", 1, "-o", output]
    try:
        cocogen(["run", *map(str, flags), *ASKING])
    except SystemExit as stopped:
        if stopped.code:
            raise


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--pilot", action="store_true")
    parser.add_argument("--intents", nargs="+", default=INTENTS)
    parser.add_argument("--models", nargs="+", default=MODELS)
    given = parser.parse_args()
    for intent in given.intents:
        write_data(intent, given.output / "data" / intent, given.pilot)
    formats = "json" if given.pilot else "code,text,json,yaml,xml"
    for intent in given.intents:
        for model in given.models:
            run(given.output / "data" / intent, model, given.output / "runs" / intent, formats)
    tables = {intent: load(given.output / "runs" / intent).examples() for intent in given.intents}
    scores = pd.concat(table.assign(intent=intent) for intent, table in tables.items())
    scores["score"] = scores["field_f1"]
    for by in (None, "format", "model"):
        print(verdict(scores[["model", "format", "id", "score"]], by=by).to_string(index=False), end="\n\n")


if __name__ == "__main__":
    sys.exit(main())
