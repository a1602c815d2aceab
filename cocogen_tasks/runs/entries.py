"""A line of a log or of a file of completions, in whatever shape a program has written it."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.replies import Reply, answer_in, completion_text, counted, is_message
from cocogen_tasks.files.records import Record, read_id

#: The fields that may hold the answer. The first that a line has counts.
ANSWERS = ("completion", "output", "result", "response")


@dataclass(frozen=True)
class LogEntry:
    #: Where it stands, such as `line 3`.
    place: str
    id: str | None
    completions: tuple[str, ...]
    replies: tuple[Reply, ...] = ()
    #: Its other fields, which may hold its input.
    record: Record = field(default_factory=dict)


def entry_of(place: str, record: Record, with_names: bool = False) -> LogEntry:
    """`with_names` is for an answer that is a list of calls."""
    if not (name := next((name for name in ANSWERS if name in record), None)):
        raise CocogenError(f"no completion and no output. Its fields are: {', '.join(record)}.")
    given = record[name]
    is_list = isinstance(given, list | tuple) and not (with_names and not given)
    is_votes = (
        name == "completion" and is_list and all(one is None or isinstance(one, str) or _is_parts(one) for one in given)
    )
    if isinstance(given, bool | int | float):
        raise CocogenError(f"the completion must be text, not {given}.")
    try:
        answers = [answer_in(one, with_names) for one in (given if is_votes else [given])]
    except RecursionError:
        raise CocogenError("the completion is nested too deeply.") from None
    replies = [reply for _, reply in answers] if is_votes else [_measured(answers[0][1], record)]
    rest = {key: value for key, value in record.items() if key not in (name, "id")}
    own_id = None if record.get("id") in (None, "") else read_id(record["id"])
    return LogEntry(
        place, own_id, tuple(text for text, _ in answers), tuple(replies) * any(map(Reply.to_json, replies)), rest
    )


def _is_parts(value: Any) -> bool:
    return isinstance(value, list) and is_message(value)


def _measured(reply: Reply, record: Record) -> Reply:
    """With the tokens, the cost and the seconds that stand beside the answer."""

    def number(*names: str) -> float | None:
        for name in names:
            with suppress(KeyError, TypeError, ValueError):
                if 0 <= (value := float(record[name])) < float("inf"):
                    return value / 1000 if name.endswith("_ms") else value
        return None

    flat = {
        "prompt_tokens": number("prompt_tokens", "input_tokens", "input_token_count"),
        "completion_tokens": number("completion_tokens", "answer_tokens", "output_tokens", "output_token_count"),
    }
    usage = record.get("usage") or {name: int(count) for name, count in flat.items() if count is not None}
    seconds, dollars = number("seconds", "latency", "latency_ms", "duration_ms"), number("cost", "cost_usd")
    return replace(counted(reply, usage) if usage else reply, seconds=seconds, dollars=dollars)


def input_fields_of(entry: LogEntry, first: str) -> Record:
    """A logged chat's input is the user's last message."""
    messages = entry.record.get("messages")
    asked = (
        [one for one in messages if isinstance(one, dict) and one.get("role") == "user"]
        if isinstance(messages, list)
        else []
    )
    given = entry.record.get("input", completion_text(asked[-1].get("content")) if asked else None)
    return (
        entry.record
        | (given if isinstance(given, dict) else {})
        | ({} if given is None or first in entry.record else {first: given})
    )


def are_json(entries: Sequence[LogEntry]) -> bool:
    """Whether most are JSON documents, as parsed objects and the arguments of calls are."""

    def is_json(text: str) -> bool:
        with suppress(ValueError, RecursionError):
            return isinstance(json.loads(text.partition("}\n{")[0] + "}" * ("}\n{" in text)), dict | list)
        return False

    texts = [text for entry in entries for text in entry.completions if text.strip()]
    return 2 * sum(map(is_json, texts)) > len(texts)
