import math
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cocogen_tasks.core.errors import CocogenError
from lm_eval_plugins.cli import flags, output

if TYPE_CHECKING:
    from cocogen_tasks.runs.run import Run


@flags.with_task_options
def gate(
    run: Annotated[Path, typer.Argument(help="An output folder, or a completion file with --task.")],
    contestant: flags.ContestantName = None,
    baseline: Annotated[Path | None, typer.Option(help="Another run, or a file from --save-baseline.")] = None,
    save_baseline: Annotated[Path | None, typer.Option(help="Write the run as a baseline file, if it passes.")] = None,
    tolerance: Annotated[
        float | None, typer.Option(min=0, help="A fall up to this size always passes. By default 0.01.")
    ] = None,
    max_drop: Annotated[
        float | None,
        typer.Option(*flags.spellings("max_drop"), min=0, help="Fail on a larger fall, even if it could be chance."),
    ] = None,
    least: Annotated[
        float | None, typer.Option("--min", help="A score below this fails. It needs no baseline.")
    ] = None,
    summary: Annotated[Path | None, typer.Option(help="Write the Markdown summary here too.")] = None,
    task: flags.Tasks = None,
    metric: Annotated[
        list[str] | None,
        typer.Option(
            "--metric",
            "--field",
            help="The metrics to check. Give names, headline, or a schema's FIELD or FIELD=VALUE.",
        ),
    ] = None,
    as_json: flags.AsJson = False,
    include_path: flags.IncludePaths = None,
    *,
    metadata: flags.Metadata,
) -> None:
    """Fail if a run is worse than its baseline. It exits with 1 for that, and with 2 if it could check nothing."""
    from cocogen_tasks.files.text import write_text
    from cocogen_tasks.report.gate_summary import gate_summary, unchanged_note
    from cocogen_tasks.runs.baseline import write_baseline
    from cocogen_tasks.runs.guarding import require_answers
    from cocogen_tasks.statistics.gate import Gate, check_against, minimums
    from lm_eval_plugins.harness.catalog import Catalog
    from lm_eval_plugins.harness.stored_runs import StoredRuns

    run, is_checked = run / (contestant or ""), baseline or least is not None
    if not (is_checked or save_baseline):
        raise CocogenError("Give --baseline or --min to check the run, or --save-baseline to make it one.")
    if (not baseline and (max_drop is not None or tolerance is not None)) or (not is_checked and (summary or as_json)):
        raise CocogenError("--tolerance, --max-drop, --summary and --json are for a check, which needs --baseline.")
    tolerance = 0.01 if tolerance is None else tolerance
    for name, value in (("--tolerance", tolerance), ("--max-drop", max_drop or 0), ("--min", least or 0)):
        if not math.isfinite(value):
            raise CocogenError(f"{name} must be a number, not {value}.")
    stored = StoredRuns(Catalog(include_path), flags.comma_separated(task), metadata).among(run, baseline)
    found, metrics = stored.series(run), flags.comma_separated(metric)
    objected = [run for run in stored.left_out if run.objection and not run.is_replaced]
    _refuse(run for run in objected if not run.is_finished)
    if save_baseline:
        require_answers(found)
    outcome = Gate(tolerance, max_drop)
    if baseline:
        guarded = stored.series(baseline, baseline_of=found)
        names = {(series.first.called, series.signature.task) for series in guarded}
        _refuse(run for run in objected if (run.called, run.signature.task) in names)
        outcome = check_against(found, guarded, metrics, tolerance, max_drop)
        output.warn(f"{series} was not checked against the baseline." for series in outcome.unchecked)
        output.warn(map(unchanged_note, outcome.unchanged))
    if is_checked:
        outcome = outcome if least is None else replace(outcome, minimums=minimums(found, metrics, least))
        text = gate_summary(outcome)
        if summary:
            write_text(summary, text)
        if as_json:
            output.print_json(outcome.to_json())
        else:
            print(output.printable(text), end="")
        if not outcome.passed:
            raise typer.Exit(1)
    if save_baseline:
        write_baseline(save_baseline, found, metrics)
        output.tell(f"Wrote {save_baseline}")


def _refuse(runs: "Iterable[Run]") -> None:
    """Raises an error for runs that can't be trusted to stand for their contestant, so that they never pass."""
    from lm_eval_plugins.harness.stored_runs import objection_to

    if objections := dict.fromkeys(map(objection_to, runs)):
        raise CocogenError("\n".join(objections))
