"""A baseline file: each example's statistics and no text, so that it is small and holds no benchmark data."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cocogen_tasks.errors import CocogenError, not_one_of
from cocogen_tasks.files.records import read_json
from cocogen_tasks.files.text import numbered_lines, write_text
from cocogen_tasks.results.run import Run
from cocogen_tasks.results.scoring import Sample
from cocogen_tasks.results.series import Series
from cocogen_tasks.results.signature import Signature, check_format_version
from cocogen_tasks.structures import Example

FORMAT_VERSION = 1
_KIND = "cocogen baseline"


def write_baseline(path: Path, found: Sequence[Series], metrics: Sequence[str]) -> None:
    """Keeps the headline metrics and those named. A run takes one line, for the sake of diffs."""
    held = {"headline": None} | {name: None for series in found for name in series.first.values}
    if unknown := [name for name in metrics if name not in held]:
        raise not_one_of("metric", unknown[0], held)
    lines = []
    for series in found:
        series.require_samples()
        kept = [metric for metric in series.first.metrics if metric.name in (*series.benchmark.headline, *metrics)]
        for run in series.runs:
            record = {
                "model": run.model,
                "model_arguments": run.model_arguments,
                "signature": run.signature.to_json(),
                "ids": list(run.by_id),
                "statistics": {metric.name: np.round(run.statistics(metric), 8).tolist() for metric in kept},
            }
            lines.append(json.dumps(record, separators=(",", ":")))
    runs = ",\n".join(lines)
    write_text(path, f'{{"kind": "{_KIND}", "format_version": {FORMAT_VERSION}, "runs": [\n{runs}\n]}}\n')


def is_baseline(path: Path) -> bool:
    """By its start, which may have been indented since."""
    return any(f'"{_KIND}"' in line[:100] for _, (_, line) in zip(range(3), numbered_lines(path), strict=False))


def read_baseline(path: Path) -> list[Run]:
    content = read_json(path)
    try:
        check_format_version(content, path, FORMAT_VERSION)
        runs = []
        for record in content["runs"]:
            rows = zip(record["ids"], zip(*record["statistics"].values(), strict=True), strict=True)
            samples = [
                Sample(Example(name, None, None), (), dict(zip(record["statistics"], row, strict=True)))
                for name, row in rows
            ]
            signature = Signature.from_json(record["signature"], path)
            runs.append(Run(signature, samples, record["model"], record["model_arguments"], source=str(path)))
        if not runs or not all(run.values for run in runs):
            raise ValueError("no scores")
    except CocogenError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise CocogenError(f"{path} is a damaged baseline ({error!r}). Save it again with --save-baseline.") from None
    return runs
