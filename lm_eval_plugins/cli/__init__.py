"""The `cocogen` command. Each subcommand imports what it needs when it runs, so that `--help` is instant."""

import io
import logging
import sys

import typer

from cocogen_tasks.core.errors import CocogenError
from lm_eval_plugins.cli import (
    compare,
    data,
    export,
    gate,
    generate,
    improve,
    include_path,
    judge,
    leaderboard,
    plot,
    prompt,
    report,
    review,
    run,
    score,
    train,
    triage,
)
from lm_eval_plugins.cli.help import Commands, CommandWithExample

app = typer.Typer(
    cls=Commands,
    help="Measure how well language models write structures, and in which format to ask for them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, API keys among them
    rich_markup_mode=None,
)
for command in (
    *(run.run, improve.improve, generate.generate, prompt.prompt),
    *(compare.compare, gate.gate, score.score, review.review, triage.triage, judge.judge),
    *(leaderboard.leaderboard, report.report, plot.plot, export.export, data.data, include_path.include_path),
):
    app.command(cls=compare.CompareCommand if command is compare.compare else CommandWithExample)(command)
training = typer.Typer(help="Train the retriever or the T5 baseline.", no_args_is_help=True, rich_markup_mode=None)
for command in (train.retriever, train.t5):
    training.command(cls=CommandWithExample)(command)
app.add_typer(training, name="train")


def main(arguments: list[str] | None = None) -> None:
    logging.basicConfig(format="%(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a pipe takes the locale's, which may lack a result's characters
    try:
        app(arguments, prog_name="cocogen")
    except (CocogenError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except RecursionError:  # such as in a table's cell or a flag, which no reader of files has seen as JSON
        print("Error: a value in the input is nested too deeply.", file=sys.stderr)
        sys.exit(2)
