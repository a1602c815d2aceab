from pathlib import Path
from typing import Annotated

import typer

from cocogen_tasks.core.limits import without_collecting
from lm_eval_plugins.cli import flags, output


@flags.with_task_options
@without_collecting()
def report(
    paths: Annotated[list[Path], typer.Argument(help="Output folders, or completion files with --task.")],
    file: Annotated[Path, typer.Option("--output", "-o", help="The page.")] = Path("report.html"),
    all_answers: Annotated[
        bool, typer.Option("--all-answers", help="Keep every answer, however large the page.")
    ] = False,
    metric: flags.MetricName = None,
    margin: flags.Margin = None,
    by: flags.By = None,
    task: flags.Tasks = None,
    include_path: flags.IncludePaths = None,
    *,
    metadata: flags.Metadata,
) -> None:
    """Write one HTML page that works offline: conclusions, leaderboard, plots, failures and examples."""
    from cocogen_tasks.report.html_report import html_report
    from cocogen_tasks.report.leaderboard import Leaderboard
    from cocogen_tasks.statistics.contest import Question
    from lm_eval_plugins.harness.catalog import Catalog
    from lm_eval_plugins.harness.stored_runs import StoredRuns

    output.require_page_name(file)
    stored = StoredRuns(Catalog(include_path), flags.comma_separated(task), metadata, with_floors=True)
    leaderboard = Leaderboard.of(*stored.read(paths), Question(metric, margin, by))
    output.deliver(html_report(leaderboard, stored.task_of, all_answers), file)
