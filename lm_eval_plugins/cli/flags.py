"""Flags that several subcommands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from cocogen_tasks.benchmarks import every_option
from cocogen_tasks.core.options import PREFIX

Task = Annotated[str, typer.Argument(help="A task, such as cocogen_proscript_edges.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
IncludePaths = Annotated[
    list[Path] | None, typer.Option("--include-path", "--include_path", help="A folder with tasks of your own.")
]
Metadata = dict[str, Any]


def spellings(name: str) -> list[str]:
    """The harness writes its flags with `_`, so both spellings work."""
    return list(dict.fromkeys([f"--{name.replace('_', '-')}", f"--{name}"]))


def _flag_type(option: str) -> Any:
    """A switch, or else text that `Options` checks."""
    return bool | None if isinstance(every_option()[option].default, bool) else str | None


#: The options that can change the score of a file of completions, by name or by effect.
OF_SCORING = ("of examples", "of scores", "votes", "prompts", "constrained")
_PROTOCOLS = [name for name, option in every_option().items() if option.is_protocol]
_OF_DATA = ("data", "split", "schema", "input_field", "answer_field", "level", "size", "data_seed", *_PROTOCOLS)
_OF_SHOTS = ("examples", "instructions", "context", "retriever", "near_duplicates", "same_input")
_OPTIONS_BY_COMMAND = {
    "run": ("of examples", "of answers", "of scores"),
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

    own = [parameter for name, parameter in parameters.items() if name != "metadata"]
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
    vars(wrapped)["__signature__"] = inspect.Signature(own + added)
    wrapped.__annotations__ = {parameter.name: parameter.annotation for parameter in own + added}
    return wrapped


def listed(values: list[str] | None) -> list[str]:
    """A flag may be repeated, or hold several values with commas between them."""
    return [part.strip() for value in values or () for part in value.split(",") if part.strip()]


Backend = Annotated[str | None, typer.Option("--model", help="The harness's back end. By default hf.")]
ModelArguments = Annotated[
    str | None, typer.Option(*spellings("model_args"), help="The back end's arguments, as a=1,b=2.")
]
GenerationArguments = Annotated[
    str | None, typer.Option(*spellings("gen_kwargs"), help="Settings of generation, such as max_gen_toks=512.")
]
Device = Annotated[str | None, typer.Option(help="Where a local model runs. By default the GPU, if there is one.")]
BatchSize = Annotated[str | None, typer.Option(*spellings("batch_size"), help="Prompts at a time, as in lm_eval.")]
Chat = Annotated[bool, typer.Option(*spellings("apply_chat_template"), help="Ask in a chat, as a chat model expects.")]
OneMessage = Annotated[
    bool, typer.Option("--one-message", help="In a chat, send the shots in one message and not as turns.")
]
System = Annotated[str | None, typer.Option(*spellings("system_instruction"), help="A system message.")]
Price = Annotated[str | None, typer.Option(help="INPUT,OUTPUT[,CACHED[,CACHE_WRITE]] in dollars for a million tokens.")]
MaxCost = Annotated[
    float | None, typer.Option(*spellings("max_cost"), min=0, help="The most dollars that this command may spend.")
]
Contestant = Annotated[str | None, typer.Argument(help="Only this one in it: a model, a format, or MODEL/FORMAT.")]
Tasks = Annotated[list[str] | None, typer.Option("--task", help="Only these tasks, or the task of a completion file.")]
Metric = Annotated[str | None, typer.Option(help="The metric of the verdict. By default the task's main one.")]
Margin = Annotated[
    float | None,
    typer.Option(help="The most that a contestant may lose to the best and be good enough. By default 0.02."),
]
By = Annotated[
    str | None, typer.Option(help="Ask only which format is best, or which model, or ask for each value of a tag.")
]
Metrics = Annotated[list[str] | None, typer.Option("--metric", help="Metrics, or headline.")]


def given(**values: Any) -> dict[str, Any]:
    """The flags that were set, under the names that an experiment's file has for them."""
    if values.pop("one_message"):
        values["fewshot_as_multiturn"] = False
    values["apply_chat_template"] = values["apply_chat_template"] or None
    return {name: value for name, value in values.items() if value is not None and value != []}
