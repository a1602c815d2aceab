"""The `cocogen` command. Each subcommand imports what it needs when it runs, so that `--help` is instant."""

import logging
import sys

import typer

from cocogen_tasks.errors import CocogenError
from lm_eval_plugins.cli import data, include_path, prompt, score

app = typer.Typer(
    help="Commonsense graphs as code or as text: score, compare and explain runs of lm-evaluation-harness.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, API keys among them
    rich_markup_mode=None,
)
for command in (score.score, prompt.prompt, data.data, include_path.include_path):
    app.command()(command)


def main(arguments: list[str] | None = None) -> None:
    logging.basicConfig(format="%(message)s")
    try:
        app(arguments, prog_name="cocogen")
    except (CocogenError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
