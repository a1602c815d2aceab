"""A baseline file: each example's statistics and no text, so that it is small and holds no benchmark data."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cocogen_tasks.benchmarks import BENCHMARKS
from cocogen_tasks.benchmarks.stored import checksums_by_field
from cocogen_tasks.benchmarks.with_fields import has_fields
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.structures import Example
from cocogen_tasks.files.records import read_json
from cocogen_tasks.files.text import numbered_lines, write_text
from cocogen_tasks.runs.declared import Known, benchmark_of, declaration
from cocogen_tasks.runs.models import Model, without_port
from cocogen_tasks.runs.parts import refuse_unknown_to
from cocogen_tasks.runs.run import Run
from cocogen_tasks.runs.series import Series
from cocogen_tasks.runs.signature import Signature
from cocogen_tasks.runs.values import masked_faults
from cocogen_tasks.scoring.scorer import Sample
from cocogen_tasks.upgrading import VERSIONS, upgraded

#: The metrics that say whether a program could use the answers. The gate checks them beside the headline.
USABLE = ("valid", "well_formed")
_KIND = "cocogen baseline"


def write_baseline(path: Path, found: Sequence[Series], metrics: Sequence[str]) -> None:
    """Writes the headline metrics, `parsed`, `USABLE` and those named. A run takes one line, to keep diffs small."""
    refuse_unknown_to(found, metrics)
    lines = []
    for series in found:
        series.require_samples()
        kept = [
            metric
            for metric in series.first.metrics
            if metric.name in (*series.benchmark.headline, "parsed", *USABLE, *metrics)
        ]
        for run in series.runs:
            record = {
                "name": run.name,
                "model": run.model.name,
                "model_arguments": run.model.arguments,
                "backend": run.model.backend,
                "instance": run.model.instance,
                "selection": run.selection,
                "benchmark": None if run.benchmark.name in BENCHMARKS else declaration(run.benchmark),
                "signature": run.signature.to_json(),
                "ids": list(run.by_id),
                "draws": [sample.draw for sample in run.samples] if series.prompt_of_each else None,
                "contents": [_content(run, sample) for sample in run.samples]
                if run.signature.is_own_data or run.benchmark.data
                else None,
                "fields": [sample.fields for sample in run.samples]
                if any(sample.fields for sample in run.samples)
                else None,
                "faults": [masked_faults(run, sample) for sample in run.samples] if has_fields(run.benchmark) else None,
                "statistics": {metric.name: np.round(run.statistics(metric), 8).tolist() for metric in kept},
            }
            lines.append(json.dumps(record, separators=(",", ":")))
    runs, version = ",\n".join(lines), VERSIONS["baseline"]
    write_text(path, f'{{"kind": "{_KIND}", "format_version": {version}, "runs": [\n{runs}\n]}}\n')


def _content(run: Run, sample: Sample) -> list[Any]:
    """Gives a row's checksums. Those by field let it be compared after the schema has gained or lost a field."""
    return [*sample.content[:2], *([checksums_by_field(sample.example)] if has_fields(run.benchmark) else [])]


def is_baseline(path: Path) -> bool:
    """Says whether a file is a baseline. A formatter may have moved its kind to any line."""
    lines = numbered_lines(path)
    first = next(lines, (0, ""))[1].lstrip()
    if not first.startswith("{"):
        return False
    is_json_lines = first.rstrip().endswith("}")
    return f'"{_KIND}"' in first or (not is_json_lines and any(f'"{_KIND}"' in line for _, line in lines))


def read_baseline(path: Path, known: Known) -> list[Run]:
    content = read_json(path)
    try:
        runs = [_run(record, path, known) for record in upgraded("baseline", content, path)["runs"]]
        if not runs or not all(run.values for run in runs):
            raise ValueError("it holds no scores")
    except CocogenError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise CocogenError(f"{path} is a damaged baseline ({error!r}). Save it again with --save-baseline.") from None
    return runs


def _run(record: dict[str, Any], path: Path, known: Known) -> Run:
    ids, statistics = record["ids"], record["statistics"]
    for name, values in statistics.items():
        if not np.isfinite(np.array(values, dtype=float)).all():
            raise ValueError(f"{name} holds NaN, or something else that is no finite number")
    absent: dict[str, Any] = {"draws": 0, "fields": {}, "contents": (), "faults": None}
    rows = zip(
        ids,
        zip(*statistics.values(), strict=True),
        *(record.get(key) or [absent[key]] * len(ids) for key in absent),
        strict=True,
    )
    samples = [
        Sample(
            Example(name, None, None),
            (),
            dict(zip(statistics, row, strict=True)),
            draw=draw,
            fields=fields,
            content=content,
            masked=faults,
        )
        for name, row, draw, fields, content, faults in rows
    ]
    signature = Signature.from_json(record["signature"], path)
    arguments, backend = without_port(record["model_arguments"]), record.get("backend")
    model = Model(record["model"], arguments, backend, signature.weights, record.get("instance", ""))
    benchmark = benchmark_of(signature, record.get("benchmark"), known)
    return Run(
        benchmark,
        signature,
        samples,
        model,
        record.get("name", ""),
        selection=record.get("selection", ""),
        source=str(path),
        is_baseline=True,
    )
