"""Stores answers from elsewhere as a run, in the layout that the harness writes and every command reads."""

import json
import re
import secrets
import time
from datetime import datetime
from pathlib import Path
from typing import Any

from cocogen_tasks.files.text import write_text
from cocogen_tasks.runs.declared import declaration
from cocogen_tasks.runs.run import Run
from cocogen_tasks.scoring.scorer import Sample
from lm_eval_plugins.harness.job_records import JobRecord
from lm_eval_plugins.harness.sample_logs import scored_fields

BACKEND = "log"


def folder_name(model: str) -> str:
    return re.sub(r"[^\w.-]+", "__", model)[-100:].strip("._") or "model"


def store_run(run: Run, output: Path) -> Path:
    """It takes the place of an earlier one of its name on the same rows, whose files are kept."""
    task, stamp = run.signature.task, datetime.now().isoformat().replace(":", "-")
    folder = output / folder_name(run.model.name) / task / f"log-{secrets.token_hex(4)}"
    metadata = {
        "signature": run.signature.to_json(),
        "benchmark": declaration(run.benchmark),
        "test_ids": run.identity.test_ids,
        "floors": run.floors,
    }
    results = {
        "results": {task: {f"{name},none": value for name, value in run.values.items()}},
        "configs": {task: {"task": task, "metadata": metadata}},
        "n-samples": {task: {"original": run.size, "effective": run.size}},
        "config": {"model": BACKEND, "model_args": {"model": run.model.name}},
        "date": time.time(),
    }
    lines = (json.dumps(_line(run, position, sample)) + "\n" for position, sample in enumerate(run.samples))
    write_text(folder / f"samples_{task}_{stamp}.jsonl", "".join(lines))
    JobRecord([], price=run.price).write(folder)
    write_text(folder / f"results_{stamp}.json", json.dumps(results, indent=2))  # last, since it makes the run
    return folder


def _line(run: Run, position: int, sample: Sample) -> dict[str, Any]:
    example = sample.example
    doc = {**run.benchmark.to_record(example.input, example.gold), "id": example.id, "tags": dict(example.tags)}
    doc |= {"signature": run.signature.to_json(), "replies": [reply.to_json() for reply in sample.replies]}
    values = {metric.name: metric.own_value(sample.statistics[metric.name]) for metric in run.metrics}
    line = {"doc_id": position, "doc": doc | scored_fields(run.benchmark, sample), "filtered_resps": sample.completions}
    return line | {"metrics": list(values)} | values
