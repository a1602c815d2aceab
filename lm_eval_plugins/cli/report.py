from pathlib import Path
from typing import Annotated

import typer

from lm_eval_plugins.cli import flags, output


@flags.with_task_options
def report(
    paths: Annotated[list[Path], typer.Argument(help="Output folders, or completion files with --task.")],
    file: Annotated[Path, typer.Option("--output", "-o")] = Path("report.html"),
    task: flags.Tasks = None,
    include_path: flags.IncludePaths = None,
    *,
    metadata: flags.Metadata,
) -> None:
    """Write one HTML page that works offline: leaderboard, plots, failures and every example."""
    from cocogen_tasks.report.html_report import html_report
    from lm_eval_plugins.catalog import Catalog
    from lm_eval_plugins.inputs import Inputs

    inputs = Inputs(Catalog(include_path or ()), flags.listed(task), metadata, with_floors=True)
    output.deliver(html_report(*inputs.read(paths), inputs.reader_of), file)
