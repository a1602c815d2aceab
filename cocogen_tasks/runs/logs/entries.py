"""A line of a log or of a file of completions: its id, its answer, and what was measured of that."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from cocogen_tasks.core.errors import CocogenError
from cocogen_tasks.core.paths import value_at
from cocogen_tasks.core.providers import described, failed
from cocogen_tasks.core.replies import Reply, with_usage
from cocogen_tasks.core.returned import answer_in, decoded, reply_in
from cocogen_tasks.core.shapes import Shape
from cocogen_tasks.files.records import Record, read_id
from cocogen_tasks.formats.reading.envelopes import sole_list
from cocogen_tasks.formats.reading.finding import without_fence

#: A batch's own `id` is not the row's, which it has under one of the other names.
IDS = ("custom_id", "id", "key", "record_id")
_SECONDS = ("seconds", "latency", "latency_ms", "duration_ms", "execution_time")
_DOLLARS = ("cost", "cost_usd", "total_cost")
_OPENS_AN_OBJECT = re.compile(r'(?m)(?:^|: )\[?\s{0,20}\{\s{0,20}"[^"\n]*":')
_ASSIGNS = re.compile(r"(?m)^\s{0,20}[\w.]+ ?[=(]")


@dataclass(frozen=True)
class LogEntry:
    #: Where it stands, such as `line 3`.
    place: str
    id: str | None
    completions: tuple[str, ...]
    replies: tuple[Reply, ...] = ()
    #: Its other fields, which may hold its input.
    record: Record = field(default_factory=dict)


def entry_of(place: str, record: Record, name: str, shape: Shape) -> LogEntry:
    """Makes the entry of a line whose answer is at the path `name`. With no name, the whole line is a reply."""
    given = value_in(record, name) if name else record
    if isinstance(given, bool | int | float) and not shape.sole_value:
        raise CocogenError(f"the completion must be text, not {given}.")
    is_votes = name == "completion" and _are_votes(given, shape)
    try:
        answers = [answer_in(output, shape) for output in (given if is_votes else [given])]
    except RecursionError:
        raise CocogenError("the completion is nested too deeply.") from None
    texts, replies = tuple(text for text, _ in answers), tuple(reply for _, reply in answers)
    if not is_votes:
        error = record.get("error") or (record.get("status") if isinstance(record.get("status"), dict) else None)
        replies = (_measured(failed(error).reply if error and given in (None, "", {}) else replies[0], record, name),)
    ids = (value_at(record, key) for key in IDS)
    own_id = next((read_id(name) for name in ids if name not in (None, "")), None)
    rest = {key: value for key, value in record.items() if key not in (name, "id")}
    return LogEntry(place, own_id, texts, replies if any(map(Reply.to_json, replies)) else (), rest)


def value_in(record: Record, path: str) -> Any:
    """Gives what a line has at a path. A table's column may have dots in its name, or hold JSON that is gone into."""
    if path in record:
        return record[path]
    if (found := value_at(record, path)) is not None:
        return found
    return value_at({name: decoded(value) for name, value in record.items()}, path)


def _are_votes(given: Any, shape: Shape) -> bool:
    """Says whether a value is several completions. A list of texts is one answer only where the schema wants that."""
    if not isinstance(given, list | tuple) or (not given and "array" in shape.types):
        return False
    whole = sole_list(shape)[1]
    if whole and whole.item().is_scalar and all(isinstance(output, str) for output in given):
        return any(sign in output for output in given for sign in "[{<\n")
    return all(
        output is None or isinstance(output, str) or (isinstance(output, list) and reply_in(output, shape))
        for output in given
    )


def _measured(reply: Reply, record: Record, name: str) -> Reply:
    """Adds the refusal, the finish reason, the tokens, the cost and the seconds that stand beside the answer."""

    def number(*names: str) -> float | None:
        for name in names:
            with suppress(TypeError, ValueError):
                if 0 <= (value := float(value_at(record, name))) < float("inf"):
                    return value / 1000 if name.endswith("_ms") else value
        return None

    beside = value_in(record, name.rpartition(".")[0]) if "." in name else None
    for holder in (holder for holder in (decoded(beside), record) if isinstance(holder, dict)):
        refusal = holder.get("refusal") if isinstance(holder.get("refusal"), str) else None
        reply = replace(reply, refusal=reply.refusal or refusal or None)
        reply = described(reply, holder | {"usage": decoded(holder.get("usage"))})
    counts = {key: number(key) for key in record if "token" in key and key.isidentifier()}
    flat = {key: value for key, value in record.items() if key.endswith("_details")}
    flat |= {key: int(count) for key, count in counts.items() if count is not None}
    stated = replace(reply, **with_usage(Reply(), flat).to_json())
    return replace(stated, seconds=number(*_SECONDS), dollars=number(*_DOLLARS))


def are_json(entries: Sequence[LogEntry]) -> bool:
    """Says whether most entries are JSON documents, perhaps in a fence or among prose."""

    def is_json(text: str) -> bool:
        value = decoded(without_fence(text))
        if isinstance(value, list):  # calls in quotes are code
            return not any(isinstance(item, str) and item.endswith(")") for item in value)
        return isinstance(value, dict) or bool(_OPENS_AN_OBJECT.search(text) and not _ASSIGNS.search(text))

    texts = [text for entry in entries for text in entry.completions if text.strip()]
    return 2 * sum(map(is_json, texts)) > len(texts)
