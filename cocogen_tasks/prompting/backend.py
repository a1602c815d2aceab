"""What planning needs to know of the back end that a task runs on."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from cocogen_tasks.core.strictness import Dialect

Settings = dict[str, Any]


@dataclass(frozen=True)
class Habits:
    """What a model does in a chat, as far as that was tried."""

    #: Whether it thinks before it answers a bare question.
    thinks: bool = False
    #: Whether its chat template leaves out the function calls of earlier turns.
    drops_calls: bool = False


@dataclass(frozen=True)
class Backend:
    name: str = "this back end"
    #: The tokens in a prompt, or None without a tokenizer.
    count: Callable[[Any], int] | None = None
    #: The context, if it is known.
    limit: int | None = None
    #: A length past which the client cuts prompts, though it is only its default and not the model's limit.
    default_cut: int | None = None
    holds_answer: bool = True
    #: A server gives equal requests with equal seeds the same draw. One that is sent batches has a seed for each batch.
    seeds: Literal["none", "request", "vote"] = "none"
    #: From the generation settings that are asked for, to those that it really uses. None is one that is not sent.
    really_uses: Callable[[Settings], Settings] = dict
    #: The form in which it takes a schema to hold answers to, if it can.
    dialect: Dialect | None = None
    #: Whether we know what that form can't express. A server that we don't know is asked.
    has_known_rules: bool = False
    #: Whether it takes a system message only at the start, and only one.
    takes_one_system_message: bool = False
    #: Whether it takes `tools`, and messages that hold calls.
    takes_calls: bool = False
    #: The user's own closing mark of thinking.
    think_end_token: str | None = None
    #: Whether it can be told to let a model think before the answer is held to its schema.
    lets_think_first: bool = False
    habits: Habits = Habits()


PAYLOAD_NAMES = {
    "until": ("stop", "stop_sequences"),
    "max_gen_toks": ("max_tokens", "max_completion_tokens", "max_new_tokens"),
}
#: From a name in a payload to the name that it is sent under instead, or to None where it is left out.
Adjustments = dict[str, str | None]
#: In place of another name: the setting is sent with the value "none".
TURNED_OFF = "=none"
#: These are adjusted only in a request that has a function.
OF_CALLS = ("tool_choice", "parallel_tool_calls", "reasoning_effort")


def adjusted_payload(payload: Settings, adjustments: Adjustments) -> Settings:
    if "sampling_params" in payload:
        return payload | {"sampling_params": adjusted_payload(payload["sampling_params"], adjustments)}
    names = ((adjustments.get(name, name), value) for name, value in payload.items())
    return {name: value for name, value in names if name and name != TURNED_OFF} | _turned_off(adjustments)


def _turned_off(adjustments: Adjustments) -> Settings:
    return {name: "none" for name, other in adjustments.items() if other == TURNED_OFF}


def adjusted_settings(used: Settings, adjustments: Adjustments) -> Settings:
    """Gives the settings that hold after a server has refused some. With no temperature, it samples at its own."""
    dropped = {name for name, other in adjustments.items() if other is None}
    left = {ours: None if dropped & set(PAYLOAD_NAMES.get(ours, (ours,))) else value for ours, value in used.items()}
    return left | _turned_off(adjustments) | ({"do_sample": True} if "temperature" in dropped else {})
