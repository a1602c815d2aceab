import shlex
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.options import PREFIX
from lm_eval_plugins.cli import flags, output

if TYPE_CHECKING:
    from lm_eval_plugins.run.dry_run import Forecast

Several = list[str] | None


@flags.with_task_options
def run(
    file: Annotated[Path | None, typer.Argument(help="A YAML file, or a shipped one: main, modern.")] = None,
    models: Annotated[
        Several, typer.Option(help="Models' names or folders, or functions as FILE.py:NAME. LABEL=MODEL names one.")
    ] = None,
    tasks: Annotated[
        Several,
        typer.Option(
            help="Tasks or groups. By default the paper's four as code and as text, or your --schema in all formats."
        ),
    ] = None,
    formats: Annotated[Several, typer.Option(help="Such as code,json, or files of your own prompts.")] = None,
    shots: Annotated[
        Several,
        typer.Option("--shots", help="Solved examples in a prompt, such as 0,5."),
    ] = None,
    seeds: Annotated[Several, typer.Option(help="Each draws other shots. By default 1,2,3.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Only the first examples of each task.")] = None,
    folder: Annotated[Path, typer.Option("--output", "-o", help="The folder of results.")] = Path("runs"),
    backend: flags.Backend = None,
    model_args: flags.ModelArguments = None,
    device: flags.Device = None,
    batch_size: flags.BatchSize = None,
    gen_kwargs: flags.GenerationArguments = None,
    apply_chat_template: flags.Chat = False,
    one_message: flags.OneMessage = False,
    system_instruction: flags.System = None,
    concurrency: Annotated[int | None, typer.Option(help="Requests in flight for each server. By default 4.")] = None,
    price: flags.Price = None,
    max_cost: flags.MaxCost = None,
    race: Annotated[
        bool, typer.Option("--race", help="Ask in rounds, and ask no further those that are beaten.")
    ] = False,
    metric: flags.Metric = None,
    margin: flags.Margin = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Count requests, tokens and dollars, and run nothing.")
    ] = False,
    as_json: flags.Json = False,
    include_path: flags.IncludePaths = None,
    *,
    metadata: flags.Metadata,
) -> None:
    """Ask models, score their answers, and say which leads. Give the same command again to resume."""
    from cocogen_tasks.prompting.task import refuse_idle_options
    from lm_eval_plugins.harness.catalog import Catalog
    from lm_eval_plugins.run.dry_run import forecast
    from lm_eval_plugins.run.experiment import experiment_of, read_file
    from lm_eval_plugins.run.jobs import GenerationJob, make_jobs

    chosen = flags.given(
        models=models,
        tasks=tasks,
        formats=formats,
        shots=shots,
        seeds=seeds,
        limit=limit,
        model=backend,
        model_args=model_args,
        device=device,
        batch_size=batch_size,
        gen_kwargs=gen_kwargs,
        apply_chat_template=apply_chat_template,
        one_message=one_message,
        system_instruction=system_instruction,
        concurrency=concurrency,
        price=price,
        max_cost=max_cost,
        race=race or None,
        metric=metric,
        margin=margin,
        **{name.removeprefix(PREFIX): value for name, value in metadata.items()},
    )
    experiment = experiment_of((read_file(file) if file else {}) | chosen)
    catalog = Catalog(include_path)
    jobs = make_jobs(experiment, catalog)
    if all(isinstance(job, GenerationJob) for job in jobs):
        refuse_idle_options(
            metadata, list({job.task: job.setup for job in jobs if isinstance(job, GenerationJob)}.values())
        )
    if one_message and not any(model.layout.chat for model in experiment.models):
        raise CocogenError("--one-message is for a chat, so it needs --apply-chat-template.")
    for model in experiment.models:
        model.check()
        if experiment.max_cost is not None and model.is_hosted and not model.price:
            raise CocogenError(f"--max-cost needs the price of {model.name}. Give --price INPUT,OUTPUT.")
    if (concurrency or max_cost is not None) and not any(model.is_hosted for model in experiment.models):
        raise CocogenError("--concurrency and --max-cost are for models behind a server, and none of these is.")
    if dry_run:
        _print_forecasts(forecast(experiment, jobs, folder, catalog.benchmark), as_json)
        if experiment.is_race:
            output.tell("These are the figures of the whole table. A race asks for at most that much.")
        return
    from cocogen_tasks.report.leaderboard_tables import Leaderboard
    from cocogen_tasks.report.numbers import dollars
    from cocogen_tasks.report.summary import summary
    from cocogen_tasks.report.verdicts import findings_json
    from lm_eval_plugins.run.race import race as run_race
    from lm_eval_plugins.run.runner import Runner

    with Runner(experiment, catalog, folder) as runner:
        outcomes = run_race(runner, jobs) if experiment.is_race else runner.run(jobs)
    stored = runner.stored(jobs)
    leaderboard = Leaderboard.of(stored, (), experiment.question)
    found = summary(leaderboard)
    counts = Counter(outcome.status for outcome in outcomes)
    if as_json:
        output.print_json(
            {
                "output": str(folder),
                "jobs": list(map(asdict, outcomes)),
                "cost": runner.progress.spent,
                "conclusion": found,
                "verdicts": [
                    {"benchmark": board.run.benchmark.name} | findings_json(board.findings, board.floor_not_passed)
                    for board in leaderboard.main_boards
                    if board.findings
                ],
            }
        )
    else:
        print(f"{len(outcomes)} jobs: {', '.join(f'{count} {status}' for status, count in counts.items())}.")
        if again := sum(outcome.scored_again for outcome in outcomes):
            print(f"The stored answers of {again} were scored again, under a newer task. The old results are kept.")
        if (spent := runner.progress.spent) is not None:
            print(f"This command spent {dollars(spent)}.")
        if counts["stopped"]:
            print(
                f"It stopped at --max-cost {experiment.max_cost:g}. "
                f"{next(outcome.error for outcome in outcomes if outcome.status == 'stopped')} "
                "The answers are kept, and the same command goes on from here."
            )
        if counts["ended early"] and not counts["stopped"]:
            runs = [run for series in stored for run in series.runs]
            had, whole = sum(run.size for run in runs), sum(run.whole.size for run in runs)
            print(f"The race took {had:,} of {whole:,} answers. The same command without --race asks for the rest.")
        for title, sentences in found.items():
            output.print_paragraph(title, sentences)
        if stored:
            asked = [f"--{name}={value}" for name, value in vars(experiment.question).items() if value is not None]
            where = shlex.join(
                [str(folder), *asked, *(part for path in include_path or () for part in ("--include-path", str(path)))]
            )
            print(f"\nNext: cocogen leaderboard {where}, or cocogen report {where} to see every answer.")
    output.warn(
        dict.fromkeys(f"{outcome.model} failed: {outcome.error}" for outcome in outcomes if outcome.status == "failed")
    )
    raise typer.Exit(1 if counts["failed"] or counts["stopped"] else 0)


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
    from cocogen_tasks.report.numbers import dollars

    sentences = ["The first figure is for answers as long as the gold ones, with no thinking and no cache."]
    for (model, price), own in grouped(forecasts, lambda row: (row.model, row.price)).items():
        usual, most = (dollars(sum(getattr(row, name) or 0 for row in own)) for name in ("cost", "most_cost"))
        sentences.append(
            f"{model}: about {usual}, and at most {most} ({price})." if price else f"{model} has no price."
        )
    total = dollars(sum(row.cost or 0 for row in forecasts))
    output.print_paragraph(f"The bill would be about {total}.", sentences)
