import hashlib
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from cocogen_tasks.core.errors import CocogenError
from lm_eval_plugins.cli import flags, output


@flags.with_task_options
def score(
    task: flags.TaskName,
    file: Annotated[
        Path, typer.Argument(help="A log with an id or an input and an output, a sample log, or a leaderboard's file.")
    ],
    log_field: Annotated[
        str | None, typer.Option(*flags.spellings("log_field"), help="Where a line has its answer, as response.text.")
    ] = None,
    partial: Annotated[bool, typer.Option("--partial", help="Score only the ids that the file has.")] = False,
    folder: Annotated[Path | None, typer.Option("--output", "-o", help="Store it as a run in this folder.")] = None,
    name: Annotated[str | None, typer.Option(help="The run's name. By default the file's.")] = None,
    price: flags.PriceText = None,
    metric: Annotated[list[str] | None, typer.Option(help="Also score a schema's FIELD or FIELD=VALUE.")] = None,
    as_json: flags.AsJson = False,
    include_path: flags.IncludePaths = None,
    *,
    metadata: flags.Metadata,
) -> None:
    """Score a log or a file of completions, without a model."""
    from cocogen_tasks.core.replies import Price
    from cocogen_tasks.report.class_tables import ROWS_IN_A_TERMINAL, class_tables
    from cocogen_tasks.runs.parts import refuse_unknown_metrics, require_some_gold, with_parts
    from cocogen_tasks.runs.series import Series
    from cocogen_tasks.scoring.flags import cautions, count_flags
    from cocogen_tasks.store.answers import JudgementFile
    from lm_eval_plugins.harness.catalog import Catalog
    from lm_eval_plugins.harness.stored_runs import StoredRuns

    if (name or price) and not folder:
        flag = "--name" if name else "--price"
        raise CocogenError(f"{flag} is that of a stored run. Give the folder to store it in, as in -o runs.")
    answers = StoredRuns(catalog := Catalog(include_path), [task], metadata).answers(task, file, partial, log_field)
    with JudgementFile(folder).keeping([answers.setup.benchmark]) if folder else nullcontext():
        run = replace(
            answers.scored(name or file.stem, with_floors=bool(folder)), price=Price.of(price) if price else None
        )
        refuse_unknown_metrics(named := flags.comma_separated(metric), run.values, [run.benchmark])
        require_some_gold([series := with_parts(Series((run,)), named)], named)
        if folder:
            from lm_eval_plugins.running.output import store_log

            checksum = hashlib.sha256(file.read_bytes() + (log_field or "").encode()).hexdigest()[:10]
            output.tell(f"Stored {run.model.name} in {store_log(run, answers.setup, checksum, folder, catalog)}")
    run, counts, size = series.first, count_flags(run.samples), len(run.samples)
    errors = {metric.name: run.stderr(metric) for metric in run.metrics}
    output.warn([*run.signature.caveats, *cautions([sample.flags for sample in run.samples], run.benchmark)])
    if counts["missing"]:
        output.tell("--partial scores only the ids that the file has.")
    if as_json:
        content = {"task": task, "n": size, "signature": run.signature.to_json(), "metrics": run.values}
        output.print_json(
            content | {"stderr": errors, "missing": counts["missing"], "flags": dict(sorted(counts.items()))}
        )
        return
    missing = f", {counts['missing']} of them with no completion" if counts["missing"] else ""
    print(f"{task}: {size} examples of the {run.signature.split} split{missing}")
    rows = [
        (name, f"{value:.4f}", "" if errors[name] is None else f"{errors[name]:.4f}")
        for name, value in run.values.items()
    ]
    output.print_table(("metric", "value", "stderr"), rows)
    for table in class_tables(series.changed(longer_name=run.called), ROWS_IN_A_TERMINAL):
        output.print_titled(table)
