from pathlib import Path
from typing import Annotated

import typer

from cocogen_tasks.errors import not_one_of
from lm_eval_plugins.cli import flags, output

_BY_SUFFIX = {".md": "markdown", ".csv": "csv", ".tex": "latex", ".json": "json"}


@flags.with_task_options
def leaderboard(
    paths: Annotated[list[Path], typer.Argument(help="Output folders of lm_eval or of `cocogen run`.")],
    form: Annotated[str | None, typer.Option("--format", help="markdown, csv, latex or json.")] = None,
    file: Annotated[Path | None, typer.Option("--output", "-o", help="Its suffix can stand for --format.")] = None,
    task: flags.Tasks = None,
    as_json: flags.Json = False,
    include_path: flags.IncludePaths = None,
    *,
    metadata: flags.Metadata,
) -> None:
    """Rank the models, with code beside text, the no-model floors and the published figures."""
    from cocogen_tasks.report import leaderboard_tables as laid_out
    from cocogen_tasks.report import tables
    from cocogen_tasks.report.leaderboard import make_boards
    from lm_eval_plugins.catalog import Catalog
    from lm_eval_plugins.inputs import Inputs

    chosen = "json" if as_json else (form or _BY_SUFFIX.get(file.suffix.lower() if file else "", "markdown")).lower()
    if (chosen := _BY_SUFFIX.get(f".{chosen}", chosen)) not in _BY_SUFFIX.values():
        raise not_one_of("format", form, _BY_SUFFIX.values())
    found, losses = Inputs(Catalog(include_path or ()), flags.listed(task), metadata, with_floors=True).read(paths)
    boards, version = make_boards(found), output.FORMAT_VERSION
    if chosen == "json":
        text = output.json_text({"boards": [one.to_json() for one in boards], "losses": laid_out.loss_records(losses)})
    elif chosen == "csv":
        text = tables.as_csv({**record, "format_version": version} for record in laid_out.flat_records(boards, losses))
    elif chosen == "latex":
        parts = map(tables.latex, laid_out.tables(boards, losses))
        text = "\n".join([*parts, f"{tables.latex_text(laid_out.LEGEND)}\n% format_version: {version}\n"])
    else:
        parts = map(tables.markdown, laid_out.tables(boards, losses))
        marker = f"<!-- format_version: {version} -->\n" * bool(file)
        text = "\n".join([*parts, f"{tables.markdown_text(laid_out.LEGEND)}\n{marker}"])
    output.deliver(text, file)
