"""What a server's reply says beside its text, and whether it is an answer at all."""

import json
from typing import Any

from cocogen_tasks.answers.reading import Reply
from cocogen_tasks.answers.texts import completion_text

_RAN_OUT = ("length", "max_tokens", "model_length", "model_context_window_exceeded")
_FAILED = ("error", "abort", "insufficient_system_resource")
_LONGEST_MESSAGE = 600


class Outage(Exception):
    """The server sent no answer. The text is its own."""


def message_in(body: Any) -> str:
    """The explanation in an error's body, however deep it is."""
    if isinstance(body, str):
        try:
            return message_in(json.loads(body)) if body.lstrip().startswith("{") else _shortened(body)
        except ValueError:
            return _shortened(body)
    inner = next(
        (body[key] for key in ("error", "message", "detail") if isinstance(body, dict) and body.get(key)), None
    )
    return message_in(inner) if inner else _shortened(json.dumps(body, default=str))


def _shortened(text: str) -> str:
    return " ".join(text.split())[:_LONGEST_MESSAGE]


def read_reply(client: Any, body: Any, count: int) -> list[tuple[str, Reply]]:
    """The answers to `count` prompts. The client's own parser gets the body in the plain shape that it expects."""
    found: list[tuple[str, Reply]] = []
    try:
        for part in body if isinstance(body, list) else [body]:
            choices = _choices(part)
            if any(one.get("error") or _finish_reason(one) in _FAILED for one in (part, *choices)):
                raise Outage(message_in(next((one for one in choices if one.get("error")), part)))
            texts = client.parse_generations(outputs=_with_plain_text(part))
            usage = part if len(choices) == 1 else {}  # that of a batch is a total
            pairs = zip(texts, choices, strict=True)
            found += [(completion_text(text), _reply(one, usage, part.get("model"))) for text, one in pairs]
    except (AttributeError, LookupError, TypeError, ValueError):
        raise Outage(message_in(body)) from None
    if len(found) != count:
        raise Outage(f"{len(found)} answers to {count} prompts: {message_in(body)}")
    return found


def _choices(part: dict[str, Any]) -> list[dict[str, Any]]:
    """OpenAI's protocol has a list of them, and the others have one answer in a body."""
    if part.get("choices") is not None:
        return sorted(part["choices"], key=lambda choice: choice.get("index") or 0)
    return [part]


def _with_plain_text(part: dict[str, Any]) -> dict[str, Any]:
    if part.get("choices") is None:
        return part | {"content": [{"text": completion_text(part.get("content"))}]}
    choices = []
    for index, choice in enumerate(_choices(part)):
        plain = choice | {"index": index}
        if "message" in choice:
            plain["message"] = {
                "content": _arguments(choice["message"]) or completion_text(choice["message"].get("content"))
            }
        elif "text" not in choice:
            raise Outage(message_in(part))
        choices.append(plain)
    return part | {"choices": choices}


def _arguments(message: dict[str, Any]) -> str:
    """Of its function calls, one on each line. Some servers send an object in place of its text."""
    given = [call["function"].get("arguments") or "" for call in message.get("tool_calls") or ()]
    return "\n".join(one if isinstance(one, str) else json.dumps(one, ensure_ascii=False) for one in given)


def _finish_reason(choice: dict[str, Any]) -> str | None:
    reason = choice.get("finish_reason", choice.get("stop_reason")) or choice.get("meta_info", {}).get("finish_reason")
    reason = reason.get("type") if isinstance(reason, dict) else reason
    return ("length" if reason in _RAN_OUT else completion_text(reason)) or None


def _reply(choice: dict[str, Any], counted: dict[str, Any], model: Any) -> Reply:
    usage = counted.get("usage") or counted.get("meta_info") or {}

    def number(source: Any, *names: str) -> int | None:
        values = [source.get(name) for name in names] if isinstance(source, dict) else []
        return next((value for value in values if type(value) is int and value >= 0), None)

    details = usage.get("completion_tokens_details") if isinstance(usage, dict) else None
    return Reply(
        finish_reason=_finish_reason(choice),
        prompt_tokens=number(usage, "prompt_tokens", "input_tokens"),
        answer_tokens=number(usage, "completion_tokens", "output_tokens"),
        reasoning_tokens=number(details, "reasoning_tokens"),
        model=completion_text(model) or None,
    )
