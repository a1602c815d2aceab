from pathlib import Path
from typing import Annotated

import typer

from lm_eval_plugins.cli import flags, output


@flags.with_task_options
def score(
    task: flags.Task,
    file: Annotated[Path, typer.Argument(help='{"id", "completion"} JSON Lines, a sample log, or a leaderboard TSV.')],
    as_json: flags.Json = False,
    include_path: flags.IncludePaths = None,
    *,
    metadata: flags.Metadata,
) -> None:
    """Score completions, without a model."""
    from cocogen_tasks.results.scoring import cautions, count_flags
    from lm_eval_plugins.catalog import Catalog
    from lm_eval_plugins.completions import score_file

    run = score_file(Catalog(include_path or ()), task, file, metadata)
    counts, size = count_flags(run.samples), len(run.samples)
    errors = {metric.name: metric.stderr(run.statistics(metric)) for metric in run.metrics}
    output.warn(cautions(counts, size))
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
