from pathlib import Path
from typing import Annotated

import typer

from cocogen_tasks.core.errors import CocogenError, not_one_of
from cocogen_tasks.core.limits import without_collecting
from lm_eval_plugins.cli import flags, output

_BY_SUFFIX = {".md": "markdown", ".csv": "csv", ".tex": "latex", ".json": "json"}


@flags.with_task_options
@without_collecting()
def leaderboard(
    paths: Annotated[list[Path], typer.Argument(help="Output folders of lm_eval or of `cocogen run`.")],
    form: Annotated[str | None, typer.Option("--format", help="markdown, csv, latex or json.")] = None,
    file: Annotated[
        Path | None, typer.Option("--output", "-o", help="The file to write. Its suffix can replace --format.")
    ] = None,
    all_tables: Annotated[
        bool, typer.Option("--all-tables", help="In LaTeX, add the verdicts and the other metrics to the main table.")
    ] = False,
    metric: flags.MetricName = None,
    margin: flags.Margin = None,
    by: flags.By = None,
    task: flags.Tasks = None,
    as_json: flags.AsJson = False,
    include_path: flags.IncludePaths = None,
    *,
    metadata: flags.Metadata,
) -> None:
    """Rank the models, with their formats side by side, the no-model floors and the published figures."""
    from cocogen_tasks.report import tables
    from cocogen_tasks.report.class_tables import classes_of_the_choices
    from cocogen_tasks.report.leaderboard import Leaderboard
    from cocogen_tasks.report.leaderboard_records import flat_records, leaderboard_json
    from cocogen_tasks.report.leaderboard_tables import leaderboard_tables
    from cocogen_tasks.report.paper_table import paper_table
    from cocogen_tasks.runs.versions import names_in
    from cocogen_tasks.statistics.contest import Question
    from lm_eval_plugins.harness.catalog import Catalog
    from lm_eval_plugins.harness.stored_runs import StoredRuns

    if as_json and form:
        raise CocogenError("Give --json or --format, and not both.")
    chosen = "json" if as_json else (form or _BY_SUFFIX.get(file.suffix.lower() if file else "", "markdown")).lower()
    if (chosen := _BY_SUFFIX.get(f".{chosen}", chosen)) not in _BY_SUFFIX.values():
        raise not_one_of("format", form, _BY_SUFFIX.values())
    stored = StoredRuns(Catalog(include_path), flags.comma_separated(task), metadata, with_floors=True)
    board, version = Leaderboard.of(*stored.read(paths), Question(metric, margin, by)), output.FORMAT_VERSION
    if earlier := names_in([run for run in stored.left_out if run.is_replaced]):
        output.tell(f"Earlier versions are left out, and `cocogen compare` takes them: {', '.join(earlier)}.")
    if chosen == "json":
        text = output.json_text(leaderboard_json(board))
    elif chosen == "csv":
        text = tables.as_csv({**record, "format_version": version} for record in flat_records(board))
    elif chosen == "latex":
        head = f"% Needs \\usepackage{{booktabs,graphicx}}\n% format_version: {version}\n"
        main = [paper_table(board.main_boards)] if board.boards else []
        others = leaderboard_tables(board, is_narrow=True) if all_tables or by or not main else []
        text = "\n".join([head, *main, *map(tables.latex, others)])
        if not others:
            output.tell("This is the main table. --all-tables adds the verdicts and the other metrics.")
    else:
        text = "\n".join(map(tables.markdown, [*leaderboard_tables(board), *classes_of_the_choices(board)]))
        if file:
            text += f"\n<!-- format_version: {version} -->\n"
    output.deliver(text, file)
