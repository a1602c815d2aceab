"""The generation settings that a task asks for."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cocogen_tasks.core.calls import are_calls, functions_of, schema_of_calls
from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.shapes import Schema, object_of
from cocogen_tasks.core.strictness import LOCAL, SHOWN, Dialect, are_within_limits, for_servers, why_not_held
from cocogen_tasks.formats import Format
from cocogen_tasks.formats.notations.tool import call_settings
from cocogen_tasks.prompting.backend import Settings
from cocogen_tasks.prompting.task import Task

CHAT_BUDGET = 4096
VOTE_TEMPERATURE = 0.7
# A real stop string could fire inside a model's thinking, and OpenAI's schema allows no empty list of them.
CHAT_STOPS = ("<|endoftext|>",)
BUDGET_NAMES = ("max_gen_toks", "max_new_tokens", "max_tokens", "max_completion_tokens")  # the harness's order


def generation_settings(setup: Task, chat: bool, chosen: Mapping[str, Any]) -> Settings:
    """Gives the settings to ask with, which are greedy unless there are votes or the user chose otherwise."""
    budgets = [chosen[name] for name in BUDGET_NAMES if name in chosen]
    usual = (
        max(CHAT_BUDGET, 2 * setup.benchmark.budget) if chat else setup.benchmark.budget * setup.format.budget_factor
    )
    budget = budgets[0] if budgets else usual
    if not str(budget).isdecimal() or int(budget) < 1:
        raise CocogenError(f"max_gen_toks must be a whole number from 1, not {budget!r}.")
    return {
        "until": list(CHAT_STOPS if chat else setup.format.stops),
        **{name: value for name, value in chosen.items() if name not in BUDGET_NAMES},
        **_sampling(chosen, setup.options.votes),
        "max_gen_toks": int(budget),
    }


def _sampling(chosen: Mapping[str, Any], votes: int) -> Settings:
    usual = VOTE_TEMPERATURE if votes > 1 else 1.0 if chosen.get("do_sample") else 0.0
    temperature = chosen.get("temperature", usual)
    if temperature is None:
        return {"do_sample": True, "temperature": None}
    if isinstance(temperature, bool) or not isinstance(temperature, int | float) or temperature < 0:
        raise CocogenError(f"temperature must be a number from 0, or None to leave it out, not {temperature!r}.")
    sampled = bool(chosen.get("do_sample", True)) and temperature > 0
    return {"do_sample": sampled, "temperature": float(temperature) if sampled else 0.0}


def schema_settings(form: Format[Any, Any], given: Any, dialect: Dialect | None) -> Settings:
    """Gives the settings that send a schema or a function. With a `dialect`, the answer is held to it."""
    if not (form.is_call or dialect) or (schema := form.schema(given)) is None:
        return {}
    its_dialect = dialect
    if dialect and are_calls(schema):
        schema, its_dialect = held_calls(schema, dialect) or (schema, None)
    if form.is_call:
        return call_settings(schema, its_dialect or SHOWN)
    if its_dialect is None:
        return {}
    sent = for_servers(schema, its_dialect)
    if dialect == LOCAL:
        return {"structured_outputs": {"json": sent}}
    # Always strict, so that a server which can't hold an answer to this schema says so.
    return {
        "response_format": {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": sent}}
    }


def held_calls(schema: Schema, dialect: Dialect) -> tuple[Schema, Dialect] | None:
    """Gives the schema and the form in which a back end holds an answer to these functions, or None if it can't.

    To write an optional argument is another call than to leave it out. So where all are required, null stands for that.
    """
    functions = [
        function | {"parameters": _closed_if_empty(function["parameters"])} for function in functions_of(schema)
    ]
    if dialect == LOCAL:
        return schema_of_calls(functions), replace(dialect, requires_all=False)
    parameters = [function["parameters"] for function in functions]
    if any(why_not_held(parameter, dialect) for parameter in parameters) or not are_within_limits(parameters, dialect):
        return None
    return schema_of_calls(functions), replace(dialect, nulls_every_optional=True)


def _closed_if_empty(parameters: Schema) -> Schema:
    """Makes a function that names no parameter take none, and not any."""
    return parameters if parameters.get("properties") else object_of() | parameters
