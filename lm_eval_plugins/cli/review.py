from pathlib import Path
from typing import Annotated

import typer

from cocogen_tasks.core.errors import CocogenError
from lm_eval_plugins.cli import flags, output

_MOST_SHOWN = 10


@flags.with_task_options
def review(
    paths: Annotated[list[Path], typer.Argument(help="Output folders.")],
    file: Annotated[Path | None, typer.Option("--output", "-o", help="A .xlsx, .csv or .tsv file to edit.")] = None,
    by_row: Annotated[
        bool, typer.Option("--by-row", help="Write a line for each row, in the columns of your own file.")
    ] = False,
    task: flags.Tasks = None,
    as_json: flags.AsJson = False,
    include_path: flags.IncludePaths = None,
    *,
    metadata: flags.Metadata,
) -> None:
    """List the labels that the answers agree against, and draft labels for rows that have none."""
    from cocogen_tasks.core.notes import counted
    from cocogen_tasks.files.review_columns import DRAFT
    from cocogen_tasks.files.spreadsheets import write_table
    from cocogen_tasks.report.labels import lines_to_review, review_records
    from cocogen_tasks.report.review_sheets import NOT_ASKED, TRAINING, cells_by_row, cells_by_value
    from cocogen_tasks.runs.review import SUSPECT, model_behind
    from lm_eval_plugins.harness.catalog import Catalog
    from lm_eval_plugins.harness.stored_runs import StoredRuns

    output.require_new_sheet(file)
    if by_row and not file:
        raise CocogenError("--by-row is the layout of a file. Name one, as in -o review.xlsx.")
    found = StoredRuns(Catalog(include_path), flags.comma_separated(task), metadata).series(*paths)
    lines = lines_to_review(found)
    cells = cells_by_value(lines, found[0])
    if len({model_behind(series.first) for series in found}) < 2:
        output.warn(["A label is suspect only if two models agree against it. Run a second model to find suspects."])
    if file:
        write_table(file, cells_by_row(lines, found[0]) if by_row else cells)
        edit = "Correct its labels" if by_row else "Edit its column gold"
        output.tell(f"Wrote {file}. {edit}, put an x under checked where you are sure, and give it as --data.")
    if as_json:
        output.print_json({"values": review_records(lines)})
        return
    suspects, drafts = ([row for row in cells if row["note"] == note] for note in (SUSPECT, DRAFT))
    drafted = f" {counted(len({row['id'] for row in drafts}), 'row')} with no gold got a {DRAFT}." if drafts else ""
    judged = [row for row in cells if row["note"] not in (DRAFT, NOT_ASKED, TRAINING)]
    print(f"Suspect labels: {len(suspects):,} of {len(judged):,}.{drafted}")
    if unasked := {row["id"] for row in cells if row["note"] == NOT_ASKED}:
        print(f"No run has answered {counted(len(unasked), 'other row')}, whose labels are not checked.")
    elif found[0].first.selection and not (found[0].first.test_set and found[0].first.test_set.is_complete):
        print("These runs are of a part of the data, and so is the review.")
    if shown := [*suspects, *drafts][:_MOST_SHOWN]:
        columns = ("id", "field", "gold", "suggested", "agreement", "input")
        output.print_table(columns, ([row[name][:70] for name in columns] for row in shown))
    if not file:
        output.tell("For all of them in a spreadsheet, add -o review.xlsx.")
