"""A log's file as plain lines. Those of inspect_ai, promptfoo and LangSmith have layouts of their own."""

import json
import logging
import sys
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from cocogen_tasks.core.errors import CocogenError, Problems
from cocogen_tasks.core.grouping import grouped
from cocogen_tasks.core.paths import value_at
from cocogen_tasks.core.returned import decoded
from cocogen_tasks.files.records import Record, read_records
from cocogen_tasks.files.tables import with_field_names

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile  # inspect_ai packs its logs with Zstandard

logger = logging.getLogger(__name__)
#: Where it stands, such as `line 3`, and its fields.
LogLine = tuple[str, Record]
_LONGEST_LABEL = 40


@dataclass(frozen=True)
class Log:
    lines: list[LogLine]
    #: The path of the answer, if the tool settles that.
    answer: str | None = None
    #: Where it holds several contestants: by the name that `--log-field` takes, what each is and its own log.
    columns: dict[str, tuple[str, "Log"]] = field(default_factory=dict)


def is_packed(path: Path) -> bool:
    """Says whether a file is a log in inspect_ai's own format, which is an archive."""
    return path.suffix.lower() == ".eval"


def read_log(path: Path, likely: Collection[str]) -> Log:
    """Reads a log's lines. `likely` are names by which a table's header is known."""
    if is_packed(path):
        return _inspect(path, _packed_samples(path))
    problems = Problems()
    lines = [(f"line {line}", record) for line, record in read_records(path, (), problems, likely)]
    problems.raise_any()
    first = lines[0][1] if lines else {}
    if len(lines) == 1 and first.keys() >= {"eval", "plan"}:
        return _inspect(path, first.get("samples") or [])
    if len(lines) == 1 and isinstance(results := value_at(first, "results.results"), list):
        lines = [(f"result {at}", with_field_names(result)) for at, result in enumerate(results, 1)]
    if lines and all(record.keys() >= {"promptidx", "testidx"} for _, record in lines):
        return _promptfoo(lines)
    if first.keys() >= {"run_type", "inputs"} or any(name.startswith("outputs.") for name in first):
        return _langsmith(lines)
    return Log(lines)


def _packed_samples(path: Path) -> list[Record]:
    try:
        with zipfile.ZipFile(path) as archive:
            names = dict.fromkeys(name for name in archive.namelist() if name.startswith("samples/"))
            return [json.loads(archive.read(name)) | {"events": None} for name in names if name.endswith(".json")]
    except Exception as error:  # the archive's, its decompressor's or JSON's
        raise CocogenError(f"Cannot read {path} as a log of inspect_ai: {error}") from None


def _inspect(path: Path, samples: list[Record]) -> Log:
    if (epochs := max((sample.get("epoch", 1) for sample in samples), default=1)) > 1:
        logger.warning("%s has %d epochs, and the first is scored.", path, epochs)
    lines = []
    for sample in (sample for sample in samples if sample.get("epoch", 1) == 1):
        output = sample.get("output") or {}
        measured = {"seconds": output.get("time"), "cost": value_at(output, "usage.total_cost")}
        answer = {"output": output if output.get("choices") else None}
        lines.append((f"sample {sample.get('id')}", sample | measured | answer))
    return Log(lines, "output")


def _promptfoo(lines: list[LogLine]) -> Log:
    """Reads promptfoo's results, where a column is a provider with a prompt, and a cost of 0 is an unknown one."""

    def line(record: Record) -> Record:
        is_fresh = not value_at(record, "response.cached")
        fields = {"id": value_at(record, "vars.id"), "input": record.get("vars"), "cost": record.get("cost") or None}
        return record | fields | ({} if is_fresh else {"latencyms": None, "tokenusage": None})

    def about(record: Record) -> str:
        provider = value_at(record, "provider.label") or value_at(record, "provider.id")
        return f"{provider} with the prompt {str(value_at(record, 'prompt.label'))[:_LONGEST_LABEL]!r}"

    in_order = sorted(lines, key=lambda line: (line[1]["promptidx"], line[1]["testidx"]))
    columns = {
        f"column{number}": (
            about(lines[0][1]),
            Log([(place, line(record)) for place, record in lines], "response.output"),
        )
        for number, lines in enumerate(grouped(in_order, lambda line: line[1]["promptidx"]).values(), 1)
    }
    return columns["column1"][1] if len(columns) == 1 else Log([], columns=columns)


def _langsmith(lines: list[LogLine]) -> Log:
    """Reads LangSmith's runs or an experiment's table. Of a trace, only the outermost run has the answer."""
    runs = {record.get("id") for _, record in lines} - {None, ""}
    kept = []
    for place, record in (line for line in lines if line[1].get("parent_run_id") not in runs):
        fields = {"id": record.get("reference_example_id") or record.get("example_id")}
        for side in ("inputs", "outputs"):
            spread = {name.partition(".")[2]: cell for name, cell in record.items() if name.startswith(f"{side}.")}
            fields[side] = decoded(record.get(side)) or {name: cell for name, cell in spread.items() if cell != ""}
        if record.get("error"):
            fields["outputs"] = None
        with suppress(KeyError, ValueError):
            start, end = (datetime.fromisoformat(str(record[name]).rstrip("Z")) for name in ("start_time", "end_time"))
            fields["seconds"] = (end - start).total_seconds()
        kept.append((place, {name: value for name, value in record.items() if "." not in name} | fields))
    return Log(kept, "outputs")
