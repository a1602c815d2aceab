"""`cocogen run` and `cocogen improve` as functions."""

import json
import logging
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal, overload

import pandas as pd
from pydantic_core import to_jsonable_python

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.files.checksums import digest
from cocogen_tasks.files.text import write_lines
from cocogen_tasks.store import FOLDER
from lm_eval_plugins.analysis import Results
from lm_eval_plugins.harness.catalog import Folders
from lm_eval_plugins.improving.command import Improver
from lm_eval_plugins.improving.outcome import Improvement
from lm_eval_plugins.running.command import Command
from lm_eval_plugins.running.dry_run import forecast

logger = logging.getLogger("lm_eval.cocogen")


@overload
def run(file: str | Path | None = None, *, dry_run: Literal[True], **flags: Any) -> pd.DataFrame: ...
@overload
def run(file: str | Path | None = None, **flags: Any) -> Results: ...
def run(
    file: str | Path | None = None,
    *,
    output: str | Path = "runs",
    include_path: Folders = (),
    dry_run: bool = False,
    **flags: Any,
) -> Any:
    """Asks models, scores their answers, and gives the `Results`. It takes the flags of `cocogen run` as keywords.

        results = run(schema=Order, data=frame, models={"small": "gpt2", "today": extract}, formats="json")

    `schema` may be a class, `data` a DataFrame or a list of dicts, and `models` a mapping from a label to a model's
    name or to a callable. A dry run gives a DataFrame of what would be sent.

    If a model fails, the others are still run and stored, and then `CocogenError` is raised. To reach `max_cost` is no
    error: the results then have only the runs that were finished.
    """
    flags["data"] = _as_a_file(flags.get("data"), Path(output))
    command = Command(flags, file, Path(output), include_path)
    if dry_run:
        return pd.DataFrame(map(asdict, forecast(command)))
    found = command.execute()
    if command.failures:
        raise CocogenError("\n".join(command.failures))
    if command.stop:
        logger.warning("%s", command.stop)
    return Results(found)


@overload
def improve(file: str | Path | None = None, *, dry_run: Literal[True], **flags: Any) -> dict[str, Any]: ...
@overload
def improve(file: str | Path | None = None, **flags: Any) -> Improvement: ...
def improve(
    file: str | Path | None = None,
    *,
    output: str | Path = "runs",
    include_path: Folders = (),
    max_requests: int | None = None,
    proposer: Any = None,
    dry_run: bool = False,
    **flags: Any,
) -> Any:
    """Searches for a better prompt than the first of `formats`, and tests the winner on rows that the search never saw.

        outcome = improve(schema=Order, data=frame, models="gpt2", formats="json", max_requests=1000)

    It takes what `run` takes, for one model. `proposer` is a model that proposes other wordings, given as an entry of
    `models` is, or a callable from a text to a text. A dry run gives the plan as a dict.
    """
    flags["data"] = _as_a_file(flags.get("data"), Path(output))
    improver = Improver(flags, file, Path(output), include_path, max_requests, proposer)
    return improver.plan() if dry_run else improver.execute()


def _as_a_file(data: Any, output: Path) -> str | Path | None:
    """Writes rows into the output folder, so that they are read, checked and named as any file's are."""
    if isinstance(data, str | Path | None):
        return data
    if hasattr(data, "columns") and hasattr(data, "to_dict"):
        data = (data.reset_index() if "id" in data.index.names else data).to_dict("records")
    if isinstance(data, Mapping) or not isinstance(data, Iterable):
        raise CocogenError(f"data must be a path, a DataFrame or a list of dicts, and not a {type(data).__name__}.")
    rows = list(map(_plain, data))
    if not (path := output / FOLDER / "given" / f"rows-{digest(json.dumps(rows))}.jsonl").exists():
        write_lines(path, rows)
    return path


def _plain(value: Any) -> Any:
    """Gives a value as JSON has it. What pandas has for a missing value becomes None."""
    if isinstance(value, Mapping):
        return {str(key): _plain(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if hasattr(value, "tolist"):  # numpy's arrays and numbers
        return _plain(value.tolist())
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    return to_jsonable_python(value, by_alias=True, fallback=str)
