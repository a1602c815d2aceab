"""Flags that several subcommands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from cocogen_tasks.benchmarks import every_option
from cocogen_tasks.core.options import PREFIX
from lm_eval_plugins.running.flags import FLAGS

TaskName = Annotated[str, typer.Argument(help="A task, such as cocogen_proscript_edges.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
IncludePaths = Annotated[
    list[Path] | None, typer.Option("--include-path", "--include_path", help="A folder with tasks of your own.")
]
Metadata = dict[str, Any]


def spellings(name: str) -> list[str]:
    """Spells a flag with `-` and with `_`, since the harness writes its flags with `_`."""
    return list(dict.fromkeys([f"--{name.replace('_', '-')}", f"--{name}"]))


def _flag_type(option: str) -> Any:
    """Gives an option's type as a flag: a switch, or else text that `Options` checks."""
    return bool | None if isinstance(every_option()[option].default, bool) else str | None


#: The options that can change the score of a file of completions, by name or by effect.
OF_SCORING = ("of examples", "of scores", "votes", "prompts", "constrained")
_PROTOCOLS = [name for name, option in every_option().items() if option.is_protocol]
_OF_DATA = ("data", "split", "schema", "input_field", "answer_field", "level", "size", "data_seed", *_PROTOCOLS)
_OF_SHOTS = ("examples", "instructions", "context", "retriever", "near_duplicates", "same_input")
_OPTIONS_BY_COMMAND = {
    "run": ("of examples", "of answers", "of scores"),
    "improve": ("of examples", "of answers", "of scores"),
    "prompt": ("of examples", "prompts", *_OF_SHOTS),
    "generate": ("data", "schema", "input_field", "answer_field", "constrained", "votes", "vote_share", *_OF_SHOTS),
    "data": ("level", "size", "data_seed", "subset"),
    "retriever": (*_OF_DATA, "subset", "near_duplicates", "same_input"),
    "t5": _OF_DATA,
}


def with_task_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command a flag for each `cocogen_` option that it uses, and hands it those that are set as `metadata`."""
    parameters, used = inspect.signature(command).parameters, _OPTIONS_BY_COMMAND.get(command.__name__, OF_SCORING)
    helps = {
        name: option.help
        for name, option in every_option().items()
        if name not in parameters and (name in used or f"of {option.effect}" in used)
    }
    if command.__name__ == "generate":
        helps |= {name: option.as_input[1] for name, option in every_option().items() if option.as_input}

    @functools.wraps(command)
    def wrapped(**arguments: Any) -> None:
        options = {PREFIX + name: arguments.pop(name) for name in helps}
        command(**arguments, metadata={name: value for name, value in options.items() if value is not None})

    its_parameters = [parameter for name, parameter in parameters.items() if name != "metadata"]
    added = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[
                _flag_type(name), typer.Option(*spellings(name), help=text, rich_help_panel="options")
            ],
        )
        for name, text in helps.items()
    ]
    vars(wrapped)["__signature__"] = inspect.Signature(its_parameters + added)
    wrapped.__annotations__ = {parameter.name: parameter.annotation for parameter in its_parameters + added}
    return wrapped


def _option(name: str, **more: Any) -> Any:
    """Makes the command line's flag of a field of `Experiment`."""
    return typer.Option(*spellings(name), help=FLAGS[name]["help"], **more)


def with_flags_of_an_experiment(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command a flag for each field of `Experiment`, in place of its `**` parameter. One not given is None."""
    parameters = [
        parameter
        for parameter in inspect.signature(command).parameters.values()
        if parameter.kind != parameter.VAR_KEYWORD
    ]
    kinds = {name: FLAGS[name]["typed"] | None for name in sorted(FLAGS, key=lambda name: name != "models")}
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, _option(name)])
        for name, kind in kinds.items()
    ]
    vars(command)["__signature__"] = inspect.Signature(parameters + added)
    return command


def comma_separated(values: list[str] | None) -> list[str]:
    """Gathers the values of a flag that may be repeated, or may hold several values with commas between them."""
    return [part.strip() for value in values or () for part in value.split(",") if part.strip()]


BackendName = Annotated[str | None, _option("model")]
ModelArguments = Annotated[str | None, _option("model_args")]
GenerationArguments = Annotated[str | None, _option("gen_kwargs")]
Device = Annotated[str | None, _option("device")]
BatchSize = Annotated[str | None, _option("batch_size")]
Chat = Annotated[bool, _option("apply_chat_template")]
OneMessage = Annotated[bool, _option("one_message")]
System = Annotated[str | None, _option("system_instruction")]
PriceText = Annotated[str | None, _option("price")]
MaxCost = Annotated[float | None, _option("max_cost", min=0)]
ContestantName = Annotated[
    str | None, typer.Argument(help="Use only this contestant: a model, a format, or MODEL/FORMAT.")
]
Tasks = Annotated[list[str] | None, typer.Option("--task", help="Only these tasks, or the task of a completion file.")]
MetricName = Annotated[str | None, _option("metric")]
Margin = Annotated[float | None, _option("margin")]
Precision = Annotated[float, typer.Option(help="The share of the accepted values that must be right.")]
Checkers = Annotated[
    list[str] | None, typer.Option(help="The contestants that check the values. By default all others.")
]
By = Annotated[
    str | None, typer.Option(help="Ask only which format is best, or which model, or ask for each value of a tag.")
]
Metrics = Annotated[
    list[str] | None,
    typer.Option("--metric", help="The metrics to check. Give names, headline, or a schema's FIELD or FIELD=VALUE."),
]
