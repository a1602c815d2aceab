"""Flags that several subcommands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from cocogen_tasks.options import LEARNED_MODELS, PREFIX

Task = Annotated[str, typer.Argument(help="A task, such as cocogen_proscript_edges.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
IncludePaths = Annotated[
    list[Path] | None, typer.Option("--include-path", "--include_path", help="A folder with tasks of your own.")
]
Metadata = dict[str, Any]

_HELP = {
    "split": "The split, if not the task's usual one.",
    "examples": "Where the shots come from: random or released.",
    "stance": "ExplaGraphs' protocol: predicted, gated or gold.",
    "learned": "Learned metrics, separated by commas, or all.",
    **{f"{name}_model": f"The model of {name}: a name or a folder." for name in LEARNED_MODELS},
    "context": "The context, in tokens.",
    "data": "A folder of your own examples.",
}


def spellings(name: str) -> list[str]:
    """The harness writes its flags with `_`, so both spellings work."""
    return list(dict.fromkeys([f"--{name.replace('_', '-')}", f"--{name}"]))


def with_task_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command a flag for each `cocogen_` option, and hands it those that were set as `metadata`."""

    @functools.wraps(command)
    def wrapped(**arguments: Any) -> None:
        options = {PREFIX + name: arguments.pop(name) for name in _HELP}
        command(**arguments, metadata={name: value for name, value in options.items() if value is not None})

    own = [parameter for name, parameter in inspect.signature(command).parameters.items() if name != "metadata"]
    added = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[str | None, typer.Option(*spellings(name), help=text)],
        )
        for name, text in _HELP.items()
    ]
    vars(wrapped)["__signature__"] = inspect.Signature(own + added)
    wrapped.__annotations__ = {parameter.name: parameter.annotation for parameter in own + added}
    return wrapped
