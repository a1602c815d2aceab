import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cocogen_tasks.core.limits import without_collecting
from cocogen_tasks.core.options import PREFIX
from lm_eval_plugins.cli import flags, output

if TYPE_CHECKING:
    from cocogen_tasks.runs.series import Series
    from lm_eval_plugins.running.command import Command
    from lm_eval_plugins.running.dry_run import Forecast


@flags.with_task_options
@flags.with_flags_of_an_experiment
def run(
    file: Annotated[Path | None, typer.Argument(help="A YAML file, or a shipped one: main, modern.")] = None,
    folder: Annotated[Path, typer.Option("--output", "-o", help="The folder of results.")] = Path("runs"),
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Count requests, tokens and dollars, and run nothing.")
    ] = False,
    as_json: flags.AsJson = False,
    include_path: flags.IncludePaths = None,
    *,
    metadata: flags.Metadata,
    **given: Any,
) -> None:
    """Ask models, score their answers, and say which to choose. Give the same command again to resume."""
    from lm_eval_plugins.running.command import Command

    options = {name.removeprefix(PREFIX): value for name, value in metadata.items()}
    command = Command(given | options, file, folder, include_path)
    if dry_run:
        from lm_eval_plugins.running.dry_run import forecast

        _print_forecasts(forecast(command), as_json)
        if command.experiment.race:
            output.tell("These are the figures of the whole table. A race asks for at most that much.")
        return
    _print_outcome(command, command.execute(), folder, as_json, include_path or ())
    output.warn(command.failures)
    raise typer.Exit(1 if command.failures or command.stop else 0)


@without_collecting()
def _print_outcome(
    command: "Command", found: "list[Series]", folder: Path, as_json: bool, include_path: Sequence[Path]
) -> None:
    from cocogen_tasks.benchmarks.with_fields import has_fields
    from cocogen_tasks.report.class_tables import classes_of_the_choices
    from cocogen_tasks.report.leaderboard import Leaderboard
    from cocogen_tasks.report.summary import summary
    from cocogen_tasks.report.verdict_tables import findings_json

    leaderboard = Leaderboard.of(found, (), command.question)
    if as_json:
        verdicts = [
            {"benchmark": board.run.benchmark.name} | findings_json(board.findings)
            for board in leaderboard.main_boards
            if board.findings
        ]
        jobs, money = (
            [job.to_json() for job in command.jobs],
            {"cost": command.spent, "cost_in_doubt": command.in_doubt},
        )
        output.print_json(
            {"output": str(folder), "jobs": jobs, **money, "conclusion": summary(leaderboard), "verdicts": verdicts}
        )
    else:
        _print_account(command, found)
        for title, sentences in summary(leaderboard).items():
            output.print_paragraph(title, sentences)
        for table in classes_of_the_choices(leaderboard):
            output.print_titled(table)
        if found:
            asked = [f"--{name}={value}" for name, value in vars(command.question).items() if value is not None]
            included = [part for path in include_path for part in ("--include-path", str(path))]
            where = shlex.join([str(folder), *asked, *included])
            print(f"\nNext: cocogen leaderboard {where}, or cocogen report {where} to see every answer.")
            if any(has_fields(series.first.benchmark) for series in found):
                print("`cocogen improve` searches for a better prompt, and `cocogen triage` finds the values to check.")
        for names in command.edits()[:1]:
            print(f"To see what has changed: cocogen compare {shlex.join([str(folder), *names])}")


def _print_account(command: "Command", found: "list[Series]") -> None:
    """Says what became of the jobs, and what they cost."""
    from cocogen_tasks.core.notes import counted, dollars

    counts = Counter(job.status for job in command.jobs)
    print(f"{counted(len(command.jobs), 'job')}: {', '.join(f'{count} {status}' for status, count in counts.items())}.")
    if again := sum(job.scored_again for job in command.jobs):
        print(f"The stored answers of {again} were scored again, with no new request.")
    if command.spent is not None:
        print(f"This command spent {dollars(command.spent)}.")
    if command.in_doubt:
        print(f"Requests whose tokens the server did not report may have cost up to {dollars(command.in_doubt)}.")
    if command.stop:
        print(command.stop)
    elif counts["ended early"]:
        raced = [(run.size, run.race.size) for series in found for run in series.runs if run.race]
        had, whole = map(sum, zip(*raced, strict=True))
        print(f"The race took {had:,} of {whole:,} answers. The same command without --race asks for the rest.")


def _print_forecasts(forecasts: "list[Forecast]", as_json: bool) -> None:
    columns = ("jobs", "already_done", "requests", "prompt_tokens", "most_generated_tokens")
    totals = {name: sum(getattr(row, name) for row in forecasts) for name in columns}
    guessed = dict.fromkeys(row.model for row in forecasts if not row.counted)
    output.warn(f"{name} has no tokenizer here, so its tokens are estimated from characters." for name in guessed)
    priced = [row for row in forecasts if row.price]
    bill = {name: sum(getattr(row, name) for row in priced) if priced else None for name in ("cost", "most_cost")}
    if as_json:
        output.print_json({"tasks": list(map(asdict, forecasts)), "total": totals | bill})
        return
    rows = [(row.model, row.task, *(f"{getattr(row, name):,}" for name in columns)) for row in forecasts]
    rows.append(("total", "", *(f"{total:,}" for total in totals.values())))
    output.print_table(("model", "task", *(name.replace("_", " ") for name in columns)), rows)
    if priced:
        _print_bill(forecasts)


def _print_bill(forecasts: "list[Forecast]") -> None:
    from cocogen_tasks.core.grouping import grouped
    from cocogen_tasks.core.notes import dollars

    sentences = ["The first figure is for answers as long as the gold ones, with no thinking and no cache."]
    for (model, price), group in grouped(forecasts, lambda row: (row.model, row.price)).items():
        usual, most = (dollars(sum(getattr(row, name) or 0 for row in group)) for name in ("cost", "most_cost"))
        sentences.append(
            f"{model}: about {usual}, and at most {most} ({price})." if price else f"{model} has no price."
        )
    total = dollars(sum(row.cost or 0 for row in forecasts))
    output.print_paragraph(f"The bill would be about {total}.", sentences)
