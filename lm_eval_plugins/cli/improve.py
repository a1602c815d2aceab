import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cocogen_tasks.core.options import PREFIX
from lm_eval_plugins.cli import flags, output

if TYPE_CHECKING:
    from lm_eval_plugins.improving.outcome import Improvement


@flags.with_task_options
@flags.with_flags_of_an_experiment
def improve(
    file: Annotated[Path | None, typer.Argument(help="A YAML file, as `cocogen run` takes it.")] = None,
    folder: Annotated[Path, typer.Option("--output", "-o", help="The folder of results.")] = Path("runs"),
    max_requests: Annotated[
        int | None,
        typer.Option(*flags.spellings("max_requests"), help="The most requests for the search and its test together."),
    ] = None,
    proposer: Annotated[
        str | None, typer.Option(help="A model, or a function as FILE.py:NAME, that proposes other wordings.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would be asked, and run nothing.")] = False,
    as_json: flags.AsJson = False,
    include_path: flags.IncludePaths = None,
    *,
    metadata: flags.Metadata,
    **given: Any,
) -> None:
    """Search for a better prompt than the first of --formats, and test the winner on rows that the search never saw."""
    from lm_eval_plugins.improving.command import Improver

    options = {name.removeprefix(PREFIX): value for name, value in metadata.items()}
    improver = Improver(given | options, file, folder, include_path, max_requests, proposer)
    plan = improver.plan()
    if dry_run and as_json:
        output.print_json(plan)
    elif dry_run:
        output.print_paragraph(_in_words(plan), [*plan["candidates"], "and then other formats, with the best shots"])
    else:
        output.tell(_in_words(plan))
        outcome = improver.execute()
        if as_json:
            output.print_json(asdict(outcome))
        else:
            _print_outcome(outcome)


def _in_words(plan: dict[str, Any]) -> str:
    from cocogen_tasks.core.notes import dollars

    most = f" That takes at most {plan['most_requests']:,} requests." if plan["most_requests"] else ""
    cost = f" It should cost at most {dollars(plan['cost'])}." if plan["cost"] else ""
    return (
        f"Other prompts race on {plan['search_rows']:,} rows, and the winner is tested on up to "
        f"{plan['untouched_rows']:,} untouched ones.{most}{cost}"
    )


def _print_outcome(outcome: "Improvement") -> None:
    from cocogen_tasks.core.notes import score

    ranked = sorted(outcome.candidates, key=lambda tried: (-tried["rows"], -tried["score"]))
    print("\nThe search chose by these scores, so they prove nothing:")
    output.print_table(
        ("prompt", "rows", outcome.metric),
        [(tried["name"], str(tried["rows"]), score(tried["score"])) for tried in ranked],
    )
    output.print_paragraph(outcome.summary[0], outcome.summary[1:])
    if outcome.prompt:
        print(f"\nThe prompt to ship is {outcome.prompt}")
    if outcome.runs:
        print(f"To see what has changed: cocogen compare {shlex.quote(outcome.runs)} yours winner")
