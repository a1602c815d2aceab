from pathlib import Path
from typing import Annotated

import typer

from lm_eval_plugins.cli import flags, output


@flags.with_task_options
def triage(
    runs: Annotated[Path, typer.Argument(help="An output folder.")],
    contestant: Annotated[
        str | None, typer.Argument(help="The contestant whose values to judge. By default the recommended one.")
    ] = None,
    precision: flags.Precision = 0.95,
    checkers: flags.Checkers = None,
    file: Annotated[
        Path | None, typer.Option("--output", "-o", help="A .xlsx, .csv or .tsv file of the values to check.")
    ] = None,
    margin: flags.Margin = None,
    task: flags.Tasks = None,
    as_json: flags.AsJson = False,
    include_path: flags.IncludePaths = None,
    *,
    metadata: flags.Metadata,
) -> None:
    """Say which values can be accepted as they are, and which a person should check."""
    from cocogen_tasks.files.spreadsheets import write_table
    from cocogen_tasks.report.triage import on_cascade, sheet_cells, value_records
    from cocogen_tasks.statistics.contest import Question
    from lm_eval_plugins.harness.catalog import Catalog
    from lm_eval_plugins.harness.stored_runs import StoredRuns
    from lm_eval_plugins.triaging import Triaged

    output.require_new_sheet(file)
    stored = StoredRuns(Catalog(include_path), flags.comma_separated(task), metadata)
    done = Triaged.of(
        stored.series(runs), stored, contestant, flags.comma_separated(checkers), precision, Question(margin=margin)
    )
    if file:
        write_table(file, sheet_cells(done.sorting, done.values))
        output.tell(
            f"Wrote {file}, the most doubtful values first. Put an x under checked where the suggested value is right, "
            "or else write the right one, or (leave out), under gold. Then give the file as --data."
        )
    if as_json:
        output.print_json(done.to_json() | {"values": value_records(done.sorting, done.values)})
        return
    first, *others = done.sentences()
    output.print_paragraph(first, others)
    if done.cascade:
        output.print_paragraph("A cascade", on_cascade(done.cascade))
    if not file:
        output.tell("\nFor the values to check in a spreadsheet, add -o check.xlsx.")
