from pathlib import Path
from typing import Annotated

import typer

from cocogen_tasks.core.errors import CocogenError
from lm_eval_plugins.cli import flags, output


@flags.with_task_options
def judge(
    a: Annotated[Path, typer.Argument(help="An output folder, or a completion file with --task.")],
    b: Annotated[
        Path, typer.Argument(help="The second run. You may also give a folder, and then two contestants in it.")
    ],
    ratings: Annotated[list[Path] | None, typer.Argument(help="Raters' saved files. With them, the tally.")] = None,
    file: Annotated[Path, typer.Option("--output", "-o", help="The rating page.")] = Path("judge.html"),
    size: Annotated[int, typer.Option("--size", "-n", min=1, help="The number of examples to rate.")] = 20,
    seed: Annotated[int, typer.Option(min=0, help="The seed that picks the examples and shuffles the sides.")] = 0,
    task: flags.Tasks = None,
    as_json: flags.AsJson = False,
    include_path: flags.IncludePaths = None,
    *,
    metadata: flags.Metadata,
) -> None:
    """Write a page for rating two runs blind, side by side. Given the raters' files, print the tally."""
    from cocogen_tasks.core.notes import score
    from cocogen_tasks.report.judge_page import judge_page
    from cocogen_tasks.runs.declared import require_code
    from cocogen_tasks.runs.pairing import require_comparable
    from cocogen_tasks.runs.ratings import Sheet, read_raters, tally
    from lm_eval_plugins.harness.catalog import Catalog
    from lm_eval_plugins.harness.stored_runs import StoredRuns, within

    output.require_page_name(file)
    if a.is_dir() and not b.exists() and ratings and not ratings[0].exists():
        (a, b), ratings = within(a, b, ratings[0]), ratings[1:]
    if as_json and not ratings:
        raise CocogenError("--json is for the tally, which needs the raters' files.")
    inputs = StoredRuns(Catalog(include_path), flags.comma_separated(task), metadata)
    pair, *others = inputs.pairs(a, b)[0]
    if others:
        held = ", ".join(dict.fromkeys(first.signature.task for first, _ in (pair, *others)))
        raise CocogenError(f"A page rates one pair of runs. Choose with --task, or give subfolders: {held}.")
    require_comparable(*pair)
    for series in pair:
        series.require_samples()
        require_code(series.benchmark)
    runs = {"a": pair[0].first, "b": pair[1].first}  # of several seeds, the lowest
    if absent := [path for path in ratings or () if not path.is_file()]:
        raise CocogenError(f"There is no file {absent[0]}. After the two runs, give the files that the raters saved.")
    if not ratings:
        output.deliver(judge_page(Sheet(runs, seed), size), file)
        output.tell("Send it to each rater. For the tally, add their saved files to this command.")
        return
    raters = read_raters(ratings, runs)
    results = tally(raters)
    if as_json:
        sides = {side: {"task": run.signature.task, "model": run.label} for side, run in runs.items()}
        output.print_json({**sides, "raters": len(raters), "criteria": results})
        return
    print(output.printable(f"A: {pair[0]}\nB: {pair[1]}\nRaters: {len(raters)}"))
    rows = [
        (name, str(counts["ratings"]), *(score(counts[part]) for part in ("a", "b", "tie", "agreement", "kappa")))
        for name, counts in results.items()
    ]
    output.print_table(("criterion", "ratings", "A wins", "B wins", "tie", "agreement", "Fleiss' kappa"), rows)
