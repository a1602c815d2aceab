"""What a server's reply says beside its text, and whether it is an answer at all."""

import json
from dataclasses import replace
from typing import Any

from cocogen_tasks.core.providers import Said, described, finish_reason, read_message
from cocogen_tasks.core.replies import Reply, completion_text
from cocogen_tasks.prompting.backend import Settings
from lm_eval_plugins.hosted.failures import Outage, message_in

_FAILED = ("error", "abort", "insufficient_system_resource")


def read_reply(client: Any, body: Any, count: int, settings: Settings) -> list[tuple[str, Reply]]:
    """Reads the answers to `count` prompts from a response's body. Raises `Outage` if there are none."""
    found: list[tuple[str, Reply]] = []
    try:
        for part in body if isinstance(body, list) else [body]:
            choices = _choices(part)
            if any(holder.get("error") or finish_reason(holder) in _FAILED for holder in (part, *choices)):
                failed = next((choice for choice in choices if choice.get("error")), part)
                raise Outage(message_in(failed), json.dumps(failed, default=str))
            whole = part if len(choices) == 1 else {"model": part.get("model")}  # a batch's usage is a total
            for choice in choices:
                said = read_message(_message(choice))
                reply = described(described(said.reply, choice), whole)
                content = _content(client, choice, said, settings)
                if content is None and not reply.finish_reason and reply.refusal is None:
                    raise Outage(f"a reply with no content and no finish reason: {message_in(part)}")
                text = completion_text(content)
                if "tools" in settings and not said.calls and text.strip():
                    reply = replace(reply, not_called=True)
                found.append((text, reply))
    except (AttributeError, LookupError, TypeError, ValueError):
        raise Outage(message_in(body)) from None
    if len(found) != count:
        raise Outage(f"{len(found)} answers to {count} prompts: {message_in(body)}")
    return found


def _choices(part: dict[str, Any]) -> list[dict[str, Any]]:
    """Lists a body's answers. OpenAI's protocol has a list of them, and the others have one in each body."""
    if part.get("choices") is not None:
        return sorted(part["choices"], key=lambda choice: choice.get("index") or 0)
    return [part]


def _content(client: Any, choice: dict[str, Any], said: Said, settings: Settings) -> Any:
    """Gives the arguments of an answer's function calls, one on each line, or else its text."""
    message = _message(choice)
    if not message.keys() & {"content", "text", "tool_calls", "refusal", "role"} and not finish_reason(choice):
        return client.parse_generations(outputs=choice)[0]  # a protocol that only its own client knows
    content = message.get("content", message.get("text"))
    has_schema = bool(settings.keys() & {"response_format", "tools"})
    text = said.answer(with_names="tools" in settings and "tool_choice" not in settings)
    if text or message.get("tool_calls"):
        return text
    # Under a schema no thinking is possible, and some set-ups of vLLM take the whole answer for it.
    if not content and has_schema and finish_reason(choice) != "length":
        return message.get("reasoning") or message.get("reasoning_content") or content
    return None if content == [] else content


def _message(choice: dict[str, Any]) -> dict[str, Any]:
    return choice["message"] if isinstance(choice.get("message"), dict) else choice
