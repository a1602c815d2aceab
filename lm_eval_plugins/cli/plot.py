from pathlib import Path
from typing import Annotated

import typer

from cocogen_tasks.core.errors import CocogenError, refuse_unknown
from lm_eval_plugins.cli import flags, output


@flags.with_task_options
def plot(
    paths: Annotated[list[Path], typer.Argument(help="Output folders, or completion files with --task.")],
    file: Annotated[Path, typer.Option("--output", "-o", help="A .pdf, .png or .svg file.")] = Path("figure.pdf"),
    kind: Annotated[
        list[str] | None,
        typer.Option(help="scores, verdict, levels, formats, tokens, cost, shots, size or loss. By default all."),
    ] = None,
    task: flags.Tasks = None,
    metric: flags.Metrics = None,
    margin: flags.Margin = None,
    by: flags.By = None,
    include_path: flags.IncludePaths = None,
    *,
    metadata: flags.Metadata,
) -> None:
    """Write the report's plots, sized for a paper's column. All but the first add their kind to the name."""
    from cocogen_tasks.files.text import write_bytes
    from cocogen_tasks.report.boards import make_boards
    from cocogen_tasks.report.leaderboard import Leaderboard
    from cocogen_tasks.report.plot_kinds import make_plots
    from cocogen_tasks.report.plots import FILE_KINDS, paper_figure
    from cocogen_tasks.report.verdicts import method
    from cocogen_tasks.statistics.contest import Question
    from lm_eval_plugins.harness.catalog import Catalog
    from lm_eval_plugins.harness.stored_runs import StoredRuns

    suffix, kinds, metrics = (
        file.suffix.lower().removeprefix("."),
        flags.comma_separated(kind),
        flags.comma_separated(metric),
    )
    refuse_unknown("kind of file", [suffix], FILE_KINDS)
    stored = StoredRuns(Catalog(include_path), flags.comma_separated(task), metadata, with_floors=True)
    found, losses = stored.read(paths)
    questions = [Question(None if name == "headline" else name, margin, by) for name in metrics or ["headline"]]
    boards = [board for question in questions for board in make_boards(found, question)]
    plots = {plot.name: plot for plot in make_plots(Leaderboard([], boards, losses))}
    refuse_unknown("--kind", kinds, plots)
    chosen = [plots[name] for name in kinds] or [plot for plot in plots.values() if plot.panels] or [plots["scores"]]
    if empty := [plot for plot in chosen if not plot.panels]:
        raise CocogenError(f"The plot of {empty[0].name} needs {empty[0].needs}.")
    for position, kind_name in enumerate(chosen):
        path = file.with_stem(f"{file.stem}-{kind_name.name}") if position else file
        write_bytes(path, paper_figure(kind_name, suffix))
        output.tell(f"Wrote {path}: {kind_name.title.lower()}")
        if kind_name.name == "verdict":
            asked = (verdict for board in boards if board.findings for verdict in board.findings.asked.values())
            output.tell("\n".join(dict.fromkeys(f"For its caption: {method(verdict)}" for verdict in asked)))
