import math
from pathlib import Path
from typing import Annotated

import typer

from cocogen_tasks.errors import CocogenError
from lm_eval_plugins.cli import flags, output


@flags.with_task_options
def gate(
    run: Annotated[Path, typer.Argument(help="An output folder, or a completion file with --task.")],
    baseline: Annotated[Path | None, typer.Option(help="Another run, or a file from --save-baseline.")] = None,
    save_baseline: Annotated[Path | None, typer.Option(help="Write the run as a baseline file, if it passes.")] = None,
    tolerance: Annotated[float, typer.Option(min=0, help="The largest fall that always passes.")] = 0.01,
    summary: Annotated[Path | None, typer.Option(help="Write the Markdown summary here too.")] = None,
    task: flags.Tasks = None,
    metric: flags.Metrics = None,
    as_json: flags.Json = False,
    include_path: flags.IncludePaths = None,
    *,
    metadata: flags.Metadata,
) -> None:
    """Exit 0: no regression. 1: a metric fell by more than the tolerance and than noise. 2: not comparable."""
    from cocogen_tasks.files.text import write_text
    from cocogen_tasks.report.gate_summary import gate_summary
    from cocogen_tasks.results.baseline import write_baseline
    from cocogen_tasks.results.gate import check
    from lm_eval_plugins.catalog import Catalog
    from lm_eval_plugins.inputs import Inputs

    if not (baseline or save_baseline):
        raise CocogenError("Give --baseline to check the run, or --save-baseline to make it one.")
    if not math.isfinite(tolerance):
        raise CocogenError(f"--tolerance must be a number, not {tolerance}.")
    inputs = Inputs(Catalog(include_path or ()), flags.listed(task), metadata)
    found, metrics = inputs.series(run), flags.listed(metric) or ["headline"]
    if baseline:
        checks = check(found, inputs.series(baseline, baselines=True), metrics, tolerance)
        checked = [one.comparison.a for one in checks]
        output.warn(f"{series} was not checked against the baseline." for series in found if series not in checked)
        failed, text = any(one.regression for one in checks), gate_summary(checks, tolerance)
        if summary:
            write_text(summary, text)
        if as_json:
            output.print_json({"passed": not failed, "tolerance": tolerance, "checks": [c.to_json() for c in checks]})
        else:
            print(output.printable(text), end="")
        if failed:
            raise typer.Exit(1)
    if save_baseline:
        write_baseline(save_baseline, found, metrics)
        output.tell(f"Wrote {save_baseline}")
