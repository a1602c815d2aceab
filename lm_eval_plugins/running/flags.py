"""What a user can say of an experiment, declared once for the command, for a YAML file and for Python.

The command is built from this file, so it imports nothing heavy.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Annotated, Any, ClassVar, Literal

from annotated_types import Ge, Interval


def items_of(value: Any) -> list[Any]:
    """Takes a list, or text with commas, or a list of such texts."""
    items: list[Any] = []
    for item in value if isinstance(value, list | tuple | range) else [value]:
        if isinstance(item, dict) or callable(item):
            items.append(item)
        else:
            items += filter(None, map(str.strip, str(item).split(",")))
    return items


def _models(value: Any) -> list[Any]:
    """Lists the models, which may also be given as a mapping from labels to models."""
    if not isinstance(value, dict) or "name" in value:
        return items_of(value)
    return [
        (entry if isinstance(entry, dict) else {"name": entry}) | {"label": label} for label, entry in value.items()
    ]


def _names(value: Any) -> list[str]:
    return [str(item).lower() for item in items_of(value)]


def _flag(typed: Any, text: str, clean: Callable[[Any], Any] | None = None) -> Any:
    """Declares a flag. `typed` is what the command line takes, and `clean` makes a list of whatever is given."""
    about = {"typed": typed, "help": text, "clean": clean}
    if clean:
        return field(default_factory=list, metadata=about)
    return field(default=False if typed is bool else None, metadata=about)


@dataclass(frozen=True)
class ModelFlags:
    """The flags that say how a model is asked. An entry of `models` may have its own."""

    __pydantic_config__: ClassVar = {"coerce_numbers_to_str": True, "protected_namespaces": ()}

    model: str | None = _flag(str, "The harness's back end. By default hf.")
    model_args: Any = _flag(str, "The back end's arguments, as a=1,b=2.")
    device: str | None = _flag(str, "Where a local model runs. By default the GPU, if there is one.")
    batch_size: int | str | None = _flag(str, "Prompts at a time, as in lm_eval.")
    apply_chat_template: bool = _flag(bool, "Ask in a chat, as a chat model expects.")
    one_message: bool = _flag(bool, "In a chat, send the shots in one message and not as turns.")
    system_instruction: str | None = _flag(str, "A system message.")
    price: Any = _flag(str, "INPUT,OUTPUT[,CACHED[,CACHE_WRITE]] in dollars for a million tokens.")


@dataclass(frozen=True)
class Experiment(ModelFlags):
    models: list[Any] = _flag(
        list[str], "Models' names or folders, or functions as FILE.py:NAME. LABEL=MODEL names one.", _models
    )
    tasks: list[str] = _flag(
        list[str],
        "Tasks or groups. By default the paper's four as code and as text, or your --schema in all formats.",
        _names,
    )
    formats: list[str] = _flag(
        list[str], "Such as code,json, or your own prompts as .txt, .yaml, .json or .prompty.", items_of
    )
    #: `usual` is each task's own number.
    shots: list[Annotated[int, Ge(0)] | Literal["usual"]] = _flag(
        list[str], "Solved examples in a prompt, such as 0,5.", items_of
    )
    seeds: list[Annotated[int, Interval(ge=0, lt=2**32)]] = _flag(
        list[str],
        "Ask every row once for each, with other shots. By default each row is asked once, under one of 32 prompts.",
        items_of,
    )
    limit: Annotated[int, Ge(1)] | None = _flag(int, "Only the first examples of each task.")
    gen_kwargs: Any = _flag(str, "Settings of generation, such as max_gen_toks=512.")
    concurrency: Annotated[int, Interval(ge=1, le=1024)] | None = _flag(
        int, "Requests in flight for each server. By default 4."
    )
    max_cost: Annotated[float, Interval(ge=0, lt=float("inf"))] | None = _flag(
        float, "The most dollars that this command may spend."
    )
    race: bool = _flag(bool, "Ask in rounds, and stop asking those that can't be the choice.")
    again: bool = _flag(
        bool, "Ask everything again, as a new version. Use it when a model has changed but no file has."
    )
    metric: str | None = _flag(
        str, "The verdict's metric, or a schema's FIELD or FIELD=VALUE. By default the main one."
    )
    margin: float | None = _flag(
        float, "The most that a contestant may lose to the best and be good enough. By default 0.02."
    )
    #: The tasks' options, by their names in `--metadata`.
    metadata: dict[str, Any] = field(default_factory=dict)


#: By name, how each flag is typed, explained and cleaned.
FLAGS = {field.name: field.metadata for field in fields(Experiment) if field.metadata}
